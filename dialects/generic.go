package dialects

import (
	"cmp"
	"strings"

	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/dateformat"
)

// genericRules is the SQL that serves unless an engine overrides it.
func genericRules() map[metrics.Op]Rule {
	return map[metrics.Op]Rule{
		metrics.OpLiteral: func(l *Lowerer, e *metrics.Expr) *sqltree.Expr { return sqltree.Text(l.literal(e.Values[0], e.Type)) },
		metrics.OpColumn:  column,
		metrics.OpField:   column,
		metrics.OpRaw:     func(l *Lowerer, e *metrics.Expr) *sqltree.Expr { return pinned(l.read(rawSQL(e), e.Column), e) },
		metrics.OpSealed:  func(l *Lowerer, e *metrics.Expr) *sqltree.Expr { return pinned(l.Lower(e.Args[0]), e) },

		metrics.OpAnd: Variadic("", " AND ", ""), metrics.OpOr: Variadic("", " OR ", ""),
		metrics.OpNot: negation, metrics.OpIsNull: Template("{0} IS NULL"),
		metrics.OpCase:     func(l *Lowerer, e *metrics.Expr) *sqltree.Expr { return Case(l.Args(e)) },
		metrics.OpFirst:    func(l *Lowerer, e *metrics.Expr) *sqltree.Expr { return First(l.Lower(e.Args[0]), l.Lower(e.Args[1])) },
		metrics.OpCoalesce: Variadic("coalesce(", ", ", ")"),
		metrics.OpEq:       Template("{0} = {1}"), metrics.OpNe: Template("{0} <> {1}"),
		metrics.OpLt: Template("{0} < {1}"), metrics.OpLe: Template("{0} <= {1}"),
		metrics.OpGt: Template("{0} > {1}"), metrics.OpGe: Template("{0} >= {1}"),
		metrics.OpIn:        membership,
		metrics.OpUnmatched: unmatched,
		metrics.OpAmong: func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
			return sqltree.Format("{0} "+cmp.Or(l.In, "IN")+" {1}", l.Lower(e.Args[0]), l.sets[e.Text])
		},
		metrics.OpScalar: func(l *Lowerer, e *metrics.Expr) *sqltree.Expr { return l.sets[e.Text] },
		metrics.OpSize: func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
			return sqltree.Format("(SELECT count(*) FROM {0} AS counted)", l.sets[e.Text])
		},
		metrics.OpEach: Variadic("ARRAY[", ", ", "]"),

		metrics.OpCast:   func(l *Lowerer, e *metrics.Expr) *sqltree.Expr { return l.Cast(l.Lower(e.Args[0]), e.Type) },
		metrics.OpKey:    Operand,
		metrics.OpAdd:    arithmetic("{0} + {1}"),
		metrics.OpSub:    arithmetic("{0} - {1}"),
		metrics.OpMul:    arithmetic("{0} * {1}"),
		metrics.OpMod:    arithmetic("{0} % {1}"),
		metrics.OpNeg:    arithmetic("-{0}"),
		metrics.OpAbs:    arithmetic("abs({0})"),
		metrics.OpDiv:    Template("{0} / {1}"),
		metrics.OpBlock:  Template("{0} >> 6"),
		metrics.OpRound:  rounding("round({0}, {1})"),
		metrics.OpFloor:  rounding("floor({0})"),
		metrics.OpCeil:   rounding("ceil({0})"),
		metrics.OpTrunc:  Template("trunc({0})"),
		metrics.OpSqrt:   Template("sqrt({0})"),
		metrics.OpPower:  Template("power({0}, {1})"),
		metrics.OpLn:     Template("ln({0})"),
		metrics.OpLog10:  Template("log10({0})"),
		metrics.OpExp:    Template("exp({0})"),
		metrics.OpText:   text,
		metrics.OpLength: Template("length({0})"),
		metrics.OpIsNumber: func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
			number, _ := metrics.AsNumber(e.Args[0]) // text always converts
			return sqltree.Format("{0} IS NOT NULL", l.Lower(number))
		},
		metrics.OpIsDigits: Template("ltrim({0}, '0123456789') = '' AND length({0}) BETWEEN 1 AND 300"),
		metrics.OpLower:    Template("lower({0})"), metrics.OpUpper: Template("upper({0})"),
		metrics.OpUpperASCII: OnBytes("upper({0})", "translate({0}, 'abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ')"),
		metrics.OpShape: Template("translate({0}, '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ', '" +
			strings.Repeat("9", 10) + strings.Repeat("a", 26) + strings.Repeat("A", 26) + "')"),
		metrics.OpTrimLeft:  Template("ltrim({0}, {text})"),
		metrics.OpTrimRight: Template("rtrim({0}, {text})"),
		metrics.OpSubstring: Template("substr({0}, {1}, {2})"),
		metrics.OpConcat:    Variadic("", " || ", ""),
		metrics.OpSplitPart: Template("split_part({0}, {text}, {n})"),
		metrics.OpLike:      like,
		metrics.OpExtract:   Template("regexp_extract({0}, {regex}, 1)"),

		metrics.OpIsDate: func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
			format, _ := dateformat.Parse(e.Text) // checked when it was bound
			return l.Lower(metrics.Match(e.Args[0], format.Pattern()))
		},
		metrics.OpISODate:       Template("CAST({0} AS {type})"),
		metrics.OpDaysBetween:   Template("date_diff('day', {0}, {1})"),
		metrics.OpFromZone:      func(l *Lowerer, e *metrics.Expr) *sqltree.Expr { return l.Lower(metrics.FromZoneByOffsets(e)) },
		metrics.OpTruncateTime:  Template("CAST(date_trunc({text}, {0}) AS {type})"),
		metrics.OpCount:         Aggregation("count"),
		metrics.OpCountDistinct: Template("count(DISTINCT {0})"),
		metrics.OpRoughDistinct: Template("count(DISTINCT {0})"),
		metrics.OpSum:           Aggregation("sum"), metrics.OpMin: Aggregation("min"), metrics.OpMax: Aggregation("max"),
		metrics.OpVariance: Aggregation("var_pop"), metrics.OpCovariance: Aggregation("covar_pop"),
		metrics.OpRowNumber: Template("row_number()"),
		metrics.OpRank:      Template("rank()"),
		metrics.OpOver:      window,
	}
}

