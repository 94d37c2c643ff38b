package profile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// shift is a column of both sources, with the cells that each has up to, or of, some values.
type shift struct {
	sides   [2]*column
	ordered bool
	marks   []metrics.Value
	counts  [2][]metrics.Value
	present [2]metrics.Value
}

// drift ranks the columns by the largest share of cells that would have to change to make them alike.
func drift(ctx context.Context, own, other *profiler) {
	profilers, unmatched := [2]*profiler{own, other}, slices.Clone(other.columns)
	var shifts []*shift
	for _, c := range own.columns {
		found := spelling.Find(c.Name, false, metrics.Map(unmatched, func(c *column) string { return c.Name }))
		if len(found) != 1 {
			own.Drift = append(own.Drift, result.Drift{Column: c.Name, Score: 1, Reason: "only in " + own.Source})
			continue
		}
		s := &shift{sides: [2]*column{c, unmatched[found[0]]}}
		s.ask(profilers)
		shifts, unmatched = append(shifts, s), slices.Delete(unmatched, found[0], found[0]+1)
	}
	for _, c := range unmatched {
		own.Drift = append(own.Drift, result.Drift{Column: c.Name, Score: 1, Reason: "only in " + other.Source})
	}
	var wg sync.WaitGroup
	for _, p := range profilers {
		wg.Go(func() { p.put(ctx) })
	}
	wg.Wait()
	own.Drift = append(own.Drift, metrics.Map(shifts, func(s *shift) result.Drift { return s.judge(profilers) })...)
	slices.SortStableFunc(own.Drift, func(a, b result.Drift) int { return cmp.Compare(b.Score, a.Score) })
}

func (s *shift) comparable() bool {
	a, b := s.sides[0].Kind, s.sides[1].Kind
	return a == b && a != metrics.Null && !a.Opaque() || a.Numeric() && b.Numeric() || a.Temporal() && b.Temporal()
}

func valuesOf(list []result.Counted) []metrics.Value {
	return metrics.Map(list, func(entry result.Counted) metrics.Value { return entry.Value })
}

// ask counts each side's cells at the landmarks of both.
func (s *shift) ask(profilers [2]*profiler) {
	if !s.comparable() {
		return
	}
	for _, c := range s.sides {
		switch s.ordered = c.Kind.Numeric() || c.Kind.Temporal(); {
		case c.Numbers != nil:
			s.marks = append(s.marks, c.Min, c.P5, c.Q1, c.Median, c.Q3, c.P95, c.Max)
		case s.ordered:
			s.marks = append(append(s.marks, valuesOf(c.Histogram)...), c.Max)
		default: // among many values, the rare ones differ by chance
			s.marks = append(s.marks, valuesOf(slices.DeleteFunc(slices.Clone(c.TopValues), func(v result.Counted) bool {
				return v.Count == 1 && c.Distinct.Int() > mostTopValues
			}))...)
		}
	}
	s.marks = slices.SortedFunc(slices.Values(slices.DeleteFunc(s.marks, metrics.Value.Missing)), metrics.Value.Compare)
	s.marks = slices.CompactFunc(s.marks, func(a, b metrics.Value) bool { return a.Compare(b) == 0 })
	for side, p := range profilers {
		a := asker{p: p, c: s.sides[side], scale: 1}
		a.Subject, a.Expr, s.counts[side] = p.some, a.c.x, make([]metrics.Value, len(s.marks))
		a.value("", &s.present[side], "present_values")
		for i, mark := range s.marks {
			a.of(metrics.Test(map[bool]metrics.Op{true: metrics.OpLe, false: metrics.OpEq}[s.ordered], a.Expr, metrics.Literal(mark))).value("", &s.counts[side][i], "count_if")
		}
	}
}

func (s *shift) judge(profilers [2]*profiler) result.Drift {
	a, b := s.sides[0], s.sides[1]
	found := result.Drift{Column: a.Name, Reason: "no change found"}
	consider := func(score float64, reason string) {
		if score > found.Score+1e-12 {
			found.Score, found.Reason = min(score, 1), reason
		}
	}
	against := func(what string, x, y float64) string {
		return fmt.Sprintf("%s: %s against %s", what, result.Percent(x), result.Percent(y))
	}
	missing, otherMissing := a.Missing.Float()/float64(profilers[0].Rows), b.Missing.Float()/float64(profilers[1].Rows)
	consider(math.Abs(missing-otherMissing), against("missing", missing, otherMissing))
	if empty := profilers[0].Rows == 0; empty != (profilers[1].Rows == 0) {
		consider(1, "one side has no rows")
	} else if a.Kind != b.Kind && !s.comparable() && a.Kind != metrics.Null && b.Kind != metrics.Null {
		consider(1, fmt.Sprintf("type: %s against %s", a.Kind, b.Kind))
	}
	var widest, moved, unlisted float64
	var reason string
	for i, mark := range s.marks {
		x, y := s.counts[0][i].Float()/s.present[0].Float(), s.counts[1][i].Float()/s.present[1].Float()
		if moved, unlisted = moved+math.Abs(x-y), unlisted+x-y; math.Abs(x-y) > widest {
			what := map[bool]string{true: "up to " + result.Display(mark), false: result.Label(mark)}[s.ordered]
			if profilers[0].NoValues {
				what = map[bool]string{true: "up to some value", false: "one value"}[s.ordered]
			}
			widest, reason = math.Abs(x-y), against(what, x, y)
		}
	}
	if !s.ordered {
		widest = (moved + math.Abs(unlisted)) / 2
	}
	consider(widest, reason)
	return found
}
