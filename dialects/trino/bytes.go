package trino

import (
	"fmt"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/dateformat"
)

// fitsLayout tests eight bytes at a time, which is several times faster than any pattern.
func fitsLayout(_ *dialects.Lowerer, x *sqltree.Expr, layout dateformat.Layout) *sqltree.Expr {
	size := len(layout.Lowest)
	word := func(offset int) *sqltree.Expr {
		return sqltree.Format(fmt.Sprintf("from_big_endian_64(substr(to_utf8({0}), %d, 8))", offset+1), x)
	}
	var tests []*sqltree.Expr
	for offset := 0; offset < size; offset += dialects.WordSize {
		// The XOR leaves each digit's value, and 0 for other bytes that are right. Adding carries a digit that is too large.
		offset := min(offset, size-dialects.WordSize)
		var lowest, carry, forbidden int64
		for i := offset; i < offset+dialects.WordSize; i++ {
			lowest, carry, forbidden = lowest<<8|int64(layout.Lowest[i]), carry<<8|int64(15-(layout.Highest[i]-layout.Lowest[i])), forbidden<<8|0xf0
		}
		values := sqltree.Format(fmt.Sprintf("bitwise_xor({0}, %d)", lowest), word(offset))
		tests = append(tests, sqltree.Format(fmt.Sprintf("bitwise_and(bitwise_or({0}, bitwise_and({0}, %d) + %d), %d) = 0", ^forbidden, carry, forbidden), values))
	}
	tests = append(tests, dialects.RangeTests(layout, word, "bitwise_and(bitwise_right_shift({0}, {1}), 65535)")...)
	return sqltree.Format(fmt.Sprintf("CASE WHEN length(to_utf8({0})) = %d THEN {1} END", size), x, sqltree.Join("", " AND ", "", tests...))
}

func fingerprint(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	parts := metrics.Map(e.Args, func(x *metrics.Expr) *sqltree.Expr {
		bytes := "to_utf8(CAST({0} AS varchar))"
		switch {
		case x.Type.Kind == metrics.Float:
			bytes = "to_ieee754_64({0})"
		case x.Type.Kind == metrics.Integer && (x.Op == metrics.OpColumn || x.Op == metrics.OpField):
			bytes = "to_big_endian_64({0})"
		}
		return sqltree.Format("coalesce("+bytes+", X'')", l.Lower(x))
	})
	return sqltree.Join("from_big_endian_64(xxhash64(", " || ", "))", parts...)
}
