package metrics

import "fmt"

// arguments hands a function its operands in the types that it asks for. After a wrong one it
// hands out NULLs, so that the function need not check each step.
type arguments struct {
	args []*Expr
	zone string
	err  error
}

func (a *arguments) fail(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

func (a *arguments) check(e *Expr, err error) *Expr {
	if err != nil {
		a.fail("%w", err)
		return Literal(Value{})
	}
	return e
}

func (a *arguments) number(i int) *Expr { return a.check(number(a.args[i])) }

func (a *arguments) text(i int) *Expr { return a.check(AsText(a.args[i])) }

func (a *arguments) time(i int, kind Kind) *Expr {
	return a.check(AsTime(a.check(adapt(a.args[i], Type{Kind: kind})), kind, "", a.zone))
}

// whole returns an optional argument that must be a constant integer; 0 if it is absent.
func (a *arguments) whole(i, least, most int) int {
	if i >= len(a.args) {
		return 0
	}
	v, _ := a.args[i].Constant()
	if v.kind != Integer || v.Float() < float64(least) || v.Float() > float64(most) {
		a.fail("argument %d must be a constant whole number from %d to %d", i+1, least, most)
		return least
	}
	return int(v.Int())
}

// constantText returns an optional argument that must be a text constant; "" if it is absent.
func (a *arguments) constantText(i int) string {
	if i >= len(a.args) {
		return ""
	}
	v, _ := a.args[i].Constant()
	if v.kind != Text {
		a.fail("argument %d must be a text in quotes", i+1)
		return ""
	}
	return v.String()
}

// position returns a place or length in a text, which has no value below least.
func (a *arguments) position(i, least int) *Expr {
	x := a.number(i)
	if x.Op == OpLiteral {
		return Int(int64(a.whole(i, least, longestText)))
	}
	if x.Type.Kind != Integer {
		a.fail("%s, but a whole number is needed", describe(x))
		return x
	}
	capped := must(Case(Test(OpGt, x, Int(longestText)), Int(longestText), Test(OpGe, x, Int(int64(least))), x))
	return Apply(OpCast, IntegerType(10), capped)
}
