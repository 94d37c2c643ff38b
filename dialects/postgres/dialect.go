// Package postgres is the PostgreSQL engine, on pgx.
package postgres

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

// server is what differs between installations.
type server struct {
	version int // as in server_version_num
	// fuzzySchema holds the fuzzystrmatch extension; "" if it is not installed.
	fuzzySchema string
	// unicodeCollation maps letter case one character for one, in all scripts.
	unicodeCollation string
}

func newDialect(s server) *dialects.Dialect {
	d := &dialects.Dialect{
		Name: "PostgreSQL",
		// A statement may have 1,664 items.
		Capabilities: dialects.Capabilities{
			MaxAggregates:   1500,
			NaNIsLargest:    true,
			RowStore:        true,
			SlowLargeGroups: true,
			Hashes:          s.hashes().List(),
			Costs:           dialects.Costs{Scan: 12, Aggregate: 2, Key: 6, ExtraKey: 4},
		},
		Lexicon:  dialects.Lexicon{EscapeStrings: true, DollarQuotes: true, NestedComments: true},
		Regex:    dialects.RegexFlavor{CodePoint: `\U%08x`, Start: `^`, End: `$`, LookAround: true, MaxRepeat: 255},
		TypeName: typeName,
		Constant: constant,
		Read:     read,
		Repeated: repeated,
		// A plain 0 is an expression until it is planned, and that makes the aggregation serial.
		Fence: "OFFSET '0'",
	}
	changeCase := func(function string) dialects.Rule {
		return dialects.Template(function + `({0} COLLATE ` + d.QuoteName(s.unicodeCollation) + `) COLLATE "C"`)
	}
	d.Rules = map[metrics.Op]dialects.Rule{
		metrics.OpLt: ordering("<"), metrics.OpLe: ordering("<="), metrics.OpGt: ordering(">"), metrics.OpGe: ordering(">="),
		metrics.OpKey:      key,
		metrics.OpNotNaN:   dialects.Template("{0} <> 'NaN'"),
		metrics.OpIsFinite: dialects.Template("abs({0}) < 'Infinity'"),
		metrics.OpCast:     cast,
		metrics.OpRound:    dialects.Template("round({0}::numeric, {n})"),
		metrics.OpFloor:    dialects.Template("floor({0})"),
		metrics.OpCeil:     dialects.Template("ceil({0})"),

		metrics.OpText:         text,
		metrics.OpNumber:       number,
		metrics.OpIsDigits:     dialects.Template("ltrim({0}, '0123456789') = '' AND octet_length({0}) BETWEEN 1 AND 300"),
		metrics.OpLength:       dialects.OnBytes("octet_length({0})", "length({0})"),
		metrics.OpLower:        changeCase("lower"),
		metrics.OpUpper:        changeCase("upper"),
		metrics.OpUpperASCII:   dialects.Template(`upper({0} COLLATE "C")`),
		metrics.OpSubstring:    dialects.Template("substr({0}, {1}::int, {2}::int)"),
		metrics.OpMatch:        dialects.Template("{0} ~ {regex}"),
		metrics.OpExtract:      dialects.Template("substring({0}, {regex})"),
		metrics.OpEditDistance: s.editDistance,

		metrics.OpDigest:        dialects.Digest(rowBytes, s.hashes()),
		metrics.OpOwnText:       dialects.OwnText(`encode({0}, 'hex') COLLATE "C"`, `{0}::text COLLATE "C"`),
		metrics.OpFingerprint:   fingerprint,
		metrics.OpCountInBlock:  dialects.Template("bit_count(bit_or(1::bigint << ({0} & 63)::int)::bit(64))"),
		metrics.OpIsDate:        s.isDate,
		metrics.OpDaysBetween:   dialects.Template("{1} - {0}"),
		metrics.OpMicrosBetween: dialects.Template("(extract(epoch FROM {1} - {0}) * 1000000)::bigint"),
		metrics.OpAddMicros:     dialects.Template("{0} + {1} * interval '1 microsecond'"),
		metrics.OpFromZone:      dialects.Template("{0} AT TIME ZONE {text} AT TIME ZONE 'UTC'"),
		metrics.OpTruncateTime:  dialects.Template("CAST(date_trunc({text}, {0}::timestamp) AS {type})"),
	}
	if s.fuzzySchema == "" {
		d.Lacks = map[metrics.Op]string{
			metrics.OpEditDistance: "edit distances need an extension that this database lacks; add it with CREATE EXTENSION fuzzystrmatch",
		}
	}
	return d
}

func constant(v metrics.Value, t metrics.Type) string {
	if v.Kind() == metrics.Float { // a number with an exponent is still numeric here
		return fmt.Sprintf("'%s'::%s", v, typeName(t))
	}
	return ""
}

// ordering compares text by code point, even where no column gives it a collation.
func ordering(operator string) dialects.Rule {
	return dialects.ByOperandKind(map[metrics.Kind]string{metrics.Text: `{0} COLLATE "C" ` + operator + " {1}"})
}

// key orders text by code point, and groups by text where the type, like json, may have no equality.
func key(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	x := e.Args[0]
	if x.Type.Kind == metrics.Text || x.Type.Kind.Opaque() && (x.Column == nil || !x.Column.HasType("jsonb")) {
		return l.Fill(`{0}::text COLLATE "C"`, e)
	}
	return l.Lower(x)
}

