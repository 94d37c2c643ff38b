package diff

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// across compares the buckets in Go. It fetches them in rounds that fit in memory, until the cap, and says how many it saw.
func (t *tally) across(ctx context.Context, differing []bucket) (seen int, err error) {
	left, roundRows := t.maxRows(), t.rowsInMemory()
	if t.writer != nil && t.MaxRows == 0 { // all the rows were asked for
		left = math.MaxInt64
	}
	slices.SortStableFunc(differing, func(a, b bucket) int { return cmp.Compare(a.size()/roundRows, b.size()/roundRows) })
	for seen < len(differing) && differing[seen].size() <= left && err == nil {
		first := seen
		for room := roundRows; seen < len(differing) && seen-first < mostListed; seen++ {
			size := differing[seen].size()
			if size > left || size > room && seen > first {
				break
			}
			room, left = room-size, left-size
		}
		var rows []*row
		rows, err = t.fetch(ctx, differing[first:seen])
		for i := 0; i < len(rows) && err == nil; i++ {
			err = t.take(rows[i])
		}
		err = cmp.Or(err, t.endKey())
	}
	return seen, err
}

// fetch returns the distinct rows of some buckets, in order.
func (d *differ) fetch(ctx context.Context, buckets []bucket) ([]*row, error) {
	var mu sync.Mutex
	distinct := map[[sha256.Size]byte]*row{} // an identity takes as much room as its row
	err := d.onBoth(ctx, func(ctx context.Context, i int, s *side) error {
		return s.session.Rows(ctx, s.rows.Name, d.rowsIn(s, buckets), func(_, cells []metrics.Value) error {
			id := sha256.Sum256([]byte(plan.SegmentID(cells)))
			mu.Lock()
			defer mu.Unlock()
			if distinct[id] == nil {
				distinct[id] = &row{cells: cells}
			}
			distinct[id].copies[i]++
			return d.checkHeld(len(distinct))
		})
	})
	return slices.SortedFunc(maps.Values(distinct), func(a, b *row) int { return slices.CompareFunc(a.cells, b.cells, metrics.Value.Compare) }), err
}
