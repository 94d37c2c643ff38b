package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// This file counts copies where few tuples repeat. A first scan finds the fingerprints that repeat,
// and a second groups only the rows that have one. Any other row is a tuple of its own, so the counts are exact.

// siftable reports whether a pass only counts copies, or lists the commonest texts, by keys that make grouping slow.
func (p *planner) siftable(g *pass) bool {
	if g.only != nil {
		return false
	}
	slow := len(g.keys) > 1 || g.keys[0].Type.Kind == metrics.Text || p.engine.SlowLargeGroups || p.options.Rules[Sift]
	return slow && len(p.By) == 0 && p.options.allows(Sift) && len(hashable(g.keys)) > 0 &&
		!slices.ContainsFunc(g.tasks, func(t *task) bool {
			ranksKey := (t.kind() == metrics.Top || t.kind() == metrics.Commonest) && t.args[0].Type.Kind == metrics.Text && t.args[0].Key() == g.keys[0].Key()
			return !t.countsCopies() && !ranksKey
		})
}

func hashable(keys []*metrics.Expr) []*metrics.Expr {
	return slices.DeleteFunc(slices.Clone(keys), ungroupable)
}

// sieve returns the keys to fingerprint: the cheapest that are likely to tell most rows apart.
// It returns nil if sifting would not pay.
func (p *planner) sieve(g *pass) []*metrics.Expr {
	if !p.siftable(g) {
		return nil
	}
	keys, evidence := hashable(g.keys), p.options.Evidence
	if p.options.Rules[Sift] {
		return keys[:min(len(keys), 2)]
	}
	// A function of columns may have far fewer values than they do, and then most rows of a list's pass would be grouped anyway.
	if !evidence.hardlyRepeat(metrics.Inputs(keys...)) || g.lists() && !keys[0].IsInput() {
		return nil
	}
	distinct := func(key *metrics.Expr) int64 { return max(evidence.sampled(metrics.Inputs(key)), 1) }
	isText := func(key *metrics.Expr) int { return map[metrics.Kind]int{metrics.Text: 1}[key.Type.Kind] }
	slices.SortStableFunc(keys, func(a, b *metrics.Expr) int {
		return cmp.Or(isText(a)-isText(b), cmp.Compare(distinct(b), distinct(a)))
	})
	const spare = 20 // combinations for each row
	combinations := 1.0
	for i, key := range keys {
		if combinations *= float64(distinct(key)); combinations >= spare*float64(evidence.size()) {
			return keys[:i+1]
		}
	}
	return keys
}

func (p *planner) sift(g *pass) {
	if g.sieve = p.sieve(g); g.sieve != nil {
		g.optional = true
		g.reason = fmt.Sprintf("%s: only the rows whose fingerprint of %s repeats are grouped, as a probe suggests that few do", Sift, names(g.sieve))
	}
}

// The names of the subqueries.
const repeatedSet, rowsSet, boundSet = "repeated", "rows", "bound"

// mayRepeat is true on the rows of a query on a table whose fingerprint of the keys repeats.
func mayRepeat(q *dialects.Query, keys []*metrics.Expr, evidence *Evidence) *metrics.Expr {
	hash, hashes := metrics.Fingerprint(keys), &dialects.Query{Table: q.Table, Where: q.Where}
	hashes.Add("h", hash)
	return among(q, repeatedSet, dialects.Set{Query: hashes, RepeatedAmong: evidence.size()}, hash)
}

// among gives a query its one set, and is true where x is in it.
func among(q *dialects.Query, name string, set dialects.Set, x *metrics.Expr) *metrics.Expr {
	q.Sets = map[string]dialects.Set{name: set}
	return metrics.New(metrics.Expr{Op: metrics.OpAmong, Type: metrics.BooleanType, Args: []*metrics.Expr{x}, Text: name})
}

// siftInput keeps the rows that may have a copy, and those that may be all missing and so no tuple.
func (b *builder) siftInput() {
	rows := &dialects.Query{Table: b.Table, Where: b.input.Where}
	if !b.pass.countsTuples() { // then it matters only whether there are any
		rows.Add("one", metrics.Int(1))
		rows.Limit = 1
		rows = &dialects.Query{From: rows}
	}
	rows.Add("n", aggregate(metrics.OpCount, metrics.CountType, nil))
	b.sets = map[string]dialects.Set{rowsSet: {Query: rows}}
	repeats := mayRepeat(b.input, b.pass.sieve, b.options.Evidence)
	missing := metrics.Map(b.pass.sieve, func(key *metrics.Expr) *metrics.Expr { return metrics.IsNull(metrics.Present(key)) })
	b.input.Where = metrics.And(b.input.Where, metrics.Or(repeats, metrics.And(missing...), b.mayBeListed()))
}

// mayBeListed is true on the texts that could be among the n commonest without repeating. Ties are in text
// order, so any n different texts of the table bound them, and the first rows give those.
func (b *builder) mayBeListed() *metrics.Expr {
	if len(b.listing) == 0 {
		return nil
	}
	n := slices.Max(metrics.Map(b.listing, func(t *task) int64 { return t.Aggregate.Param.Int() }))
	x := metrics.Apply(metrics.OpKey, b.pass.keys[0].Type, b.pass.keys[0])
	head := &dialects.Query{Table: b.Table, Where: b.input.Where, Limit: SampleRows}
	least := &dialects.Query{From: head, GroupBy: 1, OrderBy: 1, Limit: int(n)}
	text, bound := least.Add("least", head.Add("early", x)), &dialects.Query{From: least}
	enough := metrics.Test(metrics.OpEq, aggregate(metrics.OpCount, metrics.CountType, nil, text), metrics.Int(n))
	bound.Add("bound", metrics.Keep(enough, aggregate(metrics.OpMax, text.Type, nil, text)))
	b.input.Sets[boundSet] = dialects.Set{Query: bound}
	within := metrics.Test(metrics.OpLe, x, metrics.New(metrics.Expr{Op: metrics.OpScalar, Type: x.Type, Text: boundSet}))
	return metrics.Apply(metrics.OpCoalesce, metrics.BooleanType, within, metrics.Bool(true))
}

func (g *pass) countsTuples() bool {
	return slices.ContainsFunc(g.tasks, func(t *task) bool { return t.kind() != metrics.Repeats })
}

// siftedOut counts the rows that the pass did not group. Unless it counts tuples, it stops at one.
func (b *builder) siftedOut() func([]metrics.Value) int64 {
	if b.pass.sieve == nil {
		return func([]metrics.Value) int64 { return 0 }
	}
	all, kept := b.out(metrics.New(metrics.Expr{Op: metrics.OpScalar, Type: metrics.CountType, Text: rowsSet})), b.count(nil)
	return func(row []metrics.Value) int64 { return max(all.in(row).Int()-kept.in(row).Int(), 0) }
}
