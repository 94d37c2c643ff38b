package trino

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/assay-dq/assay/dialects"
)

// Engine connects to Trino.
var Engine = dialects.Engine{Schemes: []string{"trino", "trino+https"}, Open: open}

// The driver has only this one setting for all connections, by default 30 seconds.
func init() { trino.DefaultCancelQueryTimeout = dialects.CancelTimeout }

type conn struct {
	db     *sql.DB
	schema string // the default one
}

func open(ctx context.Context, config dialects.Config) (dialects.Conn, error) {
	scheme := "http"
	if strings.HasSuffix(config.URL.Scheme, "+https") {
		scheme = "https"
	} else if _, given := config.URL.User.Password(); given {
		return nil, errors.New("a password needs TLS; use trino+https://")
	}
	config.ResolvePaths("SSLCertPath", "SSLClientCertPath", "SSLClientKeyPath")
	options, err := trino.ParseDSN(config.URL.DSN(scheme))
	if err != nil {
		return nil, err
	}
	options.TimeZone = "UTC" // the driver would take the client's
	options.Source, options.ClientInfo = cmp.Or(config.URL.Query.Get("source"), "assay"), cmp.Or(options.ClientInfo, config.Client)
	if options.RequestRetryMaxAttempts == nil { // by default an unreachable server is tried for minutes
		options.RequestRetryMaxAttempts = new(4)
	}
	if options.SessionProperties == nil {
		options.SessionProperties = map[string]string{}
	}
	maps.Copy(options.SessionProperties, config.Settings)
	connector, err := trino.NewConnector(options)
	if err != nil {
		return nil, err
	}
	c := &conn{db: sql.OpenDB(connector), schema: options.Schema}
	c.db.SetMaxIdleConns(config.MaxQueries)
	ctx, cancel := context.WithTimeout(ctx, dialects.ConnectTimeout)
	defer cancel()
	// The driver connects on first use; a transaction is the cheapest way to ask.
	if _, err := dialects.Retry(ctx, startingUp, func() (any, error) { return nil, c.transact(ctx, func(*sql.Tx) error { return nil }) }); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func startingUp(err error) bool {
	failure, ok := errors.AsType[*trino.ErrTrino](err)
	return ok && failure.ErrorName == "SERVER_STARTING_UP"
}

func (*conn) Dialect() *dialects.Dialect { return dialect }

func (c *conn) Close() error { return c.db.Close() }

func (c *conn) Query(ctx context.Context, query string, row func([]any) error) error {
	return c.run(ctx, query, func(rows *sql.Rows) error { return dialects.EachRow(rows, row) })
}

// run passes no arguments, which would move the SQL into a header.
func (c *conn) run(ctx context.Context, query string, read func(*sql.Rows) error) error {
	defer dialects.Trace(ctx, query)()
	return classify(c.transact(ctx, func(tx *sql.Tx) error {
		rows, err := tx.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		defer rows.Close() // this cancels a statement that is still running
		return read(rows)
	}))
}

func (c *conn) transact(ctx context.Context, use func(*sql.Tx) error) error {
	tx, err := c.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // nothing was written, and a failed statement has ended it already
	return use(tx)
}

var interruptions = []string{
	"EXCEEDED_TIME_LIMIT", "USER_CANCELED", "ADMINISTRATIVELY_KILLED", "ABANDONED_QUERY", "SERVER_SHUTTING_DOWN", "QUERY_QUEUE_FULL",
}

func classify(err error) error {
	failure, ok := errors.AsType[*trino.ErrTrino](err)
	if !ok || slices.Contains(interruptions, failure.ErrorName) {
		return dialects.Interruption(err)
	}
	message := failure.Message
	if place, rest, found := strings.Cut(message, ": "); found && strings.HasPrefix(place, "line ") {
		message = rest // a place in generated SQL means nothing to the user
	}
	return &dialects.Rejection{Message: message}
}
