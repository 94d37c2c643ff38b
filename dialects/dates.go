package dialects

import (
	"fmt"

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

// WordTest puts the word's bytes into {0} of a template, and its Low, High and Signs, as signed numbers, into {1} to {3}.
func WordTest(template string, bytes *sqltree.Expr, word dateformat.Word) *sqltree.Expr {
	number := func(n uint64) *sqltree.Expr { return sqltree.Text(fmt.Sprint(int64(n))) }
	return sqltree.Format(template, bytes, number(word.Low), number(word.High), number(word.Signs))
}
