package profile

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

const (
	// mostCorrelated bounds a matrix, whose work grows with the square of its columns.
	mostCorrelated = 30
	// mostCategories is the most distinct values of a column that is taken for a category.
	mostCategories = 50
)

// pair is two columns of a matrix, and where their value goes.
type pair struct {
	a, b *column
	set  func(float64)
}

func (p pair) String() string { return p.a.Name + " with " + p.b.Name }

// newMatrix adds a matrix of the columns that it suits, if there are two, and returns their pairs.
func (p *profiler) newMatrix(method string, suits func(*column) bool) (pairs []pair) {
	columns := slices.DeleteFunc(slices.Clone(p.columns), func(c *column) bool { return !suits(c) })
	if len(columns) > mostCorrelated {
		p.Notes = append(p.Notes, fmt.Sprintf("the correlation %s is of the first %d of %d columns; choose others with --columns", method, mostCorrelated, len(columns)))
		columns = columns[:mostCorrelated]
	}
	values := metrics.Map(columns, func(*column) []metrics.Value { return make([]metrics.Value, len(columns)) })
	for i, a := range columns {
		values[i][i] = metrics.FloatValue(1)
		for j, b := range columns[:i] {
			pairs = append(pairs, pair{b, a, func(r float64) {
				values[i][j] = metrics.FloatValue(max(-1, min(r, 1)))
				values[j][i] = values[i][j]
			}})
		}
	}
	if len(pairs) > 0 {
		names := metrics.Map(columns, func(c *column) string { return c.Name })
		p.Profile.Correlations = append(p.Profile.Correlations, result.Correlation{Method: method, Columns: names, Values: values, Approximate: p.scale > 1})
	}
	return pairs
}

func (p *profiler) correlate(ctx context.Context) {
	varies := func(c *column) bool { return c.Numbers != nil && c.Min.Compare(c.Max) != 0 }
	for _, group := range p.byCompleteRows(p.newMatrix("pearson", varies)) {
		p.askCorrelations(group.Subject, group.cells, group)
	}
	for _, group := range p.byCompleteRows(p.newMatrix("spearman", varies)) {
		ranked, ranks := plan.Ranked(group.Table, group.Where, group.cells)
		p.askCorrelations(measure.Subject{Source: group.Source, Table: ranked}, ranks, group)
	}
	p.measureAssociations(ctx, p.newMatrix("cramers_v", func(c *column) bool {
		return (c.Kind == metrics.Text || c.Kind == metrics.Boolean) && c.Distinct.Int() > 1 && c.Distinct.Int() <= mostCategories && c.Distinct.Int() < p.Present(c.Column)
	}))
	for _, pair := range p.newMatrix("missing", func(c *column) bool { return c.Missing.Int() > 0 && c.Missing.Int() < p.Rows }) {
		p.askMissingTogether(pair)
	}
}

// completeRows is the rows in which each of some pairs has both numbers.
type completeRows struct {
	measure.Subject
	pairs   []pair
	columns []*column
	cells   []*metrics.Expr
}

// byCompleteRows groups the pairs whose gaps are in the same columns, and which so share their rows, means and ranks.
func (p *profiler) byCompleteRows(pairs []pair) (groups []*completeRows) {
	byFilter := map[metrics.Key]*completeRows{}
	for _, pair := range pairs {
		s := p.some
		for _, c := range []*column{pair.a, pair.b} {
			if c.Missing.Int()+c.Infinite.Int() > 0 {
				s.Where = metrics.And(s.Where, metrics.Has(metrics.Finite(c.x)))
			}
		}
		if byFilter[s.Where.Key()] == nil {
			byFilter[s.Where.Key()] = &completeRows{Subject: s}
			groups = append(groups, byFilter[s.Where.Key()])
		}
		group := byFilter[s.Where.Key()]
		group.pairs = append(group.pairs, pair)
		for _, c := range []*column{pair.a, pair.b} {
			if !slices.Contains(group.columns, c) {
				group.columns, group.cells = append(group.columns, c), append(group.cells, metrics.KnownFinite(c.x))
			}
		}
	}
	return groups
}

// askCorrelations takes each deviation once, where the metric correlation would take two for each pair.
func (p *profiler) askCorrelations(s measure.Subject, cells []*metrics.Expr, group *completeRows) {
	cell, deviation := map[*column]*metrics.Expr{}, map[*column]float64{}
	for i, c := range group.columns {
		cell[c] = cells[i]
		p.ask(c.Name, s, "std_number", cells[i:i+1], func(a *measure.Answer) { deviation[c] = a.Float() })
	}
	for _, pair := range group.pairs {
		p.ask(pair.String(), s, "covariance", []*metrics.Expr{cell[pair.a], cell[pair.b]}, func(a *measure.Answer) {
			if scale := deviation[pair.a] * deviation[pair.b]; scale > 0 {
				pair.set(a.Float() / scale)
			}
		})
	}
}

// askMissingTogether asks for the correlation of two columns' being missing.
func (p *profiler) askMissingTogether(pair pair) {
	isMissing := func(c *column) *metrics.Expr { return metrics.IsNull(metrics.Present(c.x)) }
	p.ask(pair.String(), p.all, "count_if", []*metrics.Expr{metrics.And(isMissing(pair.a), isMissing(pair.b))}, func(both *measure.Answer) {
		n, a, b := float64(p.Rows), pair.a.Missing.Float(), pair.b.Missing.Float()
		pair.set((n*both.Float() - a*b) / math.Sqrt(a*(n-a)*b*(n-b)))
	})
}

// measureAssociations works out Cramér's V from each pair's counts of rows.
func (p *profiler) measureAssociations(ctx context.Context, pairs []pair) {
	rows, _ := metrics.Lookup("row_count").Instantiate(metrics.Call{}) // it takes nothing
	const room = 4 * mostCategories * mostCategories                   // the counts of categories may be estimates
	measurements := p.session.Measure(ctx, metrics.Map(pairs, func(pair pair) *measure.Request {
		return &measure.Request{Source: p.some.Source, Table: p.some.Table, Where: p.some.Where, By: []*metrics.Expr{pair.a.x, pair.b.x}, MaxSegments: room, Metric: rows}
	}))
	for i, m := range measurements {
		if !p.failed(pairs[i].String(), m.Err) {
			pairs[i].set(cramersV(slices.DeleteFunc(m.Readings, func(r measure.Reading) bool { return slices.ContainsFunc(r.Segment, metrics.Value.Missing) })))
		}
	}
}

func cramersV(cells []measure.Reading) float64 {
	totals := [2]map[string]float64{{}, {}}
	for _, cell := range cells {
		for side, category := range cell.Segment {
			totals[side][category.Identity()] += cell.Value.Float()
		}
	}
	phiSquared := -1.0
	for _, cell := range cells {
		phiSquared += math.Pow(cell.Value.Float(), 2) / (totals[0][cell.Segment[0].Identity()] * totals[1][cell.Segment[1].Identity()])
	}
	if degrees := min(len(totals[0]), len(totals[1])) - 1; degrees > 0 {
		return math.Sqrt(max(phiSquared, 0) / float64(degrees))
	}
	return math.NaN()
}
