// Package clickhouse is the ClickHouse engine, on clickhouse-go, over the native protocol or HTTP.
//
// Its date types clamp years outside a few centuries. So, inside generated SQL, a date is
// a count of days since 1970, and a timestamp a count of seconds.
package clickhouse

import (
	"fmt"
	"math"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

var dialect = &dialects.Dialect{
	Name: "ClickHouse",
	Capabilities: dialects.Capabilities{
		MaxAggregates:       1000,
		FinestDistinctError: sketchError(finestSketch),
		FinestRankError:     0.0001,
		QuickDistinct:       true,
		StrongOwnHash:       true,
		Hashes:              hashes.List(),
		Costs:               dialects.Costs{Scan: 1, Aggregate: 1, Key: 8, ExtraKey: 20},
	},
	Lexicon: dialects.Lexicon{
		Backslashes: true, DollarQuotes: true, Backticks: true, NestedComments: true, LineComments: []string{"# ", "#!", "//"},
	},
	Regex:        dialects.RE2,
	TypeName:     typeName,
	Constant:     constant,
	Convert:      convert,
	Read:         read,
	Expose:       expose,
	Aggregate:    aggregate,
	Unnest:       arrayJoin,
	In:           "GLOBAL IN", // Distributed tables refuse a plain one
	GroupByAlias: true,        // positions depend on a setting
	Rules: map[metrics.Op]dialects.Rule{
		metrics.OpLiteral: literal,
		metrics.OpCase:    func(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr { return conditional(sameTypeResults(l, e)) },
		metrics.OpCoalesce: func(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
			return sqltree.Join("coalesce(", ", ", ")", sameTypeResults(l, e)...)
		},
		metrics.OpEach: func(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
			return sqltree.Join("array(", ", ", ")", sameTypeResults(l, e)...)
		},
		metrics.OpCast:      cast,
		metrics.OpIsNull:    isNull,
		metrics.OpUnmatched: unmatched,
		metrics.OpKey:       key,
		metrics.OpNotNaN:    dialects.Template("NOT isNaN({0})"),
		metrics.OpIsFinite:  dialects.Template("isFinite({0})"),
		metrics.OpAdd:       checked("{0} + {1}"),
		metrics.OpSub:       checked("{0} - {1}"),
		metrics.OpMul:       checked("{0} * {1}"),
		metrics.OpMod:       remainder,
		metrics.OpLn:        dialects.Template("log({0})"),
		metrics.OpBlock:     dialects.Template("bitShiftRight({0}, 6)"),

		metrics.OpText:         text,
		metrics.OpNumber:       number,
		metrics.OpIsDigits:     dialects.Template("match({0}, '^[0-9]{1,300}$')"),
		metrics.OpLength:       dialects.OnBytes("length({0})", "lengthUTF8({0})"),
		metrics.OpLower:        dialects.OnBytes("lower({0})", changeCase("lowerUTF8", "İ", "i")),
		metrics.OpUpper:        dialects.OnBytes("upper({0})", changeCase("upperUTF8", "ᾀᾁᾂᾃᾄᾅᾆᾇᾐᾑᾒᾓᾔᾕᾖᾗᾠᾡᾢᾣᾤᾥᾦᾧᾳῃῳ", "ᾈᾉᾊᾋᾌᾍᾎᾏᾘᾙᾚᾛᾜᾝᾞᾟᾨᾩᾪᾫᾬᾭᾮᾯᾼῌῼ")),
		metrics.OpUpperASCII:   dialects.Template("upper({0})"),
		metrics.OpTrimLeft:     dialects.Template("trim(LEADING {text} FROM {0})"),
		metrics.OpTrimRight:    dialects.Template("trim(TRAILING {text} FROM {0})"),
		metrics.OpSubstring:    dialects.OnBytes("substring({0}, {1}, {2})", "substringUTF8({0}, {1}, {2})"),
		metrics.OpConcat:       dialects.Variadic("concat(", ", ", ")"),
		metrics.OpSplitPart:    splitPart,
		metrics.OpLike:         dialects.Template("{0} LIKE {text}"),
		metrics.OpMatch:        dialects.Template("match({0}, {regex})"),
		metrics.OpExtract:      dialects.Template("extract({0}, {regex})"),
		metrics.OpEditDistance: dialects.OnBytes("editDistance({0}, {1})", "editDistanceUTF8({0}, {1})"),

		metrics.OpDigest:        dialects.Digest(rowBytes, hashes),
		metrics.OpOwnText:       dialects.Template("toString({0})"),
		metrics.OpFingerprint:   dialects.Variadic("cityHash64(ifNull(cityHash64(", "), 0), ifNull(cityHash64(", "), 0))"),
		metrics.OpIsDate:        dialects.QuickDate(fitsLayout),
		metrics.OpISODate:       dialects.Template("toModifiedJulianDayOrNull({0}) - " + julianEpoch),
		metrics.OpDaysBetween:   dialects.Template("{1} - {0}"),
		metrics.OpMicrosBetween: dialects.Template("toInt64((toDecimal128({1}, 6) - toDecimal128({0}, 6)) * 1000000)"),
		metrics.OpAddMicros:     dialects.Template("toDecimal64(toDecimal128({0}, 6) + toDecimal128({1}, 6) / 1000000, 6)"),
		metrics.OpToZone:        dialects.Template("{0} + timeZoneOffset(toDateTime64(toDecimal64(floor({0}), 0), 0, {text}))"),
		metrics.OpTruncateTime:  truncateTime,

		metrics.OpCountDistinct: dialects.Template("uniqExact({0})"), // count(DISTINCT) depends on a setting
		metrics.OpRoughDistinct: dialects.Template("uniq({0})"),
		metrics.OpCountInBlock:  dialects.Template("bitCount(groupBitOr(bitShiftLeft(toUInt64(1), toUInt8(bitAnd({0}, 63)))))"),
		metrics.OpSum:           sum,
		// Without OrNull, the minimum of no rows is 0.
		metrics.OpMin: dialects.Aggregation("minOrNull"), metrics.OpMax: dialects.Aggregation("maxOrNull"),
		// The default forms lose their digits far from zero.
		metrics.OpVariance: dialects.Aggregation("varPopStable"), metrics.OpCovariance: dialects.Aggregation("covarPopStable"),
		metrics.OpSketchDistinct: sketchDistinct,
		metrics.OpSketchQuantile: sketchQuantile,
	},
}

// aggregate appends If to the function's name, before any parameters in brackets.
func aggregate(function string, args []*sqltree.Expr, filter *sqltree.Expr) *sqltree.Expr {
	if filter != nil {
		name, parameters, parametric := strings.Cut(function, "(")
		if function, args = name+"If", append(args, filter); parametric {
			function += "(" + parameters
		}
	}
	return sqltree.Join(function+"(", ", ", ")", args...)
}

func arrayJoin(arrays, elements []string) string {
	pairs := make([]string, len(arrays))
	for i := range pairs {
		pairs[i] = arrays[i] + " AS " + elements[i]
	}
	return "ARRAY JOIN " + strings.Join(pairs, ", ")
}

// isNull leaves a column unconverted, so that only its null map is read.
func isNull(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	if x := e.Args[0]; x.Op == metrics.OpColumn && !x.Column.Computed {
		return sqltree.Format("{0} IS NULL", sqltree.Column(l.QuoteName(x.Column.Name)))
	}
	return dialects.Generic(l, e)
}

// unmatched avoids a join, whose unmatched side is filled with zeros. IN converts the set to the type
// of the keys, so both get one that holds them all.
func unmatched(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	subquery, theirs := l.Referenced(e)
	ours := l.Args(e)
	for i, key := range e.Args {
		t, other := key.Type, e.Reference.Keys[i]
		if key.Column != nil && other.Column != nil && key.Column.Synonyms[0] == other.Column.Synonyms[0] {
			continue
		}
		if t.Precision = max(t.Precision, other.Type.Precision); t.Kind.Exact() || t.Kind == metrics.Timestamp {
			ours[i], theirs[i] = convert(ours[i], t), convert(theirs[i], t)
		}
	}
	left, right := ours[0], theirs[0]
	if len(ours) > 1 { // a set of tuples is much slower
		left, right = sqltree.Join("tuple(", ", ", ")", ours...), sqltree.Join("tuple(", ", ", ")", theirs...)
	}
	return sqltree.Format("{0} GLOBAL NOT IN (SELECT {1} FROM {2})", left, right, subquery)
}

// key adds 0 to a float, which turns −0 into 0 but also widens it.
func key(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	if e.Type.Single {
		return l.Fill("toFloat32({0} + 0)", e)
	}
	return dialects.ByOperandKind(map[metrics.Kind]string{metrics.Float: "{0} + 0", metrics.JSON: "toString({0})", metrics.Other: "toString({0})"})(l, e)
}

// sameTypeResults converts integer results to one type, as signed and unsigned 64-bit ones share none.
func sameTypeResults(l *dialects.Lowerer, e *metrics.Expr) []*sqltree.Expr {
	args := l.Args(e)
	if e.Type.Kind.Exact() && (e.Op != metrics.OpCase || len(args) > 2) {
		for i, arg := range e.Args {
			if arg.Type.Kind.Exact() {
				args[i] = convert(args[i], e.Type)
			}
		}
	}
	return args
}

func conditional(args []*sqltree.Expr) *sqltree.Expr {
	if len(args) == 2 {
		return sqltree.Format("if({0}, {1}, NULL)", args...)
	}
	return dialects.Case(args)
}

// widest is how many digits Int256 and Decimal256 hold. Beyond it they wrap silently.
const widest = 76

// unlessOverflow fails the statement where the same calculation in doubles shows that the exact one wrapped.
func unlessOverflow(exact, rough *sqltree.Expr, t metrics.Type) *sqltree.Expr {
	if !t.Kind.Exact() || t.Precision <= widest {
		return exact
	}
	return sqltree.Format(fmt.Sprintf("{0} + throwIf(ifNull(abs({1}), 0) > 1e%d, 'the result has too many digits')", widest-1-t.Scale), exact, rough)
}

func checked(template string) dialects.Rule {
	return func(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
		rough := sqltree.Format(template, l.Lower(metrics.Double(e.Args[0])), l.Lower(metrics.Double(e.Args[1])))
		return unlessOverflow(dialects.Generic(l, e), rough, e.Type)
	}
}

// remainder hides the zero that lies under a NULL divisor, which would fail the statement.
func remainder(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	if divisor, known := e.Args[1].Constant(); known && !divisor.Missing() {
		return dialects.Generic(l, e)
	}
	return sqltree.Format("if({1} IS NULL, NULL, {0} % ifNull({1}, 1))", l.Widened(e.Args[0], e), l.Widened(e.Args[1], e))
}

// sum widens its operand, as sums wrap at the operand's width.
func sum(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	x, t := l.Lower(e.Args[0]), e.Args[0].Type
	if t.Kind.Exact() && e.Type.Precision > metrics.Int64Digits && (t.Kind == metrics.Integer || t.Precision > metrics.Int64Digits) {
		x = convert(x, e.Type)
	}
	return unlessOverflow(l.Call("sumOrNull", e, x), l.Call("sum", e, l.Lower(metrics.Double(e.Args[0]))), e.Type)
}

// The sketch of distinct values has 2^bits registers.
const coarsestSketch, finestSketch = 12, 20

func sketchError(bits int) float64 { return 1.04 / math.Sqrt(float64(int(1)<<bits)) }

func sketchDistinct(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	bits := coarsestSketch
	for bits < finestSketch && sketchError(bits) > e.Values[0].Float() {
		bits++
	}
	return l.Call(fmt.Sprintf("uniqCombined64(%d)", bits), e, l.Args(e)...)
}

func sketchQuantile(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	return l.Call(fmt.Sprintf("quantileGK(%.0f, %s)", max(math.Ceil(1/e.Values[0].Float()), 2), e.Values[1]), e, l.Args(e)...)
}
