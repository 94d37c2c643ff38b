package duckdb

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-dq/assay/dialects"
)

// textTable is columns that are read as text. One gets a type only once every cell is known to fit it, so no cell is rounded or lost.
type textTable struct {
	from    string
	columns []*textColumn
	decimal string // the point of its numbers
	notes   []string
}

type textColumn struct {
	name       string
	field      string // its name among the text columns
	unnamed    bool
	sample     []string
	candidates []candidate
	declared   bool // the user gave its type
	empty      bool
	blanks     bool // some cells hold only spaces
}

// decideTypes reads the rows once to test each column's likeliest type, and once more if one fails. It returns the values of the other items.
func (t *textTable) decideTypes(ctx context.Context, c *conn, items []string) ([]string, error) {
	values, undecided, err := t.test(ctx, c, t.columns, items, true)
	if len(undecided) > 0 {
		_, _, err = t.test(ctx, c, undecided, nil, false)
	}
	return values, err
}

// misfitMark comes before a trimmed cell, to tell one of only spaces from none.
const misfitMark = ">"

// misfit is the SQL for one cell of the column that does not fit the candidate: a blank one only if there is no other.
func (t *textTable) misfit(column *textColumn, c candidate) string {
	fits := c.convert(column.field, t.decimal) + " IS NOT NULL"
	if c.pattern != nil {
		fits = "regexp_matches(" + column.field + ", " + dialect.QuoteText(c.pattern().String()) + ")"
	}
	return fmt.Sprintf("max(CASE WHEN NOT (%s) THEN '%s' || trim(%s) END)", fits, misfitMark, column.field)
}

// test drops the candidates that some cell does not fit. It returns the values of the
// other items, and the columns whose first candidate is now an untested one.
func (t *textTable) test(ctx context.Context, c *conn, columns []*textColumn, items []string, firstOnly bool) (values []string, undecided []*textColumn, err error) {
	tested := func(column *textColumn) int {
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
func (t *textTable) value(column *textColumn) string {
	switch c := column.candidates; {
	case len(c) == 0, column.empty, c[0].native == "VARCHAR":
		return column.field
	case len(c) > 1 && c[0].strptime != "":
		t.notes = append(t.notes, fmt.Sprintf("the dates in %s could have the day or the month first, so they are read as text; give metrics their format", column.name))
		return column.field
	case column.blanks: // DuckDB moves the cast of a bare column into its reader, where a blank cell is an error
		return c[0].convert("nullif(trim("+column.field+"), '')", t.decimal)
	default:
		return c[0].convert(column.field, t.decimal)
	}
}
