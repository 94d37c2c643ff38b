package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

func (c *conn) json(ctx context.Context, files []string) (*dialects.Table, error) {
	// Types come from every record.
	detected, err := dialects.Select(ctx, c, "read_json("+fileList(files)+
		", sample_size = -1, maximum_sample_files = -1, union_by_name = true, map_inference_threshold = -1, field_appearance_threshold = 0,"+
		" dateformat = 'iso', timestampformat = 'iso')", fileAlias)
	if err != nil {
		return nil, err
	}
	if err := c.refuseClashingKeys(ctx, files, detected.Schema.Names()); err != nil {
		return nil, err
	}
	var texts []string
	for i, found := range detected.Schema {
		if kind := found.Type.Kind; kind == metrics.Text || kind.Temporal() || found.Native == "TIME" { // DuckDB knows only one spelling of each
			detected.Schema[i], texts = column(found.Name, "VARCHAR"), append(texts, found.Name)
		}
	}
	detected.From = readJSON(files, detected.Schema)
	if err := c.untangle(ctx, detected); err != nil {
		return nil, err
	}
	detected.From = readJSON(files, detected.Schema)
	return c.withTimes(ctx, detected, texts)
}

// refuseClashingKeys looks for keys that differ only in case, as the column of the second would be empty.
func (c *conn) refuseClashingKeys(ctx context.Context, files, names []string) error {
	if !slices.ContainsFunc(names, func(name string) bool { return mayBeRenamed(name, names) != "" }) {
		return nil
	}
	clashes, err := dialects.Names(ctx, c, "SELECT string_agg(to_json(key), ' and ' ORDER BY key) FROM (SELECT DISTINCT unnest(json_keys(json)) AS key FROM read_json_objects("+
		fileList(files)+")) GROUP BY lower(key) HAVING count(*) > 1 ORDER BY 1")
	if len(clashes) > 0 {
		return fmt.Errorf("%s: the keys %s differ only in case, so they could be one column or several; spell them alike, or rename one", files[0], clashes[0])
	}
	return err
}

// withTimes reads those text columns as dates or timestamps that would be so in a CSV file.
func (c *conn) withTimes(ctx context.Context, table *dialects.Table, names []string) (*dialects.Table, error) {
	if len(names) == 0 {
		return table, nil
	}
	examples, err := dialects.Texts(ctx, c, "SELECT "+strings.Join(metrics.Map(names, func(name string) string {
		return "any_value(" + dialect.QuoteName(name) + ")"
	}), ", ")+" FROM (FROM "+table.From+" LIMIT 2000)")
	if err != nil {
		return nil, err
	}
	t := &textTable{from: table.From}
	for i, name := range names {
		if times := timeCandidates(examples[0][i]); len(times) > 0 {
			t.columns = append(t.columns, &textColumn{name: name, field: dialect.QuoteName(name), candidates: times})
		}
	}
	if len(t.columns) == 0 {
		return table, nil
	}
	if _, err := t.decideTypes(ctx, c, nil); err != nil {
		return nil, err
	}
	items := metrics.Map(t.columns, func(column *textColumn) string {
		if column.blanks { // JSON has its own null, so "" is a value
			column.candidates = nil
		}
		return t.value(column) + " AS " + column.field
	})
	table, err = dialects.Select(ctx, c, "(SELECT * REPLACE ("+strings.Join(items, ", ")+") FROM "+t.from+") AS "+dialect.QuoteName(fileAlias), fileAlias)
	table.Notes = t.notes
	return table, err
}

// timeCandidates returns the types of time that a cell fits, or all of them if it is empty.
func timeCandidates(cell string) []candidate {
	cells := slices.DeleteFunc([]string{cell}, func(cell string) bool { return strings.TrimSpace(cell) == "" })
	return slices.DeleteFunc(candidatesFor(cells, "."), func(c candidate) bool { return !types[c.native].Kind.Temporal() })
}

func readJSON(files []string, schema metrics.Schema) string {
	columns := metrics.Map(schema, func(c metrics.Column) string { return dialect.QuoteText(c.Name) + ": " + dialect.QuoteText(c.Native) })
	return "read_json(" + fileList(files) + ", columns = {" + strings.Join(columns, ", ") + "})"
}

// untangle makes text of each column that mixes plain values, such as numbers and "n/a", as it would be in a CSV file.
func (c *conn) untangle(ctx context.Context, table *dialects.Table) error {
	var mixed []*metrics.Column
	for i := range table.Schema {
		if table.Schema[i].Type.Kind == metrics.JSON {
			mixed = append(mixed, &table.Schema[i])
		}
	}
	if mixed == nil {
		return nil
	}
	nested, err := dialects.Texts(ctx, c, "SELECT "+strings.Join(metrics.Map(mixed, func(m *metrics.Column) string {
		return "count_if(json_type(" + dialect.QuoteName(m.Name) + ") IN ('OBJECT', 'ARRAY')) > 0"
	}), ", ")+" FROM "+table.From)
	for i, m := range mixed {
		if err == nil && nested[0][i] != "true" {
			*m = column(m.Name, "VARCHAR")
		}
	}
	return err
}
