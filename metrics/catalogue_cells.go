package metrics

var includeEmptyStrings = flagParam("include_empty_strings")

var cellMetrics = []*Definition{
	{
		Name: "row_count", takes: noColumns,
		Summary: "Rows.", Example: "row_count() > 0",
		build: func(c *call) formula { return counted(c.count().In) },
	},
	{
		Name: "count_if", takes: arity{1, 1, "condition", "one condition"}, reads: asCondition,
		Summary: "Rows where the condition is true.", Example: "count_if(tip > fare) = 0",
		build: countCells(func(_ *call, condition *Expr) *Expr { return condition }),
	},
	{
		Name: "present_values", takes: anyColumns,
		Summary: "Cells that are not missing.", Example: "present_values(tip) > 0",
		build: func(c *call) formula { return counted(c.total(Has)) },
	},
	{
		Name: "null_values", takes: anyColumns,
		Summary: "Cells that are missing: NULL, or NaN in a numeric column.", Example: "null_values(vendor, fare) = 0",
		build: func(c *call) formula {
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
		build:   shareOfCells(func(filled Tally) int64 { return filled.Count }),
	},
	{
		Name: "emptiness", takes: anyColumns, Params: []Param{includeEmptyStrings},
		Summary: "Share of cells that are missing. `include_empty_strings` counts empty texts too.",
		Example: "emptiness(vendor, include_empty_strings = true) < 0.01",
		build:   shareOfCells(func(filled Tally) int64 { return filled.Rows - filled.Count }),
	},
}

func shareOfCells(part func(filled Tally) int64) func(*call) formula {
	return func(c *call) formula {
		filled := c.total(func(x *Expr) *Expr {
			if c.flag(includeEmptyStrings.Name) && x.Type.Kind == Text {
				return Test(OpNe, x, String(""))
			}
			return Has(x)
		})
		return floatFormula(func(s States) Value { return ratio(part(filled(s)), filled(s).Rows) })
	}
}
