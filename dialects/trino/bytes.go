package trino

import (
	"fmt"
	"slices"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/dateformat"
)

// fitsLayout tests eight bytes at a time, which is several times faster than any pattern.
func fitsLayout(l *dialects.Lowerer, e *metrics.Expr, layout dateformat.Layout) *sqltree.Expr {
	cases := []*sqltree.Expr{l.Fill(fmt.Sprintf("length(to_utf8({0})) <> %d", layout.Size), e), sqltree.Text("false")}
	for _, word := range slices.Concat(layout.Bytes, layout.Fields) {
		bytes := l.Fill(fmt.Sprintf("from_big_endian_64(substr(to_utf8({0}), %d, 8))", word.Offset+1), e)
		// Subtracting from a negative word could overflow.
		cases = append(cases, dialects.WordTest("CASE WHEN {0} < 0 THEN true ELSE bitwise_and(bitwise_or(bitwise_or({0}, {0} - {1}), {2} - {0}), {3}) <> 0 END", bytes, word), cases[1])
	}
	return dialects.Case(append(cases, l.Fill("{0} IS NOT NULL", e)))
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
