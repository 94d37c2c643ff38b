package metrics

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"
)

// uuidLength is that of the form with hyphens alone.
const uuidLength = 36

// ParseValue reads text, as an engine or a person writes it, as a value of type t.
func ParseValue(s string, t Type) (Value, error) {
	switch kind := t.Kind; {
	case kind.Numeric():
		if kind == Integer {
			if n, err := strconv.ParseInt(s, 10, 64); err == nil { // spares the pattern and the rescaling
				return IntValue(n), nil
			}
		}
		if v, ok := NumberValue(s); ok {
			return v.As(t), nil
		}
		if f, err := strconv.ParseFloat(s, 64); err == nil { // NaN and the infinities
			return FloatValue(f), nil
		}
	case kind == Boolean:
		if b, err := strconv.ParseBool(s); err == nil {
			return BoolValue(b), nil
		}
	case kind.Temporal():
		if v, ok := timeValue(s); ok {
			return v.As(t), nil
		}
	case kind == UUID:
		if lower := strings.ToLower(s); len(s) == uuidLength && uuid.Validate(lower) == nil {
			return Value{UUID, lower}, nil
		}
	default:
		return TextValue(s), nil
	}
	return Value{}, fmt.Errorf("%q is not %s", s, withArticle(t.Kind))
}

// timeValue reads an ISO 8601 date, or a timestamp, which is UTC unless it has an offset.
func timeValue(s string) (Value, bool) {
	if t, err := time.Parse(time.DateOnly, s); err == nil {
		return DateValue(t), true
	}
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse("2006-01-02T"+clock+zone, strings.Replace(s, " ", "T", 1)); err == nil {
				return TimestampValue(t), true
			}
		}
	}
	return Value{}, false
}

// As converts a number or a time to type t. It never drops a number's digits.
func (v Value) As(t Type) Value {
	switch {
	case v.kind.Numeric() && t.Kind == Float && t.Single:
		// A 32-bit float stands for its shortest digits: 0.1, not 0.10000000149.
		f, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, 32), 64)
		return FloatValue(f)
	case v.kind.Numeric() && t.Kind == Float:
		return FloatValue(v.Float())
	case v.kind.Exact() && t.Kind.Exact():
		d := v.decimal()
		if t.Scale != AnyScale && t.Scale != -int(d.Exponent) {
			if rescaled := rounded(d, t.Scale, apd.RoundDown); rescaled.Cmp(d) == 0 {
				d = rescaled
			}
		}
		if d.Exponent < 0 {
			return exactValue(Decimal, d)
		}
		return exactValue(t.Kind, d)
	case v.kind.Temporal() && t.Kind == Date:
		return DateValue(v.Time())
	case v.kind.Temporal() && t.Kind == Timestamp:
		return TimestampValue(v.Time())
	}
	return v
}

// rounded returns d with that many decimals; a negative scale rounds to tens, hundreds and so on.
func rounded(d *apd.Decimal, scale int, mode apd.Rounder) *apd.Decimal {
	// Quantize would flush a value smaller than the unit to zero, whatever the mode.
	unit := apd.New(1, int32(-scale))
	context := exactly.WithPrecision(uint32(int(d.NumDigits()) + int(max(d.Exponent, 0)) + max(scale, 0) + 2))
	var units, rest, result apd.Decimal
	_, _ = context.QuoInteger(&units, d, unit) // the precision above holds every digit
	_, _ = exactly.Mul(&result, &units, unit)
	_, _ = exactly.Sub(&rest, d, &result)
	half := new(apd.Decimal).Abs(&rest).Cmp(apd.New(5, int32(-scale-1)))
	if !rest.IsZero() && mode.ShouldAddOne(&units.Coeff, d.Negative, half) {
		unit.Negative = d.Negative
		_, _ = exactly.Add(&result, &result, unit)
	}
	return &result
}

func withArticle(k Kind) string {
	switch k {
	case Text, JSON, Binary, Null:
		return k.String()
	case Other:
		return "of a type that Assay can only count"
	case Integer, Array:
		return "an " + k.String()
	}
	return "a " + k.String()
}

// Encode writes a value so that DecodeValue reads it back whole.
func (v Value) Encode() (kind, text string) {
	if v.kind == Ranking {
		entries, _ := json.Marshal(v.Top()) // texts and finite numbers always encode
		return v.kind.String(), string(entries)
	}
	return v.kind.String(), v.String()
}

// DecodeValue reads what Encode wrote.
func DecodeValue(kind, text string) (Value, error) {
	switch k := Kind(max(slices.Index(kindNames[:], kind), 0)); k {
	case Null:
		return Value{}, nil
	case Ranking:
		var entries []Frequent
		err := json.Unmarshal([]byte(text), &entries)
		return TopValue(entries), err
	case Float:
		f, err := strconv.ParseFloat(text, 64)
		return FloatValue(f), err
	case Integer, Decimal:
		d, _, err := apd.NewFromString(text)
		if err != nil {
			return Value{}, err
		}
		return exactValue(k, d), nil
	default:
		return ParseValue(text, Type{Kind: k})
	}
}
