//go:build cgo

package duckdb

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/cespare/xxhash/v2"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/assay-dq/assay/metrics"
)

// digests serves an OpDigest. Its arguments are the hash, the number of doubles, those with NaN for NULL, and the texts.
func digests(c chunk) {
	const plainNaN, first = 0x7ff8 << 48, 2
	hash, results := metrics.Hash(cells[int32](c, 0)[0]), cells[int64](c, len(c.vectors)-1)
	doubles := make([][]float64, cells[int32](c, 1)[0])
	for i := range doubles {
		doubles[i] = cells[float64](c, first+i)
	}
	views := metrics.Map(c.vectors[first+len(doubles):len(c.vectors)-1], textView)
	var bytes []byte
	for row := range results {
		bytes = bytes[:0]
		for _, column := range doubles {
			bits := math.Float64bits(column[row])
			if math.IsNaN(column[row]) {
				bits = plainNaN
			} else if column[row] == 0 {
				bits = 0
			}
			bytes = binary.BigEndian.AppendUint64(bytes, bits)
		}
		for _, view := range views {
			text, present, _ := view.GetValueBorrowed(row) // the row is in range
			length := uint32(math.MaxUint32)
			if present {
				length = uint32(len(text))
			}
			bytes = append(binary.BigEndian.AppendUint32(bytes, length), text...)
		}
		switch hash {
		case metrics.XXH64:
			results[row] = int64(xxhash.Sum64(bytes) >> 4)
		case metrics.CRC32:
			results[row] = int64(crc32.ChecksumIEEE(bytes))
		default:
			sum := sha256.Sum256(bytes)
			results[row] = int64(binary.BigEndian.Uint64(sum[:]) >> 4)
		}
	}
}

// variadic is a function that takes any further arguments, and sees their NULLs.
type variadic struct{ function }

func (v variadic) Config() duckdb.ScalarFuncConfig {
	config := v.function.Config()
	config.VariadicTypeInfo, config.SpecialNullHandling = typeInfo(duckdb.TYPE_ANY), true
	return config
}
