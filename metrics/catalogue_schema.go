package metrics

import (
	"errors"
	"fmt"
	"strings"

	"github.com/assay-dq/assay/metrics/spelling"
)

var schemaMetrics = []*Definition{
	{
		Name: "column_count", takes: noColumns,
		Summary: "Columns of the source, not counting derived ones.", Example: "column_count() >= 8",
		build: func(c *call) formula { return constant(IntValue(int64(len(c.Schema)))) },
	},
	{
		Name: "has_columns", takes: anyColumns, InputsAreNames: true,
		Summary: "Whether the source has all those columns.", Example: "has_columns(trip_id, fare)",
		build: func(c *call) formula {
			var faults []string
			for _, in := range c.Inputs {
				if in.Expr == nil {
					faults = append(faults, absent(in.Name))
				}
			}
			return c.verdict(faults)
		},
	},
	{
		Name: "schema_matches", takes: arity{0, 0, "column = 'type', ...", "only column = 'type' pairs"}, ArgumentsAreColumns: true,
		Summary: "Whether the source has those columns with those types: integer, decimal, float, text, boolean, date, " +
			"timestamp, uuid, json, binary, array, or the engine's own name. Other columns may be there too.",
		Example: "schema_matches(trip_id = 'integer', vendor = 'text')",
		check: func(c *call) error {
			for _, argument := range c.Arguments {
				if len(argument.Values) != 1 || argument.Values[0].kind != Text {
					return fmt.Errorf("the type of %s must be one name in quotes, such as 'integer'", argument.Name)
				}
			}
			if len(c.Arguments) == 0 {
				return errors.New("schema_matches needs at least one column = 'type' pair")
			}
			return nil
		},
		build: func(c *call) formula {
			var faults []string
			for _, argument := range c.Arguments {
				found, wanted := spelling.Find(argument.Name, true, c.Schema.Names()), argument.Values[0].String()
				if len(found) == 0 {
					faults = append(faults, absent(argument.Name))
				} else if column := c.Schema[found[0]]; !column.HasType(wanted) {
					faults = append(faults, fmt.Sprintf("%s is %s (%s), not %s", column.Name, column.Type, column.Native, wanted))
				}
			}
			return c.verdict(faults)
		},
	},
}

func constant(v Value) formula { return formula{v.Type(), func(States) Value { return v }} }

func absent(name string) string { return fmt.Sprintf("no column %q", name) }

func (c *call) verdict(faults []string) formula {
	c.metric.Detail = strings.Join(faults, "; ")
	return constant(BoolValue(len(faults) == 0))
}
