package duckdb

import (
	"fmt"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

const (
	maxPrecision = 38
	zoned        = "TIMESTAMP WITH TIME ZONE"
)

var types = map[string]metrics.Type{
	"TINYINT": metrics.IntegerType(3), "SMALLINT": metrics.IntegerType(5), "INTEGER": metrics.IntegerType(10),
	"BIGINT": metrics.IntegerType(19), "HUGEINT": metrics.IntegerType(39),
	"UTINYINT": metrics.IntegerType(3), "USMALLINT": metrics.IntegerType(5), "UINTEGER": metrics.IntegerType(10),
	"UBIGINT": metrics.IntegerType(20), "UHUGEINT": metrics.IntegerType(39),
	"FLOAT": metrics.SingleType, "DOUBLE": metrics.FloatType, "BOOLEAN": metrics.BooleanType,
	"VARCHAR": metrics.TextType, "ENUM": metrics.TextType, "DATE": metrics.DateType,
	"TIMESTAMP": metrics.TimestampType, "TIMESTAMP_S": metrics.TimestampType, "TIMESTAMP_MS": metrics.TimestampType,
	"TIMESTAMP_NS": metrics.TimestampType, zoned: metrics.TimestampType, "TIMESTAMPTZ_NS": metrics.TimestampType,
	"UUID": {Kind: metrics.UUID}, "JSON": {Kind: metrics.JSON}, "BLOB": {Kind: metrics.Binary}, `"NULL"`: {Kind: metrics.Null},
}

func column(name, native string) metrics.Column {
	native, _, _ = strings.Cut(native, " COLLATE ")
	base, _, _ := strings.Cut(native, "(")
	t, known := types[base]
	switch {
	case strings.HasSuffix(native, "]"):
		t = metrics.Type{Kind: metrics.Array}
	case base == "DECIMAL":
		t.Kind = metrics.Decimal
		_, _ = fmt.Sscanf(native, "DECIMAL(%d,%d)", &t.Precision, &t.Scale) // DESCRIBE always gives both
	case !known:
		t.Kind = metrics.Other
	}
	c := metrics.Column{Name: name, Type: t, Native: native}
	c.Zoneless = t.Kind == metrics.Timestamp && base != zoned && base != "TIMESTAMPTZ_NS"
	c.Collated = t.Kind == metrics.Text // a result's columns do not tell whether they have a collation
	return c
}

func typeName(t metrics.Type) string {
	switch {
	case t.Kind == metrics.Integer && t.Precision <= metrics.Int64Digits:
		return "BIGINT"
	case t.Kind == metrics.Integer:
		return "HUGEINT"
	case t.Kind == metrics.Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", min(t.Precision, maxPrecision), t.Scale)
	case t.Single:
		return "FLOAT"
	case t.Kind == metrics.Float:
		return "DOUBLE"
	case t.Kind == metrics.Text:
		return "VARCHAR"
	}
	return strings.ToUpper(t.Kind.String())
}

func read(_ *dialects.Lowerer, x *sqltree.Expr, c *metrics.Column) *sqltree.Expr {
	switch {
	case c.HasType("enum"):
		return sqltree.Format("CAST({0} AS VARCHAR)", x)
	case c.Collated:
		return sqltree.Format(`{0} COLLATE "binary"`, x)
	case c.Type.Kind == metrics.Timestamp && !c.Zoneless: // faster than a conversion through the calendar
		return sqltree.Format("make_timestamp(epoch_us({0}))", x)
	}
	return x
}
