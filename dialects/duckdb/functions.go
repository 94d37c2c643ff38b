//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/dateformat"
)

// function is a scalar function that serves a chunk of rows at a time. Its types end with the result's.
type function struct {
	types []duckdb.Type
	serve func(*duckdb.ChunkIteratorState) error
}

func (f function) Config() duckdb.ScalarFuncConfig {
	infos := metrics.Map(f.types, func(t duckdb.Type) duckdb.TypeInfo {
		info, _ := duckdb.NewTypeInfo(t) // primitive types cannot fail
		return info
	})
	return duckdb.ScalarFuncConfig{InputTypeInfos: infos[:len(infos)-1], ResultTypeInfo: infos[len(infos)-1]}
}

func (f function) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: func(_ context.Context, rows *duckdb.ChunkIteratorState) error { return f.serve(rows) }}
}

func addFunctions(conn *sql.Conn) error {
	const text, double, integer = duckdb.TYPE_VARCHAR, duckdb.TYPE_DOUBLE, duckdb.TYPE_INTEGER
	return errors.Join(
		duckdb.RegisterScalarUDFSet(conn, editDistanceFunction,
			function{[]duckdb.Type{text, text, integer, integer}, editDistances},
			function{[]duckdb.Type{double, double, integer, integer}, editDistances}),
		duckdb.RegisterScalarUDF(conn, dateLayoutFunction, function{[]duckdb.Type{text, text, duckdb.TYPE_BOOLEAN}, fitLayout}),
	)
}

func editDistances(rows *duckdb.ChunkIteratorState) error {
	var scratch []int
	var x, y []byte
	for row, err := range rows.Rows() {
		if err != nil {
			return err
		}
		a, b, bound := *row.GetValuePtr(0), *row.GetValuePtr(1), int((*row.GetValuePtr(2)).(int32))
		var distance int
		if text, ok := a.(string); ok {
			distance = editDistance(text, b.(string), bound, &scratch)
		} else {
			x, y = appendDouble(x[:0], a.(float64)), appendDouble(y[:0], b.(float64))
			distance = bandedDistance(x, y, bound, &scratch)
		}
		if err := row.SetResult(int32(distance)); err != nil {
			return err
		}
	}
	return nil
}

// appendDouble prints as the dialect's OpText does.
func appendDouble(text []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case f == 0:
		return append(text, "0.0"...)
	case math.IsInf(f, 0):
		return append(text, metrics.FloatValue(f).String()...)
	case size < 1e-4 || size >= 1e16:
		return strconv.AppendFloat(text, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(text, f, 'f', -1, 64), ".0"...)
	}
	return strconv.AppendFloat(text, f, 'f', -1, 64)
}

func fitLayout(rows *duckdb.ChunkIteratorState) error {
	var layout dateformat.Layout
	for row, err := range rows.Rows() {
		if err != nil {
			return err
		}
		if layout.Lowest == "" { // the format is a constant
			format, _ := dateformat.Parse(strings.Clone((*row.GetValuePtr(1)).(string)))
			layout, _ = format.Layout()
		}
		if err := row.SetResult(layout.Passes((*row.GetValuePtr(0)).(string))); err != nil {
			return err
		}
	}
	return nil
}
