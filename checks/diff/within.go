package diff

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// within has the engine compare the buckets. The rows that differ leave it only if they are few, or were all asked for.
func (t *tally) within(ctx context.Context, differing []bucket) error {
	if t.writer != nil || t.likelyRows(differing) <= t.mostStreamed() {
		return t.stream(ctx, differing)
	}
	sampled := newTally(t.differ)
	if err := sampled.stream(ctx, t.telling(differing)); err != nil {
		return err
	}
	t.samples, t.aggregated = sampled.samples, true
	return t.aggregate(ctx, differing, func(i int) bool { return t.keys > 0 && sampled.changes[i].Changed > 0 || t.columns[i].tolerant() })
}

// mostStreamed is where counting in the engine gets cheaper than fetching, although it reads the tables more often.
func (d *differ) mostStreamed() int64 {
	const share = 5
	if d.dialect().Lacks[metrics.OpEditDistance] != "" && slices.ContainsFunc(d.columns[d.keys:], func(c column) bool { return c.kind == metrics.Text }) {
		return d.maxRows()
	}
	return min(d.maxRows(), max(plan.SampleRows, d.quick.count/share))
}

// likelyRows estimates how many of a side's rows differ, from the share of the buckets that they fell into.
func (d *differ) likelyRows(differing []bucket) int64 {
	var lopsided int64
	for _, b := range differing {
		lopsided += b.size() - min(b.rows[0], b.rows[1])
	}
	scattered := -float64(d.buckets) * math.Log1p(-float64(len(differing))/float64(d.buckets))
	return int64(min(float64(rowsOf(differing)), max(math.Ceil(scattered), float64(lopsided))))
}

// telling picks the smallest few of the buckets that lost rows, of those that gained some, and of the others.
func (d *differ) telling(differing []bucket) (few []bucket) {
	taken := map[int]int{}
	for _, b := range slices.SortedStableFunc(slices.Values(differing), func(a, b bucket) int { return cmp.Compare(a.size(), b.size()) }) {
		if sign := cmp.Compare(b.rows[0], b.rows[1]); taken[sign] < max(d.mostSamples(), checks.DefaultSamples) {
			few, taken[sign] = append(few, b), taken[sign]+1
		}
	}
	return few
}

// split returns the positions of the key and of the columns that are picked, and those of the others.
func (d *differ) split(picks func(position int) bool) (picked, others []int) {
	for i := range d.columns {
		if i < d.keys || picks(i) {
			picked = append(picked, i)
		} else {
			others = append(others, i)
		}
	}
	return picked, others
}

func at(cells []*metrics.Expr, positions []int) []*metrics.Expr {
	return metrics.Map(positions, func(i int) *metrics.Expr { return cells[i] })
}

// twins matches the rows of some buckets by the picked columns. One digest, after them, stands for any others.
func (d *differ) twins(buckets []bucket, picked, others []int) plan.Twins {
	twins := plan.Twins{Keys: d.keys, Sides: [2]plan.Rows{d.rowsIn(d.sides[0], buckets), d.rowsIn(d.sides[1], buckets)}}
	a, b := at(d.sides[0].cells, picked), at(d.sides[1].cells, picked)
	for i := range a {
		a[i], b[i] = metrics.Identical(a[i], b[i])
	}
	if len(others) > 0 {
		a, b = append(a, d.digest(at(d.sides[0].hashed, others))), append(b, d.digest(at(d.sides[1].hashed, others)))
	}
	twins.Sides[0].Columns, twins.Sides[1].Columns = a, b
	return twins
}

// finer returns the checksums that find about that many rows which differ in some columns, or nil if they are not
// worth their scan. Matching holds whole rows in memory, and most rows of a bucket that differs are equal.
func (d *differ) finer(buckets []bucket, likely int64, positions []int) []plan.Checksums {
	const bucketsForEach, worthAScan, sparse = 32, 10, 4
	rows := d.quick.count
	if listable(buckets) {
		rows = rowsOf(buckets)
	}
	if rows < max(plan.SampleRows, d.quick.count/worthAScan) || likely*sparse > rows {
		return nil
	}
	return metrics.Map(d.sides[:], func(s *side) plan.Checksums {
		// A multiple of the first buckets cuts each of them alike.
		bucket := d.bucketOf(s, d.buckets*(1+likely*bucketsForEach/int64(len(buckets))))
		return plan.Checksums{Table: s.rows.Table, Where: d.rowsIn(s, buckets).Where, Bucket: bucket, Digest: d.digest(at(s.hashed, positions))}
	})
}

func (t *tally) stream(ctx context.Context, buckets []bucket) error {
	if len(buckets) == 0 {
		return nil
	}
	all, _ := t.split(func(int) bool { return true })
	first, twins := t.sides[0], t.twins(buckets, all, nil)
	twins.Finer = t.finer(buckets, t.likelyRows(buckets), all)
	err := first.session.Differing(ctx, first.rows.Name, twins, func(cells []metrics.Value, copies [2]int64) error {
		return t.take(&row{cells, copies})
	})
	return cmp.Or(err, t.endKey())
}
