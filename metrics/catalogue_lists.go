package metrics

var fewValues = wholeParam("n", 1, 10_000)

var listMetrics = []*Definition{
	{
		Name: "top_n", takes: oneColumn, Params: []Param{fewValues.orElse(IntValue(10)), choiceParam("ties", "text", "value").orElse(TextValue("text"))},
		Summary: "The most frequent values as text, each with its count and its share of present cells. Ties are in text order, or with 'value', in their own.",
		Example: "top_n(vendor, n = 3)",
		reads: func(c *call, in Input) (*Expr, error) {
			text, err := AsText(in.Expr)
			if in.Expr.Type.Scale == AnyScale && c.text("ties") == "text" { // 1.5 and 1.50 are one number, but two texts
				return text, err
			}
			return in.Expr, err
		},
		build: func(c *call) formula {
			if c.text("ties") == "text" || c.cells[0].Type.Kind == UUID { // engines order UUIDs each in its own way
				return list(Top, "n")(c)
			}
			return list(Commonest, "n")(c)
		},
	},
	{
		Name: "lowest_values", takes: oneColumn, reads: asNumbersOrTimes, Params: []Param{fewValues.orElse(IntValue(5))},
		Summary: "The smallest finite numbers or the earliest times, listed as by `top_n`.", Example: "lowest_values(fare, n = 3)",
		build: list(Lowest, "n"),
	},
	{
		Name: "highest_values", takes: oneColumn, reads: asNumbersOrTimes, Params: []Param{fewValues.orElse(IntValue(5))},
		Summary: "The largest finite numbers or the latest times, listed as by `top_n`.", Example: "highest_values(fare, n = 3)",
		build: list(Highest, "n"),
	},
	{
		Name: "histogram", takes: oneColumn, reads: asNumbersOrTimes, Params: []Param{wholeParam("bins", 1, 1000).orElse(IntValue(20))},
		Summary: "Finite numbers or times in at most that many bins of one width, from the minimum to the maximum, each listed by its start. " +
			"For integers and dates the width is whole.",
		Example: "histogram(fare, bins = 10)",
		build:   list(Histogram, "bins"),
	},
}

// TopValue returns a list.
func TopValue(entries []Frequent) Value { return Value{Ranking, entries} }

func list(kind AggregateKind, length string) func(*call) formula {
	return func(c *call) formula {
		return formula{Type{Kind: Ranking}, need[Value](c, Aggregate{Kind: kind, Args: c.cells, Param: c.value(length)}).In}
	}
}

func asNumbersOrTimes(c *call, in Input) (*Expr, error) {
	if in.Expr.Type.Kind.Temporal() {
		return in.Expr, nil
	}
	return asFiniteNumbers(c, in)
}
