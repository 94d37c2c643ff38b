package diff

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// bucket is the rows whose key, or else whose whole row, has one remainder.
type bucket struct {
	number int64
	rows   [2]int64
	sums   [2]string
}

func (b bucket) size() int64 { return max(b.rows[0], b.rows[1]) }

func (d *differ) bucketOf(s *side, buckets int64) *metrics.Expr {
	return metrics.Bucket(metrics.Digest(s.cells[:cmp.Or(d.keys, len(s.cells))]), buckets)
}

// differingBuckets also counts each side's rows, and says how many buckets there are.
func (d *differ) differingBuckets(ctx context.Context) (differing []bucket, buckets int64, err error) {
	// Small buckets keep down what a difference makes us fetch, and few keep down the checksums.
	const rowsInBucket, fewest, most = 64, 256, 1 << 19
	first := d.sides[0]
	if buckets = 1 << 14; first.rows.Table.Storage != nil { // counting any other may cost as much as the checksums
		rows, err := first.measure(ctx, "row_count")
		if err != nil {
			return nil, 0, err
		}
		buckets = min(max(rows/rowsInBucket, fewest), most)
	}
	all := make([]bucket, buckets)
	err = d.onBoth(ctx, func(ctx context.Context, i int, s *side) error {
		checksums := plan.Checksums{Table: s.rows.Table, Where: s.rows.Where, Bucket: d.bucketOf(s, buckets), Digest: metrics.Digest(s.cells)}
		return s.session.Checksums(ctx, s.rows.Name, checksums, func(number, rows int64, sum metrics.Value) {
			all[number].rows[i], all[number].sums[i], s.count = rows, sum.String(), s.count+rows
		})
	})
	for number, b := range all {
		if b.number = int64(number); b.rows[0] != b.rows[1] || b.sums[0] != b.sums[1] {
			differing = append(differing, b)
		}
	}
	return differing, buckets, err
}

// row is a distinct row, with its copies on each side.
type row struct {
	cells  []metrics.Value
	copies [2]int64
}

// examine fetches the buckets in rounds that fit in memory, until the cap, and says how many it saw.
func (d *differ) examine(ctx context.Context, differing []bucket, buckets int64, sink Sink) (t *tally, seen int, err error) {
	const cellsInRound, bucketsInRound = 1_600_000, 20_000
	t, roundRows := newTally(d), int64(cellsInRound/len(d.columns))
	if sink != nil {
		if t.writer, err = sink(append([]string{sideColumn, copiesColumn}, metrics.Map(d.columns, func(c column) string { return c.name })...)); err != nil {
			return t, 0, err
		}
		defer func() { err = t.writer.Close(err) }()
	}
	left := int64(cmp.Or(d.MaxRows, DefaultMaxRows))
	if sink != nil && d.MaxRows == 0 { // all the rows were asked for
		left = 1 << 62
	}
	slices.SortStableFunc(differing, func(a, b bucket) int { return cmp.Compare(a.size()/roundRows, b.size()/roundRows) })
	for seen < len(differing) && differing[seen].size() <= left && err == nil {
		var round []*metrics.Expr
		for room := roundRows; seen < len(differing) && len(round) < bucketsInRound; seen++ {
			size := differing[seen].size()
			if size > left || size > room && len(round) > 0 {
				break
			}
			round, room, left = append(round, metrics.Int(differing[seen].number)), room-size, left-size
		}
		var byKey [][]*row
		if byKey, err = d.fetch(ctx, round, buckets, 3*roundRows); err == nil {
			err = errors.Join(metrics.Map(byKey, t.add)...)
		}
	}
	return t, seen, err
}

// fetch returns the distinct rows of some buckets, grouped by key, in the key's order.
func (d *differ) fetch(ctx context.Context, numbers []*metrics.Expr, buckets, most int64) ([][]*row, error) {
	var mu sync.Mutex
	distinct, byKey := map[string]*row{}, map[string][]*row{}
	err := d.onBoth(ctx, func(ctx context.Context, i int, s *side) error {
		wanted, _ := metrics.In(d.bucketOf(s, buckets), numbers) // both are integers
		rows := plan.Rows{Table: s.rows.Table, Where: metrics.And(s.rows.Where, wanted), Columns: s.cells}
		return s.session.Rows(ctx, s.rows.Name, rows, func(_, cells []metrics.Value) error {
			ids := metrics.Map(cells, metrics.Value.Identity)
			id := strings.Join(ids, "")
			key := id[:len(strings.Join(ids[:cmp.Or(d.keys, len(ids))], ""))]
			mu.Lock()
			defer mu.Unlock()
			if distinct[id] == nil {
				distinct[id] = &row{cells: cells}
				byKey[key] = append(byKey[key], distinct[id])
			}
			if distinct[id].copies[i]++; int64(len(distinct)) > most {
				return errors.New("a great many different rows share one key; add columns to the key, or give none")
			}
			return nil
		})
	})
	return slices.SortedFunc(maps.Values(byKey), func(a, b []*row) int { return slices.CompareFunc(a[0].cells, b[0].cells, metrics.Value.Compare) }), err
}

// The columns that written rows start with.
const sideColumn, copiesColumn = "diff_side", "diff_copies"

func (d *differ) named(r *row) result.Segment {
	if r == nil {
		return nil
	}
	cells := make(result.Segment, len(r.cells))
	for i, v := range r.cells {
		cells[i] = result.Cell{Name: d.columns[i].name, Value: v}
	}
	return cells
}
