package metrics

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
)

// Value is one cell or result. The zero Value is missing.
type Value struct {
	kind Kind
	data any // *apd.Decimal, float64, string, bool, time.Time or []Frequent
}

// Frequent is one entry of a list, such as top_n.
type Frequent struct {
	Value string  `json:"value"`
	Count int64   `json:"count"`
	Share float64 `json:"share"`
	// Cell is the value in its own type, until it is stored.
	Cell Value `json:"-"`
}

// exactly has no precision limit, so sums and products never round.
var exactly = &apd.BaseContext

// IntValue returns an integer.
func IntValue(n int64) Value { return Value{Integer, apd.New(n, 0)} }

// BigValue returns an integer of any size.
func BigValue(n *big.Int) Value {
	return Value{Integer, apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(n), 0)}
}

// FloatValue returns a float. NaN is missing, and −0 is 0.
func FloatValue(f float64) Value {
	if math.IsNaN(f) {
		return Value{}
	}
	if f == 0 {
		f = 0
	}
	return Value{Float, f}
}

// TextValue returns a text.
func TextValue(s string) Value { return Value{Text, s} }

// BoolValue returns a boolean.
func BoolValue(b bool) Value { return Value{Boolean, b} }

// DateValue returns the calendar date that t shows in its own zone.
func DateValue(t time.Time) Value {
	return Value{Date, time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)}
}

// TimestampValue returns an instant.
func TimestampValue(t time.Time) Value { return Value{Timestamp, t.UTC()} }

func exactValue(kind Kind, d *apd.Decimal) Value {
	if d.IsZero() {
		d.Negative = false
	}
	return Value{kind, d}
}

var floatShape = regexp.MustCompile(NumberPattern)

// NumberPattern is the shape of text that reads as a number.
const NumberPattern = `^ *[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)? *$`

// NumberValue reads an integer, a decimal or, when it has an exponent, a float.
func NumberValue(s string) (Value, bool) {
	if whole, fraction, pointed := strings.Cut(s, "."); isExactShape(whole, fraction) {
		d, _, err := apd.NewFromString(s)
		if err != nil {
			return Value{}, false
		}
		if pointed {
			return exactValue(Decimal, d), true
		}
		return exactValue(Integer, d), true
	}
	f, err := strconv.ParseFloat(strings.Trim(s, " "), 64)
	return FloatValue(f), err == nil && floatShape.MatchString(s)
}

// isExactShape reports whether the texts around a point are an optional sign and at least one digit.
func isExactShape(whole, fraction string) bool {
	if strings.HasPrefix(whole, "+") || strings.HasPrefix(whole, "-") {
		whole = whole[1:]
	}
	notDigit := func(r rune) bool { return r < '0' || r > '9' }
	return len(whole)+len(fraction) > 0 && !strings.ContainsFunc(whole, notDigit) && !strings.ContainsFunc(fraction, notDigit)
}

// Kind returns the value's kind, Null if it is missing.
func (v Value) Kind() Kind { return v.kind }

// Missing reports whether there is no value.
func (v Value) Missing() bool { return v.kind == Null }

// True reports whether the value is the boolean true.
func (v Value) True() bool { return v.kind == Boolean && v.data == true }

// Float returns the nearest double of a number, and NaN for anything else.
func (v Value) Float() float64 {
	switch data := v.data.(type) {
	case float64:
		return data
	case *apd.Decimal:
		f, _ := data.Float64() // out of range gives the infinity that is wanted
		return f
	}
	return math.NaN()
}

// Int returns a whole number that fits 64 bits, and 0 for anything else.
func (v Value) Int() int64 {
	if d := v.decimal(); d != nil {
		n, _ := d.Int64()
		return n
	}
	return 0
}

// Time returns a date or timestamp, in UTC.
func (v Value) Time() time.Time {
	t, _ := v.data.(time.Time)
	return t
}

// Top returns the entries of a top_n value.
func (v Value) Top() []Frequent {
	top, _ := v.data.([]Frequent)
	return top
}

