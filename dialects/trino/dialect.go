// Package trino is the Trino engine, on trino-go-client.
package trino

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

var dialect = &dialects.Dialect{
	Name: "Trino",
	Capabilities: dialects.Capabilities{
		MaxAggregates:       300, // beyond this, planning is slow and generated code outgrows the JVM's limits
		FinestDistinctError: 0.0040625,
		FinestRankError:     0.0001,
		SizesUnknown:        true,
		Hashes:              hashes.List(),
		Costs:               dialects.Costs{Scan: 12, Aggregate: 2, Key: 6, ExtraKey: 8},
	},
	Regex:     dialects.RegexFlavor{CodePoint: `\x{%x}`, Start: `\A`, End: `\z`, LookAround: true},
	TypeName:  typeName,
	Constant:  constant,
	Read:      read,
	Aggregate: aggregate,
	Unnest: func(arrays, elements []string) string {
		return "CROSS JOIN UNNEST(" + strings.Join(arrays, ", ") + ") AS elements (" + strings.Join(elements, ", ") + ")"
	},
	Rules: map[metrics.Op]dialects.Rule{
		metrics.OpKey:       dialects.ByOperandKind(map[metrics.Kind]string{metrics.Float: "{0} + 0"}), // −0 + 0 is 0
		metrics.OpNotNaN:    dialects.Template("NOT is_nan({0})"),
		metrics.OpIsFinite:  dialects.Template("is_finite({0})"),
		metrics.OpUnmatched: unmatched,
		metrics.OpIn:        membership,
		metrics.OpMul:       multiply,
		metrics.OpTrunc:     dialects.Template("truncate({0})"),
		metrics.OpBlock:     dialects.Template("bitwise_right_shift_arithmetic({0}, 6)"),

		metrics.OpText: dialects.ByOperandKind(map[metrics.Kind]string{
			// A cast to varchar gives 1.0E1, and format is slower.
			metrics.Float:     "CASE WHEN is_finite({0}) THEN json_format(CAST({0} + 0 AS json)) ELSE CAST({0} AS varchar) END",
			metrics.Timestamp: "rtrim(rtrim(CAST(CAST({0} AS timestamp(9)) AS varchar), '0'), '.')",
		}),
		metrics.OpNumber:       number,
		metrics.OpSplitPart:    dialects.Template("CASE WHEN {0} IS NOT NULL THEN coalesce(split_part({0}, {text}, {n}), '') END"),
		metrics.OpMatch:        dialects.Template("regexp_like({0}, {regex})"),
		metrics.OpEditDistance: dialects.Template("levenshtein_distance({0}, {1})"),

		// date_diff and date_add stop at milliseconds; the microseconds are carried apart.
		metrics.OpMicrosBetween: microsBetween,
		metrics.OpAddMicros:     addMicros,
		metrics.OpToZone:        dialects.Template("CAST(at_timezone(with_timezone({0}, 'UTC'), {text}) AS timestamp(6))"),

		metrics.OpDigest:         dialects.Digest(rowBytes, hashes),
		metrics.OpOwnText:        ownText,
		metrics.OpFingerprint:    fingerprint,
		metrics.OpRoughDistinct:  dialects.Template("approx_distinct({0}, 0.01)"), // each exact count is a stage of its own
		metrics.OpCountInBlock:   dialects.Template("bit_count(bitwise_or_agg(bitwise_left_shift(BIGINT '1', CAST(bitwise_and({0}, 63) AS integer))), 64)"),
		metrics.OpSum:            sum,
		metrics.OpSketchDistinct: sketchDistinct,
		metrics.OpSketchQuantile: sketchQuantile,
	},
}

func constant(v metrics.Value, t metrics.Type) string {
	switch {
	case v.Kind() == metrics.Decimal, v.Kind() == metrics.Integer && v.Type().Precision > metrics.Int64Digits:
		return "DECIMAL '" + v.String() + "'"
	case v.Kind() == metrics.Float && t.Single:
		return "REAL '" + v.String() + "'"
	}
	return ""
}

func aggregate(function string, args []*sqltree.Expr, filter *sqltree.Expr) *sqltree.Expr {
	if function == "count" && len(args) == 0 && filter != nil {
		return sqltree.Format("count_if({0})", filter)
	}
	return dialects.StandardAggregate(function, args, filter)
}

// membership passes a long list as one JSON text, as the planner spends up to milliseconds on each literal.
func membership(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	const long = 100
	kind := e.Args[0].Type.Kind
	element := map[metrics.Kind]string{metrics.Integer: "bigint", metrics.Text: "varchar"}[kind]
	if len(e.Values) < long || element == "" || slices.ContainsFunc(e.Values, func(v metrics.Value) bool { return v.Kind() != kind || v.Type().Precision > metrics.Int64Digits }) {
		return dialects.Generic(l, e)
	}
	list, _ := json.Marshal(e.Values) // integers and texts always encode
	return sqltree.Format("{0} IN (SELECT v FROM UNNEST(CAST(json_parse({1}) AS array("+element+"))) AS listed (v))", l.Lower(e.Args[0]), sqltree.Text(l.QuoteText(string(list))))
}

