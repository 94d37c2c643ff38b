package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// mostSegments is how many segments of one check or metric the text shows. JSON has them all.
const mostSegments = 20

// Text writes a run's result: what went wrong first, then what passed, the metrics, and a summary.
func (t Terminal) Text(w io.Writer, j *result.Job) error {
	p := &page{Terminal: t}
	p.line(cell{text: j.Job, style: bold}, cell{text: "  " + j.ReferenceTime.Format("2006-01-02 15:04:05 UTC"), style: dim})
	p.problems(j)
	p.checks(j, true)
	p.parts(parts(j))
	p.metrics(j)
	p.notes(j)
	p.summary(j)
	return p.flush(w)
}

// Values writes an ad hoc result: a table of the values, and any checks.
func (t Terminal) Values(w io.Writer, j *result.Job) error {
	p := &page{Terminal: t}
	p.problems(j)
	p.checks(j, false)
	p.gap()
	shown := shownMetrics(j)
	if slices.ContainsFunc(shown, func(m result.Metric) bool { return len(m.Segment) > 0 }) {
		p.pivot(shown)
	} else {
		p.table("", metrics.Map(shown, func(m result.Metric) row { return row{cells: metricCells(m, result.Exactly)} }))
	}
	p.notes(j)
	_, err := io.WriteString(w, strings.TrimRight(p.String(), "\n")+"\n")
	return err
}

func (p *page) problems(j *result.Job) {
	const mostNamed = 3
	var rows []row
	for _, problem := range j.Problems() {
		r := row{cells: []cell{statusCell(result.Error), {text: problem.Message}}}
		for _, name := range problem.Stopped[:min(len(problem.Stopped), mostNamed)] {
			r.below = append(r.below, cell{text: "in " + shorten(name), style: dim})
		}
		if more := len(problem.Stopped) - mostNamed; more > 0 {
			r.below = append(r.below, cell{text: fmt.Sprintf("and in %d more", more), style: dim})
		}
		rows = append(rows, r)
	}
	p.section("", rows)
}

func (p *page) section(indent string, rows []row) {
	if len(rows) > 0 {
		p.gap()
		p.table(indent, rows)
	}
}

func statusCell(status result.Status) cell {
	text := string(status)
	if status != result.Pass && status != result.Skip {
		text = strings.ToUpper(text)
	}
	return cell{text: text, style: statusStyles[status]}
}

// runs cuts a list where an item no longer belongs with the one before it.
func runs[T any](items []T, together func(a, b T) bool) (all [][]T) {
	for i, item := range items {
		if i == 0 || !together(items[i-1], item) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], item)
	}
	return all
}

func (p *page) checks(j *result.Job, withSource bool) {
	var rows []row
	for _, status := range result.Statuses[1:] {
		alike := slices.DeleteFunc(slices.Clone(j.Checks), func(c result.Check) bool { return c.Status != status })
		for _, segments := range runs(alike, func(a, b result.Check) bool {
			return a.Source == b.Source && a.ID == b.ID && a.Where == b.Where && len(a.Segment) > 0 && len(b.Segment) > 0
		}) {
			rows = append(rows, checkRows(segments)...)
		}
	}
	if !withSource {
		for _, r := range rows {
			r.cells[1].text = ""
		}
	}
	p.section("", rows)
}

// checkRows shows the segments of one check that have one status. Those that need no attention share a line.
func checkRows(segments []result.Check) []row {
	first := segments[0]
	if quiet := first.Status == result.Pass || first.Status == result.Skip; quiet && len(segments) > 1 {
		r := checkRow(first)
		values := metrics.Map(segments, func(c result.Check) metrics.Value { return c.Value })
		r.cells[3].text = result.Plural(len(segments), "segment")
		if first.Status == result.Pass {
			r.cells[4].text = valueRange(values)
		}
		return []row{r}
	}
	rows := metrics.Map(segments[:min(len(segments), mostSegments)], checkRow)
	if more := len(segments) - mostSegments; more > 0 {
		last := &rows[len(rows)-1]
		last.below = append(last.below, cell{text: "and " + result.Plural(more, "more segment") + "; --format json lists them all", style: dim})
	}
	return rows
}

func checkRow(c result.Check) row {
	name, value := checkName(c), cell{text: c.Shown(), right: true}
	expected := cell{text: shorten(c.Expected), style: dim}
	var below []cell
	if c.Status == result.Skip {
		below = []cell{{text: c.Message, style: dim}}
	} else if c.Status != result.Pass {
		value.style, below = statusStyles[c.Status], metrics.Map(c.Details, func(detail string) cell { return cell{text: detail} })
		if c.Expected != "" {
			expected = cell{text: "expected " + expected.text}
		}
		if c.Description != "" {
			below = append(below, cell{text: c.Description, style: dim})
		}
		below = append(below, rowLines(c.FailingRows)...)
		if c.RowsFile != "" {
			below = append(below, cell{text: "all failing rows are in " + c.RowsFile, style: dim})
		}
	}
	if len(name) > widestAligned && c.ID != c.Expect { // its id names it well enough
		if name = c.ID; needsAttention(c.Status) {
			below = append([]cell{{text: shorten(scoped(c.Expect, c.Where)), style: dim}}, below...)
		}
	}
	return row{[]cell{statusCell(c.Status), {text: c.Source}, {text: shorten(name)}, {text: c.Segment.String()}, value, expected}, below}
}

