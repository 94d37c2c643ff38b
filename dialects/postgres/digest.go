package postgres

import (
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

func (s server) hashes() dialects.Hashes {
	hashes := dialects.Hashes{
		// As a seed, all its bits are mixed. Unmixed, two rows that swap a cell could keep their sum.
		metrics.OwnHash: "hashfloat8extended(1, {0}) & 1152921504606846975",
		metrics.SHA256:  "('x' || encode(substr(sha256({0}), 1, 8), 'hex'))::bit(60)::bigint",
	}
	if s.version >= 180000 {
		hashes[metrics.CRC32] = "crc32({0})"
		hashes[metrics.SHA256] = "(substr(sha256({0}), 1, 8)::bigint >> 4) & 1152921504606846975"
	}
	return hashes
}

// rowBytes sends several cells with each call, as every call sets up a buffer: a line segment's binary form is
// its four doubles, and an array's is a header of 20 bytes and then its elements, each after its length.
func rowBytes(doubles, texts []*sqltree.Expr) *sqltree.Expr {
	doubles = dialects.Each("CASE WHEN {0} <> 'NaN' THEN {0} + 0 ELSE 'NaN' END", doubles)
	var parts []*sqltree.Expr
	for i, template := range []string{"lseg_send(lseg(point({0}, {1}), point({2}, {3})))", "point_send(point({0}, {1}))", "float8send({0})"} {
		for n := 4 >> i; len(doubles) >= n; doubles = doubles[n:] {
			parts = append(parts, sqltree.Format(template, doubles[:n]...))
		}
	}
	if len(texts) > 0 {
		parts = append(parts, sqltree.Join("substr(array_send(ARRAY[", ", ", "]), 21)", texts...))
	}
	return dialects.JoinInRuns("", " || ", "", parts)
}
