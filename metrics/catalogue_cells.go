package metrics

var includeEmptyStrings = flagParam("include_empty_strings")

var cellMetrics = []*Definition{
	{
		Name: "row_count", takes: noColumns,
		Summary: "Rows.", Example: "row_count() > 0",
		build: func(c *call) formula {
			c.metric.Blame.Counted = Bool(true)
			return counted(c.count().In)
		},
	},
	{
		Name: "count_if", takes: arity{1, 1, "condition", "one condition"}, reads: asCondition,
		Summary: "Rows where the condition is true.", Example: "count_if(tip > fare) = 0",
		build: countCells(func(_ *call, condition *Expr) *Expr { return condition }),
	},
	{
		Name: "present_values", takes: anyColumns,
		Summary: "Cells that are not missing.", Example: "present_values(tip) > 0",
		build: countCells(isPresent),
	},
	{
		Name: "null_values", takes: anyColumns,
		Summary: "Cells that are missing: NULL, or NaN in a numeric column.", Example: "null_values(vendor, fare) = 0",
		build: func(c *call) formula {
			c.blameCells(isMissing)
			present := c.total(Has)
			return formula{CountType, func(s States) Value { return IntValue(present(s).Rows - present(s).Count) }}
		},
	},
	{
		Name: "empty_values", takes: anyColumns,
		Summary: "Cells that are the empty text.", Example: "empty_values(vendor) = 0",
		build: countCells(func(_ *call, x *Expr) *Expr {
			if x.Type.Kind != Text {
				return Bool(false)
			}
			return Test(OpEq, x, String(""))
		}),
	},
	{
		Name: "completeness", takes: anyColumns, Params: []Param{includeEmptyStrings},
		Summary: "Share of cells that are present. `include_empty_strings` counts empty texts as missing.",
		Example: "completeness(vendor) >= 0.99",
		build:   shareOfCells(true),
	},
	{
		Name: "emptiness", takes: anyColumns, Params: []Param{includeEmptyStrings},
		Summary: "Share of cells that are missing. `include_empty_strings` counts empty texts too.",
		Example: "emptiness(vendor, include_empty_strings = true) < 0.01",
		build:   shareOfCells(false),
	},
}

func shareOfCells(ofFilled bool) func(*call) formula {
	return func(c *call) formula {
		isFilled := func(x *Expr) *Expr {
			if c.flag(includeEmptyStrings.Name) && x.Type.Kind == Text {
				return Test(OpNe, x, String(""))
			}
			return Has(x)
		}
		filled, blame := c.total(isFilled), &c.metric.Blame
		if c.blameCells(isFilled); ofFilled {
			return floatFormula(func(s States) Value { return ratio(filled(s).Count, filled(s).Rows) })
		}
		blame.Counted, blame.Uncounted = blame.Uncounted, blame.Counted
		return floatFormula(func(s States) Value { return ratio(filled(s).Rows-filled(s).Count, filled(s).Rows) })
	}
}
