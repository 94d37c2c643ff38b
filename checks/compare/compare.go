// Package compare measures two sources overall and by dimension, and says where they differ.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/bind"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
)

// Definition is a job's [[comparisons]]. Nil Dimensions or Metrics are chosen from the data.
type Definition struct {
	checks.Pairing
	Dimensions   [][]string `toml:"dimensions"`
	Metrics      []*Metric  `toml:"metrics,named"`
	AllowSkipped bool       `toml:"allow_skipped"`
	Margins
}

// Margins are how far values may differ: by a share of the baseline's, or by an amount. Either is enough.
type Margins struct {
	Threshold *float64 `toml:"threshold"`
	Tolerance *float64 `toml:"tolerance"`
}

// Metric is a compared metric.
type Metric struct {
	Name  string
	Value string `toml:"value,short,required"`
	// Candidate, if set, replaces Value on that side.
	Candidate string `toml:"candidate"`
	Margins
	Place checks.Place

	overallOnly bool
}

// side is a source with the values that it gave, by grain and metric.
type side struct {
	name   string
	source *checks.Source
	values map[[2]int][]result.Metric
}

type comparison struct {
	Definition
	vars syntax.Variables
	// sides are the baseline, if there is one, and the candidate.
	sides []*side
	notes []string
}

// Run compares two sources. With a nil baseline it only describes the candidate.
func Run(ctx context.Context, definition Definition, baseline, candidate *checks.Source, vars syntax.Variables) result.Comparison {
	c := &comparison{Definition: definition, vars: vars}
	var found result.Comparison
	err := c.open(baseline, candidate)
	if err == nil {
		err = c.choose(ctx)
	}
	if err == nil {
		found = c.measure(ctx)
	} else {
		found.Status, found.Message = result.Error, checks.Message(c.Place.Wrap(err))
	}
	found.Notes = c.notes
	return found
}

func (c *comparison) open(baseline, candidate *checks.Source) error {
	var errs []error
	for i, source := range []*checks.Source{baseline, candidate} {
		if source == nil {
			continue
		}
		rows, session, err := c.OpenSide(i, source)
		own := &checks.Source{Name: source.Name, Selected: true, MaxSegments: source.MaxSegments}
		own.Open = func() (*bind.Source, *measure.Session, error) { return rows, session, nil }
		errs, c.sides = append(errs, err), append(c.sides, &side{name: result.Sides[i], source: own})
	}
	return errors.Join(errs...)
}

func (s *side) rows() *bind.Source {
	rows, _, _ := s.source.Open() // it is open
	return rows
}

// grains are no dimension, and then each one.
func (c *comparison) grains() [][]string { return append([][]string{nil}, c.Dimensions...) }

// values measures both sides at once. Each grain is computed for itself, never added up from another.
func (c *comparison) values(ctx context.Context, sides []*side, grains [][]string, list []*Metric) error {
	type slot struct {
		side *side
		at   [2]int
	}
	slots := map[*checks.Metric]slot{}
	for _, s := range sides {
		s.source.Metrics, s.values = nil, map[[2]int][]result.Metric{}
		for g, by := range grains {
			for i, m := range list {
				if m.overallOnly && g > 0 {
					continue
				}
				measured := &checks.Metric{Name: m.Name, Value: m.Value, Scope: checks.Scope{By: by, Place: m.Place}}
				if m.Place.File == "" {
					measured.Place = c.Place
				}
				if s.name == result.Candidate {
					measured.Value = cmp.Or(m.Candidate, m.Value)
				}
				s.source.Metrics, slots[measured] = append(s.source.Metrics, measured), slot{s, [2]int{g, i}}
			}
		}
	}
	found, err := checks.Values(ctx, metrics.Map(sides, func(s *side) *checks.Source { return s.source }), c.vars)
	for measured, slot := range slots {
		slot.side.values[slot.at] = found[measured]
	}
	return err
}

