package metrics

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/cockroachdb/apd/v3"
)

// Evaluate computes a formula in Go, with the meaning that it would have in an engine.
// field gives the value of each OpField.
func Evaluate(e *Expr, field func(*Expr) Value) Value {
	done := map[Key]Value{}
	var evaluate func(*Expr) Value
	evaluate = func(e *Expr) Value {
		switch e.Op {
		case OpLiteral:
			return e.Values[0]
		case OpField:
			return field(e)
		}
		v, ok := done[e.key]
		if !ok {
			v = operate(e, Map(e.Args, evaluate))
			done[e.key] = v
		}
		return v
	}
	return evaluate(e)
}

// Evaluable reports whether Evaluate can compute e. It cannot take text apart.
func Evaluable(e *Expr) bool {
	evaluable := true
	Walk(func(e *Expr) bool {
		evaluable = evaluable && (e.Op <= OpText || slices.Contains([]Op{OpMatch, OpDaysBetween, OpMicrosBetween}, e.Op))
		return evaluable
	}, e)
	return evaluable
}

func operate(e *Expr, args []Value) Value {
	switch e.Op {
	case OpAnd, OpOr:
		decisive := BoolValue(e.Op == OpOr)
		if slices.Contains(args, decisive) {
			return decisive
		}
	case OpIsNull:
		return BoolValue(args[0].Missing())
	case OpCoalesce:
		return args[max(slices.IndexFunc(args, func(v Value) bool { return !v.Missing() }), 0)]
	case OpCase:
		for ; len(args) >= 2; args = args[2:] {
			if args[0].True() {
				return args[1]
			}
		}
		return append(args, Value{})[0]
	}
	if slices.ContainsFunc(args, Value.Missing) {
		return Value{}
	}
	return operateOnPresent(e, args)
}

var floatFunctions = map[Op]func(float64) float64{
	OpTrunc: math.Trunc, OpFloor: math.Floor, OpCeil: math.Ceil, OpAbs: math.Abs,
	OpSqrt: math.Sqrt, OpLn: math.Log, OpLog10: log10, OpExp: math.Exp,
}

// log10 is exact at powers of ten, as the engines' is and math.Log10 is not.
func log10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func operateOnPresent(e *Expr, args []Value) Value {
	x := args[0]
	if f, ok := floatFunctions[e.Op]; ok && x.kind == Float {
		return FloatValue(f(x.Float()))
	}
	switch e.Op {
	case OpAnd, OpOr:
		return x
	case OpNot:
		return BoolValue(!x.True())
	case OpEq, OpNe, OpLt, OpLe, OpGt, OpGe:
		order := x.Compare(args[1])
		return BoolValue([]bool{order == 0, order != 0, order < 0, order <= 0, order > 0, order >= 0}[e.Op-OpEq])
	case OpIn:
		return BoolValue(slices.ContainsFunc(e.Values, func(v Value) bool { return x.Compare(v) == 0 }))
	case OpCast:
		return x.As(e.Type)
	case OpNotNaN:
		return BoolValue(true)
	case OpAdd, OpSub, OpMul, OpDiv, OpMod:
		return calculate(e.Op, x, args[1])
	case OpNeg:
		return calculate(OpSub, IntValue(0), x)
	case OpAbs:
		return exactValue(x.kind, new(apd.Decimal).Abs(x.decimal()))
	case OpRound, OpFloor, OpCeil:
		if x.kind == Float { // an infinite decimal
			return x
		}
		modes := map[Op]apd.Rounder{OpRound: apd.RoundHalfUp, OpFloor: apd.RoundFloor, OpCeil: apd.RoundCeiling}
		return exactValue(e.Type.Kind, rounded(x.decimal(), e.N, modes[e.Op]))
	case OpPower:
		return FloatValue(math.Pow(x.Float(), args[1].Float()))
	case OpText:
		return TextValue(x.String())
	case OpMatch:
		return BoolValue(regexp.MustCompile(e.Text).MatchString(x.String()))
	case OpDaysBetween:
		return IntValue((args[1].Time().Unix() - x.Time().Unix()) / secondsPerDay)
	case OpMicrosBetween:
		return IntValue(args[1].Time().UnixMicro() - x.Time().UnixMicro())
	}
	panic(fmt.Sprintf("operation %d is for rows only", e.Op))
}

// calculate is arithmetic on values: exact for exact numbers, except in division.
func calculate(op Op, a, b Value) Value {
	if op == OpDiv || !a.kind.Exact() || !b.kind.Exact() {
		x, y := a.Float(), b.Float()
		if op == OpDiv && y == 0 {
			return Value{}
		}
		return FloatValue([]float64{x + y, x - y, x * y, x / y, math.Mod(x, y)}[op-OpAdd])
	}
	operation := map[Op]func(d, x, y *apd.Decimal) (apd.Condition, error){
		OpAdd: exactly.Add, OpSub: exactly.Sub, OpMul: exactly.Mul, OpMod: exactly.WithPrecision(Unbounded).Rem,
	}[op]
	var result apd.Decimal
	if _, err := operation(&result, a.decimal(), b.decimal()); err != nil {
		return Value{}
	}
	return exactValue(max(a.kind, b.kind), &result)
}

// ratio is a ÷ b, and has no value when b is 0.
func ratio(a, b int64) Value { return calculate(OpDiv, IntValue(a), IntValue(b)) }
