package plan

import (
	"cmp"
	"slices"

	"github.com/assay-dq/assay/metrics"
)

// This file lets several segmentings share a scan: it groups by all their columns, and their states are merged from those.

// MostRolledUp is the most segments that such a scan may return.
const MostRolledUp = 10_000

// Mergeable reports whether the need's state in a segment follows from its states in the parts.
func (n Need) Mergeable() bool { return n.Aggregate.Kind <= metrics.Moments }

// Merge pools two states of a mergeable need. The first may be nil.
func (n Need) Merge(a, b any) any {
	switch a := a.(type) {
	case metrics.Tally:
		return metrics.Tally{Count: a.Count + b.(metrics.Tally).Count, Rows: a.Rows + b.(metrics.Tally).Rows}
	case metrics.Spread:
		return a.Merge(b.(metrics.Spread))
	case metrics.Value:
		return metrics.Pool(n.Aggregate.Kind, a, b.(metrics.Value))
	}
	return b
}

// Pack returns the positions of the segmentings that should share each scan. One that is best alone is in none.
func Pack(segmentings [][]*metrics.Expr, options Options) (packs [][]int) {
	const mostSegments = MostRolledUp / 2 // the probe misses rare values
	size := func(i int) int64 {
		if len(segmentings[i]) == 0 || options.Rules[RollUp] {
			return 1
		}
		return cmp.Or(options.Evidence.groups(segmentings[i]), MostRolledUp)
	}
	order := make([]int, len(segmentings))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
	var sizes []int64
	for _, i := range order {
		at := slices.IndexFunc(sizes, func(joint int64) bool { return joint*size(i) <= mostSegments })
		if at < 0 {
			at, sizes, packs = len(sizes), append(sizes, 1), append(packs, nil)
		}
		sizes[at], packs[at] = sizes[at]*size(i), append(packs[at], i)
	}
	return slices.DeleteFunc(packs, func(pack []int) bool { return len(pack) < 2 })
}
