package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

func (c *conn) Describe(ctx context.Context, sql string) (metrics.Schema, error) {
	fields, err := c.run(ctx, sql, func([]any) error { return nil })
	if err != nil || len(fields) == 0 {
		return nil, err
	}
	list := func(part func(pgconn.FieldDescription) string) string {
		return strings.Join(metrics.Map(fields, part), ",")
	}
	described, err := dialects.Texts(ctx, c, fmt.Sprintf(`SELECT typname, typcategory, format_type(id, modifier), typname = 'citext' OR EXISTS (
  SELECT FROM pg_attribute JOIN pg_collation c ON c.oid = attcollation WHERE attrelid = origin AND attnum = number AND NOT collisdeterministic)
FROM unnest('{%s}'::oid[], '{%s}'::int[], '{%s}'::oid[], '{%s}'::int[]) WITH ORDINALITY AS f (id, modifier, origin, number, place)
JOIN pg_type t ON t.oid = id ORDER BY place`,
		list(func(f pgconn.FieldDescription) string { return fmt.Sprint(f.DataTypeOID) }),
		list(func(f pgconn.FieldDescription) string { return fmt.Sprint(f.TypeModifier) }),
		list(func(f pgconn.FieldDescription) string { return fmt.Sprint(f.TableOID) }),
		list(func(f pgconn.FieldDescription) string { return fmt.Sprint(f.TableAttributeNumber) })))
	schema := make(metrics.Schema, len(described))
	for i, t := range described {
		schema[i] = column(fields[i].Name, t[0], t[1], t[2], fields[i].TypeModifier)
		schema[i].Collated = t[3] == "t"
	}
	return schema, err
}

func (c *conn) Table(ctx context.Context, name []string) (*dialects.Table, error) {
	from := c.dialect.QuoteName(name...)
	table, err := dialects.Select(ctx, c, from, name[len(name)-1])
	// The size on disk scales the last count, which may be old or absent.
	table.Storage = dialects.StorageBy(c, `SELECT (CASE WHEN relkind = 'p' THEN greatest(reltuples, 0)
  WHEN relpages > 0 AND reltuples > 0 THEN reltuples / relpages * pg_relation_size(oid) / current_setting('block_size')::int
  ELSE pg_relation_size(oid) / 50 END)::bigint
FROM pg_class WHERE relkind IN ('r', 'p', 'm') AND oid = `+c.dialect.QuoteText(from)+"::regclass")
	table.PrimaryKey = func(ctx context.Context) ([]string, error) {
		return dialects.Names(ctx, c, "SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)"+
			" WHERE contype = 'p' AND conrelid = "+c.dialect.QuoteText(from)+"::regclass ORDER BY attnum")
	}
	return table, err
}

func (c *conn) Tables(ctx context.Context, namespace []string) ([]string, error) {
	within := "nspname = ANY (current_schemas(false))"
	if len(namespace) > 0 {
		within = "nspname = " + c.dialect.QuoteText(namespace[len(namespace)-1])
	}
	return dialects.Names(ctx, c, `SELECT DISTINCT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND `+within)
}