// Operand is the rule of an operation that needs no SQL.
func Operand(l *Lowerer, e *metrics.Expr) *sqltree.Expr { return l.Lower(e.Args[0]) }

// Variadic is a rule that lists all the operands.
func Variadic(before, separator, after string) Rule {
	return func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
		return sqltree.Join(before, separator, after, l.Args(e)...)
	}
}

func column(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
	if e.Column == nil || e.Column.Computed {
		return sqltree.Column(l.statement.prefix + e.Text)
	}
	return l.read(l.column(e.Column), e.Column)
}

func (l *Lowerer) read(x *sqltree.Expr, column *metrics.Column) *sqltree.Expr {
	if l.Read == nil || column == nil || column.AsStored {
		return x
	}
	return l.Read(l, x, column)
}

// rawSQL is the user's own SQL, which has been checked to stay inside its brackets.
func rawSQL(e *metrics.Expr) *sqltree.Expr { return sqltree.Text("(" + e.Text + ")") }

func pinned(x *sqltree.Expr, e *metrics.Expr) *sqltree.Expr {
	whole := *x
	whole.Pinned, whole.Shareable, whole.Cost = true, true, e.Cost()
	return &whole
}

func negation(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
	if inner := e.Args[0]; inner.Op == metrics.OpIsNull {
		return l.Fill("{0} IS NOT NULL", inner)
	}
	return l.Fill("NOT {0}", e)
}

// Case prints condition, result, ..., and an optional last result.
func Case(args []*sqltree.Expr) *sqltree.Expr {
	template := "CASE"
	for i := 0; i+1 < len(args); i += 2 {
		template += " WHEN " + sqltree.Places(i, 2, " THEN ")
	}
	if len(args)%2 == 1 {
		template += " ELSE " + sqltree.Places(len(args)-1, 1, "")
	}
	return sqltree.Format(template+" END", args...)
}

