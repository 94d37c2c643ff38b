package plan

import (
	"slices"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// This file serves the counts of values that a check expects to be 0. Showing that there are none is cheaper
// than grouping them. A sentinel tells if there are some after all, and only then are they counted.

func (p *planner) assumesNone(t *task) bool {
	if on, forced := p.options.Rules[AssumeNone]; forced {
		return on
	}
	return t.Unexpected
}

// countSuspects turns the count of the values that meet a condition into a count of their rows, which needs no pass of its own.
func (p *planner) countSuspects(t *task) {
	if t.kind() != metrics.Frequencies || len(t.args) != 1 || !p.assumesNone(t) {
		return
	}
	if condition, _ := metrics.Kept(t.args[0]); condition != nil {
		t.suspects, t.args = true, []*metrics.Expr{metrics.Has(t.args[0])}
	}
}

const suspectsChoice = AssumeNone + ": values that a check expects not to exist are grouped only if some rows have one"

// expectNone makes a reader give no copies, unless that count shows some.
func (r *reader) expectNone(found column) {
	r.state = oneRow(func([]metrics.Value) metrics.Copies { return metrics.Copies{} })
	r.sentinels = append(r.sentinels, func(row []metrics.Value) bool { return found.in(row).Int() == 0 })
}

// screens reports whether a sifting pass can stop after its first scan, as its fingerprints are not expected to repeat.
func (p *planner) screens(g *pass) bool {
	return len(g.sieve) > 0 && len(g.sieve) == len(g.keys) && !p.engine.ShortFingerprints &&
		!slices.ContainsFunc(g.tasks, func(t *task) bool { return t.kind() != metrics.Repeats || !p.assumesNone(t) })
}

// screen returns whether there are any rows, and how many fingerprints repeat.
func (p *planner) screen(g *pass) *Statement {
	where := metrics.And(p.Where, g.filter)
	first, tuples := &dialects.Query{Table: p.Table, Where: where, Limit: 1}, &dialects.Query{Table: p.Table, Where: where}
	if !slices.ContainsFunc(g.tasks, func(t *task) bool { return t.Aggregate.Param.True() }) {
		tuples.Where = metrics.And(where, metrics.Or(metrics.Map(g.keys, metrics.Has)...))
	}
	mayRepeat(tuples, g.sieve, p.options.Evidence)
	first.Add("one", metrics.Int(1))
	q := &dialects.Query{From: first, Sets: tuples.Sets}
	q.Add("rows", aggregate(metrics.OpCount, metrics.CountType, nil))
	q.Add("repeated", metrics.New(metrics.Expr{Op: metrics.OpSize, Type: metrics.CountType, Text: repeatedSet}))
	s := &Statement{Purpose: Groups, Query: q, Scans: 1, Guessed: true, cost: p.groupingCost(len(g.keys)), Choices: []string{
		AssumeNone + ": a check expects no copies of " + names(g.keys) + ", so rows are grouped only if a fingerprint repeats",
	}}
	for _, t := range g.tasks {
		r := reader{rows: func(row []metrics.Value) int64 { return row[0].Int() }}
		r.expectNone(1)
		s.Needs, s.readers = append(s.Needs, t.Need), append(s.readers, r)
	}
	return s
}
