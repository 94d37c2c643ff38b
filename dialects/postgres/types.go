package postgres

import (
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

// types maps pg_type.typname to portable types.
var types = map[string]metrics.Type{
	"int2": metrics.IntegerType(5), "int4": metrics.IntegerType(10), "int8": metrics.IntegerType(19),
	"float4": metrics.SingleType, "float8": metrics.FloatType, "bool": metrics.BooleanType,
	"text": metrics.TextType, "varchar": metrics.TextType, "bpchar": metrics.TextType, "name": metrics.TextType,
	"char": metrics.TextType, "citext": metrics.TextType,
	"date": metrics.DateType, "timestamp": metrics.TimestampType, "timestamptz": metrics.TimestampType,
	"uuid": {Kind: metrics.UUID}, "json": {Kind: metrics.JSON}, "jsonb": {Kind: metrics.JSON}, "bytea": {Kind: metrics.Binary},
}

// column describes a result column from its pg_type row and type modifier.
func column(name, typname, category, formatted string, modifier int32) metrics.Column {
	t, known := types[typname]
	switch {
	case typname == "numeric":
		t = numericType(modifier)
	case category == "E":
		t = metrics.TextType
	case category == "A":
		t.Kind = metrics.Array
	case !known:
		t.Kind = metrics.Other
	}
	synonyms := []string{typname}
	if open := strings.Index(formatted, "("); open >= 0 {
		synonyms = append(synonyms, typname+formatted[open:])
	}
	if typname == "int4" {
		synonyms = append(synonyms, "int")
	}
	return metrics.Column{Name: name, Type: t, Native: formatted, Synonyms: synonyms, Zoneless: typname == "timestamp"}
}

// numericType unpacks a modifier: the precision above an 11-bit signed scale, after a 4-byte header.
// Any numeric may be NaN, but only one with no precision may be infinite.
func numericType(modifier int32) metrics.Type {
	t := metrics.DecimalType(metrics.Unbounded, metrics.AnyScale)
	if packed := int(modifier - 4); packed >= 0 {
		scale := (packed&0x7ff ^ 1024) - 1024
		t = metrics.DecimalType(max(packed>>16-min(scale, 0), scale), max(scale, 0))
	}
	t.NaN, t.Infinite = true, t.Scale == metrics.AnyScale
	return t
}

func typeName(t metrics.Type) string {
	switch {
	case t.Kind == metrics.Integer && t.Precision <= metrics.Int64Digits && !t.NaN && !t.Infinite:
		return "bigint"
	case t.Kind.Exact():
		return "numeric"
	case t.Single:
		return "float4"
	case t.Kind == metrics.Float:
		return "float8"
	}
	return t.Kind.String()
}

func read(_ *dialects.Lowerer, x *sqltree.Expr, c *metrics.Column) *sqltree.Expr {
	template := ""
	switch kind := c.Type.Kind; {
	case kind == metrics.Text && c.Native == "text":
		template = `{0} COLLATE "C"`
	case kind == metrics.Text: // the cast drops a char's padding, and citext's blindness to case
		template = `{0}::text COLLATE "C"`
	case kind == metrics.Timestamp && !c.Zoneless:
		template = "{0} AT TIME ZONE 'UTC'"
	default:
		return x
	}
	return sqltree.Format(template, x)
}
