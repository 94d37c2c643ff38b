package plan

import (
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/dateformat"
)

func fixedDateLayout(_ *planner, e *metrics.Expr) *metrics.Expr {
	if e.Op != metrics.OpIsDate {
		return nil
	}
	format, _ := dateformat.Parse(e.Text) // checked when it was bound
	if _, fixed := format.Layout(); !fixed {
		return nil
	}
	return with(e, func(e *metrics.Expr) { e.Bytes = true })
}

// sameDay settles "fewer than n days apart" without parsing where the two dates are the same text.
func sameDay(_ *planner, e *metrics.Expr) *metrics.Expr {
	if e.Op != metrics.OpLt || e.Args[0].Op != metrics.OpAbs || e.Args[0].Args[0].Op != metrics.OpDaysBetween {
		return nil
	}
	var conditions, texts []*metrics.Expr
	for _, date := range e.Args[0].Args[0].Args {
		if date.Op != metrics.OpISODate {
			return nil
		}
		isDate, text := metrics.Kept(date.Args[0])
		if text.Op == metrics.OpSubstring { // it starts the text, and is ASCII wherever that is a date
			text = with(text, func(text *metrics.Expr) { text.Bytes = true })
		}
		conditions, texts = append(conditions, isDate), append(texts, text)
	}
	same := metrics.And(append(conditions, metrics.Test(metrics.OpEq, texts[0], texts[1]))...)
	switch days, _ := e.Args[1].Constant(); {
	case days.Float() > 1:
		return metrics.Apply(metrics.OpFirst, metrics.BooleanType, same, e)
	case days.Float() > 0:
		return same
	}
	return nil
}
