package duckdb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

type conn struct {
	db      *sql.DB
	resolve func(path string) string
	// inMemory says that the database is Assay's own, so that it may load files into it.
	inMemory                  bool
	loadedTables, loadedBytes atomic.Int64
}

// spillFolders has one name for each database file, as DuckDB refuses to open a file again with other settings.
var spillFolders sync.Map

func open(ctx context.Context, config dialects.Config) (dialects.Conn, error) {
	c := &conn{resolve: config.Path, inMemory: config.URL.Address == ""}
	options := maps.Clone(config.URL.Query)
	for name, value := range config.Settings {
		options.Set(name, value)
	}
	path, spill := config.URL.Address, any(rand.Text())
	if path != "" {
		path = c.resolve(path)
		spill, _ = spillFolders.LoadOrStore(path, spill)
		options.Set("access_mode", "read_only")
	}
	if !options.Has("temp_directory") { // DuckDB makes it only if it must spill, and by default beside the data
		options.Set("temp_directory", filepath.Join(os.TempDir(), fmt.Sprint("assay-", spill)))
	}
	var err error
	c.db, err = openDB(ctx, path+"?"+options.Encode(), []string{
		"SET TimeZone = 'UTC'",
		"SET file_search_path = " + dialect.QuoteText(config.Dir),
	})
	if err != nil {
		return nil, classify(err)
	}
	c.db.SetMaxIdleConns(config.MaxQueries)
	return c, nil
}

func (*conn) Dialect() *dialects.Dialect { return dialect }

func (c *conn) Close() error { return c.db.Close() }

func (c *conn) Query(ctx context.Context, query string, row func([]any) error) error {
	defer dialects.Trace(ctx, query)()
	rows, err := c.db.QueryContext(ctx, query)
	if err != nil {
		return classify(err)
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	return classify(dialects.EachRow(rows, func(cells []any) error {
		for i, cell := range cells {
			if id, ok := cell.([]byte); ok && columns[i].DatabaseTypeName() == "UUID" {
				cells[i] = uuid.UUID(id).String()
			}
		}
		return row(cells)
	}))
}

var (
	errorKind    = regexp.MustCompile(`^[A-Za-z ]+ Error: `)
	blankLine    = regexp.MustCompile(`Original Line: \s+\nExpected Number`)
	quotedSQL    = regexp.MustCompile(`(?s)\s*LINE \d+:.*`)
	csvComplaint = regexp.MustCompile(`(?s)CSV Error on Line: (\d+)\nOriginal Line: .*?\n(Expected Number|Value with|Invalid unicode|Maximum line)([^\n]*).*?\n  file = ([^\n]*)`)
)

// tidy keeps the cause of an error, and drops DuckDB's advice on options that Assay does not have.
func tidy(message string) string {
	if parts := csvComplaint.FindStringSubmatch(message); parts != nil {
		cause := map[string]string{
			"Expected Number": "the row does not have as many cells as the header (" + strings.TrimPrefix(parts[3], " of Columns: ") +
				"); quote any cell that holds the delimiter, or set csv.delimiter or csv.skip",
			"Value with":      "a quote is not closed; double any quote inside a quoted cell",
			"Invalid unicode": `the text is not UTF-8; set csv.encoding, such as "latin-1" or "utf-16"`,
			"Maximum line":    "the row is longer than 2 MB; look for a quote that is not closed",
		}[parts[2]]
		if blankLine.MatchString(message) {
			cause = "the line holds only spaces; remove them"
		}
		return fmt.Sprintf("%s:%s: %s", parts[4], parts[1], strings.Replace(cause, " Found: ", " wanted, found ", 1))
	}
	if strings.Contains(message, "CSV Parser state machine reached an invalid state") {
		return "the file mixes Windows and Unix line ends, or has a stray quote; save it again with one kind of line end"
	}
	message, _, _ = strings.Cut(message, "\nPossible fixes:")
	if cause, _, cut := strings.Cut(message, "\nPossible solutions:"); cut && strings.HasPrefix(message, "Out of Memory") {
		message = strings.TrimSpace(cause) + "; DuckDB ran out of memory, so raise the connection's memory_limit or lower its threads"
	}
	return strings.Join(strings.Fields(quotedSQL.ReplaceAllString(errorKind.ReplaceAllString(message, ""), "")), " ")
}

func (c *conn) Describe(ctx context.Context, query string) (metrics.Schema, error) {
	rows, err := dialects.Texts(ctx, c, "DESCRIBE "+query)
	return metrics.Map(rows, func(row []string) metrics.Column { return column(row[0], row[1]) }), err
}

func (c *conn) Table(ctx context.Context, name []string) (*dialects.Table, error) {
	table, err := dialects.Select(ctx, c, dialect.QuoteName(name...), name[len(name)-1])
	named := " WHERE table_name = " + dialect.QuoteText(table.Name) + " AND schema_name = " + schemaName(name[:len(name)-1])
	table.Storage = dialects.StorageBy(c, "SELECT estimated_size FROM duckdb_tables()"+named)
	table.PrimaryKey = func(ctx context.Context) ([]string, error) {
		return dialects.Names(ctx, c, "SELECT unnest(constraint_column_names) FROM duckdb_constraints()"+named+" AND constraint_type = 'PRIMARY KEY'")
	}
	return table, err
}

func (c *conn) Tables(ctx context.Context, namespace []string) ([]string, error) {
	return dialects.Names(ctx, c, "SELECT table_name FROM information_schema.tables WHERE table_schema = "+schemaName(namespace))
}

func schemaName(namespace []string) string {
	if len(namespace) == 0 {
		return "current_schema()"
	}
	return dialect.QuoteText(namespace[len(namespace)-1])
}
