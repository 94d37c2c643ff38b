package trino

import (
	"database/sql"
	"fmt"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

const maxPrecision = 38

var types = map[string]metrics.Type{
	"tinyint": metrics.IntegerType(3), "smallint": metrics.IntegerType(5), "integer": metrics.IntegerType(10), "bigint": metrics.IntegerType(19),
	"real": metrics.SingleType, "double": metrics.FloatType, "boolean": metrics.BooleanType,
	"varchar": metrics.TextType, "char": metrics.TextType,
	"date": metrics.DateType, "timestamp": metrics.TimestampType, "timestamp with time zone": metrics.TimestampType,
	"uuid": {Kind: metrics.UUID}, "json": {Kind: metrics.JSON}, "varbinary": {Kind: metrics.Binary},
	"array": {Kind: metrics.Array}, "unknown": {Kind: metrics.Null},
}

func column(described *sql.ColumnType) metrics.Column {
	native := strings.ToLower(described.DatabaseTypeName())
	base, _, _ := strings.Cut(native, "(")
	c := metrics.Column{Name: described.Name(), Native: native, Zoneless: base == "timestamp"}
	precision, scale, sized := described.DecimalSize()
	length, limited := described.Length()
	t, known := types[base]
	switch {
	case base == "decimal":
		t, c.Native = metrics.DecimalType(int(precision), int(scale)), fmt.Sprintf("decimal(%d,%d)", precision, scale)
	case t.Kind == metrics.Timestamp && sized:
		c.Native, c.Synonyms = strings.Replace(native, "timestamp", fmt.Sprintf("timestamp(%d)", precision), 1), []string{native}
	case t.Kind == metrics.Text && limited && length < 1<<31-1:
		c.Native = fmt.Sprintf("%s(%d)", base, length)
	case !known:
		t.Kind = metrics.Other
	}
	c.Type = t
	return c
}

func typeName(t metrics.Type) string {
	switch {
	case t.Kind == metrics.Integer && t.Precision <= metrics.Int64Digits:
		return "bigint"
	case t.Kind.Exact():
		return fmt.Sprintf("decimal(%d, %d)", min(t.Precision, maxPrecision), t.Scale)
	case t.Single:
		return "real"
	case t.Kind == metrics.Float:
		return "double"
	case t.Kind == metrics.Text:
		return "varchar"
	case t.Kind == metrics.Timestamp:
		return "timestamp(6)"
	}
	return t.Kind.String()
}

func read(_ *dialects.Lowerer, x *sqltree.Expr, c *metrics.Column) *sqltree.Expr {
	switch {
	case c.HasType("char"):
		return sqltree.Format("rtrim(CAST({0} AS varchar), ' ')", x)
	case c.Type.Kind == metrics.Timestamp && !c.Zoneless:
		return sqltree.Format("CAST(at_timezone({0}, 'UTC') AS "+strings.TrimSuffix(c.Native, " with time zone")+")", x)
	}
	return x
}
