package metrics

// Blame says which rows move a metric, so that a failed check can show them. A metric fills in one kind, or none.
type Blame struct {
	// Columns are what to show of those rows.
	Columns []Input

	// Counted is true on the rows that raise a count or a share, and Uncounted on those that fail to.
	Counted, Uncounted *Expr
	// Cells are those of a minimum (Extreme is Min) or a maximum.
	Cells   []*Expr
	Extreme AggregateKind
	// Tuple raises the metric where it repeats or, with RepeatsLower, lowers it. Among is true on the rows that have one.
	Tuple        []*Expr
	Among        *Expr
	RepeatsLower bool

	// Unread is true on the rows with cells that the metric skipped.
	Unread *Expr
}

func isTrue(condition *Expr) *Expr { return Apply(OpCoalesce, BooleanType, condition, Bool(false)) }

func isMissing(x *Expr) *Expr { return IsNull(Present(x)) }

func (c *call) blameRows(conditions ...*Expr) {
	c.metric.Blame.Counted = Or(conditions...)
	c.metric.Blame.Uncounted = Or(Map(conditions, func(condition *Expr) *Expr { return Not(isTrue(condition)) })...)
}

func (c *call) blameCells(condition func(x *Expr) *Expr) { c.blameRows(Map(c.cells, condition)...) }

// shownColumns lists the inputs that are named, and the columns that the others read.
func (c *call) shownColumns() (columns []Input) {
	for _, in := range c.Inputs {
		if in.Named {
			columns = append(columns, in)
			continue
		}
		for _, x := range Inputs(in.Expr) {
			name := in.Name
			if x.Op == OpColumn {
				name = x.Text
			}
			columns = append(columns, Input{Name: name, Expr: x})
		}
	}
	return columns
}
