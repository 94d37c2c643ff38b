package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

var (
	portableTypes = map[string]string{"INTEGER": "HUGEINT", "FLOAT": "DOUBLE", "TEXT": "VARCHAR", "DECIMAL": "DECIMAL(38, 9)"}
	typeShape     = regexp.MustCompile(`^[A-Z][A-Z0-9_ ]*(\(\d+(, *\d+)?\))?$`)
)

func (t *csvTable) names() []string {
	return metrics.Map(t.columns, func(c *csvColumn) string { return c.name })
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

// misfitMark comes before a trimmed cell, to tell one of only spaces from none.
const misfitMark = ">"

// misfit is the SQL for one cell of the column that does not fit the candidate: a blank one only if there is no other.
func (t *csvTable) misfit(column *csvColumn, c candidate) string {
	fits := c.convert(column.field, t.options.Decimal) + " IS NOT NULL"
	if c.pattern != nil {
		fits = "regexp_matches(" + column.field + ", " + dialect.QuoteText(c.pattern().String()) + ")"
	}
	return fmt.Sprintf("max(CASE WHEN NOT (%s) THEN '%s' || trim(%s) END)", fits, misfitMark, column.field)
}

// verify reads the files once to test each column's likeliest type, and once more if one fails.
func (t *csvTable) verify(ctx context.Context, c *conn) error {
	fields := metrics.Map(t.columns, func(c *csvColumn) string { return c.field })
	items := []string{
		"count_if(coalesce(" + strings.Join(fields, ", ") + ", NULL) IS NULL)",
		"count_if(regexp_matches(" + fields[0] + ", '^(?i:(grand )?totals?):?$'))",
	}
	for _, field := range fields {
		items = append(items, "count("+field+")")
	}
	counts, undecided, err := t.test(ctx, c, t.columns, items, true)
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
	if len(undecided) > 0 {
		_, _, err = t.test(ctx, c, undecided, nil, false)
	}
	return err
}

// test drops the candidates that some cell does not fit. It returns the values of the
// other items, and the columns whose first candidate is now an untested one.
func (t *csvTable) test(ctx context.Context, c *conn, columns []*csvColumn, items []string, firstOnly bool) (values []string, undecided []*csvColumn, err error) {
	tested := func(column *csvColumn) int {
		if firstOnly && len(column.candidates) > 0 && column.candidates[0].strptime == "" {
			return 1
		}
		return len(column.candidates)
	}
	others := len(items)
	for _, column := range columns {
		for _, candidate := range column.candidates[:tested(column)] {
			items = append(items, t.misfit(column, candidate))
		}
	}
	rows, err := dialects.Texts(ctx, c, "SELECT "+strings.Join(items, ",\n  ")+"\nFROM "+t.from)
	if err != nil {
		return nil, nil, err
	}
	misfits := rows[0][others:]
	for _, column := range columns {
		n := tested(column)
		for i, marked := range misfits[:n] {
			column.blanks = column.blanks || marked == misfitMark
			misfits[i] = strings.TrimPrefix(marked, misfitMark)
		}
		if column.declared && misfits[0] != "" {
			return nil, nil, fmt.Errorf("csv.types: %q in column %s is not %s; list such cells in csv.nulls, or read the column as text",
				misfits[0], column.name, strings.ToLower(column.candidates[0].native))
		}
		var kept []candidate
		for i, candidate := range column.candidates[:n] {
			if misfits[i] == "" {
				kept = append(kept, candidate)
			}
		}
		if len(kept) == 0 && n < len(column.candidates) {
			kept, undecided = column.candidates[n:], append(undecided, column)
		}
		column.candidates, misfits = kept, misfits[n:]
	}
	return rows[0][:others], undecided, nil
}

// value is the SQL of a column in its type.
func (t *csvTable) value(column *csvColumn) string {
	switch c := column.candidates; {
	case len(c) == 0, column.empty, c[0].native == "VARCHAR":
		return column.field
	case len(c) > 1 && c[0].strptime != "":
		t.notes = append(t.notes, fmt.Sprintf("the dates in %s could have the day or the month first, so they are read as text; give metrics their format", column.name))
		return column.field
	case column.blanks: // DuckDB moves the cast of a bare column into its reader, where a blank cell is an error
		return c[0].convert("nullif(trim("+column.field+"), '')", t.options.Decimal)
	default:
		return c[0].convert(column.field, t.options.Decimal)
	}
}
