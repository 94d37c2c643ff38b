// Package metrics owns what Assay's numbers mean: values and types, engine-neutral row
// expressions, the closed set of aggregates, and the catalogue of metrics built from them.
// It holds no SQL.
package metrics

// Kind is a portable type, the same on every engine.
type Kind uint8

// The kinds. Null is the type of the NULL literal and of a column known to hold nothing.
const (
	Null Kind = iota
	Integer
	Decimal
	Float
	Text
	Boolean
	Date
	Timestamp
	UUID
	JSON
	Binary
	Array
	Other
	Ranking // the value of top_n
)

var kindNames = [...]string{
	"null", "integer", "decimal", "float", "text", "boolean", "date", "timestamp",
	"uuid", "json", "binary", "array", "other", "list",
}

func (k Kind) String() string { return kindNames[k] }

// MarshalText writes its name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// Exact reports whether values of this kind are numbers that keep all their digits.
func (k Kind) Exact() bool { return k == Integer || k == Decimal }

// Numeric reports whether values of this kind are numbers.
func (k Kind) Numeric() bool { return k.Exact() || k == Float }

// Temporal reports whether values of this kind are dates or timestamps.
func (k Kind) Temporal() bool { return k == Date || k == Timestamp }

// Opaque reports whether Assay can only count and group values of this kind.
func (k Kind) Opaque() bool { return k >= JSON }

const (
	// Unbounded is the precision of an exact number whose digits have no known limit.
	Unbounded = 1000
	// AnyScale is the scale of a decimal whose values each carry their own.
	AnyScale = -1
	// Int64Digits is the most digits that always fit 64 bits.
	Int64Digits = 18
)

// Type is a Kind with the facts about its values that let the compiler skip work.
// New puts each of its fields into the key of an expression.
type Type struct {
	Kind      Kind
	Precision int  // most digits of an exact number
	Scale     int  // decimals of an exact number, or AnyScale
	Single    bool // a 32-bit float
	NaN       bool // may hold NaN
	Infinite  bool // may hold an infinity
	Plain     bool // text proven to be ASCII with no line break
}

// Types that need no further facts.
var (
	BooleanType   = Type{Kind: Boolean}
	TextType      = Type{Kind: Text}
	DateType      = Type{Kind: Date}
	TimestampType = Type{Kind: Timestamp}
	CountType     = IntegerType(Int64Digits)
	// SmallCountType is a count whose negative, size or difference needs no wider type.
	SmallCountType = IntegerType(Int64Digits - 1)
	// FloatType is a double as engines store it, NaN and infinities included.
	FloatType = Type{Kind: Float, NaN: true, Infinite: true}
	// SingleType is a 32-bit float as engines store it.
	SingleType = Type{Kind: Float, Single: true, NaN: true, Infinite: true}

	finiteFloat = Type{Kind: Float}
	plainText   = Type{Kind: Text, Plain: true}
)

// IntegerType is the type of integers of at most that many digits.
func IntegerType(digits int) Type { return Type{Kind: Integer, Precision: min(digits, Unbounded)} }

// DecimalType is the type of decimals with that precision and scale.
func DecimalType(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: min(precision, Unbounded), Scale: scale}
}

func (t Type) String() string { return t.Kind.String() }

// wholeDigits is the most digits that an exact number has before its point.
func (t Type) wholeDigits() int { return t.Precision - max(t.Scale, 0) }

// exactType is the type of a result with that many whole digits and decimals, made from a and b.
func exactType(a, b Type, whole, scale int) Type {
	t := DecimalType(whole+scale, scale)
	switch {
	case a.Scale == AnyScale || b.Scale == AnyScale:
		t = DecimalType(Unbounded, AnyScale)
	case a.Kind == Integer && b.Kind == Integer:
		t = IntegerType(whole)
	}
	t.NaN, t.Infinite = a.NaN || b.NaN, a.Infinite || b.Infinite
	return t
}

// commonType is the narrowest type that holds the values of both a and b.
func commonType(a, b Type) (Type, bool) {
	switch {
	case a.Kind == Null:
		return b, true
	case b.Kind == Null:
		return a, true
	case a.Kind.Exact() && b.Kind.Exact():
		return exactType(a, b, max(a.wholeDigits(), b.wholeDigits()), max(a.Scale, b.Scale)), true
	case a.Kind.Numeric() && b.Kind.Numeric():
		return Type{Kind: Float, Single: a.Single && b.Single, NaN: a.NaN || b.NaN, Infinite: a.Infinite || b.Infinite}, true
	case a.Kind.Temporal() && b.Kind.Temporal():
		return Type{Kind: max(a.Kind, b.Kind)}, true
	case a.Kind == b.Kind && !a.Kind.Opaque():
		return Type{Kind: a.Kind, Plain: a.Plain && b.Plain}, true
	}
	return Type{}, false
}
