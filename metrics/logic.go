package metrics

import (
	"fmt"
	"slices"
)

// And is true when all conditions are. It ignores nil ones, and is nil if none is left.
func And(conditions ...*Expr) *Expr { return junction(OpAnd, conditions) }

// Or is true when any condition is. It ignores nil ones, and is nil if none is left.
func Or(conditions ...*Expr) *Expr { return junction(OpOr, conditions) }

func junction(op Op, conditions []*Expr) *Expr {
	args := Union(Map(conditions, func(condition *Expr) []*Expr {
		switch {
		case condition == nil:
			return nil
		case condition.Op == op:
			return condition.Args
		}
		return []*Expr{condition}
	})...)
	switch len(args) {
	case 0:
		return nil
	case 1:
		return args[0]
	}
	return Apply(op, BooleanType, args...)
}

// Not negates a condition.
func Not(condition *Expr) *Expr {
	if condition.Op == OpNot {
		return condition.Args[0]
	}
	return Apply(OpNot, BooleanType, condition)
}

// IsNull is SQL's test: a NaN that is stored in a column is not NULL.
func IsNull(x *Expr) *Expr {
	if !x.IsInput() {
		x = Present(x)
	}
	return Apply(OpIsNull, BooleanType, x)
}

// Keep is x where the condition is true, and NULL elsewhere.
func Keep(condition, x *Expr) *Expr { return Apply(OpCase, x.Type, condition, x) }

// Kept takes apart what Keep put together. The condition is nil for any other expression.
func Kept(e *Expr) (condition, x *Expr) {
	for x = e; x.Op == OpCase && len(x.Args) == 2; x = x.Args[1] {
		condition = And(condition, x.Args[0])
	}
	return condition, x
}

// If is a where the condition is true and b elsewhere. Both have the same type.
func If(condition, a, b *Expr) *Expr {
	t, _ := commonType(a.Type, b.Type)
	return Apply(OpCase, t, condition, a, b)
}

// Has is true where x is present. Elsewhere it is false or NULL, so it must not be negated.
// It looks through the operations that keep a value present, to spare computing them.
func Has(x *Expr) *Expr {
	x = Present(x)
	switch x.Op {
	case OpText, OpLength, OpCast, OpKey, OpISODate, OpFromZone, OpUpperASCII, OpShape:
		return Has(x.Args[0])
	case OpNumber:
		return Apply(OpIsNumber, BooleanType, x.Args[0])
	case OpCase:
		if condition, inner := Kept(x); condition != nil {
			if provesPresent(condition, inner) {
				return condition
			}
			return And(condition, Has(inner))
		}
	}
	return Not(Apply(OpIsNull, BooleanType, x))
}

// provesPresent reports whether the condition can only be true where x is present.
func provesPresent(condition, x *Expr) bool {
	switch condition.Op {
	case OpAnd:
		return slices.ContainsFunc(condition.Args, func(part *Expr) bool { return provesPresent(part, x) })
	case OpNotNaN, OpIsFinite:
		return condition.Args[0].key == x.key
	case OpIsDate: // only a date's own parsing is kept under this test
		return true
	}
	return false
}

// Case is SQL's searched CASE: condition, result, ..., and optionally a last result.
func Case(args ...*Expr) (*Expr, error) {
	args = slices.Clone(args)
	var positions []int
	for i := range args {
		if i%2 == 1 || i == len(args)-1 {
			positions = append(positions, i)
			continue
		}
		condition, err := Condition(args[i])
		if err != nil {
			return nil, err
		}
		args[i] = condition
	}
	results, t, err := unify(Map(positions, func(i int) *Expr { return args[i] }))
	if err != nil {
		return nil, err
	}
	for i, position := range positions {
		args[position] = results[i]
	}
	return Apply(OpCase, t, args...), nil
}

// Condition checks that x is true or false.
func Condition(x *Expr) (*Expr, error) {
	if x.Column != nil && x.Column.Truthy {
		return Test(OpNe, x, Int(0)), nil
	}
	if x.Type.Kind != Boolean && x.Type.Kind != Null {
		return nil, fmt.Errorf("%s, but a condition is needed, such as a comparison", describe(x))
	}
	return cast(x, BooleanType), nil
}

