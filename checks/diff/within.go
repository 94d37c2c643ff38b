package diff

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// within has the engine compare the buckets. The rows that differ leave it only if they are few, or were all asked for.
func (t *tally) within(ctx context.Context, differing []bucket) error {
	if t.writer != nil || t.likelyRows(differing) <= float64(t.maxRows()) {
		return t.stream(ctx, differing)
	}
	sampled := newTally(t.differ)
	if err := sampled.stream(ctx, t.telling(differing)); err != nil {
		return err
	}
	t.samples, t.aggregated = sampled.samples, true
	return t.aggregate(ctx, t.twins(differing))
}

// likelyRows estimates how many of a side's rows differ, from the share of the buckets that they fell into.
func (d *differ) likelyRows(differing []bucket) float64 {
	var rows, lopsided int64
	for _, b := range differing {
		rows, lopsided = rows+b.size(), lopsided+b.size()-min(b.rows[0], b.rows[1])
	}
	scattered := -float64(d.buckets) * math.Log1p(-float64(len(differing))/float64(d.buckets))
	return min(float64(rows), max(scattered, float64(lopsided)))
}

// telling picks the smallest few of the buckets that lost rows, of those that gained some, and of the others.
func (d *differ) telling(differing []bucket) (few []bucket) {
	taken := map[int]int{}
	for _, b := range slices.SortedStableFunc(slices.Values(differing), func(a, b bucket) int { return cmp.Compare(a.size(), b.size()) }) {
		if sign := cmp.Compare(b.rows[0], b.rows[1]); taken[sign] < d.mostSamples() {
			few, taken[sign] = append(few, b), taken[sign]+1
		}
	}
	return few
}

func (d *differ) twins(buckets []bucket) plan.Twins {
	twins := plan.Twins{Keys: d.keys, Sides: [2]plan.Rows{d.rowsIn(d.sides[0], buckets), d.rowsIn(d.sides[1], buckets)}}
	a, b := slices.Clone(d.sides[0].cells), slices.Clone(d.sides[1].cells)
	for i := range a {
		a[i], b[i] = metrics.Identical(a[i], b[i])
	}
	twins.Sides[0].Columns, twins.Sides[1].Columns = a, b
	return twins
}

func (t *tally) stream(ctx context.Context, buckets []bucket) error {
	if len(buckets) == 0 {
		return nil
	}
	var key string
	var rows []*row
	first := t.sides[0]
	err := first.session.Differing(ctx, first.rows.Name, t.twins(buckets), func(cells []metrics.Value, copies [2]int64) (err error) {
		if own := t.keyOf(cells); own != key {
			err, key, rows = t.add(rows), own, nil
		}
		rows = append(rows, &row{cells, copies})
		return cmp.Or(err, t.checkHeld(len(rows)))
	})
	return cmp.Or(err, t.add(rows))
}
