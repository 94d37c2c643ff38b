package job

import (
	"reflect"
	"time"
)

type object = map[string]any

// Schema is the JSON Schema of a job file, for editors. It is read off the same types and tags as the file is.
func Schema() map[string]any {
	tables := definitions{}
	root := tables.table(reflect.TypeFor[Job]())
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "Assay job", tables
	return root
}

// definitions holds the schema of each kind of table, by the name of its type.
type definitions map[string]object

func (d definitions) of(t reflect.Type, f field) object {
	switch t.Kind() {
	case reflect.Pointer:
		return d.of(t.Elem(), f)
	case reflect.Struct:
		if _, known := d[t.String()]; !known {
			d[t.String()] = nil // a table may hold its own kind
			d[t.String()] = d.table(t)
		}
		return object{"$ref": "#/definitions/" + t.String()}
	case reflect.Slice:
		item := d.of(t.Elem(), field{choices: f.choices})
		if f.named {
			return object{"type": "object", "additionalProperties": item}
		}
		return object{"anyOf": []object{{"type": "array", "items": item}, item}}
	case reflect.Map:
		if t.Elem().Kind() == reflect.Interface {
			return object{"type": "object"}
		}
		return object{"type": "object", "additionalProperties": object{"type": []string{"string", "number", "boolean"}}}
	}
	return scalarSchema(t, f)
}

func (d definitions) table(t reflect.Type) object {
	keys, required, short := object{}, []string{}, false
	for _, f := range fieldsOf(t) {
		keys[f.name], short = d.of(t.FieldByIndex(f.index).Type, f), short || f.short
		if f.required {
			required = append(required, f.name)
		}
	}
	table := object{"type": "object", "properties": keys, "required": required, "additionalProperties": false}
	if short {
		table["type"] = []string{"string", "object"}
	}
	return table
}

func scalarSchema(t reflect.Type, f field) object {
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return object{"type": "string", "pattern": `^([0-9.]+(ns|us|µs|ms|s|m|h))+$`, "examples": []string{"90s", "10m"}}
	case len(f.choices) > 0:
		return object{"enum": f.choices}
	case f.most > 0:
		return object{"type": "integer", "minimum": f.least, "maximum": f.most}
	}
	return map[reflect.Kind]object{
		reflect.String: {"type": "string"}, reflect.Bool: {"type": "boolean"},
		reflect.Int: {"type": "integer"}, reflect.Float64: {"type": "number", "minimum": 0},
	}[t.Kind()]
}