// Compare is one of OpEq to OpGe.
func Compare(op Op, a, b *Expr) (*Expr, error) {
	args, _, err := unify([]*Expr{a, b})
	if err != nil {
		return nil, err
	}
	return Apply(op, BooleanType, args...), nil
}

// Test is Compare for operands whose types are known to agree.
func Test(op Op, a, b *Expr) *Expr { return must(Compare(op, a, b)) }

// In is true where x equals one of the items.
func In(x *Expr, items []*Expr) (*Expr, error) {
	args, _, err := unify(append([]*Expr{x}, items...))
	if err != nil {
		return nil, err
	}
	var constants []Value
	var tests []*Expr
	for _, item := range args[1:] {
		if v, ok := item.Constant(); ok && !v.Missing() {
			constants = append(constants, v)
		} else {
			tests = append(tests, Apply(OpEq, BooleanType, args[0], item))
		}
	}
	if len(constants) > 0 {
		tests = append(tests, New(Expr{Op: OpIn, Type: BooleanType, Args: args[:1], Values: constants}))
	}
	return Or(tests...), nil
}

// unify brings operands to one type, with NaN made missing.
func unify(operands []*Expr) ([]*Expr, Type, error) {
	operands = Map(operands, Present)
	anchor := operands[0] // literals are read in the type of what they meet
	for _, x := range operands {
		if x.Op != OpLiteral || anchor.Type.Kind == Text {
			if anchor = x; x.Op != OpLiteral {
				break
			}
		}
	}
	var common Type
	for i, x := range operands {
		x, err := adapt(x, anchor.Type)
		if err != nil {
			return nil, common, err
		}
		t, ok := commonType(common, x.Type)
		if !ok || t.Kind.Opaque() {
			return nil, common, mismatch(anchor, x)
		}
		operands[i], common = x, t
	}
	if common.Kind == Null {
		common = BooleanType
	}
	return Map(operands, func(x *Expr) *Expr { return cast(x, common) }), common, nil
}

// adapt reads a literal as type t where people expect that: '2009-01-31' beside a date,
// 0.1 beside a 32-bit float.
func adapt(x *Expr, t Type) (*Expr, error) {
	v, ok := x.Constant()
	switch {
	case ok && v.kind.Numeric() && t.Single && v.As(t).Float() == v.Float():
		return typedLiteral(v.As(t), t), nil
	case ok && v.kind == Text && (t.Kind.Temporal() || t.Kind == UUID || t.Kind == Boolean):
		if written, ok := timeValue(v.String()); ok && t.Kind.Temporal() {
			return Literal(written), nil
		}
		parsed, err := ParseValue(v.String(), t)
		return Literal(parsed), err
	}
	return x, nil
}

func mismatch(a, b *Expr) error {
	if a.key == b.key {
		return fmt.Errorf("%s, so it can only be counted; reach inside it with sql('...')", describe(a))
	}
	return fmt.Errorf("%s and %s, so they do not go together%s", describe(a), describe(b), conversionHint(a, b))
}

func conversionHint(a, b *Expr) string {
	if b.Type.Kind == Text {
		a, b = b, a
	}
	switch kind := b.Type.Kind; {
	case a.Type.Kind != Text:
		return ""
	case a.Op == OpLiteral && kind.Numeric():
		return "; write numbers without quotes"
	case kind.Numeric():
		return "; read the text with to_number(), or put the value in quotes"
	case kind.Temporal():
		return "; read the text with to_date() or to_timestamp()"
	}
	return "; convert with to_text()"
}

// describe says what x is, for an error about its type.
func describe(x *Expr) string {
	name := "the value"
	_, inner := Kept(x)
	if v, ok := x.Constant(); ok && v.kind == Text {
		name = "'" + v.String() + "'"
	} else if ok {
		name = v.String()
	} else if inner.Op == OpColumn || inner.Op == OpField {
		name = inner.Text
	}
	if x.Op == OpColumn && x.Type.Kind == Other {
		return name + " is " + x.Column.Native
	}
	return name + " is " + withArticle(x.Type.Kind)
}

// must unwraps a result whose operand types the caller has already settled.
func must(e *Expr, err error) *Expr {
	if err != nil {
		panic(err)
	}
	return e
}
