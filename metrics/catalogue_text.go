package metrics

var (
	textDomain  = textParam("domain").list()
	regexParam  = checkedText("regex", checkPattern)
	lengthRules = map[string]Op{"eq": OpEq, "lt": OpLt, "lte": OpLe, "gt": OpGt, "gte": OpGe}
)

var textMetrics = []*Definition{
	{
		Name: "min_string", takes: anyColumns, reads: asLengths,
		Summary: "Length of the shortest cell.", Example: "min_string(zip) = 5",
		build: extremeOf(Min),
	},
	{
		Name: "max_string", takes: anyColumns, reads: asLengths,
		Summary: "Length of the longest cell.", Example: "max_string(zip) <= 10",
		build: extremeOf(Max),
	},
	{
		Name: "avg_string", takes: anyColumns, reads: asLengths,
		Summary: "Mean length of the cells.", Example: "avg_string(zip) between 4 and 6",
		build: mean,
	},
	{
		Name: "string_length", takes: anyColumns, reads: asLengths,
		Params:  []Param{wholeParam("length", 0, 1<<31-1), choiceParam("compare_rule", "eq", "lt", "lte", "gt", "gte")},
		Summary: "Cells whose length fits `compare_rule`: 'eq', 'lt', 'lte', 'gt' or 'gte'.",
		Example: "string_length(zip, length = 5, compare_rule = 'gt') = 0",
		build: countCells(func(c *call, length *Expr) *Expr {
			return Test(lengthRules[c.text("compare_rule")], length, Int(c.value("length").Int()))
		}),
	},
	{
		Name: "string_in_domain", takes: anyColumns, reads: asTexts, Params: []Param{textDomain},
		Summary: "Cells that are in the list.", Example: "string_in_domain(vendor, domain = ('VTS', 'CMT')) > 0",
		build: countCells(inDomain),
	},
	{
		Name: "string_out_domain", takes: anyColumns, reads: asTexts, Params: []Param{textDomain},
		Summary: "Present cells that are not in the list.", Example: "string_out_domain(vendor, domain = ('VTS', 'CMT')) = 0",
		build: countCells(negated(inDomain)),
	},
	{
		Name: "string_values", takes: anyColumns, reads: asTexts, Params: []Param{textParam("value")},
		Summary: "Cells equal to the text.", Example: "string_values(vendor, value = 'unknown') = 0",
		build: countCells(equalsValue),
	},
	{
		Name: "regex_match", takes: anyColumns, reads: asTexts, Params: []Param{regexParam},
		Summary: "Cells in which the pattern is found.", Example: `regex_match(zip, regex = '\s') = 0`,
		build: countCells(matchesRegex),
	},
	{
		Name: "regex_mismatch", takes: anyColumns, reads: asTexts, Params: []Param{regexParam},
		Summary: "Present cells in which the pattern is not found.", Example: `regex_mismatch(zip, regex = '^\d{5}$') = 0`,
		build: countCells(negated(matchesRegex)),
	},
}

func asLengths(_ *call, in Input) (*Expr, error) {
	text, err := AsText(in.Expr)
	if err != nil {
		return nil, err
	}
	return through(text, Length), nil
}

func inDomain(c *call, x *Expr) *Expr { return must(In(x, Map(c.params["domain"], Literal))) }

func equalsValue(c *call, x *Expr) *Expr { return Test(OpEq, x, c.literal("value")) }

func matchesRegex(c *call, x *Expr) *Expr { return Match(x, c.text("regex")) }
