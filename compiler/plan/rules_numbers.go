package plan

import (
	"slices"

	"github.com/assay-dq/assay/metrics"
)

func integerRange(_ *planner, e *metrics.Expr) *metrics.Expr {
	if e.Op != metrics.OpIn || e.Args[0].Type.Kind != metrics.Integer || len(e.Values) < 2 {
		return nil
	}
	values := slices.SortedFunc(slices.Values(e.Values), metrics.Value.Compare)
	for i, v := range values {
		if v.Type().Precision > metrics.Int64Digits || v.Int() != values[0].Int()+int64(i) {
			return nil
		}
	}
	return metrics.And(metrics.Test(metrics.OpGe, e.Args[0], metrics.Literal(values[0])), metrics.Test(metrics.OpLe, e.Args[0], metrics.Literal(values[len(values)-1])))
}
