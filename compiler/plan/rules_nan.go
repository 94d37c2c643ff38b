package plan

import (
	"slices"

	"github.com/assay-dq/assay/metrics"
)

// lateNaNTest turns f(x unless NaN) into f(x) and x is not NaN, which spares the engine a column of NULLs.
func lateNaNTest(p *planner, e *metrics.Expr) *metrics.Expr {
	recurse := func(e *metrics.Expr) *metrics.Expr { return lateNaNTest(p, e) }
	switch e.Op {
	case metrics.OpAnd:
		return metrics.And(metrics.Map(e.Args, recurse)...)
	case metrics.OpOr:
		return metrics.Or(metrics.Map(e.Args, recurse)...)
	}
	var tests []*metrics.Expr
	bare := withoutNaNTests(e, &tests)
	return metrics.And(append(slices.DeleteFunc(tests, func(test *metrics.Expr) bool { return p.excludesNaN(bare, test.Args[0]) }), bare)...)
}

// withoutNaNTests strips the tests from the operands that make e NULL when they are, and collects them.
func withoutNaNTests(e *metrics.Expr, tests *[]*metrics.Expr) *metrics.Expr {
	switch {
	case e.Op == metrics.OpCase && len(e.Args) == 2 && e.Args[0].Op == metrics.OpNotNaN:
		*tests = append(*tests, e.Args[0])
		return e.Args[1]
	case e.Op >= metrics.OpEq && e.Op <= metrics.OpIn,
		slices.Contains([]metrics.Op{metrics.OpNot, metrics.OpLike, metrics.OpMatch, metrics.OpEditDistance, metrics.OpIsFinite}, e.Op):
		return with(e, func(e *metrics.Expr) {
			e.Args = metrics.Map(e.Args, func(x *metrics.Expr) *metrics.Expr { return withoutNaNTests(x, tests) })
		})
	}
	return e
}

// excludesNaN reports whether the condition is false wherever x is NaN.
func (p *planner) excludesNaN(condition, x *metrics.Expr) bool {
	side := slices.IndexFunc(condition.Args, func(arg *metrics.Expr) bool { return arg.Key() == x.Key() })
	switch op := condition.Op; {
	case side < 0:
		return false
	case op == metrics.OpIn:
		return true
	case op < metrics.OpEq || op > metrics.OpGe || op == metrics.OpNe:
		return false
	case !p.engine.NaNIsLargest:
		return true
	default:
		smaller := (op == metrics.OpLt || op == metrics.OpLe) == (side == 0)
		return condition.Args[1-side].Op == metrics.OpLiteral && (op == metrics.OpEq || smaller)
	}
}
