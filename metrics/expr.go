package metrics

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
)

// Op is one engine-neutral operation. Unless its comment says otherwise, a NULL operand
// gives NULL, and the operation never fails, so it may be computed ahead of a CASE that guards it.
type Op uint8

// The operations.
const (
	OpLiteral Op = iota // Values[0]
	OpColumn            // a source's Column
	OpField             // output Text of a subquery or, in a formula, a metric
	OpRaw               // the engine's own SQL in Text; Args are the OpNamed columns that it mentions
	OpNamed             // the derived column Text
	OpSealed            // Args[0], computed whole on the source's rows because its parts may fail

	OpAnd
	OpOr
	OpNot
	OpIsNull
	OpCase  // condition, result, ..., and optionally a last result
	OpFirst // true where Args[0] is, and else Args[1], which is computed only there
	OpCoalesce
	OpEq
	OpNe
	OpLt
	OpLe
	OpGt
	OpGe
	OpIn // Args[0] is among Values

	OpCast // between numbers, between times, or from a boolean to an integer
	OpKey  // Args[0] in a form that groups equal values together
	OpNotNaN
	OpIsFinite
	OpAdd
	OpSub
	OpMul
	OpDiv // of doubles; the divisor is never 0
	OpMod // of exact numbers; the divisor is never 0
	OpNeg
	OpAbs
	OpBlock // a 64-bit integer without its last six bits
	OpRound // an exact number to N decimals, halves away from zero
	OpTrunc // a double
	OpFloor
	OpCeil
	OpSqrt
	OpPower
	OpLn
	OpLog10
	OpExp

	OpText     // any scalar as text
	OpNumber   // text as a double, NULL if it is not a number
	OpIsNumber // whether OpNumber has a value
	OpIsDigits // text is 1 to 300 ASCII digits
	OpLength
	OpLower
	OpUpper
	OpUpperASCII
	OpShape     // each of A–Z as A, of a–z as a, and of 0–9 as 9
	OpTrimLeft  // of the characters in Text
	OpTrimRight // of the characters in Text
	OpSubstring // from a position of 1 or more, for a length of 0 or more
	OpConcat
	OpSplitPart    // part N of those between the separator Text, or ''
	OpLike         // the pattern Text, with \ as its escape
	OpMatch        // the regular expression Text is found
	OpExtract      // the one group of the regular expression Text, which matches
	OpEditDistance // exact up to N, and some larger number beyond; fails past the engine's limit

	OpIsDate        // text is a real date in the format Text
	OpISODate       // text, known to be a real yyyy-MM-dd, as a date
	OpDaysBetween   // from Args[0] to Args[1]
	OpMicrosBetween // from Args[0] to Args[1]
	OpAddMicros     // to a timestamp
	OpFromZone      // a wall clock in the zone Text, as UTC
	OpToZone        // a UTC timestamp as a wall clock in the zone Text
	OpTruncateTime  // to the unit Text
	OpUnmatched     // no row of Reference has the keys Args; it must be a filter, or one side of its AND
	OpAmong         // Args[0] is in the query's set Text, which holds no NULL
	OpScalar        // the one value of the query's set Text
	OpEach          // each of Args in a row of its own; all the outputs of its query are such, and of one length
	OpSize          // how many values the query's set Text has
	// OpDigest is at most the first 60 bits of the Hash N of Args, and but for OwnHash, the same on every engine. First come the doubles,
	// with 0 for −0 and the plain NaN for any missing. Then come the texts, each as a 32-bit length, −1 for NULL, and its UTF-8. All is big-endian.
	OpDigest
	OpOwnText     // a value that has no shared text form, in the engine's own; binary in lower-case hexadecimal
	OpFingerprint // a cheap hash of all Args, never NULL; equal keys have equal ones

	// Aggregates take the rows where Filter holds.
	OpCount // rows or, with an operand, its values
	OpCountDistinct
	OpRoughDistinct // the engine's cheapest count of distinct values, for planning
	OpCountInBlock  // the distinct values of integers that have one OpBlock
	OpSum
	OpMin
	OpMax
	OpVariance   // of the population
	OpCovariance // of the population
	OpSketchDistinct
	OpSketchQuantile
	OpRowNumber
	OpRank // one more than the rows before this one's peers
	OpOver // the aggregate Args[0] over a window: N ordering keys, then the partition's
)

// Key identifies an expression or an aggregate: equal ones have equal keys.
type Key [16]byte

// Expr is a typed expression. It never changes once made, and shares its operands freely.
type Expr struct {
	Op        Op
	Type      Type
	Args      []*Expr
	Filter    *Expr
	Text      string
	N         int
	Values    []Value
	Column    *Column
	Reference *Reference
	// Bytes says that functions on bytes may serve: the operands are ASCII wherever the result matters.
	Bytes bool

	key        Key
	aggregates bool
}

