package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

func comparisonPart(c result.Comparison) part {
	p := part{Pair: c.Pair, Kind: "comparison", Lines: metrics.Map(c.Findings, result.Finding.String)}
	byDimension := map[string][]result.Compared{}
	for _, cell := range c.Cells {
		title := strings.Join(cell.Segment.Names(), ", ")
		byDimension[title] = append(byDimension[title], cell)
	}
	for _, dimension := range append([][]string{nil}, c.Dimensions...) {
		if title := strings.Join(dimension, ", "); len(byDimension[title]) > 0 {
			g := comparedGrid(dimension, byDimension[title], c.Baseline != "")
			g.Title, g.Detail = "By "+title, c.Baseline != ""
			if title == "" {
				g.Title, g.Detail = "Overall", false
			}
			p.Grids = append(p.Grids, g)
		}
	}
	return p
}

func comparedGrid(dimension []string, cells []result.Compared, twoSided bool) grid {
	segment := func(c result.Compared) []datum {
		return append(metrics.Map(c.Segment, cellDatum), word(c.Metric))
	}
	if !twoSided {
		return grid{Columns: slices.Concat(dimension, []string{"Metric", "Value", "Remark"}), Rows: metrics.Map(cells, func(c result.Compared) []datum {
			return append(segment(c), plainValue(c.Candidate), word(c.Message))
		})}.trimmed()
	}
	cells = worstFirst(cells, func(c result.Compared) result.Status { return c.Status })
	g := grid{Columns: slices.Concat(dimension, []string{"Metric", "Baseline", "Candidate", "Difference", "Relative", "Status", "Remark"})}
	g.Rows = metrics.Map(cells, func(c result.Compared) []datum {
		difference, relative := optional(c.Difference), optional(c.Relative)
		if relative.Percent = true; c.Status != result.Pass && !difference.Blank {
			difference.Status = c.Status
		}
		return append(segment(c), datum{Value: c.Baseline, Blank: c.Only == result.Candidate}, datum{Value: c.Candidate, Blank: c.Only == result.Baseline},
			difference, relative, statusDatum(c.Status), word(c.Message))
	})
	withBars(g.Rows, len(dimension)+4)
	return g.trimmed()
}

func diffPart(d result.Diff) part {
	p := part{Pair: d.Pair, Kind: "diff", Lines: d.Schema}
	if d.Status == result.Error || d.Only != "" {
		return p
	}
	counts := grid{Title: "Rows", Columns: []string{"Count", "Baseline", "Candidate"}, Detail: d.Status == result.Pass, Rows: [][]datum{
		{word("rows"), whole(d.BaselineRows), whole(d.CandidateRows)},
		{word("distinct rows"), whole(d.BaselineDistinct), whole(d.CandidateDistinct)},
	}}
	if d.Keyed != nil {
		counts.Rows = append(counts.Rows, []datum{word("keys only here"), whole(d.OnlyInBaseline), whole(d.OnlyInCandidate)})
	}
	if p.Grids = []grid{counts}; d.Keyed != nil && len(d.Columns) > 0 {
		columns := grid{Title: "Changed columns", Columns: []string{"Column", "Changed", "To missing", "From missing", "Min", "Q1", "Median", "Q3", "Max", "Unit"}}
		columns.Rows = metrics.Map(d.Columns, func(c result.ColumnChanges) []datum {
			return slices.Concat([]datum{word(c.Name), whole(c.Changed), whole(c.ToMissing), whole(c.FromMissing)},
				metrics.Map([]metrics.Value{c.Min, c.Q1, c.Median, c.Q3, c.Max}, optional), []datum{word(c.Unit)})
		})
		withBars(columns.Rows, 1)
		p.Grids = append(p.Grids, columns.trimmed())
	}
	if len(d.Samples) > 0 {
		p.Grids = append(p.Grids, sampleGrid(d.Samples))
	}
	return p
}

// sampleGrid puts each baseline row above its counterpart, and highlights what differs.
func sampleGrid(samples []result.RowPair) grid {
	first := samples[0].Baseline
	if first == nil {
		first = samples[0].Candidate
	}
	g := grid{Title: "Sample rows", Columns: append([]string{"Side", "Copies"}, first.Names()...)}
	for _, pair := range samples {
		add := func(side string, row, other result.Segment, copies, otherCopies int64) {
			if row == nil {
				return
			}
			data := []datum{word(side), whole(copies)}
			if other == nil {
				data[0] = word("only in " + side)
			} else if copies != otherCopies {
				data[1].Status = result.Fail
			}
			for i, c := range row {
				if data = append(data, cellDatum(c)); other != nil && other[i].Value.Identity() != c.Value.Identity() {
					data[i+2].Status = result.Fail
				}
			}
			g.Rows = append(g.Rows, data)
		}
		add(result.Baseline, pair.Baseline, pair.Candidate, pair.BaselineCopies, pair.CandidateCopies)
		add(result.Candidate, pair.Candidate, pair.Baseline, pair.CandidateCopies, pair.BaselineCopies)
	}
	return g
}

// Sides says what was compared.
func (p part) Sides() string {
	if p.Baseline == "" || p.Candidate == "" {
		return cmp.Or(p.Baseline, p.Candidate)
	}
	return fmt.Sprintf("%s → %s", p.Baseline, p.Candidate)
}

const broken, oneSided, compared = "Could not be run", "On one side only", "Compared"

func (p part) group() string {
	switch {
	case p.Status == result.Error:
		return broken
	case p.Only != "":
		return oneSided
	}
	return compared
}

// overview lists many comparisons or diffs, with the broken and one-sided ones apart.
func overview(all []part) (grids []grid) {
	for _, title := range []string{broken, oneSided, compared} {
		g := grid{Title: title, Columns: []string{"Status", "Table", "Result"}}
		for _, p := range all {
			if p.group() == title {
				g.Rows = append(g.Rows, []datum{statusDatum(p.Status), word(p.ID), word(p.Message)})
			}
		}
		if len(g.Rows) > 0 && len(all) > 1 {
			grids = append(grids, g)
		}
	}
	return grids
}
