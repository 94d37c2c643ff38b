package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// This file spares grouping and sorting all the values of a column that hardly repeats. A task gets a key with
// far fewer values, and a sentinel that tells whether its result still follows from them.

// thinning is how a task's operand was made to have fewer values.
type thinning struct {
	// span is where a quantile's operand is left as it is.
	span metrics.Span
	// share is that of the values which a distinct count keeps.
	share  float64
	reason string
}

// thinnable reports whether a task could be thinned, if its values hardly repeat.
func (p *planner) thinnable(t *task) bool {
	switch {
	case len(p.By) > 0, t.kind() != metrics.Quantile && t.kind() != metrics.Distinct, p.sketches(t), ungroupable(t.args[0]):
		return false
	case t.kind() == metrics.Distinct:
		return p.options.allows(Sketch) && t.Aggregate.Error > 0
	}
	return p.options.allows(Bracket) && !p.sorted[setID(metrics.Inputs(t.args...))]
}

// thin gives their keys to the tasks that can be thinned.
func (p *planner) thin() {
	p.sorted = map[metrics.Key]bool{}
	for _, t := range p.tasks {
		if t.kind().Lists() || t.kind() == metrics.MedianDistance {
			p.sorted[setID(metrics.Inputs(t.args...))] = true
		}
	}
	quantiles := map[NeedKey][]*task{} // by operand and filter
	for _, t := range p.tasks {
		switch {
		case !p.thinnable(t):
		case t.kind() == metrics.Distinct:
			p.keepShare(t)
		case p.options.Bounds != nil:
			id := NeedKey{t.args[0].Key(), t.Filter.Key()}
			quantiles[id] = append(quantiles[id], t)
		}
	}
	for _, tasks := range quantiles {
		p.bracket(tasks)
	}
}

// bounds returns the quantiles of a sample that very likely lie below and above a task's. One past either end is left out.
func (p *planner) bounds(t *task) (needs [2]Need) {
	const wanted, least, worthwhile = 16_000, 1.0 / 64, 1.0 / 8 // the margin is then about four standard errors
	share, margin := max(wanted/p.options.Evidence.likelyValues(metrics.Inputs(t.args...)), least), 0.015
	if p.options.Rules[Bracket] { // a table of any size must have a sample
		share, margin = 0.5, 0.2
	} else if share > worthwhile {
		return needs
	}
	for i, offset := range []float64{-margin, margin} {
		if at := t.Aggregate.Param.Float() + offset; at > 0 && at < 1 {
			target, _ := metrics.NumberValue(fmt.Sprintf("%.4f", at))
			bound := metrics.NewHandle[metrics.Estimate](metrics.Aggregate{Kind: metrics.Quantile, Args: t.Aggregate.Args, Param: target})
			needs[i] = Need{Aggregate: bound.Aggregate, Filter: metrics.And(t.Filter, Sample(t.Aggregate.Args, share))}
		}
	}
	return needs
}

// Survey returns the needs whose values, as Options.Bounds, would make a batch's quantiles cheaper.
func Survey(batch Batch, engine dialects.Capabilities, options Options) (needs []Need) {
	mayPay := options.Evidence != nil && !options.Evidence.Small() || options.Rules[Bracket]
	if !mayPay || !slices.ContainsFunc(batch.Needs, func(n Need) bool { return n.Aggregate.Kind == metrics.Quantile }) {
		return nil
	}
	p := newPlanner(batch, engine, options)
	for _, t := range p.tasks {
		if t.kind() == metrics.Quantile && p.thinnable(t) {
			bounds := p.bounds(t)
			needs = append(needs, bounds[:]...)
		}
	}
	return slices.DeleteFunc(needs, func(n Need) bool { return n.Aggregate == nil })
}

// bracket merges the values that lie outside the bounds of all these quantiles of one operand. Every rank inside stays as it is.
func (p *planner) bracket(tasks []*task) {
	x := tasks[0].args[0]
	var spans []metrics.Span
	for _, t := range tasks {
		var ends [2]metrics.Value
		for i, need := range p.bounds(t) {
			if need.Aggregate != nil {
				ends[i] = p.options.Bounds[need.Key()]
			}
		}
		if ends[0].Missing() && ends[1].Missing() {
			return
		}
		spans = append(spans, metrics.SpanOf(ends[0], ends[1], x.Type))
	}
	key := metrics.Clamp(x, spans)
	reason := Bracket + ": only the values of " + names(tasks[0].args) + " near a sample's quantiles are sorted, as a probe suggests that they hardly repeat"
	for i, t := range tasks {
		t.args, t.thinned = []*metrics.Expr{key}, &thinning{span: spans[i], reason: reason}
	}
}

// keepShare counts only the values with a low fingerprint, which are a random part of the distinct ones.
func (p *planner) keepShare(t *task) {
	const spare, worthwhile = 3, 0.25
	inputs := metrics.Inputs(t.args...)
	if share := spare * leastKept(t) / p.options.Evidence.likelyValues(inputs); share <= worthwhile {
		t.args = []*metrics.Expr{metrics.Keep(Sample(t.args, share), metrics.Present(t.args[0]))}
		t.thinned = &thinning{share: float64(lotsIn(share)) / lots, reason: fmt.Sprintf("%s: accuracy_error allows counting only %.2g%% of the values of %s, picked by their fingerprint",
			Sketch, 100*share, names(inputs))}
	}
}

// leastKept is how many values give a count the standard error that it may have.
func leastKept(t *task) float64 { return 1 / (t.Aggregate.Error * t.Aggregate.Error) }

// readThinned gives a thinned task its state and its sentinel. Its pass has just its one key.
func (b *builder) readThinned(t *task, x *metrics.Expr, r *reader) {
	if t.kind() == metrics.Quantile {
		r.state = oneRow(b.estimate(t, x, nil))
		below, above := b.neighbours(x, t.Aggregate.Param.Float())
		low, high := b.extreme(metrics.OpMin, x, below), b.extreme(metrics.OpMin, x, above)
		r.sentinels = append(r.sentinels, func(row []metrics.Value) bool { return t.thinned.span.Surrounds(low.in(row), high.in(row)) })
		return
	}
	// Values that share a fingerprint are kept or dropped together, so it is the fingerprints that must be many.
	draws := b.out(aggregate(metrics.OpCountDistinct, metrics.CountType, nil, metrics.Fingerprint([]*metrics.Expr{x})))
	kept, rows := b.countGroups(metrics.Has(x)), r.rows
	r.sentinels = append(r.sentinels, func(row []metrics.Value) bool { return draws.in(row).Float() >= leastKept(t) })
	r.state = oneRow(func(row []metrics.Value) metrics.Estimate {
		return metrics.Estimate{Value: metrics.IntValue(min(int64(math.Round(kept.in(row).Float()/t.thinned.share)), rows(row))), Approximate: true}
	})
}
