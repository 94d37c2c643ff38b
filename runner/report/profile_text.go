package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// Profiles writes a line for each column, then the alerts. Of two profiles, it puts each column above its counterpart.
func (t Terminal) Profiles(w io.Writer, j *result.Job) error {
	if len(j.Profiles) == 0 {
		return nil
	}
	p, first := &page{Terminal: t}, j.Profiles[0]
	for i, profile := range j.Profiles {
		p.line(cell{text: sideMark(j, i), style: dim}, cell{text: profile.Source, style: bold}, cell{text: "  " + summaryOf(profile)})
	}
	var rows []row
	for _, pair := range pairedColumns(j) {
		name := []cell{{right: true}, {text: clip(pair.Name, 32), style: bold}}
		if pair.Drift != nil {
			name[0].text = percent(pair.Drift.Score)
		}
		for i, c := range pair.Sides {
			if c != nil {
				rows = append(rows, row{cells: slices.Concat(name, []cell{{text: strings.TrimSpace(sideMark(j, i)), style: dim}}, columnCells(j.Profiles[i], c))})
				name = []cell{{}, {}}
			}
		}
	}
	var heading row
	for i, title := range []string{"Drift", "Column", "", "Type", "Missing", "Distinct", "Min", "Median", "Max", "Values"} {
		if !slices.ContainsFunc(rows, func(r row) bool { return r.cells[i].text != "" }) {
			title = "" // the table then leaves the column out
		}
		heading.cells = append(heading.cells, cell{text: title, style: dim, right: len(rows) > 0 && rows[0].cells[i].right})
	}
	p.section("", append([]row{heading}, rows...))
	const noticeable = 0.05
	drifted := driftGrid(first)
	drifted.Rows = slices.DeleteFunc(drifted.Rows, func(row []datum) bool { return row[1].Float() < noticeable })
	for _, g := range []grid{drifted, briefAlertGrid(first), strongestGrid(first)} {
		if len(g.Rows) > 0 {
			p.titled(g)
		}
	}
	p.notes(&result.Job{Notes: allNotes(j)})
	return p.flush(w)
}

// briefAlertGrid has a row for each kind once the alerts are many, so that a rare kind is not lost among the rest.
func briefAlertGrid(p *result.Profile) grid {
	const mostListed = 40
	if len(p.Alerts) <= mostListed {
		return alertGrid(p)
	}
	g := grid{Title: "Alerts by kind; a --report has each one", Columns: []string{"Alert", "Count", "Columns"}}
	for _, kind := range groupBy(p.Alerts, alertLabel) {
		names := slices.Compact(metrics.Map(kind, func(a result.Alert) string { return a.Column }))
		g.Rows = append(g.Rows, []datum{{Value: metrics.TextValue(alertLabel(kind[0])), Status: result.Warn}, whole(int64(len(kind))), word(clip(strings.Join(names, ", "), widestAligned))})
	}
	return g
}

func sideMark(j *result.Job, side int) string {
	if len(j.Profiles) == 1 {
		return ""
	}
	return []string{"A  ", "B  "}[side]
}

func allNotes(j *result.Job) []result.Note {
	notes := slices.Clone(j.Notes)
	for _, p := range j.Profiles {
		notes = append(notes, metrics.Map(p.Notes, func(note string) result.Note { return result.Note{Source: p.Source, Message: note} })...)
	}
	return notes
}

func clip(text string, width int) string { return runewidth.Truncate(Printable(text), width, "…") }

// pairedColumn is a column of each profile; nil where one lacks it.
type pairedColumn struct {
	Name  string
	Drift *result.Drift
	Sides []*result.Column
}

// pairedColumns are in the table's order or, for two profiles, in that of their drift.
func pairedColumns(j *result.Job) []pairedColumn {
	if first := j.Profiles[0]; len(j.Profiles) == 1 {
		return metrics.Map(first.Columns, func(c result.Column) pairedColumn { return pairedColumn{Name: c.Name, Sides: []*result.Column{&c}} })
	}
	return metrics.Map(j.Profiles[0].Drift, func(d result.Drift) pairedColumn {
		return pairedColumn{d.Column, &d, metrics.Map(j.Profiles, func(p *result.Profile) *result.Column { return p.Column(d.Column) })}
	})
}

