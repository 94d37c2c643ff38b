package metrics

import (
	"fmt"
	"math"
)

// number checks that x can take part in arithmetic.
func number(x *Expr) (*Expr, error) {
	switch kind := x.Type.Kind; {
	case kind == Null:
		return cast(x, IntegerType(1)), nil
	case kind == Text:
		return nil, fmt.Errorf("%s, but a number is needed%s", describe(x), conversionHint(x, Int(0)))
	case kind.Temporal():
		return nil, fmt.Errorf("%s, but a number is needed; see days_between() and seconds_between()", describe(x))
	case !kind.Numeric():
		return nil, fmt.Errorf("%s, but a number is needed", describe(x))
	}
	return x, nil
}

// Arithmetic is one of OpAdd, OpSub, OpMul, OpDiv and OpMod. Exact numbers stay exact and never
// wrap, division is in doubles, and dividing by zero gives no value.
func Arithmetic(op Op, a, b *Expr) (*Expr, error) {
	a, err := number(a)
	if err != nil {
		return nil, err
	}
	if b, err = number(b); err != nil {
		return nil, err
	}
	if op == OpDiv || op == OpMod {
		if v, ok := b.Constant(); !ok || v.Float() == 0 {
			b = Keep(Test(OpNe, b, Int(0)), b)
		}
	}
	if op == OpDiv || !a.Type.Kind.Exact() || !b.Type.Kind.Exact() {
		a, b = Double(WithNaN(a)), Double(WithNaN(b))
		if op == OpMod {
			return Calc(OpSub, a, Calc(OpMul, b, Apply(OpTrunc, FloatType, Apply(OpDiv, FloatType, a, b)))), nil
		}
		return Apply(op, FloatType, a, b), nil
	}
	x, y := a.Type, b.Type
	whole, scale := max(x.wholeDigits(), y.wholeDigits())+1, max(x.Scale, y.Scale)
	if op == OpMul {
		whole, scale = x.wholeDigits()+y.wholeDigits(), x.Scale+y.Scale
	}
	t := exactType(x, y, whole, scale)
	t.NaN = t.NaN || t.Infinite
	return Apply(op, t, a, b), nil
}

// Calc is Arithmetic for operands that are known to be numbers.
func Calc(op Op, a, b *Expr) *Expr { return must(Arithmetic(op, a, b)) }

// Negate is −x.
func Negate(x *Expr) (*Expr, error) {
	x, err := number(x)
	if err != nil {
		return nil, err
	}
	if v, ok := x.Constant(); ok {
		return Literal(calculate(OpSub, IntValue(0), v)), nil
	}
	return Apply(OpNeg, x.Type, x), nil
}

// Abs is the size of the number x.
func Abs(x *Expr) *Expr { return Apply(OpAbs, x.Type, x) }

// Round takes the number x to that many decimals, halves away from zero.
func Round(x *Expr, decimals int) *Expr {
	t := x.Type
	if t.Kind.Exact() {
		if t.Scale != AnyScale && decimals >= t.Scale {
			return x
		}
		return New(Expr{Op: OpRound, Type: roundedType(t, max(decimals, 0)), Args: []*Expr{x}, N: decimals})
	}
	// Engines disagree on halves, so this uses only operations that IEEE 754 fixes.
	x = Double(WithNaN(x))
	scale, unscale := OpMul, OpDiv
	if decimals < 0 {
		scale, unscale = OpDiv, OpMul
	}
	factor := Real(math.Pow10(max(decimals, -decimals)))
	by := func(op Op, y *Expr) *Expr {
		if decimals == 0 {
			return y
		}
		return Calc(op, y, factor)
	}
	justUnderHalf := math.Nextafter(0.5, 0)
	nudge := If(Test(OpLt, x, Real(0)), Real(-justUnderHalf), Real(justUnderHalf))
	hasDecimals := Test(OpLt, Abs(x), Real((1<<52)/math.Pow10(decimals)))
	return If(hasDecimals, by(unscale, Apply(OpTrunc, FloatType, Calc(OpAdd, by(scale, Keep(hasDecimals, x)), nudge))), x)
}

// roundedType is t with that scale, and room for a carry.
func roundedType(t Type, scale int) Type {
	result := DecimalType(t.wholeDigits()+1+scale, scale)
	if scale == 0 {
		result.Kind = Integer
	}
	result.NaN, result.Infinite = t.NaN, t.Infinite
	return result
}

// Whole is OpFloor or OpCeil of the number x.
func Whole(op Op, x *Expr) *Expr {
	switch x.Type.Kind {
	case Integer:
		return x
	case Decimal:
		return Apply(op, roundedType(x.Type, 0), x)
	}
	x = Double(x)
	return Apply(op, x.Type, x)
}

// within applies op to the number x where it compares so with the bound, and gives no value elsewhere.
func within(op Op, x *Expr, comparison Op, bound float64) *Expr {
	x = Double(Present(x))
	return Apply(op, x.Type, Keep(Test(comparison, x, Real(bound)), x))
}

// exp gives infinity and 0 at the ends of a double's range, where PostgreSQL would fail.
func exp(x *Expr) *Expr {
	const largest, smallest = 709.782712893384, -745.0
	x = Double(Present(x))
	high, low := Test(OpGt, x, Real(largest)), Test(OpLt, x, Real(smallest))
	inside := Apply(OpExp, finiteFloat, Keep(Not(Or(high, low)), x))
	return must(Case(high, Real(math.Inf(1)), low, Real(0), inside))
}

func power(base, exponent *Expr) *Expr {
	base, exponent = Double(Present(base)), Double(Present(exponent))
	zero := Real(0)
	defined := And(Has(exponent), Or(
		Test(OpGt, base, zero),
		And(Test(OpEq, base, zero), Test(OpGe, exponent, zero)),
		And(Test(OpLt, base, zero), Test(OpEq, exponent, Whole(OpFloor, exponent))),
	))
	return Apply(OpPower, FloatType, Keep(defined, base), exponent)
}

// extreme is the least (OpLe) or greatest (OpGe) operand, and has no value if any is missing.
func extreme(comparison Op, operands []*Expr) (*Expr, error) {
	operands, t, err := unify(operands)
	if err != nil {
		return nil, err
	}
	result := operands[0]
	for _, x := range operands[1:] {
		wins := Apply(comparison, BooleanType, result, x)
		result = Apply(OpCase, t, wins, result, Not(wins), x)
	}
	return result, nil
}
