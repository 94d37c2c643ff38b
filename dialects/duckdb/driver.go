//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strconv"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/assay-dq/assay/dialects"
)

// openDB starts DuckDB, with Assay's edit distance added.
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
		err = errors.Join(duckdb.RegisterScalarUDF(first, editDistanceFunction, editDistanceUDF{}), first.Close())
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

// editDistanceUDF answers in text, the one type that the driver can write by the chunk.
type editDistanceUDF struct{}

func (editDistanceUDF) Config() duckdb.ScalarFuncConfig {
	text, _ := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR) // primitive types cannot fail
	integer, _ := duckdb.NewTypeInfo(duckdb.TYPE_INTEGER)
	return duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{text, text, integer}, ResultTypeInfo: text}
}

func (editDistanceUDF) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: editDistances}
}

// editDistances serves a chunk of rows, reading DuckDB's texts in place. The bound is a constant.
func editDistances(_ context.Context, state *duckdb.ChunkIteratorState) error {
	chunk := state.GetInputChunk()
	var texts [2]duckdb.VectorView[string]
	for i := range texts {
		vector, err := chunk.GetVector(i)
		if err == nil {
			texts[i], err = duckdb.GetVectorView[string](vector)
		}
		if err != nil || chunk.GetSize() == 0 {
			return err
		}
	}
	bound, err := chunk.GetValue(2, 0)
	if err != nil {
		return err
	}
	results, err := duckdb.GetVectorWriter[string](state.GetResultVector())
	if err != nil {
		return err
	}
	var scratch []int
	for row := range chunk.GetSize() {
		a, _, _ := texts[0].GetValueBorrowed(row) // the row is in range, and DuckDB sees to NULL
		b, _, _ := texts[1].GetValueBorrowed(row)
		if err := results.Set(row, strconv.Itoa(editDistance(a, b, int(bound.(int32)), &scratch))); err != nil {
			return err
		}
	}
	return nil
}
