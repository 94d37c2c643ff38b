package trino

import (
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

var hashes = dialects.Hashes{
	metrics.XXH64:  "bitwise_right_shift(from_big_endian_64(xxhash64({0})), 4)",
	metrics.CRC32:  "crc32({0})",
	metrics.SHA256: "bitwise_right_shift(from_big_endian_64(substr(sha256({0}), 1, 8)), 4)",
}

func rowBytes(doubles, texts []*sqltree.Expr) *sqltree.Expr {
	parts := dialects.Each("to_ieee754_64(coalesce({0} + 0, nan()))", doubles) // it gives every NaN the same bits
	for _, bytes := range dialects.Each("to_utf8({0})", texts) {
		length := sqltree.Format("to_big_endian_32(CAST(coalesce(length({0}), -1) AS integer))", bytes)
		parts = append(parts, length, sqltree.Format("coalesce({0}, X'')", bytes))
	}
	return dialects.JoinInRuns("concat(", ", ", ")", parts)
}
