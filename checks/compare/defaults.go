package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
)

// Complete returns the definition with the dimensions and metrics that Run would choose.
func Complete(ctx context.Context, definition Definition, baseline, candidate *checks.Source, vars syntax.Variables) (Definition, error) {
	c := &comparison{Definition: definition, vars: vars}
	err := c.open(baseline, candidate)
	if err == nil {
		err = c.choose(ctx)
	}
	c.Metrics = slices.DeleteFunc(c.Metrics, func(m *Metric) bool { return m.overallOnly })
	return c.Definition, err
}

// choose fills in what was not given.
func (c *comparison) choose(ctx context.Context) (err error) {
	if c.Dimensions == nil {
		if c.Dimensions, err = c.fewValued(ctx); err != nil {
			return err
		}
		c.notes = append(c.notes, "dimensions chosen for their few values: "+cmp.Or(strings.Join(slices.Concat(c.Dimensions...), ", "), "none"))
	}
	if c.Metrics == nil {
		c.Metrics = []*Metric{{Name: "rows", Value: "row_count()"}, {Name: "distinct_rows", Value: "row_count() - duplicate_rows()"}}
		for _, name := range c.shared(metrics.Kind.Numeric) {
			if !slices.ContainsFunc(slices.Concat(c.Dimensions...), func(dimension string) bool { return strings.EqualFold(dimension, name) }) {
				c.Metrics = append(c.Metrics, &Metric{Name: "sum(" + name + ")", Value: "sum(" + column(name) + ")"})
			}
		}
		c.noteUnshared()
	}
	if len(c.Metrics) == 0 {
		return errors.New("there are no metrics to compare")
	}
	if len(c.sides) == 1 {
		c.Metrics = append(slices.Clone(c.Metrics), slices.Concat(metrics.Map(c.Metrics, c.statistics)...)...)
	}
	return nil
}

// column writes a name so that no part of it is read as a variable.
func column(name string) string { return syntax.Escape(syntax.QuoteName(name)) }

// shared lists the columns that all sides have, with a kind that is wanted.
func (c *comparison) shared(wanted func(metrics.Kind) bool) []string {
	return slices.DeleteFunc(slices.Clone(c.sides[0].rows().ColumnNames()), func(name string) bool {
		return slices.ContainsFunc(c.sides, func(s *side) bool {
			e, _, err := s.rows().Column(column(name))
			return err != nil || !wanted(e.Type.Kind)
		})
	})
}

// noteUnshared points out the columns that the chosen metrics cannot see.
func (c *comparison) noteUnshared() {
	summed, common := c.shared(metrics.Kind.Numeric), c.shared(func(metrics.Kind) bool { return true })
	among := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) || c.Rename[other] == name })
	}
	for _, s := range c.sides {
		for _, own := range s.rows().Table.Schema {
			if !among(common, own.Name) {
				c.notes = append(c.notes, fmt.Sprintf("column %s is only in the %s", own.Name, s.name))
			} else if own.Type.Kind.Numeric() && !among(summed, own.Name) {
				c.notes = append(c.notes, fmt.Sprintf("column %s holds numbers only in the %s, so it is not summed", own.Name, s.name))
			}
		}
	}
}

// fewValued picks dimensions. An integer column must repeat more, as it may well be a quantity.
func (c *comparison) fewValued(ctx context.Context) (dimensions [][]string, err error) {
	const mostDimensions, mostValues = 8, 50
	names := c.shared(func(k metrics.Kind) bool { return k == metrics.Text || k == metrics.Boolean || k == metrics.Date })
	labels := len(names)
	names = append(names, c.shared(func(k metrics.Kind) bool { return k == metrics.Integer })...)
	list := append(metrics.Map(names, func(name string) *Metric {
		return &Metric{Name: name, Value: "approximate_distinct_values(" + column(name) + ", accuracy_error = 0.02)"}
	}), &Metric{Name: "rows", Value: "row_count()"})
	side := c.sides[0]
	if err := c.values(ctx, c.sides[:1], [][]string{nil}, list); err != nil {
		return nil, err
	}
	value := func(i int) int64 { return side.values[[2]int{0, i}][0].Value.Int() }
	dimensions = [][]string{}
	for i, name := range names {
		distinct, rows := value(i), value(len(names))
		if distinct > 1 && distinct <= mostValues && distinct < rows && (i < labels || distinct <= min(rows/10, 20)) && len(dimensions) < mostDimensions {
			dimensions = append(dimensions, []string{name})
		}
	}
	return dimensions, nil
}

// statistics describes what a metric sums, if it is a sum.
func (c *comparison) statistics(m *Metric) (all []*Metric) {
	call, err := syntax.Parse(m.Value, c.vars)
	if err != nil || call.Kind != syntax.Call || len(call.Args) != 1 || !strings.HasPrefix(strings.ToLower(call.Name), "sum") {
		return nil
	}
	argument := call.Text[len(call.Name):]
	for _, statistic := range [][2]string{
		{"count", "count"}, {"mean", "avg"}, {"min", "min"}, {"max", "max"}, {"std", "sample_std"},
		{"q1", "first_quantile"}, {"median", "median_value"}, {"q3", "third_quantile"},
	} {
		all = append(all, &Metric{Name: statistic[0] + argument, Value: statistic[1] + argument, Place: m.Place, overallOnly: true})
	}
	return all
}
