package diff

import (
	"context"

	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// aggregate counts what add does, with metrics on a table of the keys.
func (t *tally) aggregate(ctx context.Context, twins plan.Twins) error {
	table, sides := twins.ByKey()
	session, keys, a, b := t.sides[0].session, measure.Subject{Source: t.sides[0].rows.Name, Table: table}, sides[0], sides[1]
	var q measure.Questions
	counts := map[*int64]*measure.Answer{}
	ask := func(metric string, x *metrics.Expr) *measure.Answer { return q.Ask(keys, metric, []*metrics.Expr{x}) }
	count := func(into *int64, conditions ...*metrics.Expr) {
		counts[into] = ask("count_if", metrics.And(conditions...))
	}
	is := func(x *metrics.Expr, op metrics.Op, n int64) *metrics.Expr {
		return metrics.Test(op, x, metrics.Int(n))
	}

	odd := metrics.Calc(metrics.OpAdd, a.Odd, b.Odd)
	paired := metrics.And(is(a.Rows, metrics.OpEq, 1), is(b.Rows, metrics.OpEq, 1))
	reasons := []*metrics.Expr{metrics.Not(paired), metrics.Test(metrics.OpNe, a.Copies, b.Copies)}
	sizes, extremes := map[*changes]*metrics.Expr{}, map[*metrics.Value]*measure.Answer{}
	for i, before := range a.Cells {
		after, c := b.Cells[i], &t.changes[t.keys+i]
		changed, size := t.change(t.columns[t.keys+i], before, after)
		changed, reasons = metrics.And(paired, changed), append(reasons, changed)
		count(&c.Changed, changed)
		count(&c.ToMissing, changed, metrics.IsNull(after))
		count(&c.FromMissing, changed, metrics.IsNull(before))
		if size != nil {
			sizes[c] = metrics.Keep(changed, size)
			extremes[&c.Min], extremes[&c.Max] = ask("min_number", sizes[c]), ask("max_number", sizes[c])
		}
	}
	differs := metrics.And(is(odd, metrics.OpGt, 0), metrics.Or(reasons...))
	counts[&t.differing] = ask("sum_number", metrics.Keep(differs, odd))
	count(&t.keyed.OnlyInBaseline, is(b.Rows, metrics.OpEq, 0))
	count(&t.keyed.OnlyInCandidate, is(a.Rows, metrics.OpEq, 0))
	count(&t.keyed.Changed, differs, is(a.Rows, metrics.OpGt, 0), is(b.Rows, metrics.OpGt, 0))
	count(&t.keyed.SharedKeys, differs, metrics.Or(is(a.Rows, metrics.OpGt, 1), is(b.Rows, metrics.OpGt, 1)))
	for i, s := range sides {
		counts[&t.surplus[i]] = ask("sum_number", metrics.Calc(metrics.OpSub, s.Copies, s.Rows))
	}
	if err := session.Put(ctx, &q); err != nil {
		return err
	}
	for into, answer := range counts {
		*into = answer.Int()
	}
	for into, answer := range extremes {
		*into = answer.Value
	}
	return t.aggregateQuartiles(ctx, keys, sizes)
}

// aggregateQuartiles takes one more statement, unless each column's changes are all of one size.
func (t *tally) aggregateQuartiles(ctx context.Context, keys measure.Subject, sizes map[*changes]*metrics.Expr) error {
	var varied []*changes
	for i := range t.changes {
		if c := &t.changes[i]; c.Min.Compare(c.Max) != 0 {
			varied = append(varied, c)
		} else if !c.Min.Missing() {
			c.addSize(c.Min)
		}
	}
	var q measure.Questions
	answers := map[*metrics.Value]*measure.Answer{}
	asDouble := func(c *changes) *metrics.Expr {
		return metrics.Apply(metrics.OpKey, metrics.FloatType, metrics.Double(sizes[c])) // one type for all, so that they share a stack
	}
	for i, size := range keys.Stack(metrics.Map(varied, asDouble)) {
		for into, p := range varied[i].quartiles() {
			answers[into] = q.Ask(size.Subject, "get_quantile", []*metrics.Expr{size.Expr}, "target", p)
		}
	}
	err := t.sides[0].session.Put(ctx, &q)
	for into, answer := range answers {
		*into = answer.Value
	}
	return err
}

// change returns whether a column's paired cells differ beyond its tolerance, and their distance if they have one.
func (d *differ) change(c column, before, after *metrics.Expr) (changed, size *metrics.Expr) {
	otherwise := func(condition, fallback *metrics.Expr) *metrics.Expr {
		return metrics.Apply(metrics.OpCoalesce, fallback.Type, condition, fallback)
	}
	changed = otherwise(metrics.Test(metrics.OpNe, before, after), metrics.Not(metrics.And(metrics.IsNull(before), metrics.IsNull(after))))
	switch {
	case c.kind.Numeric():
		size = metrics.Abs(metrics.Calc(metrics.OpSub, before, after))
	case c.kind.Temporal():
		size = metrics.Abs(metrics.Invoke(units[c.kind]+"_between", before, after))
	case c.kind == metrics.Text && d.sides[0].session.Dialect().Lacks[metrics.OpEditDistance] == "":
		short := func(x *metrics.Expr) *metrics.Expr {
			return metrics.Keep(metrics.And(changed, metrics.Test(metrics.OpLe, metrics.Length(x), metrics.Int(longestCompared))), x)
		}
		size = metrics.EditDistance(short(before), short(after))
	}
	exceeds := func(margin *metrics.Expr) {
		within := metrics.Test(metrics.OpLe, metrics.Double(size), metrics.Calc(metrics.OpMul, margin, metrics.Real(roundingRoom)))
		changed = metrics.And(changed, metrics.Not(otherwise(within, metrics.Bool(false))))
	}
	if c.absolute > 0 {
		exceeds(metrics.Real(c.absolute))
	} else if c.relative > 0 {
		exceeds(metrics.Calc(metrics.OpMul, metrics.Abs(metrics.Finite(before)), metrics.Real(c.relative)))
	}
	return changed, size
}
