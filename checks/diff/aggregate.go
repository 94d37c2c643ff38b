package diff

import (
	"context"
	"slices"

	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// aggregate counts what add does, with metrics on a table of the keys. To keep that table narrow, it holds only the columns
// that are suspected of changes. The others get a round of their own if their digest changes too.
func (t *tally) aggregate(ctx context.Context, buckets []bucket, suspected func(position int) bool) error {
	suspects, others := t.split(suspected)
	twins := t.twins(buckets, suspects, others)
	twins.Finer = t.finer(buckets, t.likelyRows(buckets), slices.Concat(suspects, others))
	r := t.newRound(twins, suspects)
	var surprises int64
	if last := len(r.a.Cells) - 1; t.keys > 0 && len(others) > 0 {
		changed := metrics.And(r.paired, metrics.Test(metrics.OpNe, r.a.Cells[last], r.b.Cells[last]))
		r.count(&surprises, changed)
		r.reasons = append(r.reasons, changed)
	}
	r.askAboutKeys()
	if err := r.put(ctx); err != nil || surprises == 0 {
		return err
	}
	others, suspects = t.split(func(i int) bool { return !suspected(i) })
	twins = t.twins(buckets, others, suspects)
	twins.Finer = t.finer(buckets, surprises+t.keyed.OnlyInBaseline+t.keyed.OnlyInCandidate, others)
	return t.newRound(twins, others).put(ctx)
}

// round is the questions about one table of the keys.
type round struct {
	*tally
	table     measure.Subject
	a, b      plan.KeySide
	questions measure.Questions
	// paired is true of the keys with one distinct row on each side, and any of the reasons makes a key differ.
	paired  *metrics.Expr
	reasons []*metrics.Expr

	counts   map[*int64]*measure.Answer
	extremes map[*metrics.Value]*measure.Answer
	sizes    []size
}

// size is how far a column's paired cells are apart, where they changed.
type size struct {
	*changes
	distance *metrics.Expr
}

func is(x *metrics.Expr, op metrics.Op, n int64) *metrics.Expr {
	return metrics.Test(op, x, metrics.Int(n))
}

// newRound asks about the changes of the columns at those positions, which the twins have.
func (t *tally) newRound(twins plan.Twins, positions []int) *round {
	table, sides := twins.ByKey()
	r := &round{
		tally: t, table: measure.Subject{Source: t.sides[0].rows.Name, Table: table}, a: sides[0], b: sides[1],
		questions: measure.Questions{Indivisible: true}, counts: map[*int64]*measure.Answer{}, extremes: map[*metrics.Value]*measure.Answer{},
	}
	r.paired = metrics.And(is(r.a.Rows, metrics.OpEq, 1), is(r.b.Rows, metrics.OpEq, 1))
	r.reasons = []*metrics.Expr{metrics.Not(r.paired), metrics.Test(metrics.OpNe, r.a.Copies, r.b.Copies)}
	for i, position := range positions[t.keys:] {
		before, after, c := r.a.Cells[i], r.b.Cells[i], &t.changes[position]
		changed, distance := t.change(t.columns[position], before, after)
		changed, r.reasons = metrics.And(r.paired, changed), append(r.reasons, changed)
		r.count(&c.Changed, changed)
		r.count(&c.ToMissing, changed, metrics.IsNull(after))
		r.count(&c.FromMissing, changed, metrics.IsNull(before))
		if distance != nil {
			distance = metrics.Keep(changed, distance)
			r.extremes[&c.Min], r.extremes[&c.Max], r.sizes = r.ask("min_number", distance), r.ask("max_number", distance), append(r.sizes, size{c, distance})
		}
	}
	return r
}

func (r *round) ask(metric string, x *metrics.Expr) *measure.Answer {
	return r.questions.Ask(r.table, metric, []*metrics.Expr{x})
}

func (r *round) count(into *int64, conditions ...*metrics.Expr) {
	r.counts[into] = r.ask("count_if", metrics.And(conditions...))
}

func (r *round) askAboutKeys() {
	a, b := r.a, r.b
	odd := metrics.Calc(metrics.OpAdd, a.Odd, b.Odd)
	differs := metrics.And(is(odd, metrics.OpGt, 0), metrics.Or(r.reasons...))
	r.counts[&r.differing] = r.ask("sum_number", metrics.Keep(differs, odd))
	r.count(&r.keyed.OnlyInBaseline, is(b.Rows, metrics.OpEq, 0))
	r.count(&r.keyed.OnlyInCandidate, is(a.Rows, metrics.OpEq, 0))
	r.count(&r.keyed.Changed, differs, is(a.Rows, metrics.OpGt, 0), is(b.Rows, metrics.OpGt, 0))
	r.count(&r.keyed.SharedKeys, differs, metrics.Or(is(a.Rows, metrics.OpGt, 1), is(b.Rows, metrics.OpGt, 1)))
	for i, s := range []plan.KeySide{a, b} {
		r.counts[&r.surplus[i]] = r.ask("sum_number", metrics.Calc(metrics.OpSub, s.Copies, s.Rows))
	}
}

func (r *round) put(ctx context.Context) error {
	if err := r.sides[0].session.Put(ctx, &r.questions); err != nil {
		return err
	}
	for into, answer := range r.counts {
		*into = answer.Int()
	}
	for into, answer := range r.extremes {
		*into = answer.Value
	}
	return r.findQuartiles(ctx)
}

// findQuartiles takes one more statement, unless each column's changes are all of one size.
func (r *round) findQuartiles(ctx context.Context) error {
	var varied []size
	for _, s := range r.sizes {
		if s.Min.Compare(s.Max) != 0 {
			varied = append(varied, s)
		} else if !s.Min.Missing() {
			s.addSize(s.Min)
		}
	}
	q, answers := measure.Questions{Indivisible: true}, map[*metrics.Value]*measure.Answer{}
	asDouble := func(s size) *metrics.Expr {
		return metrics.Apply(metrics.OpKey, metrics.FloatType, metrics.Double(s.distance)) // one type for all, so that they share a stack
	}
	for i, stacked := range r.table.Stack(metrics.Map(varied, asDouble)) {
		for into, p := range varied[i].quartiles() {
			answers[into] = q.Ask(stacked.Subject, "get_quantile", []*metrics.Expr{stacked.Expr}, "target", p)
		}
	}
	err := r.sides[0].session.Put(ctx, &q)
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
	case c.kind == metrics.Text && d.dialect().Lacks[metrics.OpEditDistance] == "":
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
