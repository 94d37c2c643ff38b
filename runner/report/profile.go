package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// This file puts a profile into the form that every rendering takes.

// statistic is one figure of a column.
type statistic struct {
	Label string
	datum
	// Share, if it is a count of cells, is its part of the rows.
	Share    string
	Estimate bool
	// Minor marks one that a glance can do without.
	Minor bool
}

// Short is the figure with few digits, marked if it is an estimate.
func (s statistic) Short() string {
	text := brief(s.Value)
	if s.Estimate {
		return "≈" + text
	}
	return text
}

// statistics lists those that a column has. The names are the JSON's.
func statistics(p *result.Profile, c *result.Column) (all []statistic) {
	minor := false
	add := func(name, label string, v metrics.Value) {
		if !v.Missing() {
			all = append(all, statistic{Label: label, datum: plainValue(v), Estimate: slices.Contains(c.Approximate, name), Minor: minor})
		}
	}
	count := func(name, label string, v metrics.Value) {
		if add(name, label, v); v.Int() > 0 {
			all[len(all)-1].Share = percent(v.Float() / float64(p.Rows))
		} else if !v.Missing() && name != "missing" {
			all[len(all)-1].Minor = true
		}
	}
	count("missing", "Missing", c.Missing)
	add("distinct", "Distinct", c.Distinct)
	count("true", "True", c.True)
	add("min", "Min", c.Min)
	if n := c.Numbers; n != nil {
		add("median", "Median", n.Median)
		add("mean", "Mean", n.Mean)
	}
	add("max", "Max", c.Max)
	if n := c.Numbers; n != nil {
		add("std", "Std", n.Std)
		count("zeros", "Zeros", n.Zeros)
		count("negatives", "Negatives", n.Negatives)
		count("infinite", "Infinite", n.Infinite)
		minor = true
		add("p5", "P5", n.P5)
		add("q1", "Q1", n.Q1)
		add("q3", "Q3", n.Q3)
		add("p95", "P95", n.P95)
		add("iqr", "IQR", n.IQR)
		add("mad", "MAD", n.MAD)
		add("sum", "Sum", n.Sum)
		add("cv", "Variation", n.CV)
		add("skewness", "Skewness", n.Skewness)
		add("kurtosis", "Kurtosis", n.Kurtosis)
	}
	if t := c.Texts; t != nil {
		add("min_length", "Min length", t.MinLength)
		add("max_length", "Max length", t.MaxLength)
		count("empty", "Empty", t.Empty)
		count("padded", "Padded", t.Padded)
		count("numbers", "Numbers", t.AsNumbers)
		count("dates", "Dates", t.AsDates)
		minor = true
		if t.AsDates.Int() > 0 {
			add("", "Date format", metrics.TextValue(cmp.Or(t.DateFormat, "ISO 8601")))
		}
		add("mean_length", "Mean length", t.MeanLength)
		add("variants", "Case variants", t.Variants)
	}
	minor = true
	add("range", cmp.Or(map[metrics.Kind]string{metrics.Date: "Range in days", metrics.Timestamp: "Range in seconds"}[c.Kind], "Range"), c.Range)
	add("unique", "Occur once", c.Unique)
	return all
}

// summaryOf says how large a profile's table is.
func summaryOf(p *result.Profile) string {
	facts := []string{
		grouped(result.Plural(p.Rows, "row")), result.Plural(len(p.Columns), "column"),
		fmt.Sprintf("%s (%s)", grouped(result.Plural(p.MissingCells, "missing cell")), percent(missingShare(p))),
	}
	if !p.DuplicateRows.Missing() {
		facts = append(facts, grouped(result.Plural(p.DuplicateRows.Int(), "duplicate row")))
	}
	return strings.Join(facts, ", ")
}

func missingShare(p *result.Profile) float64 {
	return float64(p.MissingCells) / max(float64(p.Rows)*float64(len(p.Columns)), 1)
}

