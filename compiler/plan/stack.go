package plan

import (
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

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
