package metrics

import (
	"math"
	"time"
)

// distanceFrom is x − low as a double: in days for dates, and in microseconds for timestamps.
func distanceFrom(low, x *Expr) *Expr {
	switch x.Type.Kind {
	case Date:
		return Double(Apply(OpDaysBetween, IntegerType(9), low, x))
	case Timestamp:
		return Double(Apply(OpMicrosBetween, CountType, low, x))
	case Integer: // large ones may be closer together than their doubles
		return Double(Calc(OpSub, x, low))
	}
	return Calc(OpSub, Double(x), Double(low))
}

func hasWholeBins(k Kind) bool { return k == Integer || k == Date }

// Bin is the number, from 0, of x's bin in a Histogram. It uses only operations that IEEE 754 fixes, so engines agree at the edges.
func Bin(x, low, high *Expr, bins int64) *Expr {
	offset, span, n := distanceFrom(low, x), distanceFrom(low, high), Real(float64(bins))
	place := Calc(OpDiv, Calc(OpMul, offset, n), span)
	if hasWholeBins(x.Type.Kind) {
		place = Calc(OpDiv, offset, Whole(OpCeil, Calc(OpDiv, Calc(OpAdd, span, Real(1)), n)))
	}
	last := Real(float64(bins - 1))
	return Apply(OpCase, finiteFloat, Test(OpLt, place, last), Whole(OpFloor, place), Has(x), last)
}

// BinStarts returns where each bin of a Histogram starts.
func BinStarts(low, high Value, bins int64) (starts []Value) {
	span := Difference(high, low).Float()
	if span == 0 {
		return []Value{low}
	}
	width := span / float64(bins)
	if hasWholeBins(low.kind) {
		width = math.Ceil((span + 1) / float64(bins))
	}
	for i := 0.0; i < float64(bins) && i*width <= span; i++ {
		switch offset := i * width; {
		case i == 0:
			starts = append(starts, low)
		case low.kind == Date:
			starts = append(starts, DateValue(low.Time().AddDate(0, 0, int(offset))))
		case low.kind == Timestamp:
			starts = append(starts, TimestampValue(time.UnixMicro(low.Time().UnixMicro()+int64(offset*1e6))))
		case low.kind == Integer && span < math.MaxInt64:
			starts = append(starts, calculate(OpAdd, low, IntValue(int64(offset))))
		default:
			starts = append(starts, FloatValue(low.Float()+i*span/float64(bins)))
		}
	}
	return starts
}
