package clickhouse

import (
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

var hashes = dialects.Hashes{
	metrics.OwnHash: "toInt64(bitShiftRight({0}, 4))",
	metrics.XXH64:   "toInt64(bitShiftRight(xxHash64({0}), 4))",
	metrics.CRC32:   "toInt64(CRC32({0}))",
	metrics.SHA256:  "toInt64(bitShiftRight(byteSwap(reinterpretAsUInt64(SHA256({0}))), 4))",
}

func rowBytes(doubles, texts []*sqltree.Expr) *sqltree.Expr {
	parts := dialects.Each("reinterpretAsFixedString(byteSwap(reinterpretAsUInt64(if(isNaN(ifNull({0}, nan)), nan, assumeNotNull({0}) + 0))))", doubles)
	for _, text := range texts {
		length := sqltree.Format("reinterpretAsFixedString(byteSwap(ifNull(toInt32(length({0})), toInt32(-1))))", text)
		parts = append(parts, length, sqltree.Format("ifNull({0}, '')", text))
	}
	return dialects.JoinInRuns("concat(", ", ", ")", parts)
}
