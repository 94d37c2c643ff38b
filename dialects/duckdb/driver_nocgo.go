//go:build !cgo

package duckdb

import (
	"context"
	"database/sql"
	"errors"
)

func openDB(context.Context, string, []string) (*sql.DB, error) {
	return nil, errors.New("this build of Assay reads warehouses only; to read files, use one built with CGO_ENABLED=1")
}

func classify(err error) error { return err }
