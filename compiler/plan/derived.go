package plan

import (
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// This file makes tables out of others, for metrics to be measured on.

// MostStacked keeps a stack's arrays within every engine's limits.
const MostStacked = 100

// Stack returns a table with a row for each cell of the columns, which have one type: the column's position, and the cell.
// One pass over it, by position, does the work of a pass for each column.
func Stack(table *dialects.Table, where *metrics.Expr, columns []*metrics.Expr) (stack *dialects.Table, position, cell *metrics.Expr) {
	positions := make([]*metrics.Expr, len(columns))
	for i := range positions {
		positions[i] = metrics.Int(int64(i))
	}
	q := &dialects.Query{Table: table, Where: where}
	position = q.Add("position", metrics.Apply(metrics.OpEach, metrics.IntegerType(3), positions...))
	cell = q.Add("cell", metrics.Apply(metrics.OpEach, columns[0].Type, columns...))
	stack, read := dialects.Derived(q)
	return stack, read(position), read(cell)
}

// Ranked returns a table of the ranks of some columns, doubled so that ties, which share their mean rank, stay whole.
// No cell of the columns may be missing in the rows.
func Ranked(table *dialects.Table, where *metrics.Expr, columns []*metrics.Expr) (*dialects.Table, []*metrics.Expr) {
	cells := &dialects.Query{Table: table, Where: where}
	q := &dialects.Query{From: cells}
	ranks := addAll(q, "rank", metrics.Map(addAll(cells, "cell", metrics.Map(columns, metrics.GroupKey)), func(x *metrics.Expr) *metrics.Expr {
		inOrder := func(op metrics.Op) *metrics.Expr {
			return metrics.Double(over(aggregate(op, metrics.CountType, nil), []*metrics.Expr{x}, nil))
		}
		return metrics.Apply(metrics.OpAdd, metrics.Type{Kind: metrics.Float}, inOrder(metrics.OpRank), inOrder(metrics.OpCount))
	}))
	ranked, read := dialects.Derived(q)
	return ranked, metrics.Map(ranks, read)
}

// Head returns a table of some columns of the first rows.
func Head(table *dialects.Table, where *metrics.Expr, columns []*metrics.Expr) (*dialects.Table, []*metrics.Expr) {
	q := &dialects.Query{Table: table, Where: where, Limit: SampleRows}
	fields := addAll(q, "head", columns)
	head, read := dialects.Derived(q)
	return head, metrics.Map(fields, read)
}

// Sample is true on about that share of the rows: on the same ones in every statement, and on all or none of those that agree in the keys.
func Sample(keys []*metrics.Expr, share float64) *metrics.Expr {
	return metrics.Test(metrics.OpLt, metrics.Bucket(metrics.Fingerprint(keys), lots), metrics.Int(lotsIn(share)))
}

// lots is a prime far below the range of any fingerprint, so that all remainders are as likely.
const lots = 16_777_213

func lotsIn(share float64) int64 { return int64(share*lots) + 1 }
