package metrics

import "fmt"

// Present is x with NaN made NULL, so that every missing cell is NULL.
func Present(x *Expr) *Expr {
	if !x.Type.NaN {
		return x
	}
	t := x.Type
	t.NaN = false
	return Apply(OpCase, t, Apply(OpNotNaN, BooleanType, x), x)
}

// Finite is x with NaN and the infinities made NULL.
func Finite(x *Expr) *Expr {
	if !x.Type.Infinite {
		return Present(x)
	}
	x = WithNaN(x)
	t := x.Type
	t.NaN, t.Infinite = false, false
	return Apply(OpCase, t, Apply(OpIsFinite, BooleanType, x), x)
}

// KnownFinite is x, for rows in which it is known to be neither NaN nor infinite.
func KnownFinite(x *Expr) *Expr {
	finite := *x
	finite.Type.NaN, finite.Type.Infinite = false, false
	return New(finite)
}

// WithNaN undoes Present, for an operation that deals with NaN itself.
func WithNaN(x *Expr) *Expr {
	if condition, inner := Kept(x); condition != nil && condition.Op == OpNotNaN && condition.Args[0].key == inner.key {
		return inner
	}
	return x
}

// through applies f inside any Keep around x, so that aggregates can turn the Keep into a filter.
func through(x *Expr, f func(*Expr) *Expr) *Expr {
	condition, inner := Kept(x)
	if condition == nil {
		return f(x)
	}
	result := f(inner)
	t := result.Type
	t.NaN, t.Infinite = t.NaN && x.Type.NaN, t.Infinite && x.Type.Infinite
	return Apply(OpCase, t, condition, result)
}

// cast converts x to t, unless engines treat both types alike.
func cast(x *Expr, t Type) *Expr {
	from := x.Type
	t.NaN, t.Infinite = from.NaN, from.Infinite
	if v, ok := x.Constant(); ok && (!v.Missing() || from.Kind != t.Kind) {
		if v.kind == t.Kind && !t.Kind.Numeric() {
			return x
		}
		return typedLiteral(v.As(t), t)
	}
	switch {
	case from.Kind == Null:
		return typedLiteral(Value{}, t)
	case from.Kind != t.Kind, from.Single != t.Single, from.Scale != t.Scale:
		return through(x, func(inner *Expr) *Expr {
			t.NaN, t.Infinite = inner.Type.NaN, inner.Type.Infinite
			return Apply(OpCast, t, inner)
		})
	}
	return x
}

// Double is the number x as a 64-bit float.
func Double(x *Expr) *Expr { return cast(x, FloatType) }

// AsNumber is x as a number: NULL where the cell is missing or is text that is no number.
func AsNumber(x *Expr) (*Expr, error) {
	switch kind := x.Type.Kind; {
	case kind.Numeric():
		return Present(x), nil
	case kind == Boolean, kind == Null:
		if v, ok := x.Constant(); ok && !v.Missing() {
			return If(x, Int(1), Int(0)), nil
		}
		return cast(x, IntegerType(1)), nil
	case kind == Text:
		return Apply(OpNumber, finiteFloat, x), nil
	}
	return nil, fmt.Errorf("%s, which cannot be read as a number", describe(x))
}

// AsText is x as text, in the same spelling on every engine.
func AsText(x *Expr) (*Expr, error) {
	switch kind := x.Type.Kind; {
	case kind == Text, kind == Null:
		return cast(x, TextType), nil
	case kind.Opaque():
		return nil, fmt.Errorf("%s, which has no text form that engines share; convert it with sql('...')", describe(x))
	}
	return through(Present(x), func(inner *Expr) *Expr { return Apply(OpText, plainText, inner) }), nil
}

// GroupKey is x in the form in which equal values, and missing ones, fall into one group.
func GroupKey(x *Expr) *Expr {
	switch kind := x.Type.Kind; {
	case kind == Null:
		return cast(x, TextType)
	case kind == Float, kind.Opaque():
		x = Present(x)
		return Apply(OpKey, x.Type, x)
	}
	return Present(x)
}
