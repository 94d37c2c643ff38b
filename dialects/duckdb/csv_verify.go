package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

var (
	portableTypes = map[string]string{"INTEGER": "HUGEINT", "FLOAT": "DOUBLE", "TEXT": "VARCHAR", "DECIMAL": "DECIMAL(38, 9)"}
	typeShape     = regexp.MustCompile(`^[A-Z][A-Z0-9_ ]*(\(\d+(, *\d+)?\))?$`)
)

func (t *csvTable) names() []string {
	return metrics.Map(t.columns, func(c *textColumn) string { return c.name })
}

func (t *csvTable) nominateTypes() error {
	for _, name := range slices.Sorted(maps.Keys(t.options.Types)) {
		found, native := spelling.Find(name, false, t.names()), strings.ToUpper(t.options.Types[name])
		switch {
		case len(found) != 1:
			return fmt.Errorf("csv.types: the file has no column %q%s", name, spelling.Hint(name, t.names()))
		case !typeShape.MatchString(native):
			return fmt.Errorf("csv.types: %q is not a type; use one such as integer, float, decimal(10,2), text, boolean, date or timestamp", t.options.Types[name])
		}
		column := t.columns[found[0]]
		column.declared, column.candidates = true, []candidate{{native: cmp.Or(portableTypes[native], native)}}
		if kind := types[column.candidates[0].native].Kind; kind == metrics.Integer { // a cast would round 1.5
			column.candidates[0] = shaped(column.candidates[0].native, `[+-]?[0-9]+`)
		}
	}
	for _, column := range t.columns {
		if !column.declared {
			column.candidates = candidatesFor(column.sample, t.options.Decimal)
		}
	}
	return nil
}

// verify decides the types, and in the same read notes the rows that may be no data.
func (t *csvTable) verify(ctx context.Context, c *conn) error {
	fields := metrics.Map(t.columns, func(c *textColumn) string { return c.field })
	items := []string{
		"count_if(coalesce(" + strings.Join(fields, ", ") + ", NULL) IS NULL)",
		"count_if(regexp_matches(" + fields[0] + ", '^(?i:(grand )?totals?):?$'))",
	}
	for _, field := range fields {
		items = append(items, "count("+field+")")
	}
	counts, err := t.decideTypes(ctx, c, items)
	if err != nil {
		return err
	}
	for i, column := range t.columns {
		column.empty = counts[2+i] == "0" && !column.declared
	}
	if n := counts[0]; n != "0" && n != "" && len(t.columns) > 1 && t.options.EmptyRows == "keep" {
		t.notes = append(t.notes, `rows with nothing but delimiters (`+n+`) count as rows of missing cells; set csv.empty_rows = "skip" to leave them out`)
	}
	if counts[1] == "1" {
		t.notes = append(t.notes, `a row that starts with "Total" counts as data; if it is a totals row, leave it out with where`)
	}
	return nil
}
