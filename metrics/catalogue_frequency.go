package metrics

import (
	"math"

	"github.com/cockroachdb/apd/v3"
)

var (
	distinctAccuracy = shareParam("accuracy_error").orElse(FloatValue(0.01))
	increment        = boundedParam("increment", "a number above 0", func(f float64) bool { return f > 0 }).orElse(IntValue(1))
)

var frequencyMetrics = []*Definition{
	{
		Name: "distinct_values", takes: anyColumns, Params: []Param{nativeParam}, reads: asCompared,
		Summary: "Different tuples. All-missing tuples are left out; elsewhere missing equals missing." + nativeSummary,
		Example: "distinct_values(vendor) <= 3",
		build:   copies(Frequencies, func(c Copies) int64 { return c.Distinct }),
	},
	{
		Name: "duplicate_values", takes: anyColumns,
		Summary: "Copies of each tuple beyond its first. All-missing tuples are left out.",
		Example: "duplicate_values(trip_id) = 0",
		build:   copies(Repeats, func(c Copies) int64 { return c.Surplus }),
	},
	{
		Name: "unique_values", takes: anyColumns,
		Summary: "Values that occur exactly once.", Example: "unique_values(trip_id) = row_count()",
		build: copies(Frequencies, func(c Copies) int64 { return c.Distinct - c.Repeated }),
	},
	{
		Name: "repeated_values", takes: anyColumns, Params: []Param{nativeParam}, reads: asCompared,
		Summary: "Values that occur more than once." + nativeSummary, Example: "repeated_values(trip_id) = 0",
		build: copies(Repeats, func(c Copies) int64 { return c.Repeated }),
	},
	{
		Name: "unlisted_values", takes: oneColumn, Params: []Param{{Name: "domain", List: true, read: asWritten}},
		Summary: "Different values that the engine's own `NOT IN` finds outside the list. NULL is left out, but NaN is not.",
		Example: "unlisted_values(vendor, domain = ('VTS', 'CMT')) = 0",
		reads:   func(_ *call, in Input) (*Expr, error) { return asStored(in) },
		build: func(c *call) formula {
			unlisted := Not(New(Expr{Op: OpIn, Type: BooleanType, Args: c.cells, Values: c.params["domain"]}))
			c.blameRows(unlisted)
			values := need[Copies](c, Aggregate{Kind: Frequencies, Args: []*Expr{Keep(unlisted, c.cells[0])}})
			return formula{CountType, func(s States) Value { return IntValue(values.In(s).Distinct) }}
		},
	},
	{
		Name: "duplicate_rows", takes: noColumns,
		Summary: "Copies of each whole row beyond its first, all-missing rows included.", Example: "duplicate_rows() = 0",
		build: func(c *call) formula {
			columns := Map(c.Schema, func(column Column) *Expr { return ColumnRef(&column) })
			c.metric.Blame = Blame{Tuple: columns, Columns: Map(columns, func(x *Expr) Input { return Input{Name: x.Text, Expr: x} })}
			rows := need[Copies](c, Aggregate{Kind: Repeats, Args: columns, Param: BoolValue(true)})
			return formula{CountType, func(s States) Value { return IntValue(rows.In(s).Surplus) }}
		},
	},
	{
		Name: "approximate_distinct_values", takes: oneColumn, Params: []Param{distinctAccuracy},
		Summary: "Distinct values, with at most that standard error.",
		Example: "approximate_distinct_values(trip_id, accuracy_error = 0.02) > 1",
		build: func(c *call) formula {
			distinct := c.distinct(c.value(distinctAccuracy.Name).Float())
			return formula{CountType, func(s States) Value { return IntValue(distinct(s)) }}
		},
	},
	{
		Name: "sequence_completeness", takes: oneColumn, reads: asFiniteNumbers, Params: []Param{increment},
		Summary: "Distinct values on the grid min + k·increment, as a share of the grid's points up to max.",
		Example: "sequence_completeness(trip_id) = 1",
		build:   func(c *call) formula { return sequenceCompleteness(c, 0) },
	},
	{
		Name: "approximate_sequence_completeness", takes: oneColumn, reads: asFiniteNumbers, Params: []Param{increment, distinctAccuracy},
		Summary: "`sequence_completeness`, with an approximate count of distinct values.",
		Example: "approximate_sequence_completeness(trip_id) > 0.95",
		build:   func(c *call) formula { return sequenceCompleteness(c, c.value(distinctAccuracy.Name).Float()) },
	},
}

// WholeRow makes a tuple of the cells that counts even where all are missing.
func WholeRow(cells []*Expr) []*Expr { return append(cells[:len(cells):len(cells)], Int(1)) }

func copies(kind AggregateKind, part func(Copies) int64) func(*call) formula {
	return func(c *call) formula {
		blame := &c.metric.Blame
		blame.Tuple, blame.Among, blame.RepeatsLower = c.cells, Or(Map(c.cells, Has)...), kind == Frequencies
		tuples := need[Copies](c, Aggregate{Kind: kind, Args: c.cells})
		return formula{CountType, func(s States) Value { return IntValue(part(tuples.In(s))) }}
	}
}

func (c *call) distinct(standardError float64) func(States) int64 {
	estimate := need[Estimate](c, Aggregate{Kind: Distinct, Args: c.cells, Error: standardError})
	return func(s States) int64 { return estimate.In(s).Value.Int() }
}

// GridTolerance is how far, in steps, a float may lie from a grid point and still be on it.
const GridTolerance = 1e-6

func sequenceCompleteness(c *call, standardError float64) formula {
	step := c.value(increment.Name)
	low, high := pooled(Min)(c), pooled(Max)(c)
	var found func(States) int64
	if c.cells[0].Type.Kind == Integer && step.Float() == 1 { // every value is on the grid
		found = c.distinct(standardError)
	} else {
		grid := need[Tally](c, Aggregate{Kind: Grid, Args: c.cells, Param: step})
		found = func(s States) int64 { return grid.In(s).Count }
	}
	return floatFormula(func(s States) Value {
		span := calculate(OpSub, high.value(s), low.value(s))
		steps := math.Floor(span.Float()/step.Float() + GridTolerance)
		if span.kind.Exact() {
			var whole apd.Decimal
			_, _ = exactly.WithPrecision(Unbounded).QuoInteger(&whole, span.decimal(), step.decimal()) // step is above 0
			steps = exactValue(Integer, &whole).Float()
		}
		return FloatValue(min(float64(found(s))/(steps+1), 1))
	})
}
