// Package store keeps runs, in SQLite or PostgreSQL, and reads them back as history.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the driver

	"github.com/assay-dq/assay/dialects"
)

// Format is the version of the tables: the number of migrations.
const Format = 1

//go:embed migrations
var migrations embed.FS

// Store is the results of one job with one set of variables. It connects on first use.
type Store struct {
	job, variables string
	name           string // for messages, with no secret
	backend
	describe func(error) string // with no secret

	mu sync.Mutex
	db *sql.DB
}

// backend is what differs between the databases.
type backend struct {
	// connect returns nil if there is nothing to read and it may not create it.
	connect func(create bool) (*sql.DB, error)
	// lock, if set, makes a transaction the only writer of the number $1. hasFormat tells whether assay_format exists.
	lock, hasFormat string
	// lookUp joins the values v that meet a condition, in a way that makes the database search them for each series.
	lookUp string
	types  *strings.Replacer
	// parameter names the next of a statement's many, from 1.
	parameter func(n int) string
}

// SQLite is a store in a file.
func SQLite(path, job, variables string) *Store {
	return &Store{job: job, variables: variables, name: path, describe: error.Error, backend: backend{
		connect: func(create bool) (*sql.DB, error) {
			if _, err := os.Stat(path); !create && errors.Is(err, fs.ErrNotExist) {
				return nil, nil
			}
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return nil, err
			}
			// A writer takes its lock at the start, where it can wait for it.
			return sql.Open("sqlite", "file:"+url.PathEscape(path)+"?_txlock=immediate&_pragma=busy_timeout(120000)&_pragma=cache_size(-65536)")
		},
		hasFormat: "SELECT count(*) > 0 FROM sqlite_master WHERE name = 'assay_format'",
		lookUp:    "assay_values v ON %s",
		types:     strings.NewReplacer("{time}", "TEXT", "{clustered}", "WITHOUT ROWID", "{segment}", "segment"),
		parameter: func(int) string { return "?" }, // it searches all the names for each one that has a number
	}}
}

// PostgreSQL is a store in the first schema of a database's search path. explain rewords the driver's errors.
func PostgreSQL(address dialects.URL, explain func(error) error, job, variables string) *Store {
	describe := func(err error) string { return dialects.Config{URL: address}.Redact(explain(err).Error()) }
	return &Store{job: job, variables: variables, name: address.String(), describe: describe, backend: backend{
		connect: func(bool) (*sql.DB, error) {
			config, err := pgx.ParseConfig(address.DSN("postgres"))
			if err != nil {
				return nil, err
			}
			if config.DefaultQueryExecMode = pgx.QueryExecModeExec; config.ConnectTimeout == 0 { // the mode works through PgBouncer
				config.ConnectTimeout = dialects.ConnectTimeout
			}
			return stdlib.OpenDB(*config), nil
		},
		lock:      "SELECT pg_advisory_xact_lock($1)",
		hasFormat: "SELECT count(*) > 0 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'assay_format'",
		lookUp:    "LATERAL (SELECT * FROM assay_values v WHERE %s OFFSET 0) v",
		types:     strings.NewReplacer("{time}", "timestamptz", "{clustered}", "", "{segment}", "segment::json"),
		parameter: func(n int) string { return "$" + strconv.Itoa(n) },
	}}
}

// Close ends the connection.
func (s *Store) Close() error {
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

// use runs an action on tables of the current format. Unless it may create them, it does nothing where there are none.
func (s *Store) use(ctx context.Context, what string, create bool, action func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ready, err := s.prepare(ctx, create)
	if ready && err == nil {
		err = action()
	}
	if err != nil {
		return fmt.Errorf("cannot %s the store %s: %s", what, s.name, s.describe(err))
	}
	return nil
}

func (s *Store) prepare(ctx context.Context, create bool) (ready bool, err error) {
	if s.db == nil {
		if s.db, err = s.connect(create); s.db == nil {
			return false, err
		}
	}
	format, err := s.format(ctx, s.db)
	if err != nil || format == Format || (format == 0 && !create) {
		return format == Format, err
	}
	return true, s.write(ctx, "format", func(tx *sql.Tx) error { return s.migrate(ctx, tx) })
}

type querier interface {
	QueryRowContext(context.Context, string, ...any) *sql.Row
}

func (s *Store) format(ctx context.Context, db querier) (format int, err error) {
	var exists bool
	if err := db.QueryRowContext(ctx, s.hasFormat).Scan(&exists); !exists {
		return 0, err
	}
	if err = db.QueryRowContext(ctx, "SELECT max(version) FROM assay_format").Scan(&format); format > Format {
		err = fmt.Errorf("it has format %d, which is newer than this Assay's %d; upgrade Assay", format, Format)
	}
	return format, err
}

// migrate looks at the format again, as another process may have held the lock first.
func (s *Store) migrate(ctx context.Context, tx *sql.Tx) error {
	format, err := s.format(ctx, tx)
	for version := format + 1; err == nil && version <= Format; version++ {
		script, _ := migrations.ReadFile(fmt.Sprintf("migrations/%d.sql", version)) // they are embedded
		_, err = tx.ExecContext(ctx, fmt.Sprintf("%s\nCREATE TABLE IF NOT EXISTS assay_format (version INTEGER NOT NULL);\nINSERT INTO assay_format VALUES (%d)",
			s.types.Replace(string(script)), version))
	}
	return err
}

// write runs one transaction, alone among those with that lock.
func (s *Store) write(ctx context.Context, lock string, action func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	if s.lock != "" {
		_, err = tx.ExecContext(ctx, s.lock, id(lock))
	}
	if err == nil {
		err = action(tx)
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}