func columnCells(p *result.Profile, c *result.Column) []cell {
	cells, all := []cell{{text: c.Kind.String(), style: dim}}, everyStatistic(p, c)
	for _, name := range []string{"missing", "distinct", "min", "median", "max"} {
		shown := cell{right: true}
		switch s := all[slices.IndexFunc(all, func(s statistic) bool { return s.Name == name })]; {
		case s.Blank, p.Rows == 0:
		case name == "missing":
			shown.text, shown.style = s.Share, statusStyles[result.Warn]
		case s.Kind() == metrics.Timestamp:
			shown.text = s.As(metrics.DateType).String()
		default:
			shown.text = s.Short()
		}
		cells = append(cells, shown)
	}
	values := glance(p, c)
	if values != "" && slices.Contains(c.Approximate, "top_values") {
		values = "≈ " + values
	}
	return append(cells, cell{text: clip(values, 44)})
}

// chartOf picks what shows a column best: its histogram, else its top values, or if those hardly repeat, its shapes.
func chartOf(p *result.Profile, c *result.Column) (title string, entries []result.Counted) {
	const fewValues = 5
	covered := result.Total(c.TopValues)
	switch {
	case len(c.Histogram) > 0 && (c.Distinct.Int() > fewValues || covered == 0):
		return histogramTitle, c.Histogram
	case len(shapesOf(*c)) > 0 && covered*2 < p.Present(c) && result.Total(c.Shapes) > 2*covered:
		return "Shapes", c.Shapes
	}
	return "Top values", c.TopValues
}

const histogramTitle = "Histogram"

func glance(p *result.Profile, c *result.Column) string {
	title, entries := chartOf(p, c)
	if title == histogramTitle {
		return histogramLine(entries)
	}
	if title == "Top values" && len(entries) == 1 && p.Present(c) == 1 {
		return brief(entries[0].Value)
	}
	if title == "Top values" && len(entries) > 0 && entries[0].Count == 1 {
		return "such as " + strings.Join(metrics.Map(entries[:min(len(entries), 4)], func(entry result.Counted) string { return brief(entry.Value) }), ", ")
	}
	listed := strings.Join(metrics.Map(entries[:min(len(entries), 4)], func(entry result.Counted) string {
		share := float64(entry.Count) / float64(p.Present(c))
		if share >= 0.01 && share <= 0.99 {
			share = math.Round(100*share) / 100
		}
		return fmt.Sprint(clip(brief(entry.Value), 20), " ", percent(min(share, 1)))
	}), ", ")
	if title == "Shapes" {
		return "like " + listed
	}
	return listed
}

// histogramLine leaves a gap for an empty bin, so that even one cell shows.
func histogramLine(bins []result.Counted) string {
	heights := metrics.Map(bins, func(bin result.Counted) float64 {
		if bin.Count == 0 {
			return math.NaN()
		}
		return float64(bin.Count)
	})
	return string([]rune(sparkline(append(heights, 0)))[:len(bins)])
}

// strongestGrid lists the pairs that are most correlated by each method.
func strongestGrid(p *result.Profile) grid {
	const each, least = 3, 0.3
	g := grid{Title: "Strongest correlations", Columns: []string{"Method", "Columns", "Value"}}
	for _, matrix := range p.Correlations {
		var rows [][]datum
		for i, values := range matrix.Values {
			for j, r := range values[:i] {
				if math.Abs(r.Float()) >= least {
					rows = append(rows, []datum{word(correlationTitle(matrix)), word(matrix.Columns[j] + ", " + matrix.Columns[i]), plainValue(metrics.FloatValue(math.Round(1000*r.Float()) / 1000))})
				}
			}
		}
		slices.SortStableFunc(rows, func(a, b []datum) int { return cmp.Compare(b[2].FiniteSize(), a[2].FiniteSize()) })
		g.Rows = append(g.Rows, rows[:min(len(rows), each)]...)
	}
	return g
}
