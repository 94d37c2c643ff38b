//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/assay-dq/assay/dialects"
)

// openDB starts DuckDB, with Assay's functions added.
func openDB(ctx context.Context, dsn string, setup []string) (*sql.DB, error) {
	connector, err := duckdb.NewConnector(dsn, func(execer driver.ExecerContext) error {
		for _, statement := range setup {
			if _, err := execer.ExecContext(context.Background(), statement, nil); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	first, err := db.Conn(ctx)
	if err == nil {
		err = errors.Join(addFunctions(first), first.Close())
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func classify(err error) error {
	if failure, ok := errors.AsType[*duckdb.Error](err); ok && failure.Type != duckdb.ErrorTypeInterrupt {
		return &dialects.Rejection{Message: tidy(failure.Msg)}
	}
	return err
}
