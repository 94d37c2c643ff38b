package metrics

// Alike brings two columns, which may be on different engines, to one type, so that equal values are equal in it.
func Alike(a, b *Expr) (x, y *Expr) {
	pair := Map([]*Expr{a, b}, func(x *Expr) *Expr {
		if x.Type.Kind.Opaque() {
			return Apply(OpOwnText, TextType, x)
		}
		return Present(x)
	})
	has := func(is func(Kind) bool) bool { return is(pair[0].Type.Kind) || is(pair[1].Type.Kind) }
	if has(Kind.Numeric) && has(func(k Kind) bool { return k == Boolean }) {
		pair = Map(pair, func(x *Expr) *Expr { return must(AsNumber(x)) })
	}
	t, fit := commonType(pair[0].Type, pair[1].Type)
	switch {
	case !fit && has(func(k Kind) bool { return k == UUID }):
		pair = Map(pair, func(x *Expr) *Expr { return textOp(OpLower, must(AsText(x)), "", 0) })
	case !fit, t.Kind == Null:
		pair = Map(pair, func(x *Expr) *Expr { return must(AsText(x)) })
	case t.Kind == Float && !t.Single:
		pair = Map(pair, Double)
	case !t.Kind.Exact() || has(func(k Kind) bool { return k == Null }): // exact numbers keep their scales, as an engine may hold no more
		pair = Map(pair, func(x *Expr) *Expr { return cast(x, t) })
	}
	return pair[0], pair[1]
}

// Identical gives two cells that Alike has returned one type within an engine, and the form in which they group.
func Identical(a, b *Expr) (x, y *Expr) {
	pair := []*Expr{a, b}
	if t, _ := commonType(a.Type, b.Type); t.Kind.Exact() && a.Type != b.Type {
		pair = Map(pair, func(x *Expr) *Expr { return Apply(OpCast, t, x) })
	}
	return GroupKey(pair[0]), GroupKey(pair[1])
}

// Hash is a function from bytes to bits.
type Hash int

// The hashes, the cheapest first.
const (
	OwnHash Hash = iota // 64 bits, which may differ between servers
	XXH64
	CRC32 // too short for anything but spreading rows
	SHA256
)

// Digest hashes the cells of a row. Each is Digestible or, for a strong OwnHash, one of a pair with the SameBits.
func Digest(hash Hash, cells []*Expr) *Expr {
	return New(Expr{Op: OpDigest, Type: IntegerType(19), N: int(hash), Args: cells})
}

// Digestible is a cell that Alike has returned, as a double or a text that is the same for equal values on every engine.
func Digestible(x *Expr) *Expr {
	if x.Type.Kind == Float {
		return WithNaN(Double(x))
	}
	text := must(AsText(x))
	if x.Type.Scale == 0 {
		return text
	}
	trimmed := textOp(OpTrimRight, textOp(OpTrimRight, text, "0", 0), ".", 0) // 1.50 is 1.5, and 2.0 is 2
	if x.Type.Scale == AnyScale {
		return If(New(Expr{Op: OpLike, Type: BooleanType, Args: []*Expr{text}, Text: "%.%"}), trimmed, text)
	}
	return trimmed
}

// SameBits reports whether two columns of one engine hold each value as the same whole number of at most 64 bits.
func SameBits(a, b *Expr) bool {
	const unsignedDigits = 20
	t := a.Type
	fits := t.Kind == Boolean || t.Kind.Temporal() || t.Kind == Integer && t.Precision <= unsignedDigits || t.Kind == Decimal && t.Precision <= Int64Digits
	return fits && a.Op == OpColumn && b.Op == OpColumn && a.Column.Native == b.Column.Native
}

// Bucket is a hash's remainder by a number, from 0.
func Bucket(hash *Expr, buckets int64) *Expr {
	remainder := Apply(OpMod, SmallCountType, hash, Int(buckets))
	if hash.Op == OpFingerprint { // which may be negative
		return Abs(remainder)
	}
	return remainder
}

// Fingerprint is a cheap hash of keys. Keys that group together have the same one.
func Fingerprint(keys []*Expr) *Expr { return Apply(OpFingerprint, CountType, Map(keys, GroupKey)...) }
