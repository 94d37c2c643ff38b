package metrics

import (
	"math"
	"slices"
	"strings"

	"github.com/assay-dq/assay/metrics/spelling"
)

// Definition is one entry of the catalogue.
type Definition struct {
	Name    string
	Summary string
	Example string
	Params  []Param
	// ArgumentsAreColumns says that the names of the named arguments are columns.
	ArgumentsAreColumns bool
	// InputsAreNames says that the inputs are names of columns, which need not exist.
	InputsAreNames bool
	// TakesReferences says that it has the parameter ReferencesParam.
	TakesReferences bool

	takes arity
	reads reading           // nil takes any cell as it is
	check func(*call) error // what the parameters cannot check one by one
	build func(*call) formula
}

// formula finishes aggregates into a value of a known type.
type formula struct {
	typ   Type
	value func(States) Value
}

type arity struct {
	least, most            int
	signature, description string
}

var (
	noColumns  = arity{0, 0, "", "no columns"}
	oneColumn  = arity{1, 1, "x", "one column"}
	twoColumns = arity{2, 2, "x, y", "two columns"}
	twoOrMore  = arity{2, math.MaxInt, "x, y, ...", "two or more columns"}
	anyColumns = arity{1, math.MaxInt, "x, ...", "one or more columns, or *"}
)

// Section is a titled part of the catalogue.
type Section struct {
	Title   string
	Metrics []*Definition
}

// Catalogue is every metric.
var Catalogue = []Section{
	{"Rows and missing cells", cellMetrics},
	{"Distinct and duplicate values", frequencyMetrics},
	{"Text", textMetrics},
	{"Numbers", numberMetrics},
	{"Distribution", distributionMetrics},
	{"Lists of values", listMetrics},
	{"Two or more columns", pairMetrics},
	{"Between sources", referenceMetrics},
	{"Dates and times", timeMetrics},
	{"Schema", schemaMetrics},
}

// Definitions lists the catalogue's entries in order.
func Definitions() []*Definition {
	return slices.Concat(Map(Catalogue, func(s Section) []*Definition { return s.Metrics })...)
}

var definitionsByName = func() map[string]*Definition {
	byName := map[string]*Definition{}
	for _, d := range Definitions() {
		byName[spelling.Fold(d.Name)] = d
	}
	return byName
}()

// Lookup finds a metric by a name in any case, with or without underscores. It returns nil if there is none.
func Lookup(name string) *Definition { return definitionsByName[spelling.Fold(name)] }

// TakesNoInput reports whether the entry has no input.
func (d *Definition) TakesNoInput() bool { return d.takes.most == 0 }

// Signature shows how the entry is called, with its defaults.
func (d *Definition) Signature() string {
	var parts []string
	if d.takes.signature != "" {
		parts = append(parts, d.takes.signature)
	}
	for _, p := range d.Params {
		switch {
		case p.Default.Missing():
			parts = append(parts, p.Name+" = …")
		case p.Default.String() == "":
			parts = append(parts, "["+p.Name+" = …]")
		default:
			parts = append(parts, "["+p.Name+" = "+spell(p.Default)+"]")
		}
	}
	return d.Name + "(" + strings.Join(parts, ", ") + ")"
}

// total counts, over all the call's cells, those for which the condition is true.
// It also counts the cells themselves, missing ones included.
func (c *call) total(condition func(x *Expr) *Expr) func(States) Tally {
	handles := Map(c.cells, func(x *Expr) Handle[Tally] { return c.count(condition(x)) })
	return func(states States) (sum Tally) {
		for _, h := range handles {
			tally := h.In(states)
			sum = Tally{sum.Count + tally.Count, sum.Rows + tally.Rows}
		}
		return sum
	}
}

func counted(tally func(States) Tally) formula {
	return formula{CountType, func(s States) Value { return IntValue(tally(s).Count) }}
}

// countCells builds a metric that counts the cells for which the condition is true.
func countCells(condition func(c *call, x *Expr) *Expr) func(*call) formula {
	return func(c *call) formula {
		counts := func(x *Expr) *Expr { return condition(c, x) }
		c.blameCells(counts)
		return counted(c.total(counts))
	}
}

func isPresent(_ *call, x *Expr) *Expr { return Has(x) }

// extremeOf builds Min or Max, and blames the cells beyond a bound.
func extremeOf(kind AggregateKind) func(*call) formula {
	return func(c *call) formula {
		c.metric.Blame.Cells, c.metric.Blame.Extreme = c.cells, kind
		return pooled(kind)(c)
	}
}

// countRows builds a metric that counts the rows for which the condition is true.
func countRows(condition func(c *call) *Expr) func(*call) formula {
	return func(c *call) formula {
		c.blameRows(condition(c))
		return counted(c.count(condition(c)).In)
	}
}

func negated(condition func(*call, *Expr) *Expr) func(*call, *Expr) *Expr {
	return func(c *call, x *Expr) *Expr { return Not(condition(c, x)) }
}

// pooled builds Sum, Min or Max over all the call's cells.
func pooled(kind AggregateKind) func(*call) formula {
	return func(c *call) formula {
		var t Type
		handles := Map(c.cells, func(x *Expr) Handle[Value] {
			t, _ = commonType(t, x.Type)
			return need[Value](c, Aggregate{Kind: kind, Args: []*Expr{x}})
		})
		if kind == Sum {
			t = SumType(t)
		}
		return formula{t, func(states States) Value {
			var result Value
			for _, h := range handles {
				result = Pool(kind, result, h.In(states))
			}
			return result.As(t)
		}}
	}
}

func mean(c *call) formula {
	sum, present := pooled(Sum)(c), c.total(Has)
	return floatFormula(func(s States) Value { return calculate(OpDiv, sum.value(s), IntValue(present(s).Count)) })
}

func floatFormula(value func(States) Value) formula { return formula{FloatType, value} }
