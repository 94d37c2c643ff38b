package metrics

// AggregateKind is one of the closed set of things that an engine is asked to compute.
// Filters, segments and weights are written once for each kind, not once for each metric.
type AggregateKind uint8

// The aggregates, each with the type of its state. All of them ignore NULL operands.
const (
	Count     AggregateKind = iota // Tally of the rows where the condition, if there is one, is true
	Sum                            // Value
	Min                            // Value
	Max                            // Value
	Moments                        // Spread, up to M2
	CoMoments                      // Spread of two operands that are present together

	Frequencies    // Copies of tuples; all-missing ones count only if Param is true
	Repeats        // the same, but only Repeated and Surplus, which may take a scan less
	Distinct       // Estimate of the distinct values, with at most that standard Error
	Grid           // Tally of the distinct values at min + k·Param
	Shape          // Spread, up to M4
	Quantile       // Estimate of quantile Param, with at most that rank Error
	MedianDistance // Estimate of the median distance from the median
	Orphans        // Tally, up to Count, of the rows where a condition with an OpUnmatched is true

	// These are lists, each a Value of at most Param entries.
	Top       // the most frequent values, with ties in the order of their texts
	Commonest // the same, with ties in their own order
	Lowest
	Highest
	Histogram // bins of one width, from the minimum to the maximum
)

// Lists reports whether the aggregate is a list of values with their counts.
func (k AggregateKind) Lists() bool { return k >= Top }

// Aggregate is one computation over the rows of a source.
type Aggregate struct {
	Kind  AggregateKind
	Args  []*Expr
	Param Value
	Error float64
	key   Key
}

// Key returns the aggregate's identity. Equal aggregates are computed once.
func (a *Aggregate) Key() Key { return a.key }

// Tally is a count, with the number of rows that the same statement saw.
type Tally struct{ Count, Rows int64 }

// Spread holds the sums of the powers of the distances from the mean. For two operands,
// M2 is the sum of the products of their distances.
type Spread struct {
	N                int64
	Mean, M2, M3, M4 float64
}

// Merge pools two spreads, up to M2.
func (s Spread) Merge(t Spread) Spread {
	if s.N == 0 || t.N == 0 {
		return Spread{N: s.N + t.N, Mean: s.Mean + t.Mean, M2: s.M2 + t.M2}
	}
	n, gap := float64(s.N+t.N), t.Mean-s.Mean
	return Spread{
		N:    s.N + t.N,
		Mean: s.Mean + gap*float64(t.N)/n,
		M2:   s.M2 + t.M2 + gap*gap*float64(s.N)*float64(t.N)/n,
	}
}

// Copies describes how often tuples occur.
type Copies struct {
	Distinct int64 // different tuples
	Repeated int64 // tuples that occur more than once
	Surplus  int64 // copies beyond each tuple's first
}

// Estimate is a value that may come from a sketch.
type Estimate struct {
	Value       Value
	Approximate bool
}

// States holds the results of aggregates over one segment. An absent entry means no rows.
type States map[Key]any

// Handle reads one aggregate's state, of type S, out of States.
type Handle[S any] struct{ *Aggregate }

// In returns the state, which is the zero S when there were no rows.
func (h Handle[S]) In(states States) S {
	state, _ := states[h.key].(S)
	return state
}

// NewHandle finishes an aggregate whose state has type S.
func NewHandle[S any](a Aggregate) Handle[S] {
	a.key = New(Expr{N: int(a.Kind), Args: a.Args, Values: []Value{a.Param, FloatValue(a.Error)}}).key
	return Handle[S]{&a}
}

// SumType is the type of a sum of numbers of type t.
func SumType(t Type) Type {
	if t.Kind == Float {
		return FloatType
	}
	return exactType(t, t, t.wholeDigits()+Int64Digits, t.Scale)
}

// Interpolate returns the number that lies that share of the way from a to b.
func Interpolate(a, b, share Value) Value {
	step := calculate(OpMul, calculate(OpSub, b, a), share)
	if d := step.decimal(); d != nil {
		d.Reduce(d)
	}
	return calculate(OpAdd, a, step)
}

// QuantileRank returns the whole part and the fraction of (n − 1)·p, in exact arithmetic.
func QuantileRank(n int64, p Value) (rank int64, fraction Value) {
	position := calculate(OpMul, IntValue(n-1), p)
	fraction = calculate(OpMod, position, IntValue(1))
	return calculate(OpSub, position, fraction).Int(), fraction
}

// Pool is the Sum, Min or Max of two values, of which any may be missing.
func Pool(kind AggregateKind, a, b Value) Value {
	switch {
	case b.Missing():
		return a
	case kind == Sum && !a.Missing():
		return calculate(OpAdd, a, b)
	case a.Missing(), (kind == Min) == (b.Compare(a) < 0):
		return b
	}
	return a
}

// Total adds numbers, exactly if they are exact.
func Total(numbers []Value) (total Value) {
	for _, n := range numbers {
		total = Pool(Sum, total, n)
	}
	return total
}

// Quotient is a ÷ b, and has no value when b is 0.
func Quotient(a, b Value) Value { return calculate(OpDiv, a, b) }

// Difference is a − b: exact for exact numbers, in days for dates, in seconds for timestamps, and otherwise missing.
func Difference(a, b Value) Value {
	switch {
	case a.kind == Date && b.kind == Date:
		return IntValue((a.Time().Unix() - b.Time().Unix()) / secondsPerDay)
	case a.kind.Temporal() && b.kind.Temporal():
		return FloatValue(float64(a.Time().UnixMicro()-b.Time().UnixMicro()) / 1e6)
	}
	return calculate(OpSub, a, b)
}
