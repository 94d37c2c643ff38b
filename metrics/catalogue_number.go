package metrics

import "fmt"

var (
	numberDomain = numberParam("domain").list()
	includeBound = flagParam("include_bound")
	boundParams  = []Param{numberParam("value"), includeBound}
	rangeParams  = []Param{numberParam("lower"), numberParam("upper"), includeBound}
)

var numberMetrics = []*Definition{
	{
		Name: "min_number", takes: anyColumns, reads: asNumbers,
		Summary: "Smallest number.", Example: "min_number(fare) >= 0",
		build: extremeOf(Min),
	},
	{
		Name: "max_number", takes: anyColumns, reads: asNumbers,
		Summary: "Largest number.", Example: "max_number(fare) < 1000",
		build: extremeOf(Max),
	},
	{
		Name: "sum_number", takes: anyColumns, reads: asFiniteNumbers,
		Summary: "Sum of the finite numbers; exact for integers and decimals.", Example: "sum_number(fare + tip) > 0",
		build: pooled(Sum),
	},
	{
		Name: "avg_number", takes: anyColumns, reads: asFiniteNumbers,
		Summary: "Mean of the finite numbers.", Example: "avg_number(fare) between 5 and 20",
		build: mean,
	},
	{
		Name: "casted_number", takes: anyColumns, reads: asAnyNumbers,
		Summary: "Cells that are numbers.", Example: "casted_number(zip) = row_count()",
		build: countCells(isPresent),
	},
	{
		Name: "infinite_values", takes: anyColumns, reads: asNumbers,
		Summary: "Cells that are infinite.", Example: "infinite_values(fare) = 0",
		build: countCells(func(_ *call, x *Expr) *Expr {
			if !x.Type.Infinite {
				return Bool(false)
			}
			return Not(Apply(OpIsFinite, BooleanType, x))
		}),
	},
	{
		Name: "formatted_number", takes: anyColumns, reads: asAnyNumbers,
		Params: []Param{
			wholeParam("precision", 0, Unbounded), wholeParam("scale", 0, Unbounded),
			choiceParam("compare_rule", "inbound", "outbound").orElse(TextValue("inbound")),
		},
		Summary: "Numbers whose digits and decimals are both within the limits or, with 'outbound', both above them. " +
			"Leading zeros and trailing decimal zeros do not count: 100 is (3, 0), 1.50 is (2, 1) and 0.05 is (1, 2).",
		Example: "formatted_number(fare, precision = 5, scale = 2) = row_count()",
		build:   countCells(fitsDigits),
	},
	{
		Name: "number_in_domain", takes: anyColumns, reads: asNumbers, Params: []Param{numberDomain},
		Summary: "Numbers that are in the list.", Example: "number_in_domain(passengers, domain = (1, 2)) > 0",
		build: countCells(inDomain),
	},
	{
		Name: "number_out_domain", takes: anyColumns, reads: asNumbers, Params: []Param{numberDomain},
		Summary: "Numbers that are not in the list.", Example: "number_out_domain(passengers, domain = (1, 2, 3, 4)) = 0",
		build: countCells(negated(inDomain)),
	},
	{
		Name: "number_values", takes: anyColumns, reads: asNumbers, Params: []Param{numberParam("value")},
		Summary: "Numbers equal to the value.", Example: "number_values(fare, value = 0) = 0",
		build: countCells(equalsValue),
	},
	{
		Name: "number_less_than", takes: anyColumns, reads: asNumbers, Params: boundParams,
		Summary: "Numbers below the value.", Example: "number_less_than(fare, value = 0) = 0",
		build: countCells(func(c *call, x *Expr) *Expr { return c.below(x, "value") }),
	},
	{
		Name: "number_greater_than", takes: anyColumns, reads: asNumbers, Params: boundParams,
		Summary: "Numbers above the value.", Example: "number_greater_than(fare, value = 500, include_bound = true) = 0",
		build: countCells(func(c *call, x *Expr) *Expr { return c.above(x, "value") }),
	},
	{
		Name: "number_between", takes: anyColumns, reads: asNumbers, Params: rangeParams, check: boundsInOrder,
		Summary: "Numbers inside the range. `include_bound` counts the bounds.",
		Example: "number_between(fare, lower = 5, upper = 10, include_bound = true) > 0",
		build:   countCells(func(c *call, x *Expr) *Expr { return And(c.above(x, "lower"), c.below(x, "upper")) }),
	},
	{
		Name: "number_not_between", takes: anyColumns, reads: asNumbers, Params: rangeParams, check: boundsInOrder,
		Summary: "Numbers outside the range. `include_bound` counts the bounds.",
		Example: "number_not_between(fare, lower = 0, upper = 500) = 0",
		build:   countCells(func(c *call, x *Expr) *Expr { return Or(c.below(x, "lower"), c.above(x, "upper")) }),
	},
}

func (c *call) below(x *Expr, bound string) *Expr { return c.beyond(x, bound, OpLt, OpLe) }

func (c *call) above(x *Expr, bound string) *Expr { return c.beyond(x, bound, OpGt, OpGe) }

func (c *call) beyond(x *Expr, bound string, strict, inclusive Op) *Expr {
	if c.flag(includeBound.Name) {
		return Test(inclusive, x, c.literal(bound))
	}
	return Test(strict, x, c.literal(bound))
}

func boundsInOrder(c *call) error {
	if lower, upper := c.value("lower"), c.value("upper"); lower.Compare(upper) > 0 {
		return fmt.Errorf("lower (%s) is above upper (%s); swap them", lower, upper)
	}
	return nil
}

func fitsDigits(c *call, x *Expr) *Expr {
	x = Finite(x)
	text := must(AsText(x))
	if x.Op == OpNumber { // the text has digits that its double has lost
		text = x.Args[0]
	}
	_, text = Kept(text)
	precision, scale := digitsOf(text)
	comparison := OpLe
	if c.text("compare_rule") == "outbound" {
		comparison = OpGt
	}
	return And(Has(x), Test(comparison, precision, c.literal("precision")), Test(comparison, scale, c.literal("scale")))
}
