package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// This file holds the form in which every rendering gets a result's tables.

// datum is a typed cell.
type datum struct {
	metrics.Value
	// Status, if set, highlights it.
	Status result.Status
	// Blank says that it is nothing to show, unlike a missing value.
	Blank   bool
	Percent bool
	// Exact says that it is a cell of the data, to be shown with all its digits.
	Exact bool
	// Bar, from −1 to 1, is drawn behind it where that can be done.
	Bar float64
}

func word(text string) datum { return datum{Value: metrics.TextValue(text), Blank: text == ""} }

func whole[N int | int64](n N) datum { return datum{Value: metrics.IntValue(int64(n))} }

func optional(v metrics.Value) datum { return datum{Value: v, Blank: v.Missing()} }

func plainValue(v metrics.Value) datum { return datum{Value: v} }

func cellDatum(c result.Cell) datum { return datum{Value: c.Value, Exact: true} }

func statusDatum(status result.Status) datum {
	return datum{Value: metrics.TextValue(string(status)), Status: status}
}

// Text is the datum for people.
func (d datum) Text() string {
	switch {
	case d.Blank:
		return ""
	case d.Percent && !d.Missing():
		return result.Percent(d.Float())
	case d.Kind() == metrics.Text || d.Missing() || d.Exact:
		return result.Label(d.Value)
	}
	return result.Display(d.Value)
}

// Numeric says whether it is aligned to the right.
func (d datum) Numeric() bool { return d.Kind().Numeric() }

// grid is a titled table.
type grid struct {
	Title   string
	Columns []string
	Rows    [][]datum
	// Detail marks one that the shorter renderings leave out.
	Detail bool
}

// Numeric says whether a column is aligned to the right.
func (g grid) Numeric(column int) bool {
	return slices.ContainsFunc(g.Rows, func(row []datum) bool { return row[column].Numeric() })
}

// trimmed drops the columns that are blank throughout.
func (g grid) trimmed() grid {
	for i := len(g.Columns) - 1; i >= 0; i-- {
		if !slices.ContainsFunc(g.Rows, func(row []datum) bool { return !row[i].Blank }) {
			g.Columns = slices.Delete(slices.Clone(g.Columns), i, i+1)
			g.Rows = metrics.Map(g.Rows, func(row []datum) []datum { return slices.Delete(row, i, i+1) })
		}
	}
	return g
}

// Head is the grid with at most that many rows.
func (g grid) Head(rows int) grid {
	g.Rows = g.Rows[:min(len(g.Rows), rows)]
	return g
}

// Beyond says how many rows Head leaves out, if it leaves any.
func (g grid) Beyond(rows int) string {
	if len(g.Rows) <= rows {
		return ""
	}
	return fmt.Sprintf("and %d more", len(g.Rows)-rows)
}

// part is one comparison or diff.
type part struct {
	result.Pair
	Kind  string
	Lines []string
	Grids []grid
}

func parts(j *result.Job) []part {
	return worstFirst(slices.Concat(metrics.Map(j.Comparisons, comparisonPart), metrics.Map(j.Diffs, diffPart)), func(p part) result.Status { return p.Status })
}

func worstFirst[T any](items []T, status func(T) result.Status) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int {
		return slices.Index(result.Statuses, status(a)) - slices.Index(result.Statuses, status(b))
	})
}

func sortedChecks(checks []result.Check) []result.Check {
	return worstFirst(checks, func(c result.Check) result.Status { return c.Status })
}

func needsAttention(status result.Status) bool { return status != result.Pass && status != result.Skip }

func checkGrid(checks []result.Check) grid {
	return grid{
		Title: "Checks", Columns: []string{"Status", "Source", "Check", "Segment", "Value", "Expected", "Details"},
		Rows: metrics.Map(sortedChecks(checks), func(c result.Check) []datum {
			details := strings.Join(c.Details, "; ")
			if c.Status == result.Error {
				details = c.Message
			}
			return []datum{
				statusDatum(c.Status), word(c.Source), word(checkName(c)), word(c.Segment.String()),
				{Value: c.Value, Blank: c.Value.Missing(), Status: c.Status}, word(c.Expected), word(details),
			}
		}),
	}.trimmed()
}

// checkName says what is judged.
func checkName(c result.Check) string {
	name := c.ID
	if c.ID == c.Expect {
		name = cmp.Or(c.Subject, c.ID)
	} else if c.Expected != "" {
		name += ": " + c.Subject
	}
	return scoped(name, c.Where)
}

func metricGrid(all []result.Metric) grid {
	return grid{Title: "Metrics", Columns: []string{"Source", "Metric", "Segment", "Value", "Remark"}, Rows: metrics.Map(all, func(m result.Metric) []datum {
		remark := skippedNote(m)
		if m.Approximate {
			remark = strings.TrimSuffix("approximate; "+remark, "; ")
		}
		return []datum{word(m.Source), word(m.ID), word(m.Segment.String()), plainValue(m.Value), word(remark)}
	})}.trimmed()
}

// rowGrid arranges rows that may differ in their columns.
func rowGrid(rows []result.Segment) (g grid) {
	for _, c := range slices.Concat(rows...) {
		if !slices.Contains(g.Columns, c.Name) {
			g.Columns = append(g.Columns, c.Name)
		}
	}
	g.Rows = metrics.Map(rows, func(row result.Segment) []datum {
		data := slices.Repeat([]datum{{Blank: true}}, len(g.Columns))
		for _, c := range row {
			data[slices.Index(g.Columns, c.Name)] = cellDatum(c)
		}
		return data
	})
	return g
}

// withBars scales a column's numbers into bars.
func withBars(rows [][]datum, column int) {
	low, high := extent(metrics.Map(rows, func(row []datum) float64 { return row[column].Float() }))
	for _, row := range rows {
		if x := row[column].Float(); !math.IsNaN(x) && x != 0 {
			row[column].Bar = max(-1, min(x/max(high, -low, math.SmallestNonzeroFloat64), 1))
		}
	}
}
