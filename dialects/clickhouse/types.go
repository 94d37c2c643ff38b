package clickhouse

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

var types = map[string]metrics.Type{
	"Int8": metrics.IntegerType(3), "Int16": metrics.IntegerType(5), "Int32": metrics.IntegerType(10),
	"Int64": metrics.IntegerType(19), "Int128": metrics.IntegerType(39), "Int256": metrics.IntegerType(77),
	"UInt8": metrics.IntegerType(3), "UInt16": metrics.IntegerType(5), "UInt32": metrics.IntegerType(10),
	"UInt64": metrics.IntegerType(20), "UInt128": metrics.IntegerType(39), "UInt256": metrics.IntegerType(78),
	"Float32": metrics.SingleType, "Float64": metrics.FloatType, "Bool": metrics.BooleanType,
	"String": metrics.TextType, "FixedString": metrics.TextType, "Enum8": metrics.TextType, "Enum16": metrics.TextType,
	"Date": metrics.DateType, "Date32": metrics.DateType, "DateTime": metrics.TimestampType, "DateTime64": metrics.TimestampType,
	"UUID": {Kind: metrics.UUID}, "JSON": {Kind: metrics.JSON}, "Array": {Kind: metrics.Array}, "Nothing": {Kind: metrics.Null},
}

var wrapper = regexp.MustCompile(`^(?:Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )(.*)\)$`)

// column describes a column. A DateTime that names no zone is an instant shown in the server's,
// so it is a zone-less wall clock only where that is UTC.
func column(name, native string, serverIsUTC bool) metrics.Column {
	inner := native
	for wrapper.MatchString(inner) {
		inner = wrapper.ReplaceAllString(inner, "$1")
	}
	base, arguments, _ := strings.Cut(strings.TrimSuffix(inner, ")"), "(")
	t, known := types[base]
	if base == "Decimal" {
		precision, scale, _ := strings.Cut(arguments, ", ")
		t.Kind = metrics.Decimal
		t.Precision, _ = strconv.Atoi(precision)
		t.Scale, _ = strconv.Atoi(scale)
	} else if !known {
		t.Kind = metrics.Other
	}
	return metrics.Column{
		Name: name, Type: t, Native: native, Synonyms: []string{inner}, Truthy: base == "UInt8",
		Zoneless: t.Kind == metrics.Timestamp && !strings.Contains(arguments, "'") && serverIsUTC,
	}
}

func read(_ *dialects.Lowerer, x *sqltree.Expr, c *metrics.Column) *sqltree.Expr {
	base, arguments, _ := strings.Cut(c.Synonyms[0], "(")
	template := ""
	switch base {
	case "FixedString", "Enum8", "Enum16": // toString drops the padding
		template = "toString({0})"
	case "Date", "Date32":
		template = "toInt32({0})"
	case "DateTime":
		template = "toDecimal64(toUInt32({0}), 0)"
	case "DateTime64":
		if template = "toDecimal64({0}, " + arguments[:1] + ")"; arguments[0] > '6' {
			template = "toDecimal128({0}, 9)"
		}
	default:
		return x
	}
	return sqltree.Format(template, x)
}

func expose(x *sqltree.Expr, t metrics.Type) *sqltree.Expr {
	switch t.Kind {
	case metrics.Date:
		return sqltree.Format("toDate32({0})", dateText(x))
	case metrics.Timestamp:
		return sqltree.Format("toDateTime64(toDecimal64({0}, 6), 6, 'UTC')", x)
	case metrics.Boolean:
		return sqltree.Format("toBool({0})", x)
	}
	return x
}

// baseType names the type that stands for t, with the scale that a decimal also needs.
func baseType(t metrics.Type) (name, scale string) {
	bits := 256
	if t.Precision <= metrics.Int64Digits {
		bits = 64
	} else if t.Precision <= 38 {
		bits = 128
	}
	switch {
	case t.Kind == metrics.Integer:
		return fmt.Sprint("Int", bits), ""
	case t.Kind == metrics.Decimal:
		return fmt.Sprint("Decimal", bits), strconv.Itoa(t.Scale)
	case t.Kind == metrics.Timestamp:
		return "Decimal64", "6"
	case t.Single:
		return "Float32", ""
	}
	return map[metrics.Kind]string{
		metrics.Float: "Float64", metrics.Text: "String", metrics.Boolean: "Bool", metrics.Date: "Int32", metrics.UUID: "UUID",
	}[t.Kind], ""
}

func typeName(t metrics.Type) string {
	name, scale := baseType(t)
	if scale != "" {
		name += "(" + scale + ")"
	}
	return "Nullable(" + name + ")"
}

// convert uses the functions that pass NULL through and leave other columns not nullable.
func convert(x *sqltree.Expr, t metrics.Type) *sqltree.Expr {
	name, scale := baseType(t)
	if scale != "" {
		return sqltree.Format("to"+name+"({0}, "+scale+")", x)
	}
	return sqltree.Format("to"+name+"({0})", x)
}

// constant spells the numbers that would otherwise be read as doubles, and the times.
func constant(v metrics.Value, t metrics.Type) string {
	quoted := "'" + v.String() + "'"
	switch own := v.Type(); {
	case v.Kind() == metrics.Decimal, v.Kind() == metrics.Integer && own.Precision > metrics.Int64Digits:
		own.Precision = max(own.Precision, t.Precision)
		return convert(sqltree.Text(quoted), own).String()
	case v.Kind() == metrics.Date:
		return "toDate32(" + quoted + ")"
	case v.Kind() == metrics.Timestamp:
		return "toDateTime64(" + quoted + ", 6, 'UTC')"
	}
	return ""
}
