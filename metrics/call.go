package metrics

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Input is a column or row expression given to a metric. Where inputs are only names,
// Expr is nil for one that the source lacks.
type Input struct {
	Name string
	Expr *Expr
	// Named says that it is a column, derived or not.
	Named bool
}

// Argument is a named parameter as it was given: one constant, or a list.
type Argument struct {
	Name   string
	Values []Value
}

// Call is a use of a catalogue entry.
type Call struct {
	Inputs []Input
	// Wildcard says that Inputs came from *, so columns of an unusable type are skipped, not refused.
	Wildcard  bool
	Arguments []Argument
	Reference *Reference
	Schema    Schema
	// Zone is the source's time zone, and Now the instant that freshness is measured to.
	Zone string
	Now  time.Time
}

// call is a Call on its way to becoming a Metric.
type call struct {
	Call
	cells  []*Expr // the inputs, read as the entry asks
	params map[string][]Value
	metric Metric
}

// Instantiate checks a call and returns its metric.
func (d *Definition) Instantiate(given Call) (*Metric, error) {
	c := &call{Call: given}
	var err error
	if c.params, err = d.bindParams(given.Arguments); err != nil {
		return nil, err
	}
	if n := len(c.Inputs); n < d.takes.least || n > d.takes.most {
		return nil, fmt.Errorf("%s takes %s, not %d; for example %s", d.Name, d.takes.description, n, d.Example)
	}
	if d.check != nil {
		if err := d.check(c); err != nil {
			return nil, err
		}
	}
	if err := c.readInputs(d.reads); err != nil {
		return nil, err
	}
	c.metric.Blame.Columns = c.shownColumns()
	result := d.build(c)
	c.metric.Type, c.metric.finish = result.typ, result.value
	return &c.metric, nil
}

// reading is how an entry reads its inputs.
type reading func(c *call, in Input) (*Expr, error)

func (c *call) readInputs(read reading) error {
	for _, in := range c.Inputs {
		cell := in.Expr
		var err error
		if read != nil {
			cell, err = read(c, in)
		}
		switch {
		case err == nil:
			c.cells = append(c.cells, cell)
			c.noteConversions(in.Expr)
		case c.Wildcard:
			c.metric.Gaps = append(c.metric.Gaps, Gap{
				Column: in.Name, Problem: in.Expr.Type.String() + ", which this metric cannot read",
				Remedy: "name the columns in place of *", present: c.count(Has(in.Expr)),
			})
		default:
			return err
		}
	}
	if len(c.cells) == 0 && len(c.Inputs) > 0 {
		return errors.New("no column has a type that this metric can read")
	}
	return nil
}

func asTexts(_ *call, in Input) (*Expr, error) { return AsText(in.Expr) }

func asCondition(_ *call, in Input) (*Expr, error) { return Condition(in.Expr) }

// asAnyNumbers is for the metrics whose job is to count numbers, so they skip nothing.
func asAnyNumbers(_ *call, in Input) (*Expr, error) { return AsNumber(in.Expr) }

const (
	notNumbers   = "not a number"
	numberRemedy = `clean them in a derived column or, in a CSV file, set csv.nulls or csv.decimal = ","`
	dateRemedy   = "give the format that they have, as in format = 'dd.MM.yyyy'"
)

func asNumbers(c *call, in Input) (*Expr, error) {
	x, err := AsNumber(in.Expr)
	if err == nil && in.Expr.Type.Kind == Text {
		c.noteGap(in, x, notNumbers, numberRemedy)
	}
	return x, err
}

func asFiniteNumbers(c *call, in Input) (*Expr, error) {
	x, err := asNumbers(c, in)
	if err == nil && x.Type.Infinite {
		x = Finite(x)
		c.noteGap(in, x, "infinite", "leave them out with where")
	}
	return x, err
}

// asTimes reads dates and timestamps as they are, and text as the given kind.
func asTimes(kind Kind) reading {
	return func(c *call, in Input) (*Expr, error) {
		if in.Expr.Type.Kind == Date {
			return in.Expr, nil
		}
		x, err := AsTime(in.Expr, kind, c.text("format"), c.Zone)
		if err == nil && (in.Expr.Type.Kind == Text || in.Expr.Type.Kind == Integer) {
			c.noteGap(in, x, notDates(c.text("format")), dateRemedy)
		}
		return x, err
	}
}

func notDates(format string) string {
	if format == "" {
		format = "ISO 8601"
	}
	return "not a date in the format " + format
}

// noteConversions reports the cells that to_number and its kin could not read, unless the
// expression deals with a missing result itself.
func (c *call) noteConversions(root *Expr) {
	Walk(func(e *Expr) bool {
		condition, _ := Kept(e)
		name := func(x *Expr) Input {
			if inputs := Inputs(x); len(inputs) > 0 {
				return Input{Name: inputs[0].Text, Expr: x}
			}
			return Input{Name: "the text", Expr: x}
		}
		switch {
		case e.Op == OpNumber:
			c.noteGap(name(e.Args[0]), e, notNumbers, numberRemedy)
			return false
		case condition != nil && condition.Op == OpIsDate:
			c.noteGap(name(condition.Args[0]), e, notDates(condition.Text), dateRemedy)
			return false
		}
		return !e.IsInput() && e.Op != OpIsNull && e.Op != OpCoalesce && (e.Op != OpCase || len(e.Args) == 2)
	}, root)
}

func (c *call) noteGap(in Input, usable *Expr, problem, remedy string) {
	const longestExample = 60
	unusable := Keep(Apply(OpIsNull, BooleanType, usable), Substring(must(AsText(in.Expr)), 1, longestExample))
	gap := Gap{
		Column: in.Name, Problem: problem, Remedy: remedy,
		present: c.count(Has(in.Expr)), usable: c.count(Has(usable)),
		Example: NewHandle[Value](Aggregate{Kind: Max, Args: []*Expr{unusable}}),
	}
	if !slices.ContainsFunc(c.metric.Gaps, func(g Gap) bool { return g.Example.Aggregate != nil && g.Example.key == gap.Example.key }) {
		c.metric.Gaps = append(c.metric.Gaps, gap)
		c.metric.Blame.Unread = Or(c.metric.Blame.Unread, And(Has(in.Expr), Apply(OpIsNull, BooleanType, usable)))
	}
}

// need adds an aggregate to the metric.
func need[S any](c *call, a Aggregate) Handle[S] {
	handle := NewHandle[S](a)
	c.metric.Aggregates = append(c.metric.Aggregates, handle.Aggregate)
	return handle
}

func (c *call) count(condition ...*Expr) Handle[Tally] {
	return need[Tally](c, Aggregate{Kind: Count, Args: condition})
}
