package store

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// id is a number that the same parts always give, so that writers need not agree on one. It is part of the format.
func id(parts ...string) int64 {
	digest := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return int64(binary.BigEndian.Uint64(digest[:]) >> 1)
}

// family identifies the series of all segments of one metric or check.
func (s *Store) family(series checks.SeriesID) int64 {
	return id(s.job, s.variables, series.Kind, series.Source, series.Key)
}

func idList(ids []int64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ", ")
}

// instant has a fixed width, so that it sorts as text too.
func instant(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

func readInstant(cell any) (time.Time, error) {
	if t, ok := cell.(time.Time); ok {
		return t.UTC(), nil
	}
	return time.Parse(time.RFC3339, fmt.Sprint(cell))
}

// text is what PostgreSQL can hold of a string: no NUL, and only UTF-8.
func text(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\uFFFD"), "\uFFFD")
}

func textOrNull(s string) any {
	if s == "" {
		return nil
	}
	return text(s)
}

// jsonOrNull writes a list or a map that is not empty.
func jsonOrNull(v any, size int) any {
	encoded, err := json.Marshal(v)
	if size == 0 || err != nil {
		return nil
	}
	return string(encoded)
}

func encodeSegment(segment result.Segment) (object, types string) {
	encoded, _ := segment.MarshalJSON() // cells always encode
	return string(encoded), strings.Join(metrics.Map(segment, func(c result.Cell) string { return c.Value.Kind().String() }), ",")
}

func decodeSegment(object, types string) (segment result.Segment, err error) {
	decoder := json.NewDecoder(strings.NewReader(object))
	decoder.UseNumber()
	if _, err = decoder.Token(); types == "" {
		return nil, err
	}
	for kind := range strings.SplitSeq(types, ",") {
		name, _ := decoder.Token() // the next one repeats any error
		cell, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		value, err := metrics.DecodeValue(kind, fmt.Sprint(cell))
		if err != nil {
			return nil, err
		}
		segment = append(segment, result.Cell{Name: fmt.Sprint(name), Value: value})
	}
	return segment, nil
}