// multiply leaves decimals at their own precision: Trino works out the product's,
// and later versions round a product whose stated precision would pass 38.
func multiply(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	if e.Type.Kind == metrics.Decimal {
		return l.Fill("{0} * {1}", e)
	}
	return dialects.Generic(l, e)
}

// ownText prints nested values as JSON, as format refuses them.
func ownText(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	other := "CASE WHEN {0} IS NOT NULL THEN format('%s', {0}) END"
	if x := e.Args[0]; x.Type.Kind == metrics.Array || x.Column != nil && (x.Column.HasType("map") || x.Column.HasType("row")) {
		other = "json_format(CAST({0} AS json))"
	}
	return dialects.OwnText("lower(to_hex({0}))", other)(l, e)
}

// number checks the shape first, as CAST also takes 1d and 0x1p3.
func number(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	return sqltree.Format("CASE WHEN regexp_like({0}, {1}) THEN nullif(nullif(CAST({0} AS double), infinity()), -infinity()) END",
		l.Lower(e.Args[0]), l.Pattern(metrics.NumberPattern))
}

func microsBetween(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	micros := func(t string) string {
		return "CAST(substr(CAST(CAST(" + t + " AS timestamp(9)) AS varchar), -9, 6) AS bigint)"
	}
	return l.Fill("date_diff('second', date_trunc('second', {0}), date_trunc('second', {1})) * 1000000 + "+micros("{1}")+" - "+micros("{0}"), e)
}

// addMicros has no function to call, so it adds whole seconds and writes the new fraction as text.
func addMicros(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	args := l.Args(e)
	total := dialects.Step(20, sqltree.Format("CAST(substr(CAST(CAST({0} AS timestamp(9)) AS varchar), -9, 6) AS bigint) + {1}", args...))
	fraction := sqltree.Format("({0} % 1000000 + 1000000) % 1000000", total)
	return sqltree.Format("CAST(CAST(date_add('second', ({1} - {2}) / 1000000, CAST(date_trunc('second', {0}) AS timestamp(0))) AS varchar)"+
		" || '.' || lpad(CAST({2} AS varchar), 6, '0') AS timestamp(6))", args[0], total, fraction)
}

// sum goes through decimal where a sum of bigints could overflow.
func sum(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	x := l.Lower(e.Args[0])
	if e.Type.Kind == metrics.Integer && e.Type.Precision > metrics.Int64Digits {
		x = l.Cast(x, metrics.DecimalType(max(e.Args[0].Type.Precision, 1), 0))
	}
	return l.Call("sum", e, x)
}

func sketchDistinct(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	const coarsest = 0.26
	return l.Call("approx_distinct", e, l.Lower(e.Args[0]), l.Lower(metrics.Real(min(e.Values[0].Float(), coarsest))))
}

// sketchQuantile uses a q-digest, since approx_percentile has no bound on its error.
func sketchQuantile(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	digest := l.Call("qdigest_agg", e, l.Lower(e.Args[0]), sqltree.Text("1"), l.Lower(metrics.Real(min(e.Values[0].Float(), 0.5))))
	return sqltree.Format(fmt.Sprintf("value_at_quantile({0}, DOUBLE '%s')", e.Values[1]), digest)
}

// fingerprint mixes a hash of each part, which is cheaper than joining their bytes.
func fingerprint(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	var mixed *sqltree.Expr
	for _, x := range e.Args {
		bits := "from_big_endian_64(xxhash64(to_utf8(CAST({0} AS varchar))))"
		switch {
		case x.Type.Kind == metrics.Float:
			bits = "from_big_endian_64(xxhash64(to_ieee754_64({0})))"
		case x.Type.Kind == metrics.Integer && (x.Op == metrics.OpColumn || x.Op == metrics.OpField):
			bits = "from_big_endian_64(xxhash64(to_big_endian_64({0})))"
		}
		part := sqltree.Format("coalesce("+bits+", 0)", l.Lower(x))
		if mixed != nil {
			part = sqltree.Format("bitwise_xor(bitwise_right_shift({0}, 1), {1})", mixed, part)
		}
		mixed = part
	}
	return mixed
}

// unmatched is a semi-join where it can be, which is faster than the outer join that NOT EXISTS becomes.
// The referenced keys are never NULL, but a column as it is stored may hold NaN, which only = leaves unmatched.
func unmatched(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	if len(e.Args) > 1 || e.Args[0].Type.Kind.Opaque() {
		return dialects.Generic(l, e)
	}
	subquery, _ := l.Referenced(e)
	return sqltree.Format("{0} NOT IN {1}", l.Lower(e.Args[0]), subquery)
}
