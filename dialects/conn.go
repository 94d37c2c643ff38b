package dialects

import (
	"context"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/assay-dq/assay/metrics"
)

// Engine opens connections for some URL schemes.
type Engine struct {
	Schemes []string
	Open    func(context.Context, Config) (Conn, error)
}

// Config is what an Engine needs to connect.
type Config struct {
	URL URL
	// Settings are the engine's own, applied to each statement.
	Settings   map[string]string
	MaxQueries int
	// Client names Assay and the job, for the server's logs.
	Client string
	// Dir is the folder that relative paths start from.
	Dir string
}

// Path resolves a path that may be relative.
func (c Config) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Dir, path)
}

// ResolvePaths resolves those of the URL's options that name files.
func (c Config) ResolvePaths(options ...string) {
	for _, option := range options {
		if path := c.URL.Query.Get(option); path != "" && path != "system" { // libpq's name for the system's authorities
			c.URL.Query.Set(option, c.Path(path))
		}
	}
}

// Conn is a read-only connection, safe for concurrent use. Cancelling a context stops the
// statement on the server. An error is a *Rejection when the statement itself is at fault.
type Conn interface {
	Dialect() *Dialect
	// Query runs one SELECT and hands over each row, in the driver's types and in a slice that it may use again. See Decode.
	Query(ctx context.Context, sql string, row func([]any) error) error
	// Describe runs a SELECT that has no rows, and returns its columns.
	Describe(ctx context.Context, sql string) (metrics.Schema, error)
	// Table finds a table or view by its exact name.
	Table(ctx context.Context, name []string) (*Table, error)
	// Tables lists the names in a namespace; an empty one is the connection's default.
	Tables(ctx context.Context, namespace []string) ([]string, error)
	Close() error
}

// FileReader is a Conn that can read local files.
type FileReader interface {
	File(ctx context.Context, path string, options CSV) (*Table, error)
}

// CSV overrides what is detected about a CSV file.
type CSV struct {
	Delimiter string            `toml:"delimiter"`
	Encoding  string            `toml:"encoding"`
	Header    *bool             `toml:"header"`
	Skip      *int              `toml:"skip"`
	Nulls     []string          `toml:"nulls"`
	Decimal   string            `toml:"decimal"`
	Types     map[string]string `toml:"types"`
	EmptyRows string            `toml:"empty_rows"`
}

// Table is something to select from.
type Table struct {
	// From is its FROM clause, and Name what the user's SQL calls it.
	From, Name string
	// Query, if set, stands in for From. See Derived.
	Query  *Query
	Schema metrics.Schema
	// Storage looks up how it is kept. It is nil for one that is computed or parsed on each read.
	Storage func(context.Context) (Storage, error)
	// Load, if set, parses its files into a stored table, which takes as long as a few scans. It calls UseCopy, unless they are too large.
	Load func(context.Context) (Storage, error)
	// PrimaryKey, if set, looks up the names of its columns; none if it has none.
	PrimaryKey func(context.Context) ([]string, error)
	// Unmerged, if set, is the same table with the outdated versions of rows that a plain SELECT still shows.
	Unmerged *Table
	// Nulls, for a CSV file, are the texts that it reads as missing.
	Nulls []string
	// Notes tell the user how it was read, where that might surprise.
	Notes []string

	copied atomic.Value // the FROM clause of its copy
}

// UseCopy makes the statements that are printed from now on read the same rows from another FROM clause.
func (t *Table) UseCopy(from string) { t.copied.Store(from) }

// MayBeStored is false for a table that is surely computed or parsed on each read.
func (t *Table) MayBeStored() bool { return t.Storage != nil || t.copied.Load() != nil }

func (t *Table) from() string {
	if from, copied := t.copied.Load().(string); copied {
		return from
	}
	return t.From
}

// Origin is the table that a derived one reads, or else the table itself.
func (t *Table) Origin() *Table {
	for q := t.Query; q != nil; q = q.From {
		if q.Table != nil {
			return q.Table.Origin()
		}
	}
	return t
}

// Storage is what the catalogue says of a table.
type Storage struct {
	// Stored says that reading it is just a scan of stored columns, unlike reading a view.
	Stored bool
	// Rows estimates its size; 0 if unknown.
	Rows int64
}

// StorageBy returns a look-up by a query that gives a row, with the size, only for a stored table.
func StorageBy(conn Conn, sql string) func(context.Context) (Storage, error) {
	return func(ctx context.Context) (Storage, error) {
		sizes, err := Names(ctx, conn, sql)
		if len(sizes) == 0 {
			return Storage{}, err
		}
		rows, _ := strconv.ParseInt(sizes[0], 10, 64) // NULL is unknown
		return Storage{Stored: true, Rows: rows}, err
	}
}

// Select describes the table that a FROM clause gives.
func Select(ctx context.Context, conn Conn, from, name string) (*Table, error) {
	schema, err := conn.Describe(ctx, NoRows("SELECT * FROM "+from))
	return &Table{From: from, Name: name, Schema: schema}, err
}

// Texts runs a look-up whose cells are all wanted as text. NULL is "".
func Texts(ctx context.Context, conn Conn, sql string) (rows [][]string, err error) {
	err = conn.Query(ctx, sql, func(row []any) error {
		rows = append(rows, metrics.Map(row, func(cell any) string {
			text, _ := cellText(cell)
			return text
		}))
		return nil
	})
	return rows, err
}

// Names runs a look-up of one column.
func Names(ctx context.Context, conn Conn, sql string) ([]string, error) {
	rows, err := Texts(ctx, conn, sql)
	return metrics.Map(rows, func(row []string) string { return row[0] }), err
}

// Rejection is an engine's refusal of one statement. Other statements may still work.
type Rejection struct{ Message string }

func (r *Rejection) Error() string { return r.Message }

type tracerKey struct{}

// WithTracer returns a context under which connections report each statement that they send.
func WithTracer(ctx context.Context, tracer func(sql string, elapsed time.Duration)) context.Context {
	return context.WithValue(ctx, tracerKey{}, tracer)
}

// Trace starts timing a statement. A connection calls the result when the statement ends.
func Trace(ctx context.Context, sql string) func() {
	start := time.Now()
	return func() {
		if tracer, ok := ctx.Value(tracerKey{}).(func(string, time.Duration)); ok {
			tracer(sql, time.Since(start))
		}
	}
}
