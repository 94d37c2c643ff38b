package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// culprits are the rows that push a check's value the wrong way.
type culprits struct {
	of       *series // whose source and segments they have
	where    *metrics.Expr
	repeated []*metrics.Expr
	columns  []metrics.Input
	segments map[string]bool // by SegmentKey
}

// comparison is a part of a formula that keeps it from being true: its left side should stand so to its right.
type comparison struct {
	in          *series
	op          metrics.Op
	left, right *metrics.Expr
}

var opposites = map[metrics.Op]metrics.Op{
	metrics.OpLt: metrics.OpGe, metrics.OpGe: metrics.OpLt, metrics.OpLe: metrics.OpGt, metrics.OpGt: metrics.OpLe, metrics.OpEq: metrics.OpNe, metrics.OpNe: metrics.OpEq,
}

// unmet lists the comparisons under e that are not as wanted.
func (s *series) unmet(e *metrics.Expr, wanted bool, segment result.Segment) (all []comparison) {
	if v := s.evaluate(e, segment, nil).value; v.Missing() || v.True() == wanted {
		return nil
	}
	switch opposite, compares := opposites[e.Op]; {
	case compares && wanted:
		return []comparison{{s, e.Op, e.Args[0], e.Args[1]}}
	case compares:
		return []comparison{{s, opposite, e.Args[0], e.Args[1]}}
	case e.Op == metrics.OpField && s.operands[e.N].formula != nil:
		return s.operands[e.N].unmet(s.operands[e.N].formula, wanted, segment)
	case e.Op == metrics.OpAnd, e.Op == metrics.OpOr, e.Op == metrics.OpNot:
		for _, arg := range e.Args {
			all = append(all, s.unmet(arg, wanted != (e.Op == metrics.OpNot), segment)...)
		}
	}
	return all
}

// push is 1 if the metric is too high for the comparison, −1 if it is too low, and 0 if that is not known.
func (c comparison) push(m *series, segment result.Segment) int {
	gap := func(change float64) float64 {
		changed := map[*series]metrics.Value{m: metrics.FloatValue(m.at(segment).value.Float() + change)}
		return c.in.evaluate(c.left, segment, changed).value.Float() - c.in.evaluate(c.right, segment, changed).value.Float()
	}
	step := 1e-9 * max(math.Abs(m.at(segment).value.Float()), 1)
	slope := gap(step) - gap(-step)
	excess := map[metrics.Op]float64{metrics.OpLt: 1, metrics.OpLe: 1, metrics.OpGt: -1, metrics.OpGe: -1, metrics.OpEq: gap(0)}[c.op]
	if math.IsNaN(slope * excess) {
		return 0
	}
	return cmp.Compare(slope*excess, 0)
}

// isJust reports whether a side of a comparison is the metric itself.
func (s *series) isJust(side *metrics.Expr, m *series) bool {
	for _, side = metrics.Kept(side); side.Op == metrics.OpCast; {
		side = side.Args[0]
	}
	if side.Op != metrics.OpField {
		return false
	}
	o := s.operands[side.N]
	return o.series == m || o.formula != nil && o.isJust(o.formula, m)
}

// beyond is true on the rows that have a cell past the bound of a minimum or maximum.
func (c comparison) beyond(m *series, segment result.Segment) *metrics.Expr {
	op, bound, blame := c.op, c.right, m.request.Metric.Blame
	if c.in.isJust(c.right, m) {
		op, bound = map[metrics.Op]metrics.Op{metrics.OpLt: metrics.OpGt, metrics.OpLe: metrics.OpGe, metrics.OpGt: metrics.OpLt, metrics.OpGe: metrics.OpLe, metrics.OpEq: op}[op], c.left
	} else if !c.in.isJust(c.left, m) {
		return nil
	}
	past := map[metrics.AggregateKind]map[metrics.Op]metrics.Op{
		metrics.Max: {metrics.OpLt: metrics.OpGe, metrics.OpLe: metrics.OpGt, metrics.OpEq: metrics.OpGt},
		metrics.Min: {metrics.OpGt: metrics.OpLe, metrics.OpGe: metrics.OpLt, metrics.OpEq: metrics.OpLt},
	}[blame.Extreme][op]
	if past == metrics.OpLiteral {
		return nil
	}
	limit := metrics.Literal(c.in.evaluate(bound, segment, nil).value)
	return metrics.Or(metrics.Map(blame.Cells, func(x *metrics.Expr) *metrics.Expr { return metrics.Test(past, x, limit) })...)
}

// blame returns the culprits of one metric in a segment, or nil.
func (c *check) blame(m *series, unmet []comparison, segment result.Segment) *culprits {
	blame, push := m.request.Metric.Blame, map[string]int{"counted": 1, "uncounted": -1}[c.Failing]
	found := &culprits{of: m, columns: blame.Columns}
	for _, comparison := range unmet {
		if len(blame.Cells) > 0 {
			found.where = metrics.Or(found.where, comparison.beyond(m, segment))
		} else if push == 0 {
			push = comparison.push(m, segment)
		}
	}
	switch {
	case len(m.at(segment).skipped) > 0 && !c.AllowSkipped && len(unmet) == 0:
		found.where = blame.Unread
	case blame.Tuple != nil && push != 0 && (push < 0) == blame.RepeatsLower:
		found.where, found.repeated = blame.Among, blame.Tuple
	case push > 0 && blame.Counted != nil:
		found.where = blame.Counted
	case push < 0 && blame.Uncounted != nil:
		found.where = blame.Uncounted
	}
	if found.where == nil && found.repeated == nil {
		return nil
	}
	return found
}

