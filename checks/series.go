package checks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/bind"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// series is a metric or a formula: one value for each segment.
type series struct {
	source string
	id     string
	inline bool
	// normalised is an inline series' text in the form that history knows it by.
	normalised string
	scope      Scope
	typ        metrics.Type
	// by names the segments' columns. It is empty for a series with one value.
	by  []string
	err error

	// A series is either measured in an engine,
	request   *measure.Request
	session   *measure.Session
	rows      *bind.Source
	samples   int
	sql       []string
	engineErr error
	readings  map[string]measure.Reading
	// or a formula over others, or a history function of one.
	formula  *metrics.Expr
	trend    *trend
	operands []operand

	points   map[string]point
	segments []result.Segment
	settled  bool
}

// operand is a series under the name that a formula calls it by.
type operand struct {
	label string
	*series
}

// point is a series' value in one segment.
type point struct {
	value       metrics.Value
	approximate bool
	skipped     []measure.Skipped
	// absent says that the segment has no rows for some metric in it.
	absent bool
	// short says why a history function in it has no value yet, and void that some other part has none.
	short string
	void  bool
	// usual says what an anomaly stands out from.
	usual string
}

func (p point) skippedCells() (n int64) {
	for _, skipped := range p.skipped {
		n += skipped.Count
	}
	return n
}

// grain returns the `by` of a formula: the widest of its operands', which must include the others.
func grain(operands []operand) ([]string, error) {
	var widest operand
	for _, o := range operands {
		if widest.series == nil || len(o.by) > len(widest.by) {
			widest = o
		}
	}
	for _, o := range operands {
		if slices.ContainsFunc(o.by, func(name string) bool { return position(widest.by, name) < 0 }) {
			return nil, fmt.Errorf("%s is by %s but %s is by %s, so their segments do not pair up",
				o.label, strings.Join(o.by, ", "), widest.label, strings.Join(widest.by, ", "))
		}
	}
	if widest.series == nil {
		return nil, nil
	}
	return widest.by, nil
}

func position(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// project returns the part of a segment that the series is grouped by, and its identity.
func (s *series) project(segment result.Segment) (result.Segment, string) {
	names := segment.Names()
	own := metrics.Map(s.by, func(name string) result.Cell {
		return result.Cell{Name: name, Value: segment[position(names, name)].Value}
	})
	return own, plan.SegmentID(values(own))
}

func values(segment result.Segment) []metrics.Value {
	return metrics.Map(segment, func(cell result.Cell) metrics.Value { return cell.Value })
}

func (s *series) segment(values []metrics.Value) result.Segment {
	segment := make(result.Segment, len(values))
	for i, v := range values {
		segment[i] = result.Cell{Name: s.by[i], Value: v}
	}
	return segment
}

// record takes in the engine's answer.
func (s *series) record(m measure.Measurement) {
	s.sql, s.engineErr = m.SQL, m.Err
	s.err, s.readings = s.scope.Place.Wrap(m.Err), map[string]measure.Reading{}
	for _, reading := range m.Readings {
		s.readings[plan.SegmentID(reading.Segment)] = reading
		s.segments = append(s.segments, s.segment(reading.Segment))
	}
}

// settle gives a formula its operands' errors, and every segment that any of them has or that it expects.
func (s *series) settle() {
	if s.settled || s.request != nil || s.err != nil {
		return
	}
	s.settled = true
	all, segments := map[string]result.Segment{}, s.segments
	for _, o := range s.operands {
		if o.settle(); o.err != nil {
			s.err = errors.Join(s.err, o.err)
		}
		segments = append(segments, o.segments...)
	}
	for _, segment := range segments {
		if len(segment) == len(s.by) {
			own, id := s.project(segment)
			all[id] = own
		}
	}
	if len(s.by) == 0 {
		all[""] = nil
	}
	s.segments = slices.SortedFunc(maps.Values(all), result.Segment.Compare)
}

// at returns the value in a segment. One that the series lacks counts as having no rows.
func (s *series) at(segment result.Segment) point {
	_, id := s.project(segment)
	if s.points == nil {
		s.points = map[string]point{}
	}
	if _, known := s.points[id]; !known {
		s.points[id] = s.compute(segment, nil)
	}
	return s.points[id]
}

// supposing is at, as if some metrics had other values. It adds what it works out to them.
func (s *series) supposing(segment result.Segment, changed map[*series]metrics.Value) point {
	switch _, known := changed[s]; {
	case known:
	case changed == nil, s.request != nil, s.trend != nil && !s.trend.compares:
		return s.at(segment)
	default:
		changed[s] = s.compute(segment, changed).value
	}
	return point{value: changed[s]}
}

func (s *series) compute(segment result.Segment, changed map[*series]metrics.Value) point {
	own, id := s.project(segment)
	switch reading, measured := s.readings[id]; {
	case s.trend != nil && s.trend.compares:
		return s.trend.at(own, s.trend.metric.supposing(segment, changed))
	case s.trend != nil:
		return s.trend.at(own, point{})
	case s.request == nil:
		return s.evaluate(s.formula, segment, changed)
	case measured:
		return point{value: reading.Value, approximate: reading.Approximate, skipped: reading.Skipped, void: reading.Value.Missing()}
	}
	value := s.request.Metric.Value(nil)
	return point{value: value, absent: true, void: value.Missing()}
}

// evaluate computes the series' formula, or a part of it.
func (s *series) evaluate(formula *metrics.Expr, segment result.Segment, changed map[*series]metrics.Value) (p point) {
	p.value = metrics.Evaluate(formula, func(field *metrics.Expr) metrics.Value {
		part := s.operands[field.N].supposing(segment, changed)
		p.approximate, p.absent = p.approximate || part.approximate, p.absent || part.absent
		p.usual = cmp.Or(p.usual, part.usual)
		p.short, p.void = cmp.Or(p.short, part.short), p.void || part.void || part.value.Missing() && part.short == ""
		for _, skipped := range part.skipped {
			if !slices.ContainsFunc(p.skipped, skipped.Same) {
				p.skipped = append(p.skipped, skipped)
			}
		}
		return part.value
	})
	return p
}

// measured visits the measured series that this one rests on, once each.
func (s *series) measured(visit func(*series)) {
	s.walk(func(s *series) {
		if s.request != nil {
			visit(s)
		}
	})
}

// walk visits the series and all that it rests on, once each.
func (s *series) walk(visit func(*series)) {
	seen := map[*series]bool{}
	var walk func(*series)
	walk = func(s *series) {
		if seen[s] {
			return
		}
		seen[s] = true
		visit(s)
		for _, o := range s.operands {
			walk(o.series)
		}
	}
	walk(s)
}

// results lists the series' values.
func (s *series) results() []result.Metric {
	s.settle()
	m := result.Metric{Source: s.source, ID: s.id, Inline: s.inline, Where: s.scope.Where}
	if !s.inline {
		m.Description, m.Metadata = s.scope.Description, s.scope.Metadata
	}
	if s.err != nil {
		m.Error = new(Message(s.err))
		return []result.Metric{m}
	}
	return metrics.Map(s.segments, func(segment result.Segment) result.Metric {
		p := s.at(segment)
		m.Segment, m.Value, m.Approximate, m.Skipped = segment, p.value, p.approximate, p.skippedCells()
		return m
	})
}
