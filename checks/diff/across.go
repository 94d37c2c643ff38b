package diff

import (
	"cmp"
	"context"
	"errors"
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
		var byKey [][]*row
		if byKey, err = t.fetch(ctx, differing[first:seen]); err == nil {
			err = errors.Join(metrics.Map(byKey, t.add)...)
		}
	}
	return seen, err
}

// fetch returns the distinct rows of some buckets, grouped by key, in order.
func (d *differ) fetch(ctx context.Context, buckets []bucket) ([][]*row, error) {
	var mu sync.Mutex
	distinct, byKey := map[string]*row{}, map[string][]*row{}
	err := d.onBoth(ctx, func(ctx context.Context, i int, s *side) error {
		return s.session.Rows(ctx, s.rows.Name, d.rowsIn(s, buckets), func(_, cells []metrics.Value) error {
			id := plan.SegmentID(cells)
			mu.Lock()
			defer mu.Unlock()
			if distinct[id] == nil {
				key := id[:len(d.keyOf(cells))]
				distinct[id] = &row{cells: cells}
				byKey[key] = append(byKey[key], distinct[id])
			}
			distinct[id].copies[i]++
			return d.checkHeld(len(distinct))
		})
	})
	inOrder := func(a, b *row) int { return slices.CompareFunc(a.cells, b.cells, metrics.Value.Compare) }
	for _, rows := range byKey {
		slices.SortFunc(rows, inOrder)
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b []*row) int { return inOrder(a[0], b[0]) }), err
}