func alertLabel(a result.Alert) string { return strings.ReplaceAll(a.Kind, "_", " ") }

func alertGrid(p *result.Profile) grid {
	return grid{Title: "Alerts", Columns: []string{"Alert", "Column", "Finding"}, Rows: metrics.Map(p.Alerts, func(a result.Alert) []datum {
		return []datum{{Value: metrics.TextValue(alertLabel(a)), Status: result.Warn}, word(a.Column), word(grouped(a.Message))}
	})}
}

func driftGrid(p *result.Profile) grid {
	return grid{Title: "Drift", Columns: []string{"Column", "Drift", "Largest difference"}, Rows: metrics.Map(p.Drift, func(d result.Drift) []datum {
		return []datum{word(d.Column), {Value: metrics.FloatValue(d.Score), Percent: true, Bar: d.Score}, word(d.Reason)}
	})}
}

// columnGrid has a row for each column, and a column for each statistic that any has.
func columnGrid(p *result.Profile) grid {
	g := rowGrid(metrics.Map(p.Columns, func(c result.Column) result.Segment {
		row := result.Segment{{Name: "Column", Value: metrics.TextValue(c.Name)}, {Name: "Type", Value: metrics.TextValue(c.Kind.String())}}
		var estimates []string
		for _, s := range statistics(p, &c) {
			if row = append(row, result.Cell{Name: s.Label, Value: s.Value}); s.Estimate {
				estimates = append(estimates, s.Label)
			}
		}
		if estimates != nil {
			row = append(row, result.Cell{Name: "Estimates", Value: metrics.TextValue(strings.Join(estimates, ", "))})
		}
		return row
	}))
	for _, row := range g.Rows {
		for i := range row {
			row[i].Exact = false
		}
	}
	g.Title = "Columns"
	return g
}

func listGrid(p *result.Profile, title, heading string, list func(result.Column) []result.Counted) grid {
	g := grid{Title: title, Columns: []string{"Column", heading, "Count", "Share"}, Detail: true}
	for _, c := range p.Columns {
		for _, entry := range list(c) {
			share := datum{Value: metrics.FloatValue(float64(entry.Count) / float64(p.Present(&c))), Percent: true}
			g.Rows = append(g.Rows, []datum{word(c.Name), {Value: entry.Value, Exact: true}, whole(entry.Count), share})
		}
	}
	return g
}

func shapesOf(c result.Column) []result.Counted {
	if c.Texts == nil {
		return nil
	}
	return c.Shapes
}

func correlationTitle(c result.Correlation) string {
	return result.Methods[c.Method] + map[bool]string{true: " (estimated)"}[c.Approximate]
}

func correlationGrid(c result.Correlation) grid {
	g := grid{Title: correlationTitle(c), Columns: append([]string{"Column"}, c.Columns...), Detail: true}
	for i, row := range c.Values {
		g.Rows = append(g.Rows, append([]datum{word(c.Columns[i])}, metrics.Map(row, optional)...))
	}
	return g
}

// profileGrids is the whole of a job's profiles, as tables.
func profileGrids(j *result.Job) (all []grid) {
	for i, p := range j.Profiles {
		rows := rowGrid(p.SampleRows)
		rows.Title, rows.Detail = "Sample rows", true
		for _, g := range slices.Concat([]grid{
			driftGrid(p), alertGrid(p), columnGrid(p),
			listGrid(p, "Top values", "Value", func(c result.Column) []result.Counted { return c.TopValues }),
			listGrid(p, "Histograms", "From", func(c result.Column) []result.Counted { return c.Histogram }),
			listGrid(p, "Shapes", "Shape", shapesOf),
		}, metrics.Map(p.Correlations, correlationGrid), []grid{rows}) {
			if i > 0 {
				g.Title += " of the other"
			}
			if len(g.Rows) > 0 {
				all = append(all, g)
			}
		}
	}
	return all
}