// First is true where the cheap test is, and else the full one, whose parts stay where they are.
func First(cheap, full *sqltree.Expr) *sqltree.Expr {
	return Case([]*sqltree.Expr{cheap, sqltree.Text("true"), sqltree.Rare(full)})
}

// List prints the constants of an OpIn.
func (l *Lowerer) List(e *metrics.Expr) *sqltree.Expr {
	items := metrics.Map(e.Values, func(v metrics.Value) string {
		t := e.Args[0].Type
		if t.Kind == metrics.Other && v.Kind().Numeric() { // beside a column as it is stored, the engine gives a number its type
			return v.String()
		}
		if t.Infinite = v.Type().Infinite; t.Kind.Exact() {
			t = v.Type()
		}
		return l.Lower(metrics.New(metrics.Expr{Op: metrics.OpLiteral, Type: t, Values: []metrics.Value{v}})).String()
	})
	return sqltree.Text(strings.Join(items, ", "))
}

func membership(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
	x := l.Lower(e.Args[0])
	if e.Args[0].Type.Kind == metrics.Float { // a set of floats may tell −0 from 0
		x = l.Lower(metrics.Apply(metrics.OpKey, e.Args[0].Type, e.Args[0]))
	}
	return sqltree.Format("{0} IN ({1})", x, l.List(e))
}

// unmatched is an anti-join. NOT IN would rescan a large subquery for each row on PostgreSQL.
func unmatched(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
	subquery, tests := l.Referenced(e)
	for i, key := range l.Args(e) {
		tests[i] = sqltree.Format("{0} = {1}", tests[i], key)
	}
	return sqltree.Format("NOT EXISTS (SELECT 1 FROM {0} AS referenced WHERE {1})", subquery, sqltree.Join("", " AND ", "", tests...))
}

// arithmetic widens exact operands first, so that the result fits.
func arithmetic(template string) Rule {
	return func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
		return sqltree.Format(template, metrics.Map(e.Args, func(arg *metrics.Expr) *sqltree.Expr { return l.Widened(arg, e) })...)
	}
}

// Widened is an operand of e in a type with room for e's result.
func (l *Lowerer) Widened(arg, e *metrics.Expr) *sqltree.Expr {
	if !e.Type.Kind.Exact() {
		return l.Lower(arg)
	}
	wide := e.Type
	if e.Op == metrics.OpMul || len(e.Args) == 1 {
		wide.Scale = arg.Type.Scale
	}
	if len(e.Args) == 1 {
		wide.Kind, wide.Precision = arg.Type.Kind, arg.Type.Precision+1
	}
	return l.Cast(l.Lower(arg), wide)
}

// rounding also casts its result, since engines differ in the scale that they leave.
func rounding(template string) Rule {
	return func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
		rounded := sqltree.Format(template, l.Widened(e.Args[0], e), l.Lower(metrics.Int(int64(e.N))))
		if !e.Type.Kind.Exact() {
			return rounded
		}
		return l.Cast(rounded, e.Type)
	}
}

func text(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
	if e.Args[0].Type.Kind == metrics.Boolean {
		return l.Fill("CASE WHEN {0} THEN 'true' WHEN NOT {0} THEN 'false' END", e)
	}
	return l.Cast(l.Lower(e.Args[0]), e.Type)
}

func like(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
	if strings.Contains(e.Text, `\`) {
		return l.Fill(`{0} LIKE {text} ESCAPE '\'`, e)
	}
	return l.Fill("{0} LIKE {text}", e)
}

func window(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
	args := l.Args(e)
	order, partition := args[1:1+e.N], args[1+e.N:]
	template, parts := "", args[:1:1]
	if len(partition) > 0 {
		template = "PARTITION BY " + sqltree.Places(len(parts), len(partition), ", ")
		parts = append(parts, partition...)
	}
	if len(order) > 0 {
		template += " ORDER BY " + sqltree.Places(len(parts), len(order), ", ")
		parts = append(parts, order...)
	}
	return sqltree.Format("{0} OVER ("+strings.TrimSpace(template)+")", parts...)
}
