package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// Describe asks by DESCRIBE, since over HTTP a result with no rows has no columns either.
func (c *conn) Describe(ctx context.Context, sql string) (metrics.Schema, error) {
	return c.describe(ctx, "("+sql+")")
}

func (c *conn) describe(ctx context.Context, what string) (schema metrics.Schema, err error) {
	rows, err := dialects.Texts(ctx, c, "DESCRIBE TABLE "+what)
	for _, row := range rows {
		if row[2] != "EPHEMERAL" {
			schema = append(schema, column(row[0], row[1], c.serverIsUTC))
		}
	}
	return schema, err
}

var (
	// These engines keep outdated versions or parts of a row until a merge, or a read with FINAL.
	mergesRows = regexp.MustCompile(`^\w*(?:Replacing|Collapsing|Summing|Aggregating|Coalescing)MergeTree`)
	// These read other tables, which may be on other servers only.
	forwards    = regexp.MustCompile(`^(?:Distributed|MaterializedView|Merge|Buffer)\b`)
	skipsShards = regexp.MustCompile(`^Distributed.* SETTINGS .*\bskip_unavailable_shards = '?(?i:1|true)`)
)

func (c *conn) Table(ctx context.Context, name []string) (*dialects.Table, error) {
	table := &dialects.Table{From: dialect.QuoteName(name...), Name: name[len(name)-1]}
	var err error
	if table.Schema, err = c.describe(ctx, table.From); err != nil {
		return nil, err
	}
	engine, rows, err := c.storage(ctx, name[:len(name)-1], table.Name)
	final := mergesRows.MatchString(engine)
	switch {
	case skipsShards.MatchString(engine):
		return nil, errors.New("this table has skip_unavailable_shards, with which ClickHouse returns partial results silently; read one without it")
	case forwards.MatchString(engine):
		final, err = c.takesFinal(ctx, table.From)
	}
	table.Storage = func(context.Context) (dialects.Storage, error) {
		return dialects.Storage{Stored: rows > 0 || strings.HasPrefix(engine, "Distributed"), Rows: rows}, nil
	}
	if final {
		table.Unmerged = new(*table)
		table.From, table.Storage = table.From+" FINAL", nil
	}
	return table, err
}

// takesFinal asks the tables behind one. Those that merge no rows refuse.
func (c *conn) takesFinal(ctx context.Context, from string) (bool, error) {
	_, err := dialects.Texts(ctx, c, "SELECT count() FROM "+from+" FINAL WHERE 0") // LIMIT 0 need not wait for a shard
	if err != nil && strings.Contains(err.Error(), "support FINAL") {
		return false, nil
	}
	return err == nil, err
}

// storage returns a table's engine, with its arguments, and its size if that is known.
func (c *conn) storage(ctx context.Context, namespace []string, table string) (engine string, rows int64, err error) {
	found, err := dialects.Texts(ctx, c, "SELECT engine_full, engine, total_rows FROM system.tables WHERE database = "+
		database(namespace)+" AND name = "+dialect.QuoteText(table))
	if len(found) == 0 {
		return "", 0, err
	}
	rows, _ = strconv.ParseInt(found[0][2], 10, 64) // NULL for a view
	return cmp.Or(found[0][0], found[0][1]), rows, err
}

func database(namespace []string) string {
	if len(namespace) == 0 || namespace[0] == "" {
		return "currentDatabase()"
	}
	return dialect.QuoteText(namespace[0])
}

func (c *conn) Tables(ctx context.Context, namespace []string) ([]string, error) {
	return dialects.Names(ctx, c, "SELECT name FROM system.tables WHERE NOT startsWith(name, '.inner') AND database = "+database(namespace))
}