func cast(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	switch from, to := e.Args[0].Type, e.Type; {
	case from.Kind == metrics.Boolean:
		return l.Fill("{0}::int", e)
	case to.Kind == metrics.Decimal && to.Scale != metrics.AnyScale:
		return l.Fill(fmt.Sprintf("round({0}::numeric, %d)", to.Scale), e)
	}
	return l.Fill("{0}::"+typeName(e.Type), e)
}

func text(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	template := "{0}::text"
	if e.Args[0].Type.Kind == metrics.Float { // 10 is printed with no decimal, and −0 with its sign
		template = "CASE WHEN {0} = trunc({0}) AND abs({0}) < '1e15' THEN {0}::bigint::text || '.0' ELSE {0}::text END"
	}
	return l.Fill(template+` COLLATE "C"`, e)
}

// numberTemplate checks before it casts, since a failed cast ends the statement. A double's range is
// tested on numeric, whose own range is tested on the exponent's digits.
const numberTemplate = "CASE WHEN {0} ~ {1} AND octet_length({0}) <= 300 THEN {0}::float8" +
	" WHEN {0} !~ {2} OR octet_length({0}) > 5000 THEN NULL" +
	" WHEN {0} ~ {3} THEN 0 WHEN {0} ~ {4} THEN NULL" +
	" WHEN abs({0}::numeric) < 2.4703282292062328e-324 THEN 0" +
	" WHEN abs({0}::numeric) <= 1.7976931348623158e308 THEN {0}::float8 END"

func number(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	const noExponent, zero, hugeExponent = `^ *[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+) *$`, `^[ +.0-]*[eE]|[eE]-0*[1-9][0-9]{4}`, `[eE]\+?0*[1-9][0-9]{4}`
	return sqltree.Format(numberTemplate, append(l.Args(e), metrics.Map([]string{noExponent, metrics.NumberPattern, zero, hugeExponent}, l.Pattern)...)...)
}

// isDate avoids the slow regular expressions for the formats that the server itself prints:
// a text is such a date exactly when it parses and prints back as itself.
func (s server) isDate(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	typeName, ok := map[string]string{"yyyy-MM-dd": "date", "yyyy-MM-dd HH:mm:ss": "timestamp"}[e.Text]
	if !ok || !e.Bytes || s.version < 160000 {
		return dialects.Generic(l, e)
	}
	shape := strings.NewReplacer("y", "_", "M", "_", "d", "_", "H", "_", "m", "_", "s", "_").Replace(e.Text)
	return l.Fill(fmt.Sprintf("CASE WHEN {0} NOT LIKE '%[1]s' THEN false WHEN pg_input_is_valid({0}, '%[2]s') THEN {0}::%[2]s::text = {0} ELSE false END", shape, typeName), e)
}

func (s server) editDistance(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	schema := sqltree.Text(l.QuoteName(s.fuzzySchema))
	if e.N == metrics.NoBound {
		return sqltree.Format("{2}.levenshtein({0}, {1})", append(l.Args(e), schema)...)
	}
	return sqltree.Format("{2}.levenshtein_less_equal({0}, {1}, {3})", append(l.Args(e), schema, l.Lower(metrics.Int(int64(e.N))))...)
}

// fingerprint calls each type's own function, which takes half the time of hashing a row.
func fingerprint(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	hashes := l.Args(e)
	for i, x := range e.Args {
		call, known := map[metrics.Kind]string{
			metrics.Integer: "hashint8extended({0}::bigint", metrics.Decimal: "hash_numeric_extended({0}::numeric",
			metrics.Float: "hashfloat8extended({0}", metrics.UUID: "uuid_hash_extended({0}",
			metrics.Date: "timestamp_hash_extended({0}::timestamp", metrics.Timestamp: "timestamp_hash_extended({0}",
		}[x.Type.Kind]
		if !known {
			call = `hashtextextended({0}::text COLLATE "C"`
		} else if x.Type.Kind == metrics.Integer && x.Op != metrics.OpColumn && x.Op != metrics.OpField {
			call = "hash_numeric_extended({0}::numeric"
		}
		// The hash of 0.0 is the seed, so none is NULL's 0.
		hashes[i] = sqltree.Format(fmt.Sprintf("coalesce(%s, %d), 0)", call, i+1), hashes[i])
	}
	return dialects.JoinInRuns("", " # ", "", hashes)
}

// repeated deals the values into arrays, in parallel, and groups each array alone. One grouping of
// them all would be serial, and outgrow the processor's cache and work_mem.
func repeated(subquery, column *sqltree.Expr, rows int64) *sqltree.Expr {
	const mostInArrays = 50_000_000 // they take about 10 bytes a row, and do not spill
	if rows > mostInArrays {
		return dialects.RepeatedByGrouping(subquery, column, rows)
	}
	arrays := 1 << max(bits.Len64(uint64(rows))-13, 4)
	return sqltree.Format(fmt.Sprintf("(SELECT unnest(ARRAY(SELECT v FROM (SELECT array_agg({1}) AS a FROM {0} AS t GROUP BY {1} & %d) AS dealt,"+
		" LATERAL (SELECT v FROM (SELECT unnest(a) AS v) AS t GROUP BY v HAVING count(*) > 1) AS found)))", arrays-1), subquery, column)
}
