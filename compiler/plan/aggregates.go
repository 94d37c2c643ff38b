package plan

import (
	"math"

	"github.com/assay-dq/assay/metrics"
)

// This file computes the aggregates that work both on rows and on weighted groups.

func aggregate(op metrics.Op, t metrics.Type, filter *metrics.Expr, args ...*metrics.Expr) *metrics.Expr {
	return metrics.New(metrics.Expr{Op: op, Type: t, Args: args, Filter: filter})
}

// oneRow adapts a reader of a segment's total.
func oneRow[S any](read func(row []metrics.Value) S) func([]metrics.Value, [][]metrics.Value) any {
	return func(total []metrics.Value, _ [][]metrics.Value) any { return read(total) }
}

// task adds a task's results to the statement.
func (b *builder) task(t *task) reader {
	args, sentinels := b.assumeFinite(t)
	args, filter := metrics.Map(args, b.fields.Rewrite), t.Filter
	if b.filtered {
		filter = nil
	}
	rows, siftedOut := b.count(filter), b.siftedOut()
	r := reader{sentinels: sentinels, rows: func(row []metrics.Value) int64 { return rows.in(row).Int() + siftedOut(row) }}
	switch t.kind() {
	case metrics.Orphans:
		r.state = oneRow(func(row []metrics.Value) metrics.Tally { return metrics.Tally{Count: r.rows(row)} })
	case metrics.Count:
		count := b.count(metrics.And(append(args, filter)...))
		r.state = oneRow(func(row []metrics.Value) metrics.Tally {
			return metrics.Tally{Count: count.in(row).Int(), Rows: r.rows(row)}
		})
		if t.suspects {
			r.expectNone(count)
		}
	case metrics.Sum:
		r.state = oneRow(b.sum(args[0], filter).in)
	case metrics.Min:
		r.state = oneRow(b.extreme(metrics.OpMin, args[0], filter).in)
	case metrics.Max:
		r.state = oneRow(b.extreme(metrics.OpMax, args[0], filter).in)
	case metrics.Moments, metrics.Shape:
		r.state = oneRow(b.moments(args[0], filter, t.kind() == metrics.Shape))
	case metrics.CoMoments:
		r.state = oneRow(b.coMoments(args[0], args[1], filter))
	case metrics.Frequencies, metrics.Repeats:
		r.state = oneRow(b.frequencies(t))
	case metrics.Grid:
		r.state = oneRow(b.grid(args[0], t.Aggregate.Param))
	case metrics.Distinct, metrics.Quantile, metrics.MedianDistance:
		if t.thinned == nil {
			r.state = oneRow(b.estimate(t, args[0], filter))
		} else {
			b.readThinned(t, args[0], &r)
		}
	default:
		r.state = b.list(t)
	}
	return r
}

// count counts the rows where the condition, which may be nil, is true.
func (b *builder) count(condition *metrics.Expr) column {
	switch {
	case b.weight != nil:
		return b.out(aggregate(metrics.OpSum, metrics.CountType, condition, b.weight))
	case condition != nil && condition.Op == metrics.OpNot && condition.Args[0].Op == metrics.OpIsNull:
		if x := condition.Args[0].Args[0]; !x.Type.Kind.Opaque() {
			return b.out(aggregate(metrics.OpCount, metrics.CountType, nil, x))
		}
	}
	return b.out(aggregate(metrics.OpCount, metrics.CountType, condition))
}

// peel turns the conditions under which x is kept into part of the filter, which engines apply more cheaply.
func peel(x, filter *metrics.Expr) (value, condition *metrics.Expr) {
	condition, value = metrics.Kept(x)
	return value, metrics.And(filter, condition)
}

func (b *builder) sum(x, filter *metrics.Expr) column {
	x, filter = peel(x, filter)
	if x.Type.Kind == metrics.Float {
		x = metrics.Double(x)
	}
	t := metrics.SumType(x.Type)
	if b.weight != nil {
		x = metrics.Calc(metrics.OpMul, x, b.weight)
	}
	return b.out(aggregate(metrics.OpSum, t, filter, x))
}

func (b *builder) extreme(op metrics.Op, x, filter *metrics.Expr) column {
	x, filter = peel(x, filter)
	return b.out(aggregate(op, x.Type, filter, x))
}