// shorten puts an expression on one line, of a length that a long list cannot swell.
func shorten(text string) string {
	const longest = 120
	if strings.Contains(text, "\n") {
		text = strings.Join(strings.Fields(text), " ")
	}
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return text
}

func shownMetrics(j *result.Job) []result.Metric {
	return slices.DeleteFunc(slices.Clone(j.Metrics), func(m result.Metric) bool { return m.Inline || m.Error != nil })
}

func valueCell(m result.Metric, show func(metrics.Value) string) cell {
	if m.Approximate {
		return cell{text: "≈ " + result.Display(m.Value), right: true}
	}
	return cell{text: show(m.Value), right: m.Value.Kind() != metrics.Ranking}
}

func skippedNote(m result.Metric) string {
	if m.Skipped == 0 {
		return ""
	}
	return "skipped " + result.Plural(m.Skipped, "cell") + " that it could not use"
}

func metricCells(m result.Metric, show func(metrics.Value) string) []cell {
	return []cell{{text: shorten(m.ID)}, {text: m.Segment.String()}, valueCell(m, show), {text: skippedNote(m), style: statusStyles[result.Warn]}}
}

func (p *page) metrics(j *result.Job) {
	for _, ofSource := range runs(shownMetrics(j), func(a, b result.Metric) bool { return a.Source == b.Source }) {
		var rows []row
		for _, segments := range runs(ofSource, func(a, b result.Metric) bool { return a.ID == b.ID }) {
			for _, m := range segments[:min(len(segments), mostSegments)] {
				rows = append(rows, row{cells: metricCells(m, result.Display)})
			}
			if more := len(segments) - mostSegments; more > 0 {
				rows = append(rows, row{cells: []cell{{}, {text: "and " + result.Plural(more, "more segment"), style: dim}}})
			}
		}
		p.gap()
		p.line(cell{text: "Metrics of " + ofSource[0].Source, style: bold})
		p.table("  ", rows)
	}
}

// pivot shows a row for each segment and a column for each metric.
func (p *page) pivot(shown []result.Metric) {
	columns := runs(shown, func(a, b result.Metric) bool { return a.ID == b.ID })
	widest := slices.MaxFunc(columns, func(a, b []result.Metric) int { return len(a[0].Segment)*len(a) - len(b[0].Segment)*len(b) })
	header := metrics.Map(widest[0].Segment, func(c result.Cell) cell { return cell{text: c.Name, style: bold} })
	rows := metrics.Map(widest, func(m result.Metric) row {
		return row{cells: metrics.Map(m.Segment, func(c result.Cell) cell { return cell{text: result.Label(c.Value)} })}
	})
	for _, column := range columns {
		header = append(header, cell{text: shorten(column[0].ID), style: bold, right: column[0].Value.Kind() != metrics.Ranking})
		bySegment := map[string]result.Metric{}
		for _, m := range column {
			bySegment[m.Segment.String()] = m
		}
		for i := range rows {
			m, ok := bySegment[widest[i].Segment.String()]
			if !ok {
				m = bySegment[""]
			}
			c := valueCell(m, result.Exactly)
			if m.Skipped > 0 {
				c.text += fmt.Sprintf(" (%d skipped)", m.Skipped)
			}
			rows[i].cells = append(rows[i].cells, c)
		}
	}
	p.table("", append([]row{{cells: header}}, rows...))
}

func (p *page) notes(j *result.Job) {
	p.section("", metrics.Map(j.Notes, func(n result.Note) row {
		return row{cells: []cell{{text: "note", style: statusStyles[result.Warn]}, {text: n.Source}, {text: n.Message}}}
	}))
}

var pastTenses = map[result.Status]string{
	result.Error: "could not be run", result.Fail: "failed", result.Warn: "warned", result.Skip: "skipped", result.Pass: "passed",
}

// Tally says how many checks had each status.
func Tally(j *result.Job) string {
	var counts []string
	for _, status := range result.Statuses {
		if n := j.Count(status); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", pastTenses[status]))
		}
	}
	noun := "check"
	if len(j.Checks) == 0 && min(len(j.Diffs), len(j.Comparisons)) == 0 {
		noun = map[bool]string{true: "diff", false: "comparison"}[len(j.Diffs) > 0]
	}
	if len(j.Profiles) > 0 {
		return strings.Join(metrics.Map(j.Profiles, summaryOf), ", against ")
	} else if len(counts) == 0 {
		return "no checks"
	}
	return result.Plural(len(j.Verdicts()), noun) + ": " + strings.Join(counts, ", ")
}

func (p *page) summary(j *result.Job) {
	took := seconds(j.Seconds)
	if n := len(shownMetrics(j)); n > 0 {
		took = result.Plural(n, "metric") + ", " + took
	}
	p.gap()
	p.line(cell{text: strings.ToUpper(string(j.Status)), style: statusStyles[j.Status]}, cell{text: "  " + Tally(j)},
		cell{text: "  (" + took + ")", style: dim})
}