func (c *comparison) measure(ctx context.Context) result.Comparison {
	rows := &Metric{Name: "rows", Value: "row_count()", overallOnly: true}
	err := c.values(ctx, c.sides, c.grains(), append(slices.Clone(c.Metrics), rows))
	for _, s := range c.sides {
		if counted := s.values[[2]int{0, len(c.Metrics)}]; len(counted) == 1 && counted[0].Value.Int() == 0 {
			c.notes = append(c.notes, "the "+s.name+" has no rows")
		}
	}
	var found result.Comparison
	byMetric := make([][][]result.Compared, len(c.Metrics)) // and by grain
	for g := range c.grains() {
		var ofGrain []result.Compared
		for i, m := range c.Metrics {
			cells := c.pair(m, g, i)
			byMetric[i], ofGrain = append(byMetric[i], cells), append(ofGrain, cells...)
		}
		slices.SortStableFunc(ofGrain, func(a, b result.Compared) int { return a.Segment.Compare(b.Segment) })
		if found.Cells = append(found.Cells, ofGrain...); g > 0 && len(ofGrain) > 0 {
			found.Dimensions = append(found.Dimensions, ofGrain[len(ofGrain)-1].Segment.Names())
		}
	}
	found.Findings = findings(byMetric)
	failed := found.Verdict().Value.Int()
	switch found.Status = result.Pass; {
	case err != nil:
		found.Status, found.Message = result.Error, checks.Message(err)
	case len(c.sides) == 1:
		found.Message = fmt.Sprintf("%s by %s, with no baseline", result.Plural(len(c.Metrics), "metric"), result.Plural(len(c.Dimensions), "dimension"))
	case failed == 0:
		found.Message = "all " + result.Plural(len(found.Cells), "value") + " agree"
	default:
		found.Status, found.Message = result.Fail, fmt.Sprintf("%d of %s differ, the most in %s", failed, result.Plural(len(found.Cells), "value"), found.Findings[0].Overall.Metric)
	}
	return found
}

// pair matches one metric's segments at one grain. It returns none if a side could not be measured.
func (c *comparison) pair(m *Metric, grain, metric int) []result.Compared {
	bySegment, scale := map[string]*[2]*result.Metric{}, 0.0
	var names []string
	for i, s := range c.sides {
		values, measured := s.values[[2]int{grain, metric}]
		if !measured || values == nil {
			return nil
		}
		for _, v := range values {
			if len(v.Segment) != len(c.grains()[grain]) { // the schema's metrics have no segments
				return nil
			}
			id := segmentID(v.Segment)
			if bySegment[id] == nil {
				bySegment[id] = &[2]*result.Metric{}
			}
			bySegment[id][i], scale, names = &v, max(scale, v.Value.FiniteSize()), v.Segment.Names()
		}
	}
	return metrics.Map(slices.Collect(maps.Values(bySegment)), func(both *[2]*result.Metric) result.Compared {
		cell := result.Compared{Metric: m.Name, Segment: slices.Clone(cmp.Or(both[0], both[1]).Segment), Status: result.Pass}
		for i := range cell.Segment {
			cell.Segment[i].Name = names[i]
		}
		if len(c.sides) == 1 {
			cell.Candidate, cell.Approximate, cell.Message = both[0].Value, both[0].Approximate, skipped(both[0], result.Candidate)
			return cell
		}
		return c.judge(cell, m, both[0], both[1], scale)
	})
}

// segmentID also pairs true with 1, as some engines have no booleans.
func segmentID(segment result.Segment) string {
	return strings.Join(metrics.Map(segment, func(c result.Cell) string { return asNumber(c.Value).Identity() }), "")
}

// Records lists what to store of a comparison: each side's values, as metrics.
func Records(c result.Comparison) (records []checks.Record) {
	position := map[checks.SeriesID]int{}
	for _, cell := range c.Cells {
		for side, value := range map[string]metrics.Value{result.Baseline: cell.Baseline, result.Candidate: cell.Candidate} {
			name := cell.Metric + " (" + side + ")"
			id := checks.Identify(checks.KindMetric, c.ID, name, cell.Segment.Names())
			if _, known := position[id]; !known {
				position[id], records = len(records), append(records, checks.Record{SeriesID: id, Name: name})
			}
			if !value.Missing() {
				record := &records[position[id]]
				record.Entries = append(record.Entries, checks.Entry{Segment: cell.Segment, Value: value, Approximate: cell.Approximate})
			}
		}
	}
	return records
}
