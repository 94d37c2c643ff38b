package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// History is the earlier runs of the same job with the same variables.
type History interface {
	// Read returns what is wanted of the runs before a reference time.
	Read(ctx context.Context, before time.Time, wanted map[SeriesID]Depth) (map[SeriesID][]Past, error)
}

// SeriesID says what is the same thing from run to run.
type SeriesID struct{ Kind, Source, Key string }

// The kinds of series.
const (
	KindMetric = "metric"
	KindCheck  = "check"
	KindColumn = "column" // a segment for each column of a source
	KindTable  = "table"  // a segment for each table that a pattern matched
)

// Depth asks for each segment's latest values, and for all since a time.
type Depth struct {
	Runs  int
	Since time.Time // the zero time asks for none
}

func (d Depth) with(other Depth) Depth {
	if d.Since.IsZero() || (!other.Since.IsZero() && other.Since.Before(d.Since)) {
		d.Since = other.Since
	}
	return Depth{max(d.Runs, other.Runs), d.Since}
}

// Past is one segment's values, the latest first. Runs with no value are left out.
type Past struct {
	Segment result.Segment
	Points  []result.Point
}

// Record is what a run found for one series. It replaces all that an earlier try found for the same reference time.
type Record struct {
	SeriesID
	Name, Where, Description string
	Metadata                 map[string]any
	Entries                  []Entry
}

// Entry is a value or a verdict in one segment.
type Entry struct {
	Segment     result.Segment
	Value       metrics.Value
	Approximate bool
	Skipped     int64
	Status      result.Status
	Message     string
	FailingRows []result.Segment
}

