package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// shownAs returns a profile on the terminal and as a page.
func shownAs(t *testing.T, p *result.Profile) (terminal, page string) {
	t.Helper()
	var out strings.Builder
	j := &result.Job{Profiles: []*result.Profile{p}}
	if err := (Terminal{}).Profiles(&out, j); err != nil {
		t.Fatal(err)
	}
	return out.String(), render(t, HTML, []*result.Job{j}).String()
}

func TestStatisticsHaveOneOrderWhicheverColumnIsFirst(t *testing.T) {
	one := metrics.IntValue(1)
	text := result.Column{Name: "s", Kind: metrics.Text, Distinct: one, Unique: one, Texts: &result.Texts{MinLength: one}}
	number := result.Column{Name: "n", Kind: metrics.Integer, Distinct: one, Min: one, Range: one, Numbers: &result.Numbers{Mean: one}}
	want := []string{"Column", "Type", "Distinct", "Min", "Mean", "Min length", "Range", "Occur once"}
	for _, columns := range [][]result.Column{{text, number}, {number, text}} {
		g := columnGrid(&result.Profile{Rows: 1, Columns: columns})
		row := g.Rows[slices.IndexFunc(columns, func(c result.Column) bool { return c.Name == "s" })]
		if cells := strings.Join(metrics.Map(row, datum.Text), ","); !slices.Equal(g.Columns, want) || cells != "s,text,1,,,1,,1" {
			t.Errorf("got %q and %s", g.Columns, cells)
		}
	}
	csv := render(t, CSV, []*result.Job{{Profiles: []*result.Profile{{Rows: 1, Columns: []result.Column{text}}}}}).String()
	if strings.Count(csv, "column=s") != 3 {
		t.Errorf("want only the statistics that the column has:\n%s", csv)
	}
}

func TestAnEmptyTableShowsOnlyItsColumns(t *testing.T) {
	zero := metrics.IntValue(0)
	terminal, page := shownAs(t, &result.Profile{Source: "t", DuplicateRows: zero, Columns: []result.Column{{Name: "id", Kind: metrics.Integer, Missing: zero, Distinct: zero}}})
	if terminal != "t  0 rows, 1 column\n\nColumn  Type\nid      integer\n" {
		t.Errorf("the terminal has:\n%s", terminal)
	}
	if !strings.Contains(page, "<b>1</b> <small>column</small>") || strings.Contains(page, "cells missing") || strings.Contains(page, "<dt>") {
		t.Errorf("the page has: %s", page)
	}
}

func TestARareAlertShowsAmongMany(t *testing.T) {
	p := &result.Profile{Rows: 2}
	for i := range 100 {
		p.Columns = append(p.Columns, result.Column{Name: fmt.Sprint("c", i)})
		p.Alerts = append(p.Alerts, result.Alert{Kind: "unique", Column: fmt.Sprint("c", i), Message: "no value repeats"})
	}
	p.Alerts = append(p.Alerts, result.Alert{Kind: "infinite", Column: "c99", Message: "1 infinite value"})
	terminal, page := shownAs(t, p)
	if !strings.Contains(terminal, "unique      100  c0, c1") || !strings.Contains(terminal, "infinite      1  c99") {
		t.Errorf("the terminal has:\n%s", terminal)
	}
	if said, links := strings.Count(page, "no value repeats"), strings.Count(page, `href="#column`); said != 1 || links != 101 {
		t.Errorf("the page gives the finding %d times, with %d links", said, links)
	}
}
