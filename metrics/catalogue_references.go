package metrics

import (
	"errors"
	"fmt"
	"slices"
)

// Reference is the keys of another source's rows.
type Reference struct {
	// Table is the compiler's own name for where they are, and Where their filter.
	Table any
	Where *Expr
	Keys  []*Expr
}

// ReferencesParam is the parameter that names another source's columns.
const ReferencesParam = "references"

var referenceMetrics = []*Definition{
	{
		Name: "orphan_values", takes: arity{1, mostArguments, "x, ..., references = …", "one or more columns"}, TakesReferences: true,
		Params: []Param{nativeParam},
		Summary: "Rows whose value is not among the rows of another source of the same connection. Rows with a missing part are left out. " +
			"Several columns: `references = (lines.a, lines.b)`." + nativeSummary,
		Example: "orphan_values(zone, references = zones.zone_id) = 0",
		check: func(c *call) error {
			switch {
			case c.Reference == nil:
				return errors.New("orphan_values needs the parameter references, as in orphan_values(zone, references = zones.zone_id)")
			case len(c.Reference.Keys) != len(c.Inputs):
				return fmt.Errorf("orphan_values has %d columns, but %d references", len(c.Inputs), len(c.Reference.Keys))
			}
			_, err := c.orphaned()
			return err
		},
		build: func(c *call) formula {
			orphaned, _ := c.orphaned()
			c.metric.Blame.Counted = orphaned
			c.count() // it finds the segments that have rows but no orphans
			return counted(need[Tally](c, Aggregate{Kind: Orphans, Args: []*Expr{orphaned}}).In)
		},
	},
}

func (c *call) orphaned() (*Expr, error) {
	parent := Reference{Table: c.Reference.Table, Where: c.Reference.Where}
	var keys, present []*Expr
	for i, in := range c.Inputs {
		pair, err := c.matchable(in, Input{Name: "what it references", Expr: c.Reference.Keys[i]})
		if err != nil {
			return nil, err
		}
		keys, present = append(keys, GroupKey(pair[0])), append(present, Has(pair[0]))
		parent.Keys, parent.Where = append(parent.Keys, GroupKey(pair[1])), And(parent.Where, Has(pair[1]))
	}
	identity := fmt.Sprintf("%p %x %x", parent.Table, parent.Where.Key(), New(Expr{Args: parent.Keys}).Key())
	return And(append(present, New(Expr{Op: OpUnmatched, Type: BooleanType, Args: keys, Text: identity, Reference: &parent}))...), nil
}

// matchable brings a column and the one that it references into forms that can be compared.
func (c *call) matchable(ours, theirs Input) ([]*Expr, error) {
	pair := []*Expr{ours.Expr, theirs.Expr}
	if c.flag(nativeParam.Name) && slices.ContainsFunc(pair, comparesOtherwise) {
		x, oursErr := asStored(ours)
		y, theirsErr := asStored(theirs)
		return []*Expr{x, y}, errors.Join(oursErr, theirsErr)
	}
	if kinds := [2]Kind{pair[0].Type.Kind, pair[1].Type.Kind}; kinds == [2]Kind{UUID, Text} || kinds == [2]Kind{Text, UUID} {
		pair = Map(pair, func(x *Expr) *Expr { return must(AsText(x)) })
	}
	pair, _, err := unify(pair)
	return pair, err
}
