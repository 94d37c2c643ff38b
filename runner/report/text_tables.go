package report

import (
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// gridRows lays out a grid under its column names.
func gridRows(g grid) []row {
	header := make([]cell, len(g.Columns))
	for i, name := range g.Columns {
		header[i] = cell{text: name, style: dim, right: g.Numeric(i)}
	}
	return append([]row{{cells: header}}, metrics.Map(g.Rows, func(data []datum) row {
		cells := slices.Clone(header)
		for i, d := range data {
			cells[i].text, cells[i].style = shorten(Printable(d.Text())), statusStyles[d.Status]
		}
		return row{cells: cells}
	})...)
}

// rowLines shows rows of data as a small table.
func rowLines(data []result.Segment) (lines []cell) {
	if len(data) == 0 {
		return nil
	}
	var p page
	p.table("│ ", gridRows(rowGrid(data)))
	for line := range strings.Lines(p.String()) {
		lines = append(lines, cell{text: strings.TrimSuffix(line, "\n")})
	}
	lines[0].style = dim
	return lines
}

// titled shows the start of a grid, under its title.
func (p *page) titled(g grid) {
	const mostRows = 40
	p.gap()
	p.line(cell{text: "  " + g.Title, style: bold})
	if p.table("  ", gridRows(g.Head(mostRows))); g.Beyond(mostRows) != "" {
		p.line(cell{text: "  " + g.Beyond(mostRows) + "; a --report has them all", style: dim})
	}
}

// parts shows the comparisons and diffs: one in full, or of several, the list and what the failed ones found.
func (p *page) parts(all []part) {
	const mostDetailed = 10
	for _, g := range overview(all) {
		p.titled(g)
	}
	ran := slices.DeleteFunc(slices.Clone(all), func(one part) bool {
		return one.Status == result.Error || len(all) > 1 && (one.Status == result.Pass || one.Only != "")
	})
	for _, one := range ran[:min(len(ran), mostDetailed)] {
		p.gap()
		p.line(statusCell(one.Status), cell{text: "  " + one.ID, style: bold}, cell{text: "  " + one.Sides(), style: dim})
		for _, line := range append([]string{one.Message}, one.Lines...) {
			p.line(cell{text: "      " + line})
		}
		for _, note := range one.Notes {
			p.line(cell{text: "      " + note, style: dim})
		}
		for _, g := range one.Grids {
			if g.Detail {
				g.Rows = slices.DeleteFunc(g.Rows, func(row []datum) bool {
					return !slices.ContainsFunc(row, func(d datum) bool { return d.Status == result.Fail })
				})
			}
			if len(all) == 1 && len(g.Rows) > 0 {
				p.titled(g)
			}
		}
	}
}
