package checkita

import (
	"regexp"
	"strconv"
	"strings"
)

type schema struct{ columns []column }

type column struct {
	name string
	// portable is Assay's name of its type, and sql the one to cast to.
	portable, sql string
	width         int
}

var decimalType = regexp.MustCompile(`^decimal\(\d+,\d+\)$`)

func (t *translation) schema(e *entry) (*schema, func()) {
	e.ignore("description", "metadata")
	s := &schema{}
	switch kind := e.kind(); kind {
	case "delimited", "fixedfull":
		for _, item := range e.items("schema") {
			part := e.part("schema", item)
			c := typed(part)
			if kind == "fixedfull" {
				c.width = part.whole("width", 1)
			}
			s.columns = append(s.columns, c)
		}
	case "fixedshort":
		for _, text := range e.names("schema") {
			name, digits, _ := strings.Cut(text, ":")
			width, err := strconv.Atoi(digits)
			if err != nil || width < 1 {
				e.fail("schema", "%q is not like name:width", text)
			}
			s.columns = append(s.columns, column{name, "text", "text", width})
		}
	default:
		e.refuse("kind", "only a schema that lists its columns can be read, not one of kind %s", kind)
	}
	if len(s.columns) == 0 {
		e.fail("schema", "it has no columns")
	}
	return s, nil
}

func typed(e *entry) column {
	c := column{name: e.constant("name")}
	switch written := strings.ToLower(strings.ReplaceAll(e.constant("type"), " ", "")); {
	case written == "string":
		c.portable, c.sql = "text", "text"
	case written == "boolean", written == "date", written == "timestamp":
		c.portable, c.sql = written, written
	case written == "integer", written == "long", written == "short", written == "byte":
		c.portable, c.sql = "integer", "bigint"
	case written == "double", written == "float":
		c.portable, c.sql = "float", "double"
	case decimalType.MatchString(written):
		c.portable, c.sql = "decimal", written
	default:
		e.fail("type", "%q is not one of Checkita's types", written)
	}
	return c
}
