package plan

import (
	"slices"

	"github.com/assay-dq/assay/metrics"
)

// This file lets the row pass of a large table leave out its tests for NaN and the infinities. A sentinel
// for each column shows whether it holds any, and then what was computed from it is computed again.

func (p *planner) assumesFinite() bool {
	if on, forced := p.options.Rules[AssumeFinite]; forced {
		return on
	}
	return p.options.Evidence != nil && p.options.Evidence.Rows >= SmallTable
}

// assumeFinite returns a task's operands as if no column held NaN or an infinity, with the tests of that.
// It leaves a costly task alone: that gains little, and loses much if it is computed again.
func (b *builder) assumeFinite(t *task) (args []*metrics.Expr, sentinels []func([]metrics.Value) bool) {
	const cheap = 16
	if b.weight != nil || t.kind() > metrics.CoMoments || !b.assumesFinite() || b.work([]*task{t}) > cheap {
		return t.args, nil
	}
	var tests []*metrics.Expr
	seeksInfinity := false
	metrics.Walk(func(e *metrics.Expr) bool {
		if isFiniteTest(e) && e.Args[0].Op == metrics.OpColumn {
			tests = append(tests, e)
		}
		seeksInfinity = seeksInfinity || e.Op == metrics.OpNot && isFiniteTest(e.Args[0])
		return !e.IsInput()
	}, t.args...)
	if seeksInfinity {
		return t.args, nil
	}
	plain := metrics.Rewriter{Done: map[metrics.Key]*metrics.Expr{}}
	for _, test := range tests {
		x := metrics.KnownFinite(test.Args[0])
		plain.Done[test.Key()], sentinels = metrics.Has(x), append(sentinels, b.sentinel(test.Op, x))
		plain.Done[test.Args[0].Key()], b.assumedFinite = x, true
	}
	plain.Step = func(e *metrics.Expr) *metrics.Expr {
		if condition, x := metrics.Kept(e); condition != nil && x.Op == metrics.OpColumn && !x.Type.NaN && condition.Key() == metrics.Has(x).Key() {
			return x
		}
		return e
	}
	return metrics.Map(t.args, plain.Rewrite), sentinels
}

func isFiniteTest(e *metrics.Expr) bool {
	return e.Op == metrics.OpNotNaN || e.Op == metrics.OpIsFinite
}

// sentinel tells whether all of a column passed a test. What fails it shows in a sum, and NaN may also top a maximum.
func (b *builder) sentinel(test metrics.Op, x *metrics.Expr) func([]metrics.Value) bool {
	var witness column
	if test == metrics.OpNotNaN && b.engine.NaNIsLargest && x.Type.Kind == metrics.Float {
		witness = b.extreme(metrics.OpMax, x, nil)
	} else {
		witness = b.sum(x, nil)
	}
	present := b.count(metrics.Has(x))
	return func(row []metrics.Value) bool { // NaN is read as no value
		return present.in(row).Int() == 0 || !witness.in(row).Missing() && !witness.in(row).Type().Infinite
	}
}

// Doubtful lists the needs whose outcomes rest on an assumption that the rows have shown to be false.
func (s *Statement) Doubtful(rows [][]metrics.Value) (needs []Need) {
	for i, r := range s.readers {
		if slices.ContainsFunc(r.sentinels, func(holds func([]metrics.Value) bool) bool {
			return slices.ContainsFunc(rows, func(row []metrics.Value) bool { return !holds(row) })
		}) {
			needs = append(needs, s.Needs[i])
		}
	}
	return needs
}
