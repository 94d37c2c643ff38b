package dialects

import (
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/dateformat"
)

// QuickDate is the rule of an OpIsDate that tries the cheap test of its layout first, where the planner allows that.
func QuickDate(test func(*Lowerer, *metrics.Expr, dateformat.Layout) *sqltree.Expr) Rule {
	return func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
		if !e.Bytes {
			return Generic(l, e)
		}
		format, _ := dateformat.Parse(e.Text) // checked when it was bound
		layout, _ := format.Layout()
		return First(test(l, e, layout), Generic(l, e))
	}
}