// culprits returns those of the segments that did not pass. Segments with the same kind share one entry.
func (c *check) culprits() (all []*culprits) {
	var measured []*series
	c.measured(func(m *series) { measured = append(measured, m) })
	known := map[metrics.Key]*culprits{}
	for _, v := range c.judged {
		if v.Status != result.Fail && v.Status != result.Warn || len(v.Segment) < len(c.by) {
			continue
		}
		unmet := c.unmet(c.deciding(v.Segment).whole, true, v.Segment)
		for _, m := range measured {
			// Beside another metric, a count of all rows is what that is measured against.
			if len(m.by) < len(c.by) || len(measured) > 1 && m.request.Metric.Blame.Counted.Key() == metrics.Bool(true).Key() {
				continue
			}
			if found := c.blame(m, unmet, v.Segment); found != nil {
				id := metrics.New(metrics.Expr{Args: found.repeated, Filter: found.where, N: slices.Index(measured, m)}).Key()
				if known[id] == nil {
					known[id], found.segments, all = found, map[string]bool{}, append(all, found)
				}
				known[id].segments[SegmentKey(v.Segment)] = true
			}
		}
	}
	return all
}

// shown lists the source's key and the metric's columns, once each.
func (c *culprits) shown() (columns []metrics.Input) {
	for _, column := range slices.Concat(c.of.rows.Key, c.columns) {
		if !slices.ContainsFunc(columns, func(other metrics.Input) bool { return other.Name == column.Name }) {
			columns = append(columns, column)
		}
	}
	return columns
}

// fetch hands over up to that many rows of each segment; 0 for all.
func (c *culprits) fetch(ctx context.Context, most int, each func(segment, row result.Segment) error) error {
	r, shown := c.of.request, c.shown()
	if len(shown) == 0 {
		return nil
	}
	return c.of.session.Rows(ctx, r.Source, plan.Rows{
		Table: r.Table, Where: metrics.And(r.Where, r.Filter, c.where), Repeated: c.repeated, By: r.By, Each: most,
		Columns: metrics.Map(shown, func(in metrics.Input) *metrics.Expr { return in.Expr }),
	}, func(by, cells []metrics.Value) error {
		segment, row := c.of.segment(by), make(result.Segment, len(cells))
		if !c.segments[SegmentKey(segment)] {
			return nil
		}
		for i, v := range cells {
			row[i] = result.Cell{Name: shown[i].Name, Value: v}
		}
		return each(segment, row)
	})
}

// RowWriter takes all the failing rows of one check. A row may lack some of the columns.
type RowWriter interface {
	Write(row result.Segment) error
	// Close keeps the rows, unless there was an error. It returns the first one.
	Close(error) error
}

// RowFiles starts the file of one check's failing rows, and returns its path.
type RowFiles func(source, check string, columns []string) (RowWriter, string, error)

// mostSampled bounds the statements for the samples of one check, whose segments may each have a bound of their own.
const mostSampled = 20

// sample adds failing rows to the verdicts. Failing to fetch them changes no verdict.
func (c *check) sample(ctx context.Context, all []*culprits) {
	verdicts := map[string]*result.Check{}
	for i, v := range c.judged {
		verdicts[SegmentKey(v.Segment)] = &c.judged[i]
	}
	for _, found := range all[:min(len(all), mostSampled)] {
		most := found.of.samples
		if most == 0 {
			continue
		}
		err := found.fetch(ctx, most, func(segment, row result.Segment) error {
			if v := verdicts[SegmentKey(segment)]; len(v.FailingRows) < most {
				v.FailingRows = append(v.FailingRows, row)
			}
			return nil
		})
		for key := range found.segments {
			v := verdicts[key]
			if found.repeated == nil {
				slices.SortStableFunc(v.FailingRows, result.Segment.Compare)
			}
			if err != nil {
				v.Details = append(v.Details, "its failing rows could not be fetched: "+Message(err))
			}
		}
	}
}

// export streams all the failing rows, each after its segment.
func (c *check) export(ctx context.Context, all []*culprits, create RowFiles) error {
	var columns []string
	for _, found := range all {
		for _, name := range append(slices.Clone(c.by), metrics.Map(found.shown(), func(in metrics.Input) string { return in.Name })...) {
			if !slices.Contains(columns, name) {
				columns = append(columns, name)
			}
		}
	}
	if len(columns) == 0 {
		return nil
	}
	w, path, err := create(c.source, c.id, columns)
	if err == nil {
		err = w.Close(errors.Join(metrics.Map(all, func(found *culprits) error {
			return found.fetch(ctx, 0, func(segment, row result.Segment) error { return w.Write(append(segment, row...)) })
		})...))
	}
	if err != nil {
		return fmt.Errorf("the failing rows of %s could not be written: %w", c.id, err)
	}
	for i, v := range c.judged {
		if v.Status == result.Fail || v.Status == result.Warn {
			c.judged[i].RowsFile = path
		}
	}
	return nil
}
