package plan

import (
	"cmp"
	"slices"

	"github.com/assay-dq/assay/metrics"
)

// This file computes the aggregates that are lists. Each gives the value counts a label, such as their bin, and the
// statement groups by the labels too. The other aggregates are merged from those few groups, so all share one pass.

// label is the entry that a value count belongs to, or NULL.
func (b *builder) label(t *task) *metrics.Expr {
	x, n := metrics.Present(b.fields.Rewrite(t.args[0])), metrics.Int(t.Aggregate.Param.Int())
	place := func(order ...*metrics.Expr) *metrics.Expr { // missing values come last
		return b.over(aggregate(metrics.OpRowNumber, metrics.SmallCountType, nil), order...)
	}
	switch t.kind() {
	case metrics.Histogram:
		return metrics.Bin(x, b.over(aggregate(metrics.OpMin, x.Type, nil, x)), b.over(aggregate(metrics.OpMax, x.Type, nil, x)), t.Aggregate.Param.Int())
	case metrics.Lowest:
		return metrics.Keep(metrics.Test(metrics.OpLe, place(x), n), x)
	case metrics.Highest:
		above := metrics.Calc(metrics.OpSub, b.over(aggregate(metrics.OpCount, metrics.SmallCountType, nil, x)), place(x))
		return metrics.Keep(metrics.Test(metrics.OpLt, above, n), x)
	}
	count := metrics.Field(b.weight.Text, metrics.SmallCountType)
	rarity := metrics.If(metrics.Has(x), metrics.Apply(metrics.OpNeg, count.Type, count), metrics.Int(0))
	if t.kind() == metrics.Top {
		x, _ = metrics.AsText(x) // the catalogue has checked that there is one
	}
	return metrics.Keep(metrics.Test(metrics.OpLe, place(rarity, metrics.Apply(metrics.OpKey, x.Type, x)), n), x)
}

// list reads a list from the segment's total and its labelled groups.
func (b *builder) list(t *task) func(total []metrics.Value, groups [][]metrics.Value) any {
	x, label := b.fields.Rewrite(t.args[0]), column(len(b.segments)+slices.Index(b.listing, t))
	count, siftedOut := b.count(metrics.Has(x)), b.siftedOut()
	var low, high column
	if t.kind() == metrics.Histogram {
		low, high = b.extreme(metrics.OpMin, x, nil), b.extreme(metrics.OpMax, x, nil)
	}
	return func(total []metrics.Value, groups [][]metrics.Value) any {
		present := count.in(total).Int() + siftedOut(total)
		if present == 0 {
			return metrics.Value{}
		}
		var entries []metrics.Frequent
		if t.kind() == metrics.Histogram {
			entries = metrics.Map(metrics.BinStarts(low.in(total), high.in(total), t.Aggregate.Param.Int()), func(start metrics.Value) metrics.Frequent {
				return metrics.Frequent{Cell: start}
			})
		}
		for _, group := range groups {
			if v := label.in(group); !v.Missing() && t.kind() == metrics.Histogram {
				entries[min(int(v.Float()), len(entries)-1)].Count += count.in(group).Int()
			} else if !v.Missing() {
				entries = append(entries, metrics.Frequent{Cell: v, Count: count.in(group).Int()})
			}
		}
		for i, e := range entries {
			entries[i].Value, entries[i].Share = e.Cell.String(), float64(e.Count)/float64(present)
		}
		slices.SortStableFunc(entries, func(a, b metrics.Frequent) int {
			switch t.kind() {
			case metrics.Top, metrics.Commonest:
				return cmp.Or(cmp.Compare(b.Count, a.Count), a.Cell.Compare(b.Cell))
			case metrics.Highest:
				return b.Cell.Compare(a.Cell)
			}
			return a.Cell.Compare(b.Cell)
		})
		return metrics.TopValue(entries)
	}
}

// total merges the labelled groups of one segment.
func (s *Statement) total(groups [][]metrics.Value) []metrics.Value {
	total := slices.Clone(groups[0])
	for _, group := range groups[1:] {
		for i := s.Query.GroupBy; i < len(group); i++ {
			kind := metrics.Sum
			if extreme, is := extremes[s.Query.Select[i].Expr.Op]; is {
				kind = extreme
			}
			total[i] = metrics.Pool(kind, total[i], group[i])
		}
	}
	return total
}

// extremes are the outputs that do not add up. A scalar is the same in every group.
var extremes = map[metrics.Op]metrics.AggregateKind{metrics.OpMin: metrics.Min, metrics.OpMax: metrics.Max, metrics.OpScalar: metrics.Max}
