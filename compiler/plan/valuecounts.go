package plan

import (
	"math"
	"slices"

	"github.com/assay-dq/assay/metrics"
)

// This file computes the aggregates that need value counts.

// over makes an aggregate a window over the segment, running in the given order if there is one.
func (b *builder) over(aggregate *metrics.Expr, order ...*metrics.Expr) *metrics.Expr {
	return over(aggregate, order, b.segments)
}

func over(aggregate *metrics.Expr, order, partition []*metrics.Expr) *metrics.Expr {
	return metrics.New(metrics.Expr{
		Op: metrics.OpOver, Type: aggregate.Type, N: len(order), Args: slices.Concat([]*metrics.Expr{aggregate}, order, partition),
	})
}

// weightUpTo counts the segment's rows where x is present: all, or with running, those up to this value.
// It adds doubles, which are exact for any count, where engines would add integers in a slow, wide type.
func (b *builder) weightUpTo(x *metrics.Expr, running bool) *metrics.Expr {
	sum := aggregate(metrics.OpSum, metrics.Type{Kind: metrics.Float}, nil, metrics.Keep(metrics.Has(x), metrics.Double(b.weight)))
	if running {
		return b.over(sum, x)
	}
	return b.over(sum)
}

func (b *builder) countGroups(condition *metrics.Expr) column {
	return b.out(aggregate(metrics.OpCount, metrics.CountType, condition))
}

func (b *builder) frequencies(t *task) func([]metrics.Value) metrics.Copies {
	var present *metrics.Expr
	if !t.Aggregate.Param.True() {
		present = metrics.Or(metrics.Map(t.args, func(x *metrics.Expr) *metrics.Expr {
			if len(t.args) > 1 {
				x = metrics.Present(x)
			}
			return metrics.Has(b.fields.Rewrite(x))
		})...)
	}
	tuples, rows, siftedOut := b.countGroups(present), b.count(present), b.siftedOut()
	repeated := b.countGroups(metrics.And(present, metrics.Test(metrics.OpGt, b.weight, metrics.Int(1))))
	return func(row []metrics.Value) metrics.Copies {
		n := tuples.in(row).Int()
		return metrics.Copies{Distinct: n + siftedOut(row), Repeated: repeated.in(row).Int(), Surplus: rows.in(row).Int() - n}
	}
}

func (b *builder) distinctValues(t *task, x *metrics.Expr) column {
	if keys := b.pass.keys; len(keys) == 1 && keys[0].Key() == valueKey(t.args[0], true).Key() {
		return b.countGroups(metrics.Has(x))
	}
	return b.out(aggregate(metrics.OpCountDistinct, metrics.CountType, nil, metrics.GroupKey(x)))
}

func (b *builder) grid(x *metrics.Expr, step metrics.Value) func([]metrics.Value) metrics.Tally {
	offset := metrics.Calc(metrics.OpSub, x, b.over(aggregate(metrics.OpMin, x.Type, nil, x)))
	var point *metrics.Expr
	if x.Type.Kind.Exact() {
		point = metrics.Keep(metrics.Test(metrics.OpEq, metrics.Calc(metrics.OpMod, offset, metrics.Literal(step)), metrics.Int(0)), x)
	} else {
		steps := metrics.Calc(metrics.OpDiv, offset, metrics.Literal(step))
		nearest := metrics.Whole(metrics.OpFloor, metrics.Calc(metrics.OpAdd, steps, metrics.Real(0.5)))
		miss := metrics.Abs(metrics.Calc(metrics.OpSub, steps, nearest))
		point = metrics.Keep(metrics.Test(metrics.OpLe, miss, metrics.Real(metrics.GridTolerance)), nearest)
	}
	points := b.out(aggregate(metrics.OpCountDistinct, metrics.CountType, nil, point))
	return func(row []metrics.Value) metrics.Tally { return metrics.Tally{Count: points.in(row).Int()} }
}

// neighbours returns the conditions that hold from the values at the ranks just below and above (n − 1)·p.
func (b *builder) neighbours(x *metrics.Expr, p float64) (below, above *metrics.Expr) {
	one := metrics.Real(1)
	position := metrics.Calc(metrics.OpMul, metrics.Calc(metrics.OpSub, b.weightUpTo(x, false), one), metrics.Real(p))
	upTo := b.weightUpTo(x, true)
	return metrics.Apply(metrics.OpGt, metrics.BooleanType, upTo, position),
		metrics.Apply(metrics.OpGe, metrics.BooleanType, metrics.Calc(metrics.OpSub, upTo, one), position)
}

func (b *builder) quantile(x *metrics.Expr, p metrics.Value) func([]metrics.Value) metrics.Value {
	below, above := b.neighbours(x, p.Float())
	present, low, high := b.count(metrics.Has(x)), b.extreme(metrics.OpMin, x, below), b.extreme(metrics.OpMin, x, above)
	return func(row []metrics.Value) metrics.Value {
		n := present.in(row).Int()
		if n == 0 {
			return metrics.Value{}
		}
		rank, fraction := metrics.QuantileRank(n, p)
		if int64(math.Floor(float64(n-1)*p.Float())) < rank { // the engine's double fell just short of a whole rank
			return high.in(row)
		}
		return metrics.Interpolate(low.in(row), high.in(row), fraction)
	}
}

// medianDistance works on doubled values, so that exact numbers need no division.
func (b *builder) medianDistance(x *metrics.Expr) func([]metrics.Value) metrics.Value {
	half, _ := metrics.NumberValue("0.5")
	below, above := b.neighbours(x, 0.5)
	distanceFrom := func(from *metrics.Expr) *metrics.Expr {
		return metrics.Calc(metrics.OpSub, x, b.over(aggregate(metrics.OpMin, x.Type, nil, metrics.Keep(from, x))))
	}
	doubled := b.quantile(metrics.Present(metrics.Abs(metrics.Calc(metrics.OpAdd, distanceFrom(below), distanceFrom(above)))), half)
	return func(row []metrics.Value) metrics.Value {
		return metrics.Interpolate(metrics.IntValue(0), doubled(row), half)
	}
}