func (v Value) decimal() *apd.Decimal {
	d, _ := v.data.(*apd.Decimal)
	return d
}

// Type returns the narrowest type that holds the value.
func (v Value) Type() Type {
	switch data := v.data.(type) {
	case *apd.Decimal:
		digits, scale := int(data.NumDigits())+int(max(data.Exponent, 0)), int(max(-data.Exponent, 0))
		if v.kind == Integer {
			return IntegerType(digits)
		}
		return DecimalType(max(digits, scale), scale)
	case float64:
		return Type{Kind: Float, Infinite: math.IsInf(data, 0)}
	case string:
		plain := v.kind == Text && !strings.ContainsFunc(data, func(r rune) bool { return r > '~' || r == '\n' })
		return Type{Kind: v.kind, Plain: plain}
	}
	return Type{Kind: v.kind}
}

// Compare orders values: numbers by size, text by code point, missing values last.
func (v Value) Compare(w Value) int {
	switch {
	case v.Missing() || w.Missing():
		return cmp.Compare(w.kind, v.kind)
	case v.kind.Exact() && w.kind.Exact():
		return v.decimal().Cmp(w.decimal())
	case v.kind.Numeric() && w.kind.Numeric():
		return cmp.Compare(v.Float(), w.Float())
	case v.kind.Temporal() && w.kind.Temporal():
		return v.Time().Compare(w.Time())
	}
	return strings.Compare(v.String(), w.String())
}

// Identity returns a text that is the same for equal values of different types, such as
// 1, 1.0 and 1.00, and that tells a missing value from any text.
func (v Value) Identity() string {
	switch data := v.data.(type) {
	case nil:
		return "null"
	case *apd.Decimal:
		if data.Exponent == 0 {
			return `"` + data.Text('f') + `"`
		}
		var reduced apd.Decimal
		reduced.Reduce(data)
		return `"` + reduced.Text('f') + `"`
	case float64:
		return `"` + strconv.FormatFloat(data, 'f', -1, 64) + `"`
	case time.Time:
		return `"` + strings.TrimSuffix(v.String(), " 00:00:00") + `"`
	}
	return strconv.Quote(v.String())
}

// Same reports whether two values have one Identity.
func (v Value) Same(w Value) bool {
	if v.kind == w.kind {
		return v.Compare(w) == 0
	}
	return v.Identity() == w.Identity()
}

// String returns the value as text, with all its digits. A missing value is "null".
func (v Value) String() string {
	switch data := v.data.(type) {
	case nil:
		return "null"
	case string:
		return data
	case *apd.Decimal:
		return data.Text('f')
	case float64:
		return floatText(data)
	case time.Time:
		if v.kind == Date {
			return data.Format(time.DateOnly)
		}
		return data.Format("2006-01-02 15:04:05.999999999")
	case []Frequent:
		entries := make([]string, len(data))
		for i, f := range data {
			entries[i] = fmt.Sprintf("%q (%d)", f.Value, f.Count)
		}
		return strings.Join(entries, ", ")
	}
	return fmt.Sprint(v.data)
}

func floatText(f float64) string {
	size := math.Abs(f)
	switch {
	case math.IsInf(f, 0):
		return strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(f))
	case f != 0 && (size < 1e-7 || size >= 1e15):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// MarshalJSON writes numbers with all their digits, and infinities as text.
func (v Value) MarshalJSON() ([]byte, error) {
	switch {
	case v.kind == Timestamp:
		return json.Marshal(v.Time().Format(time.RFC3339Nano))
	case v.kind == Date, v.Type().Infinite:
		return json.Marshal(v.String())
	case v.kind.Numeric():
		return []byte(v.String()), nil
	}
	return json.Marshal(v.data)
}

// FiniteSize is the absolute value of a finite number, and 0 for anything else.
func (v Value) FiniteSize() float64 {
	if size := math.Abs(v.Float()); size <= math.MaxFloat64 {
		return size
	}
	return 0
}
