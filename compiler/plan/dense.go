package plan

import (
	"slices"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// This file counts the values of an integer key that has few gaps. It groups them in blocks of 64, with a bit for each
// value, which takes a far smaller hash table. The bits do not tell which values repeat, so any that do are counted again.

// block returns what to group by in place of a pass's key, or nil if the pass needs more than the bits tell.
func (p *planner) block(g *pass) *metrics.Expr {
	const mostDigits = 20 // of 64 bits
	if len(g.keys) != 1 || len(p.By) > 0 || !p.options.allows(Dense) {
		return nil
	}
	key := g.keys[0]
	other := func(t *task) bool {
		return !t.countsCopies() || len(t.args) > 1 || t.args[0].Key() != key.Key() || t.Aggregate.Param.True()
	}
	if key.Op != metrics.OpColumn || key.Type.Kind != metrics.Integer || key.Type.Precision > mostDigits || slices.ContainsFunc(g.tasks, other) {
		return nil
	}
	return metrics.Apply(metrics.OpBlock, key.Type, key)
}

// looksDense reports whether the first rows have a key that never repeats, and fills its blocks well.
func (p *planner) looksDense(g *pass) bool {
	const fewestInBlock = 8
	block := p.block(g)
	if block == nil || p.options.Rules[Dense] {
		return block != nil
	}
	blocks := p.options.Evidence.sampled([]*metrics.Expr{block})
	return blocks > 0 && blocks*fewestInBlock <= SampleRows && p.options.Evidence.hardlyRepeat(g.keys)
}

func (p *planner) countBits(g *pass) *Statement {
	key := g.keys[0]
	blocks := &dialects.Query{Table: p.Table, Where: metrics.And(p.Where, g.filter), GroupBy: 1, FewGroups: true}
	blocks.Add("block", p.block(g))
	q := &dialects.Query{From: blocks}
	for _, count := range addAll(blocks, "n", []*metrics.Expr{
		aggregate(metrics.OpCount, metrics.CountType, nil),
		aggregate(metrics.OpCount, metrics.CountType, nil, key),
		aggregate(metrics.OpCountInBlock, metrics.CountType, nil, key),
	}) {
		q.Add("all_"+count.Text, aggregate(metrics.OpSum, metrics.CountType, nil, count))
	}
	const rows, present, different = 0, 1, 2
	s := &Statement{Purpose: Groups, Query: q, Scans: 1, Guessed: true, cost: p.groupingCost(1), Choices: []string{
		Dense + ": the values of " + names(g.keys) + " are counted as bits, as a probe suggests that they have few gaps, and again if any repeats",
	}}
	for _, t := range g.tasks {
		s.Needs, s.readers = append(s.Needs, t.Need), append(s.readers, reader{
			rows:      func(row []metrics.Value) int64 { return row[rows].Int() },
			state:     oneRow(func(row []metrics.Value) metrics.Copies { return metrics.Copies{Distinct: row[different].Int()} }),
			sentinels: []func([]metrics.Value) bool{func(row []metrics.Value) bool { return row[present].Int() == row[different].Int() }},
		})
	}
	return s
}
