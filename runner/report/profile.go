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
	// Name is the JSON's.
	Name, Label string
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

// statistics lists those that a column has.
func statistics(p *result.Profile, c *result.Column) []statistic {
	return slices.DeleteFunc(everyStatistic(p, c), func(s statistic) bool { return s.Blank })
}

// everyStatistic lists the same ones in the same order for every column. Those that it lacks are blank.
func everyStatistic(p *result.Profile, c *result.Column) (all []statistic) {
	n, t, minor := cmp.Or(c.Numbers, &result.Numbers{}), cmp.Or(c.Texts, &result.Texts{}), false
	add := func(name, label string, v metrics.Value) {
		all = append(all, statistic{Name: name, Label: label, datum: optional(v), Estimate: !v.Missing() && slices.Contains(c.Approximate, name), Minor: minor})
	}
	count := func(name, label string, v metrics.Value) {
		if add(name, label, v); v.Int() > 0 {
			all[len(all)-1].Share = percent(v.Float() / float64(p.Rows))
		} else if name != "missing" {
			all[len(all)-1].Minor = true
		}
	}
	only := func(applies bool, v metrics.Value) metrics.Value { return map[bool]metrics.Value{true: v}[applies] }
	count("missing", "Missing", c.Missing)
	add("distinct", "Distinct", c.Distinct)
	count("true", "True", c.True)
	add("min", "Min", c.Min)
	add("median", "Median", n.Median)
	add("mean", "Mean", n.Mean)
	add("max", "Max", c.Max)
	add("std", "Std", n.Std)
	count("zeros", "Zeros", n.Zeros)
	count("negatives", "Negatives", n.Negatives)
	count("infinite", "Infinite", n.Infinite)
	add("min_length", "Min length", t.MinLength)
	add("max_length", "Max length", t.MaxLength)
	count("empty", "Empty", t.Empty)
	count("padded", "Padded", t.Padded)
	count("numbers", "Numbers", t.AsNumbers)
	count("dates", "Dates", t.AsDates)
	minor = true
	add("date_format", "Date format", only(t.AsDates.Int() > 0, metrics.TextValue(cmp.Or(t.DateFormat, "ISO 8601"))))
	add("mean_length", "Mean length", t.MeanLength)
	add("variants", "Case variants", t.Variants)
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
	add("range", "Range", only(c.Kind.Numeric(), c.Range))
	add("range", "Range in days", only(c.Kind == metrics.Date, c.Range))
	add("range", "Range in seconds", only(c.Kind == metrics.Timestamp, c.Range))
	add("unique", "Occur once", c.Unique)
	return all
}

// summaryOf says how large a profile's table is.
func summaryOf(p *result.Profile) string {
	facts := []string{grouped(result.Plural(p.Rows, "row")), result.Plural(len(p.Columns), "column")}
	if p.Rows == 0 {
		return strings.Join(facts, ", ")
	}
	facts = append(facts, fmt.Sprintf("%s (%s)", grouped(result.Plural(p.MissingCells, "missing cell")), percent(missingShare(p))))
	if !p.DuplicateRows.Missing() {
		facts = append(facts, grouped(result.Plural(p.DuplicateRows.Int(), "duplicate row")))
	}
	return strings.Join(facts, ", ")
}

func missingShare(p *result.Profile) float64 {
	return float64(p.MissingCells) / max(float64(p.Rows)*float64(len(p.Columns)), 1)
}

func alertLabel(a result.Alert) string { return strings.ReplaceAll(a.Kind, "_", " ") }

// groupBy keeps the order in which the keys first occur.
func groupBy(alerts []result.Alert, key func(result.Alert) string) (groups [][]result.Alert) {
	places := map[string]int{}
	for _, alert := range alerts {
		at, seen := places[key(alert)]
		if !seen {
			at, groups = len(groups), append(groups, nil)
			places[key(alert)] = at
		}
		groups[at] = append(groups[at], alert)
	}
	return groups
}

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
	g := grid{Title: "Columns", Columns: []string{"Column", "Type"}}
	for _, s := range everyStatistic(p, &result.Column{}) {
		g.Columns = append(g.Columns, s.Label)
	}
	g.Columns = append(g.Columns, "Estimates")
	for _, c := range p.Columns {
		row, estimates := []datum{word(c.Name), word(c.Kind.String())}, []string{}
		for _, s := range everyStatistic(p, &c) {
			if row = append(row, s.datum); s.Estimate {
				estimates = append(estimates, s.Label)
			}
		}
		g.Rows = append(g.Rows, append(row, word(strings.Join(estimates, ", "))))
	}
	for i := len(g.Columns) - 1; i >= 0; i-- {
		if !slices.ContainsFunc(g.Rows, func(row []datum) bool { return !row[i].Blank }) {
			g.Columns = slices.Delete(g.Columns, i, i+1)
			g.Rows = metrics.Map(g.Rows, func(row []datum) []datum { return slices.Delete(row, i, i+1) })
		}
	}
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
