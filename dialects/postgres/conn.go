package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/assay-dq/assay/dialects"
)

// Engine connects to PostgreSQL.
var Engine = dialects.Engine{Schemes: []string{"postgres", "postgresql"}, Open: open}

// required are the settings that the generated SQL and the guard on users' SQL rely on.
var required = map[string]string{
	"TimeZone": "UTC", "DateStyle": "ISO, YMD", "extra_float_digits": "3",
	"standard_conforming_strings": "on", "client_encoding": "UTF8",
}

// tuning may be overridden. Compiling a statement with many aggregates takes longer than it saves.
var tuning = map[string]string{"jit": "off"}

// fallbacks replace a value of the server's, unless the user gives one.
var fallbacks = []struct{ name, unfit, value string }{
	// With the default of 4 MB, the server sorts the whole table to group it by a few columns, as it overestimates their groups.
	{"work_mem", "pg_size_bytes(current_setting('work_mem')) < 64 << 20", "64MB"},
	// By default a reader waits for ever behind a migration.
	{"lock_timeout", "current_setting('lock_timeout') = '0'", "30s"},
}

type conn struct {
	pool    *pgxpool.Pool
	dialect *dialects.Dialect
	// configure applies the settings for one transaction only, which PgBouncer allows.
	configure string
	settings  [][]byte
}

// ResolvePaths resolves the files that the URL's options name.
func ResolvePaths(config dialects.Config) {
	config.ResolvePaths("sslrootcert", "sslcert", "sslkey", "passfile")
}

func open(ctx context.Context, config dialects.Config) (dialects.Conn, error) {
	ResolvePaths(config)
	options, err := pgxpool.ParseConfig(config.URL.DSN("postgres"))
	if err != nil {
		return nil, err
	}
	options.MaxConns = int32(config.MaxQueries)
	if options.ConnConfig.ConnectTimeout == 0 {
		options.ConnConfig.ConnectTimeout = dialects.ConnectTimeout
	}
	if options.ConnConfig.RuntimeParams["application_name"] == "" {
		options.ConnConfig.RuntimeParams["application_name"] = config.Client
	}
	// The default handler only drops the socket, which leaves the statement running.
	options.ConnConfig.BuildContextWatcherHandler = func(c *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: c, DeadlineDelay: dialects.CancelTimeout}
	}
	pool, err := pgxpool.NewWithConfig(ctx, options)
	if err != nil {
		return nil, err
	}
	c := &conn{pool: pool}
	var calls []string
	for _, settings := range []map[string]string{tuning, config.Settings, required} {
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			c.settings = append(c.settings, []byte(name), []byte(settings[name]))
			calls = append(calls, fmt.Sprintf("set_config($%d, $%d, true)", len(c.settings)-1, len(c.settings)))
		}
	}
	for _, f := range fallbacks {
		if _, given := config.Settings[f.name]; !given {
			calls = append(calls, fmt.Sprintf("CASE WHEN %s THEN set_config('%s', '%s', true) END", f.unfit, f.name, f.value))
		}
	}
	c.configure = "SELECT " + strings.Join(calls, ", ")
	facts, err := dialects.Texts(ctx, c, serverFacts)
	if err != nil {
		_ = c.Close() // the first error says more
		return nil, err
	}
	version, _ := strconv.Atoi(facts[0][0])
	c.dialect = newDialect(server{version: version, fuzzySchema: facts[0][1], unicodeCollation: facts[0][2]})
	return c, nil
}

const serverFacts = `SELECT current_setting('server_version_num'),
  (SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'fuzzystrmatch'),
  coalesce((SELECT collname FROM pg_collation
    WHERE collname IN ('pg_c_utf8', 'C.utf8', 'en_US.utf8') AND getdatabaseencoding() = 'UTF8'
    ORDER BY collname <> 'pg_c_utf8', collname LIMIT 1), 'default')`

func (c *conn) Dialect() *dialects.Dialect { return c.dialect }

