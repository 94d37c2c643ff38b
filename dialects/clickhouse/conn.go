package clickhouse

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/assay-dq/assay/dialects"
)

// Engine connects to ClickHouse.
var Engine = dialects.Engine{Schemes: []string{"clickhouse", "clickhouse+http", "clickhouse+https"}, Open: open}

type conn struct {
	db driver.Conn
	// settings go with each statement. A readonly=1 user may set none, so no answer depends on them.
	settings    clickhouse.Settings
	serverIsUTC bool
}

func open(ctx context.Context, config dialects.Config) (dialects.Conn, error) {
	scheme, port := strings.TrimPrefix(config.URL.Scheme, "clickhouse+"), "9000"
	if scheme == "https" {
		config.URL.Query.Set("secure", "true")
	}
	authorities, err := takeAuthorities(config)
	if err != nil {
		return nil, err
	}
	options, err := clickhouse.ParseDSN(config.URL.DSN(scheme))
	switch {
	case err != nil:
		return nil, err
	case options.TLS != nil:
		port, options.TLS.RootCAs = "9440", authorities
	case authorities != nil:
		return nil, errors.New("sslrootcert needs TLS; add secure=true, or use clickhouse+https://")
	}
	// The driver's debug=true would write to standard output, among the results.
	options.Debugf = func(format string, args ...any) { fmt.Fprintln(os.Stderr, config.Redact(fmt.Sprintf(format, args...))) } //nolint:staticcheck // Logger ignores debug=true
	for i, address := range options.Addr {
		if options.Protocol == clickhouse.Native && !hasPort.MatchString(address) {
			options.Addr[i] += ":" + port
		}
	}
	for name, value := range config.Settings {
		options.Settings[name] = value
	}
	options.MaxOpenConns, options.MaxIdleConns = 2*config.MaxQueries, config.MaxQueries // room for KILL QUERY
	program, job, _ := strings.Cut(config.Client, " ")
	options.ClientInfo.Products = append(options.ClientInfo.Products, struct{ Name, Version string }{program, job})
	if options.ReadTimeout == 0 { // the default ends any statement after five minutes
		options.ReadTimeout = 7 * 24 * time.Hour
	}
	if options.DialTimeout == 0 {
		options.DialTimeout = dialects.ConnectTimeout
	}
	options.DialStrategy = dial
	db, err := clickhouse.Open(options)
	if err != nil {
		return nil, err
	}
	c := &conn{db: db}
	if err := c.readProfile(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return c, nil
}

// takeAuthorities reads and removes the URL's sslrootcert, as the driver has no option for a private authority.
func takeAuthorities(config dialects.Config) (*x509.CertPool, error) {
	const option = "sslrootcert"
	if !config.URL.Query.Has(option) {
		return nil, nil
	}
	path, pool := config.Path(config.URL.Query.Get(option)), x509.NewCertPool()
	config.URL.Query.Del(option)
	text, err := os.ReadFile(path)
	if err == nil && !pool.AppendCertsFromPEM(text) {
		err = fmt.Errorf("%s holds no certificate in PEM form", path)
	}
	return pool, err
}

// dial can be interrupted, which the driver's native handshake cannot.
func dial(ctx context.Context, id int, options *clickhouse.Options, one clickhouse.Dial) (clickhouse.DialResult, error) {
	return dialects.Abandon(ctx, func() (clickhouse.DialResult, error) {
		return dialects.Retry(ctx, nil, func() (clickhouse.DialResult, error) {
			return clickhouse.DefaultDialStrategy(hiddenDeadline{ctx}, id, options, one)
		})
	})
}

// hiddenDeadline still ends on time, but the driver cannot turn its deadline into max_execution_time,
// which a readonly=1 user may not set.
type hiddenDeadline struct{ context.Context }

func (hiddenDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

var hasPort = regexp.MustCompile(`:\d+$`)

// readProfile refuses settings that silently cut results short, and picks those to send.
func (c *conn) readProfile(ctx context.Context) error {
	rows, err := dialects.Texts(ctx, c, `SELECT name, value, timezone() FROM system.settings
WHERE name = 'readonly' OR (name LIKE '%overflow_mode%' AND value != 'throw')
  OR (name IN ('limit', 'offset', 'skip_unavailable_shards', 'distributed_group_by_no_merge') AND value != '0')`)
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return errors.New("this user's settings cut results short; remove any limit or offset from its profile")
	}
	for _, row := range rows {
		if row[0] != "readonly" {
			return fmt.Errorf("this user has %s = %s, with which ClickHouse returns partial results silently; use a profile without it", row[0], row[1])
		}
		c.serverIsUTC = slices.Contains([]string{"UTC", "Etc/UTC"}, row[2])
		if row[1] != "1" {
			c.settings = clickhouse.Settings{
				"max_query_size": 64 << 20, // the default is 256 kB
				"cancel_http_readonly_queries_on_client_close": 1, // for a statement that KILL QUERY overtook
			}
		}
		if row[1] == "0" {
			// Level 2 forbids writing, but unlike 1 it leaves table functions such as s3 usable.
			c.settings["readonly"] = 2
		}
	}
	return nil
}

func (*conn) Dialect() *dialects.Dialect { return dialect }

func (c *conn) Close() error { return c.db.Close() }

func (c *conn) Query(ctx context.Context, sql string, row func([]any) error) error {
	defer dialects.Trace(ctx, sql)()
	id := "assay-" + rand.Text()
	// The driver is stopped only after the server is told, and never sees a deadline.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	killed := make(chan struct{})
	keep := context.AfterFunc(ctx, func() {
		defer close(killed)
		c.kill(id)
		stop()
	})
	err := c.query(clickhouse.Context(running, clickhouse.WithQueryID(id), clickhouse.WithSettings(c.settings)), sql, row)
	if !keep() {
		<-killed
		return ctx.Err()
	}
	return classify(err)
}

// query passes no arguments, which would make the driver rewrite ? and {a:b} in the SQL.
func (c *conn) query(ctx context.Context, sql string, row func([]any) error) error {
	rows, err := c.db.Query(ctx, sql)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns := rows.ColumnTypes()
	for rows.Next() {
		cells := make([]any, len(columns))
		for i, column := range columns {
			cells[i] = reflect.New(column.ScanType()).Interface()
		}
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		if err := row(cells); err != nil {
			return err
		}
	}
	return rows.Err() // an error may come after the first rows
}

// kill is needed because over HTTP a statement outlives its connection.
func (c *conn) kill(id string) {
	ctx, stop := context.WithCancel(context.Background())
	defer time.AfterFunc(dialects.CancelTimeout, stop).Stop()
	defer stop()
	_ = c.db.Exec(ctx, "KILL QUERY WHERE query_id = "+dialect.QuoteText(id)+" AND user = currentUser() ASYNC") // the caller is leaving either way
}

var (
	httpException = regexp.MustCompile(`(?s)Code: (\d+)\. DB::Exception: (.*)`)
	generatedSQL  = regexp.MustCompile(`(?s)(?:[.:]? [Ii]n scope .*?|: while executing .*?|: [Ww]hile processing .*?)(\. Maybe you meant: \[.*?\]|$)|\(version .*`)
	// TIMEOUT_EXCEEDED, TOO_MANY_SIMULTANEOUS_QUERIES, QUERY_WAS_CANCELLED, DEADLOCK_AVOIDED, AUTHENTICATION_FAILED, and
	// of a shard: ATTEMPT_TO_READ_AFTER_EOF, SOCKET_TIMEOUT, NETWORK_ERROR, ALL_CONNECTION_TRIES_FAILED
	interruptions = []int{159, 202, 394, 473, 516, 32, 209, 210, 279}
)

func classify(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, clickhouse.ErrAcquireConnTimeout) { // its text blames the pool, which always has room
		return errors.New("the server did not answer within dial_timeout")
	}
	var code int
	var message string
	if exception, ok := errors.AsType[*clickhouse.Exception](err); ok {
		code, message = int(exception.Code), exception.Message
	} else if parts := httpException.FindStringSubmatch(err.Error()); parts != nil {
		code, _ = strconv.Atoi(parts[1])
		message = parts[2]
	} else {
		return dialects.Interruption(err)
	}
	message = strings.TrimSpace(generatedSQL.ReplaceAllString(message, "$1"))
	if slices.Contains(interruptions, code) {
		return errors.New(message)
	}
	if strings.Contains(message, "Max query size exceeded") {
		message = "the statement is longer than max_query_size, which a readonly=1 user cannot raise; raise it in the user's profile, or use readonly=2"
	}
	return &dialects.Rejection{Message: message}
}
