package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// profilePage is a job's profiles as the template wants them.
type profilePage struct {
	Profiles []*result.Profile
	Tiles    [][]tile // of each profile
	Notes    []result.Note
	Alerts   []alertGroup
	Drift    grid
	Columns  []columnCards
	Maps     []heatMap
	Rows     grid
}

type tile struct{ Figure, Label string }

// alertGroup is the alerts of one kind.
type alertGroup struct {
	Label    string
	Count    int
	Findings []finding
}

// finding is a message, with all the columns that it is about.
type finding struct {
	Message string
	Columns []columnLink
}

type columnLink struct {
	Name string
	Card int
}

// columnCards is a column's card, beside that of its counterpart if there is one.
type columnCards struct {
	pairedColumn
	Cards []*card
}

type card struct {
	*result.Column
	Source       string
	Alerts       []string
	Major, Minor []statistic
	Chart        barChart
	More         []barChart
}

type barChart struct {
	Title string
	Bars  []bar
	// Upright marks a histogram, whose axis runs From and To.
	Upright  bool
	From, To string
}

type bar struct {
	Label, Count, Share string
	// Size is a percentage of the largest bar's.
	Size float64
}

type heatMap struct {
	Title   string
	Columns []string
	Cells   [][]heat
}

type heat struct {
	Text     string
	Strength int // a percentage
	Negative bool
}

func newProfilePage(j *result.Job) *profilePage {
	if len(j.Profiles) == 0 {
		return nil
	}
	first := j.Profiles[0]
	page := &profilePage{Profiles: j.Profiles, Tiles: metrics.Map(j.Profiles, tiles), Notes: allNotes(j), Drift: driftGrid(first), Rows: rowGrid(first.SampleRows)}
	places := map[string]int{}
	for i, pair := range pairedColumns(j) {
		cards := make([]*card, len(pair.Sides))
		for side, c := range pair.Sides {
			if c != nil {
				cards[side] = newCard(j.Profiles[side], c)
			}
		}
		page.Columns, places[pair.Name] = append(page.Columns, columnCards{pair, cards}), i
	}
	for _, kind := range groupBy(first.Alerts, alertLabel) {
		group := alertGroup{Label: alertLabel(kind[0]), Count: len(kind)}
		for _, same := range groupBy(kind, func(a result.Alert) string { return a.Message }) {
			found := finding{Message: grouped(same[0].Message)}
			for _, alert := range same {
				if alert.Column != "" {
					found.Columns = append(found.Columns, columnLink{alert.Column, places[alert.Column]})
				}
			}
			group.Findings = append(group.Findings, found)
		}
		page.Alerts = append(page.Alerts, group)
	}
	page.Maps = metrics.Map(first.Correlations, newHeatMap)
	return page
}

func tiles(p *result.Profile) []tile {
	count := func(n int64) string { return brief(metrics.IntValue(n)) }
	counted := func(n int64, noun string) tile {
		return tile{count(n), noun + map[bool]string{true: "s"}[n != 1]}
	}
	rows, columns, alerts := counted(p.Rows, "row"), counted(int64(len(p.Columns)), "column"), counted(int64(len(p.Alerts)), "alert")
	if p.SampledFrom > 0 {
		rows.Label += ", sampled from " + count(p.SampledFrom)
	}
	if p.Rows == 0 {
		return []tile{rows, columns, alerts}
	}
	duplicates := tile{"not counted", "duplicate rows"}
	if !p.DuplicateRows.Missing() {
		duplicates = counted(p.DuplicateRows.Int(), "duplicate row")
	}
	return []tile{rows, columns, {percent(missingShare(p)), "of cells missing (" + count(p.MissingCells) + ")"}, duplicates, alerts}
}

func newCard(p *result.Profile, c *result.Column) *card {
	k := &card{Column: c, Source: p.Source}
	for _, alert := range p.Alerts {
		if alert.Column == c.Name && !slices.Contains(k.Alerts, alertLabel(alert)) {
			k.Alerts = append(k.Alerts, alertLabel(alert))
		}
	}
	for _, s := range statistics(p, c) {
		switch {
		case p.Rows == 0:
		case s.Minor:
			k.Minor = append(k.Minor, s)
		default:
			k.Major = append(k.Major, s)
		}
	}
	const shownAtOnce = 6
	title, entries := chartOf(p, c)
	if k.Chart = newBarChart(p, c, title, entries); !k.Chart.Upright {
		k.Chart.Bars = k.Chart.Bars[:min(len(entries), shownAtOnce)]
	}
	more := func(other string, entries []result.Counted) {
		if len(entries) > 0 && (other != title || len(entries) > shownAtOnce) {
			k.More = append(k.More, newBarChart(p, c, other, entries))
		}
	}
	more("Top values", c.TopValues)
	more("Shapes", shapesOf(*c))
	more("Lowest", c.Lowest)
	more("Highest", c.Highest)
	return k
}

func newBarChart(p *result.Profile, c *result.Column, title string, entries []result.Counted) barChart {
	chart, tallest := barChart{Title: title, Upright: title == histogramTitle}, int64(1)
	for _, entry := range entries {
		tallest = max(tallest, entry.Count)
	}
	if slices.Contains(c.Approximate, "top_values") {
		chart.Title += " (estimated)"
	}
	for _, entry := range entries {
		label := shorten(result.Label(entry.Value))
		if chart.Upright {
			label = map[bool]string{false: "from " + brief(entry.Value)}[entry.Value.Missing()]
		}
		share := percent(min(float64(entry.Count)/float64(p.Present(c)), 1))
		chart.Bars = append(chart.Bars, bar{label, brief(metrics.IntValue(entry.Count)), share, math.Ceil(100 * float64(entry.Count) / float64(tallest))})
	}
	if chart.Upright && !c.Max.Missing() {
		chart.From, chart.To = brief(entries[0].Value), brief(c.Max)
		if slices.Contains(c.Approximate, "histogram") {
			chart.To = brief(entries[len(entries)-1].Value) + " and up"
		}
	}
	return chart
}

func newHeatMap(c result.Correlation) heatMap {
	return heatMap{correlationTitle(c), c.Columns, metrics.Map(c.Values, func(row []metrics.Value) []heat {
		return metrics.Map(row, func(r metrics.Value) heat {
			if r.Missing() {
				return heat{}
			}
			return heat{fmt.Sprintf("%.2f", math.Round(100*r.Float())/100+0), int(100 * r.FiniteSize()), r.Float() < 0}
		})
	})}
}
