//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/dateformat"
)

// function is a scalar function that serves a chunk of rows at a time. Its types end with the
// result's. A bound or a format is always a constant.
type function struct {
	types []duckdb.Type
	serve func(chunk)
}

func (f function) Config() duckdb.ScalarFuncConfig {
	infos := metrics.Map(f.types, typeInfo)
	return duckdb.ScalarFuncConfig{InputTypeInfos: infos[:len(infos)-1], ResultTypeInfo: infos[len(infos)-1]}
}

func typeInfo(t duckdb.Type) duckdb.TypeInfo {
	info, _ := duckdb.NewTypeInfo(t) // primitive types cannot fail
	return info
}

func (f function) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: func(_ context.Context, state *duckdb.ChunkIteratorState) error {
		input := state.GetInputChunk()
		c := chunk{rows: input.GetSize()}
		for i := range input.ColumnCount() {
			vector, err := input.GetVector(i)
			if err != nil || c.rows == 0 {
				return err
			}
			c.vectors = append(c.vectors, vector)
		}
		c.vectors = append(c.vectors, state.GetResultVector())
		f.serve(c)
		return nil
	}}
}

func addFunctions(conn *sql.Conn) error {
	const text, double, integer = duckdb.TYPE_VARCHAR, duckdb.TYPE_DOUBLE, duckdb.TYPE_INTEGER
	return errors.Join(
		duckdb.RegisterScalarUDFSet(conn, editDistanceFunction,
			function{[]duckdb.Type{text, text, integer, integer}, textDistances},
			function{[]duckdb.Type{double, double, integer, integer}, doubleDistances}),
		duckdb.RegisterScalarUDF(conn, digestFunction, variadic{function{[]duckdb.Type{integer, integer, duckdb.TYPE_BIGINT}, digests}}),
		duckdb.RegisterScalarUDF(conn, shapeFunction, function{[]duckdb.Type{text, text}, shapes}),
		duckdb.RegisterScalarUDF(conn, digitsFunction, function{[]duckdb.Type{text, duckdb.TYPE_BOOLEAN}, areDigits}),
		duckdb.RegisterScalarUDF(conn, dateLayoutFunction, function{[]duckdb.Type{text, text, duckdb.TYPE_BOOLEAN}, fitLayout}),
	)
}

// chunk is the rows of one call. The driver makes the result NULL wherever an argument is.
type chunk struct {
	rows int
	// vectors are the arguments, then the result.
	vectors []duckdb.Vector
}

// cells returns a vector's own memory. The driver has a view only of text, and its way of
// reading and writing one cell at a time takes five times as long as these functions do.
func cells[T bool | int32 | int64 | float64 | textHeader](c chunk, i int) []T {
	return unsafe.Slice((*T)(reflect.ValueOf(c.vectors[i]).FieldByName("v").Elem().FieldByName("dataPtr").UnsafePointer()), c.rows)
}

// textHeader is a duckdb_string_t: a short text, or the start of a longer one and where its vector keeps it.
type textHeader [16]byte

func textView(vector duckdb.Vector) duckdb.VectorView[string] {
	view, _ := duckdb.GetVectorView[string](vector) // the function is given text there
	return view
}

// texts returns a reader of a vector's texts, which last until the call ends. NULL is "".
func texts(c chunk, i int) func(row int) string {
	view := textView(c.vectors[i])
	return func(row int) string {
		text, _, _ := view.GetValueBorrowed(row)
		return text
	}
}

func textDistances(c chunk) {
	a, b, bound, distances := texts(c, 0), texts(c, 1), int(cells[int32](c, 2)[0]), cells[int32](c, 3)
	var scratch []int
	for row := range distances {
		distances[row] = int32(editDistance(a(row), b(row), bound, &scratch))
	}
}

func doubleDistances(c chunk) {
	a, b, bound, distances := cells[float64](c, 0), cells[float64](c, 1), int(cells[int32](c, 2)[0]), cells[int32](c, 3)
	var scratch []int
	var x, y []byte
	for row := range distances {
		x, y = appendDouble(x[:0], a[row]), appendDouble(y[:0], b[row])
		distances[row] = int32(bandedDistance(x, y, bound, &scratch))
	}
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

func areDigits(c chunk) {
	text, digits := texts(c, 0), cells[bool](c, 1)
	for row := range digits {
		s := text(row)
		digits[row] = s != "" && len(s) <= 300 && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
	}
}

// shapes hands each different shape to DuckDB once, and copies its header for the other rows.
func shapes(c chunk) {
	text, headers, firstRows := texts(c, 0), cells[textHeader](c, 1), map[string]int{}
	writer, _ := duckdb.GetVectorWriter[string](c.vectors[1]) // the function declares it as text
	var shape []byte
	for row := range headers {
		shape = metrics.AppendShape(shape[:0], text(row))
		if first, seen := firstRows[string(shape)]; seen {
			headers[row] = headers[first]
		} else {
			firstRows[string(shape)], _ = row, writer.Set(row, string(shape)) // the row is in range
		}
	}
}

func fitLayout(c chunk) {
	format, _ := dateformat.Parse(texts(c, 1)(0)) // checked when it was bound
	layout, _ := format.Layout()
	text, fits := texts(c, 0), cells[bool](c, 2)
	for row := range fits {
		fits[row] = layout.Passes(text(row))
	}
}