// SegmentKey identifies a segment, whatever the order, case and types of its columns.
func SegmentKey(segment result.Segment) string {
	sorted := slices.SortedFunc(slices.Values(segment), func(a, b result.Cell) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return plan.SegmentID(values(sorted))
}

// Identify returns the identity of a series with that name and segments.
func Identify(kind, source, name string, by []string) SeriesID {
	return SeriesID{kind, source, fmt.Sprintf("%q by %q", name, slices.Sorted(slices.Values(metrics.Map(by, strings.ToLower))))}
}

// stored is a metric's identity: a named one's name, or an inline one's normalised text and filter.
func (s *series) stored() SeriesID {
	name := s.id
	if s.inline {
		name = s.normalised + " where " + strings.Join(strings.Fields(s.scope.Where), " ")
	}
	return Identify(KindMetric, s.source, name, s.by)
}

func (c *check) stored() SeriesID {
	name := c.id
	if c.ID == "" {
		name += " where " + c.Where
	}
	return Identify(KindCheck, c.source, name, c.by)
}

// latest returns the segments of the last run.
func latest(pasts []Past) (last []Past) {
	for _, past := range pasts {
		switch {
		case len(last) == 0 || past.Points[0].Time.After(last[0].Points[0].Time):
			last = []Past{past}
		case past.Points[0].Time.Equal(last[0].Points[0].Time):
			last = append(last, past)
		}
	}
	return last
}

// recall reads, in one go, all the history that the run needs.
func (s *Suite) recall(ctx context.Context, options Options) error {
	wanted := map[SeriesID]Depth{}
	var receivers []func(map[SeriesID][]Past, error)
	want := func(id SeriesID, depth Depth, receive func([]Past, error)) {
		wanted[id] = wanted[id].with(depth)
		receivers = append(receivers, func(found map[SeriesID][]Past, err error) { receive(found[id], err) })
	}
	s.all().walk(func(h *series) {
		if h.trend != nil && h.err == nil {
			want(h.trend.of(), h.trend.depth(), h.remember)
		}
	})
	for _, c := range s.checks {
		if options.Points > 0 {
			want(c.stored(), Depth{Runs: options.Points}, func(pasts []Past, _ error) { c.pasts = bySegment(pasts) })
		}
		if len(c.by) > 0 && c.Vanished != "ignore" {
			for _, o := range c.operands {
				if len(o.by) == len(c.by) && o.trend == nil {
					want(o.stored(), Depth{Runs: 1}, func(pasts []Past, _ error) { c.expect(latest(pasts)) })
				}
			}
		}
	}
	for _, pattern := range options.Patterns {
		want(pattern.record().SeriesID, Depth{Runs: 1}, func(pasts []Past, _ error) { s.gone = append(s.gone, pattern.gone(latest(pasts))...) })
	}
	if options.History == nil || len(wanted) == 0 {
		return nil
	}
	found, err := options.History.Read(ctx, s.vars.Reference, wanted)
	for _, receive := range receivers {
		receive(found, err)
	}
	return err
}

func bySegment(pasts []Past) map[string][]result.Point {
	points := map[string][]result.Point{}
	for _, past := range pasts {
		points[SegmentKey(past.Segment)] = past.Points
	}
	return points
}

// expect makes a check cover the last run's segments, so that one that vanishes gets a verdict.
// Dates and times move on from run to run, so they are not expected back.
func (c *check) expect(pasts []Past) {
	for _, past := range pasts {
		if !slices.ContainsFunc(past.Segment, func(cell result.Cell) bool { return cell.Value.Kind().Temporal() }) {
			c.segments = append(c.segments, past.Segment)
		}
	}
}

// Pattern is a source's `tables`, with the tables that it matched.
type Pattern struct {
	Source string
	Tables []string
	// Wants reports whether the source still asks for a table.
	Wants func(table string) bool
	Place Place
}

func (p Pattern) record() Record {
	return Record{SeriesID: SeriesID{Kind: KindTable, Source: p.Source}, Name: KindTable, Entries: metrics.Map(p.Tables, func(table string) Entry {
		return Entry{Segment: result.Segment{{Name: KindTable, Value: metrics.TextValue(table)}}, Value: metrics.BoolValue(true)}
	})}
}

func (p Pattern) gone(last []Past) (errs []error) {
	for _, past := range last {
		if table := past.Segment[0].Value.String(); !slices.Contains(p.Tables, table) && p.Wants(table) {
			errs = append(errs, p.Place.Errorf("the table %s was there in the last run, and is gone; the next run will not expect it", table))
		}
	}
	return errs
}

func schemaRecord(source string, schema metrics.Schema) Record {
	return Record{SeriesID: SeriesID{Kind: KindColumn, Source: source}, Name: KindColumn, Entries: metrics.Map(schema, func(c metrics.Column) Entry {
		return Entry{Segment: result.Segment{{Name: KindColumn, Value: metrics.TextValue(c.Name)}}, Value: metrics.TextValue(c.Native), Message: c.Type.String()}
	})}
}

// records lists what to store. A metric that failed is left out, so that a bad retry loses no value.
func (s *Suite) records(listed []*series, options Options) (records []Record) {
	for _, m := range listed {
		if m.err == nil {
			records = append(records, Record{m.stored(), m.id, m.scope.Where, m.scope.Description, m.scope.Metadata, metrics.Map(m.results(), func(m result.Metric) Entry {
				return Entry{Segment: m.Segment, Value: m.Value, Approximate: m.Approximate, Skipped: m.Skipped}
			})})
		}
	}
	for _, c := range s.checks {
		records = append(records, Record{c.stored(), c.id, c.Where, c.Description, c.Metadata, metrics.Map(c.judged, func(v result.Check) Entry {
			return Entry{Segment: v.Segment, Value: v.Value, Approximate: v.Approximate, Status: v.Status, Message: v.Message, FailingRows: v.FailingRows}
		})})
	}
	for _, source := range s.sources {
		if source.Selected {
			if rows, _, err := source.Open(); err == nil {
				records = append(records, schemaRecord(source.Name, rows.Table.Schema))
			}
		}
	}
	return append(records, metrics.Map(options.Patterns, Pattern.record)...)
}
