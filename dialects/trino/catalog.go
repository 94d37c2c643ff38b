package trino

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

func (c *conn) Describe(ctx context.Context, query string) (schema metrics.Schema, err error) {
	err = c.run(ctx, query, func(rows *sql.Rows) error {
		columns, err := rows.ColumnTypes()
		if err != nil {
			return err
		}
		schema = metrics.Map(columns, column)
		return dialects.EachRow(rows, func([]any) error { return nil })
	})
	return schema, err
}

func (c *conn) Table(ctx context.Context, name []string) (*dialects.Table, error) {
	table, err := dialects.Select(ctx, c, dialect.QuoteName(name...), name[len(name)-1])
	table.Storage = dialects.StorageBy(c, "SELECT 0"+c.fromTables(name[:len(name)-1])+
		" AND table_name = "+dialect.QuoteText(strings.ToLower(table.Name))+" AND table_type = 'BASE TABLE'")
	return table, err
}

func (c *conn) Tables(ctx context.Context, namespace []string) ([]string, error) {
	return dialects.Names(ctx, c, "SELECT table_name"+c.fromTables(namespace))
}

func (c *conn) fromTables(namespace []string) string {
	if len(namespace) == 0 {
		namespace = []string{c.schema}
	}
	catalog, schema := namespace[:len(namespace)-1], namespace[len(namespace)-1]
	return " FROM " + dialect.QuoteName(slices.Concat(catalog, []string{"information_schema", "tables"})...) +
		" WHERE table_schema = " + dialect.QuoteText(strings.ToLower(schema))
}
