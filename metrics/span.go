package metrics

import (
	"cmp"
	"slices"

	"github.com/cockroachdb/apd/v3"
)

// Span is the numbers of one type between two ends. A missing end is open.
type Span struct{ low, high Value }

// SpanOf moves each end to a number nearby that type t can hold.
func SpanOf(low, high Value, t Type) Span {
	near := func(v Value) Value {
		if v.kind.Exact() && t.Kind.Exact() && t.Scale != AnyScale {
			v = exactValue(t.Kind, rounded(v.decimal(), t.Scale, apd.RoundDown))
		}
		return v.As(t)
	}
	return Span{near(low), near(high)}
}

// Surrounds reports whether the numbers from low to high are in the span, and on neither end.
func (s Span) Surrounds(low, high Value) bool {
	return (s.low.Missing() || low.Compare(s.low) > 0) && (s.high.Missing() || high.Compare(s.high) < 0)
}

// Clamp is the number x where it is in one of the spans, and elsewhere the end of one. That keeps the order of any two.
func Clamp(x *Expr, spans []Span) *Expr {
	spans = slices.SortedFunc(slices.Values(spans), func(a, b Span) int {
		if a.low.Missing() || b.low.Missing() {
			return cmp.Compare(a.low.kind, b.low.kind) // an open end comes first
		}
		return a.low.Compare(b.low)
	})
	var cases []*Expr
	top := spans[0].high
	for i, s := range spans {
		if low := typedLiteral(s.low, x.Type); !s.low.Missing() {
			cases = append(cases, Test(OpLt, x, low), low)
		}
		if s.high.Missing() {
			return Apply(OpCase, x.Type, append(cases, x)...)
		}
		if top = Pool(Max, top, s.high); i < len(spans)-1 {
			cases = append(cases, Test(OpLe, x, typedLiteral(s.high, x.Type)), x)
		}
	}
	return Apply(OpCase, x.Type, append(cases, Test(OpGt, x, typedLiteral(top, x.Type)), typedLiteral(top, x.Type), x)...)
}