// New finishes e into an expression.
func New(e Expr) *Expr {
	t, operands := e.Type, e.Operands()
	facts := appendText(make([]byte, 0, 128), e.Text)
	for _, n := range []int{int(e.Op), e.N, len(e.Args), len(operands), int(t.Kind), t.Precision, t.Scale} {
		facts = binary.AppendVarint(facts, int64(n))
	}
	for _, flag := range []bool{e.Bytes, t.Single, t.NaN, t.Infinite, t.Plain} {
		facts = strconv.AppendBool(facts, flag)
	}
	e.aggregates = e.Op >= OpCount
	for _, operand := range operands {
		facts, e.aggregates = append(facts, operand.key[:]...), e.aggregates || operand.aggregates
	}
	for _, v := range e.Values {
		facts = appendText(append(facts, byte(v.kind)), v.String())
	}
	digest := sha256.Sum256(facts)
	copy(e.key[:], digest[:])
	return &e
}

func appendText(to []byte, text string) []byte {
	return append(binary.AppendUvarint(to, uint64(len(text))), text...)
}

// Apply returns op over args, with a result of type t.
func Apply(op Op, t Type, args ...*Expr) *Expr { return New(Expr{Op: op, Type: t, Args: args}) }

// Literal returns a constant.
func Literal(v Value) *Expr { return typedLiteral(v, v.Type()) }

func typedLiteral(v Value, t Type) *Expr {
	t.NaN, t.Infinite = false, v.Type().Infinite
	return New(Expr{Op: OpLiteral, Type: t, Values: []Value{v}})
}

// Int returns an integer constant.
func Int(n int64) *Expr { return Literal(IntValue(n)) }

// Real returns a double constant.
func Real(f float64) *Expr { return Literal(FloatValue(f)) }

// String returns a text constant.
func String(s string) *Expr { return Literal(TextValue(s)) }

// Bool returns a boolean constant.
func Bool(b bool) *Expr { return Literal(BoolValue(b)) }

// ColumnRef returns a source's column.
func ColumnRef(c *Column) *Expr {
	return New(Expr{Op: OpColumn, Type: c.Type, Text: c.Name, Column: c})
}

// Field returns a named value from outside the expression.
func Field(name string, t Type) *Expr { return New(Expr{Op: OpField, Type: t, Text: name}) }

// Key returns the expression's identity. A nil expression has the zero key.
func (e *Expr) Key() Key {
	if e == nil {
		return Key{}
	}
	return e.key
}

// Constant returns the value of a literal.
func (e *Expr) Constant() (Value, bool) {
	if e.Op != OpLiteral {
		return Value{}, false
	}
	return e.Values[0], true
}

// Operands returns Args and Filter together.
func (e *Expr) Operands() []*Expr {
	if e.Filter == nil {
		return e.Args
	}
	return append(e.Args[:len(e.Args):len(e.Args)], e.Filter)
}

// Aggregates reports whether e is or holds an aggregate.
func (e *Expr) Aggregates() bool { return e.aggregates }

// IsInput reports whether e is read from the source as a whole.
func (e *Expr) IsInput() bool { return e.Op == OpColumn || e.Op == OpRaw || e.Op == OpSealed }

// Walk visits each distinct expression under the roots once, parents first.
// It skips the operands of one for which visit returns false.
func Walk(visit func(*Expr) bool, roots ...*Expr) {
	seen := map[Key]bool{}
	var walk func(*Expr)
	walk = func(e *Expr) {
		if e == nil || seen[e.key] {
			return
		}
		seen[e.key] = true
		if visit(e) {
			for _, operand := range e.Operands() {
				walk(operand)
			}
		}
	}
	for _, root := range roots {
		walk(root)
	}
}

// Inputs lists what the roots read from the source.
func Inputs(roots ...*Expr) []*Expr {
	var inputs []*Expr
	Walk(func(e *Expr) bool {
		if e.IsInput() {
			inputs = append(inputs, e)
		}
		return !e.IsInput()
	}, roots...)
	return inputs
}

// Position is where a list has an equal expression, or −1.
func Position(exprs []*Expr, e *Expr) int {
	return slices.IndexFunc(exprs, func(other *Expr) bool { return other.Key() == e.Key() })
}

// Union joins lists of expressions, and keeps the first of each.
func Union(lists ...[]*Expr) (all []*Expr) {
	seen := map[Key]bool{}
	for _, e := range slices.Concat(lists...) {
		if !seen[e.Key()] {
			seen[e.Key()], all = true, append(all, e)
		}
	}
	return all
}

// Rewriter rebuilds expressions from the leaves up. It remembers its answers, so shared
// operands are rewritten once.
type Rewriter struct {
	// Done holds the answers so far. An entry made in advance is a substitution.
	Done map[Key]*Expr
	// Step, if set, may replace each expression once its operands are rewritten.
	Step func(*Expr) *Expr
}

// Rewrite returns e rewritten. It leaves the inside of an input alone.
func (r Rewriter) Rewrite(e *Expr) *Expr {
	if e == nil {
		return nil
	}
	if done, ok := r.Done[e.key]; ok {
		return done
	}
	result := e
	if !e.IsInput() && len(e.Operands()) > 0 {
		rebuilt := *e
		rebuilt.Args, rebuilt.Filter = Map(e.Args, r.Rewrite), r.Rewrite(e.Filter)
		result = New(rebuilt)
	}
	if r.Step != nil {
		result = r.Step(result)
	}
	r.Done[e.key] = result
	return result
}

// Map returns f of each item.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}
