package plan

import (
	"fmt"
	"slices"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// Rows asks for some of a table's rows.
type Rows struct {
	Table *dialects.Table
	Where *metrics.Expr
	// Repeated, if set, keeps the rows whose tuple occurs more than once in their segment.
	Repeated []*metrics.Expr
	By       []*metrics.Expr
	Columns  []*metrics.Expr
	// Each is the most rows of each segment; 0 for all.
	Each int
}

// Query returns each row's segment, and then its columns.
func (r Rows) Query() *dialects.Query {
	q := &dialects.Query{Table: r.Table, Where: r.Where}
	add := func(e *metrics.Expr) *metrics.Expr { return q.Add(fmt.Sprint("c", len(q.Select)), e) }
	segments := metrics.Map(metrics.Map(r.By, metrics.GroupKey), add)
	shown := append(slices.Clone(segments), metrics.Map(r.Columns, add)...)
	tuple := metrics.Map(metrics.Map(r.Repeated, metrics.GroupKey), add)
	if len(tuple) > 0 {
		if keys := hashable(r.Repeated); len(keys) > 0 { // spares sorting the whole table
			q.Where = metrics.And(q.Where, mayRepeat(q, keys, nil))
		}
		copies := over(aggregate(metrics.OpCount, metrics.CountType, nil), nil, slices.Concat(segments, tuple))
		q = filtered(q, metrics.Test(metrics.OpGt, copies, metrics.Int(1)), slices.Concat(shown, tuple))
	}
	if r.Each > 0 && len(segments)+len(tuple) > 0 { // in the tuple's order, copies are shown together
		place := over(aggregate(metrics.OpRowNumber, metrics.CountType, nil), tuple, segments)
		return filtered(q, metrics.Test(metrics.OpLe, place, metrics.Int(int64(r.Each))), shown)
	}
	q.Select, q.Limit = q.Select[:len(shown)], r.Each
	return q
}

// filtered selects fields of the rows that meet a condition with windows in it.
func filtered(input *dialects.Query, condition *metrics.Expr, fields []*metrics.Expr) *dialects.Query {
	from, staged := stageWindows(input, []*metrics.Expr{condition})
	q := &dialects.Query{From: from, Where: staged[0]}
	for _, field := range fields {
		q.Add(field.Text, field)
	}
	return q
}