func (b *builder) moments(x, filter *metrics.Expr, shape bool) func([]metrics.Value) metrics.Spread {
	n, sum := b.count(metrics.And(metrics.Has(x), filter)), b.sum(x, filter)
	low, high := b.extreme(metrics.OpMin, x, filter), b.extreme(metrics.OpMax, x, filter)
	var central func(row []metrics.Value, n float64) (m2, m3, m4 float64)
	if b.weight != nil {
		central = b.weightedMoments(x, shape)
	} else {
		value, condition := peel(x, filter)
		variance := b.out(aggregate(metrics.OpVariance, metrics.FloatType, condition, value))
		central = func(row []metrics.Value, n float64) (m2, m3, m4 float64) { return variance.in(row).Float() * n, 0, 0 }
	}
	return func(row []metrics.Value) metrics.Spread {
		s := metrics.Spread{N: n.in(row).Int()}
		switch {
		case s.N == 0:
		case low.in(row).Compare(high.in(row)) == 0: // rounding would leave a constant a trace of spread
			s.Mean = low.in(row).Float()
		default:
			s.Mean = sum.in(row).Float() / float64(s.N)
			s.M2, s.M3, s.M4 = central(row, float64(s.N))
		}
		return s
	}
}

// centred is x less its mean in the segment, so that powers of it keep their digits far from zero.
func (b *builder) centred(x *metrics.Expr) *metrics.Expr {
	sum := b.over(aggregate(metrics.OpSum, metrics.FloatType, nil, metrics.Calc(metrics.OpMul, x, b.weight)))
	return metrics.Calc(metrics.OpSub, x, metrics.Calc(metrics.OpDiv, sum, b.weightUpTo(x, false)))
}

// weightedMoments corrects for the rounding of the mean that the engine centred on.
func (b *builder) weightedMoments(x *metrics.Expr, shape bool) func([]metrics.Value, float64) (m2, m3, m4 float64) {
	distance := b.centred(x)
	var sums []column
	for power := distance; len(sums) < 2 || (shape && len(sums) < 4); power = metrics.Calc(metrics.OpMul, power, distance) {
		sums = append(sums, b.sum(power, nil))
	}
	return func(row []metrics.Value, n float64) (m2, m3, m4 float64) {
		var s [5]float64
		for i, sum := range sums {
			s[i+1] = sum.in(row).Float()
		}
		d := s[1] / n
		return math.Max(s[2]-n*d*d, 0), s[3] - 3*d*s[2] + 2*n*d*d*d, s[4] - 4*d*s[3] + 6*d*d*s[2] - 3*n*d*d*d*d
	}
}

func (b *builder) coMoments(x, y, filter *metrics.Expr) func([]metrics.Value) metrics.Spread {
	n := b.count(metrics.And(metrics.Has(x), metrics.Has(y), filter))
	if b.weight != nil {
		products := b.sum(metrics.Calc(metrics.OpMul, b.centred(x), b.centred(y)), nil)
		return func(row []metrics.Value) metrics.Spread {
			return metrics.Spread{N: n.in(row).Int(), M2: products.in(row).Float()}
		}
	}
	x, filter = peel(x, filter)
	y, filter = peel(y, filter)
	covariance := b.out(aggregate(metrics.OpCovariance, metrics.FloatType, filter, x, y))
	return func(row []metrics.Value) metrics.Spread {
		return metrics.Spread{N: n.in(row).Int(), M2: covariance.in(row).Float() * n.in(row).Float()}
	}
}

// estimate computes the aggregates that a sketch may serve, and their exact kin.
func (b *builder) estimate(t *task, x, filter *metrics.Expr) func([]metrics.Value) metrics.Estimate {
	var value func([]metrics.Value) metrics.Value
	switch {
	case t.sketch:
		value = b.sketch(t, x, filter)
	case t.kind() == metrics.Distinct:
		value = b.distinctValues(t, x).in
	case t.kind() == metrics.Quantile:
		value = b.quantile(x, t.Aggregate.Param)
	default:
		value = b.medianDistance(x)
	}
	return func(row []metrics.Value) metrics.Estimate {
		return metrics.Estimate{Value: value(row), Approximate: t.sketch}
	}
}

func (b *builder) sketch(t *task, x, filter *metrics.Expr) func([]metrics.Value) metrics.Value {
	present := b.count(metrics.And(metrics.Has(x), filter))
	x, filter = peel(metrics.Present(x), filter)
	sketch := metrics.Expr{
		Op: metrics.OpSketchDistinct, Type: metrics.CountType, Args: []*metrics.Expr{groupable(x)}, Filter: filter,
		Values: []metrics.Value{metrics.FloatValue(t.Aggregate.Error), t.Aggregate.Param},
	}
	if t.kind() == metrics.Quantile {
		sketch.Op, sketch.Type, sketch.Args[0] = metrics.OpSketchQuantile, metrics.FloatType, metrics.Double(x)
	}
	estimate := b.out(metrics.New(sketch))
	return func(row []metrics.Value) metrics.Value {
		switch n := present.in(row); {
		case n.Int() == 0:
			return metrics.Value{}
		case t.kind() == metrics.Distinct && estimate.in(row).Compare(n) > 0:
			return n
		}
		return estimate.in(row)
	}
}