// Close does not wait out the 15 seconds that the driver gives a server that has stopped answering.
func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, err := dialects.Abandon(ctx, func() (any, error) {
		c.pool.Close()
		return nil, nil
	})
	return err
}

func (c *conn) Query(ctx context.Context, sql string, row func([]any) error) error {
	_, err := c.run(ctx, sql, row)
	return err
}

// States of a connection or a statement, from the manual's list of error codes.
const (
	tooManyConnections = "53300"
	lockNotAvailable   = "55P03"
	cannotConnectNow   = "57P03"
)

func state(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

// acquire shares the connections that it has, if the role or the server allows no more.
func (c *conn) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	notReady := func(err error) bool { return state(err) == cannotConnectNow || state(err) == tooManyConnections }
	for {
		pooled, err := dialects.Retry(ctx, notReady, func() (*pgxpool.Conn, error) { return c.pool.Acquire(ctx) })
		if pool := c.pool.Stat(); state(err) != tooManyConnections || pool.AcquiredConns()+pool.IdleConns() == 0 {
			return pooled, Explain(err)
		}
	}
}

var attemptNoise = regexp.MustCompile(`^\S+ \(\S+\): (?:dial error: |server error: (?:FATAL: )?)?`)

// Explain gives each cause of a failed connection once, on one line. The driver lists every attempt,
// with TLS and without. Other errors stay as they are.
func Explain(err error) error {
	failure, ok := errors.AsType[*pgconn.ConnectError](err)
	if !ok {
		return err
	}
	var causes []string
	for attempt := range strings.Lines(failure.Unwrap().Error()) {
		if cause := attemptNoise.ReplaceAllString(strings.TrimSpace(attempt), ""); !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	return errors.New(strings.Join(causes, "; "))
}

// run sends the whole transaction in one round trip. The extended protocol takes only one
// statement at a time, and unnamed ones work through PgBouncer.
func (c *conn) run(ctx context.Context, sql string, row func([]any) error) (fields []pgconn.FieldDescription, err error) {
	pooled, err := c.acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer pooled.Release() // this closes a connection whose transaction has failed
	defer dialects.Trace(ctx, sql)()
	var batch pgconn.Batch
	batch.ExecParams("BEGIN READ ONLY", nil, nil, nil, nil)
	batch.ExecParams(c.configure, c.settings, nil, nil, nil)
	batch.ExecParams(sql, nil, nil, nil, nil)
	batch.ExecParams("ROLLBACK", nil, nil, nil, nil)
	const wanted = 2
	results := pooled.Conn().PgConn().ExecBatch(ctx, &batch)
	for i := 0; err == nil && results.NextResult(); i++ {
		reader := results.ResultReader()
		if i == wanted {
			fields = slices.Clone(reader.FieldDescriptions())
			for err == nil && reader.NextRow() {
				err = row(cells(reader.Values()))
			}
		}
		_, _ = reader.Close() // results.Close returns the same error
	}
	if closeErr := results.Close(); closeErr != nil {
		err = closeErr
	}
	return fields, classify(err)
}

func cells(values [][]byte) []any {
	row := make([]any, len(values))
	for i, value := range values {
		if value != nil {
			row[i] = string(value)
		}
	}
	return row
}

// classify tells a statement's own fault from a lost connection (08), a lock that
// timed out (55) and a cancellation (57).
func classify(err error) error {
	if state(err) == lockNotAvailable {
		return errors.New("timed out waiting for a lock that another session holds on the table; try later, or raise lock_timeout in the connection's settings")
	}
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || slices.Contains([]string{"08", "55", "57"}, pgErr.Code[:2]) {
		return dialects.Interruption(err)
	}
	if strings.HasPrefix(pgErr.Hint, "Perhaps") {
		return &dialects.Rejection{Message: pgErr.Message + ". " + pgErr.Hint}
	}
	return &dialects.Rejection{Message: pgErr.Message}
}
