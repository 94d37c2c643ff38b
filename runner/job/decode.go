package job

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// decoder fills the job's types from a TOML tree. Unlike the library's, it goes on after
// a mistake, and knows the line of each.
type decoder struct {
	file     string
	mistakes []error
}

// field is a key of a table, as its tag describes it.
type field struct {
	name                   string
	index                  []int
	named, short, required bool
	choices                []string
	least, most            int64
}

var knownFields sync.Map // by type

func fieldsOf(t reflect.Type) (fields []field) {
	if known, ok := knownFields.Load(t); ok {
		return known.([]field)
	}
	for _, f := range reflect.VisibleFields(t) {
		if tag := strings.Split(f.Tag.Get("toml"), ","); tag[0] != "" {
			described := field{
				name: tag[0], index: f.Index, choices: strings.FieldsFunc(f.Tag.Get("choices"), func(r rune) bool { return r == ',' }),
				named: slices.Contains(tag, "named"), short: slices.Contains(tag, "short"), required: slices.Contains(tag, "required"),
			}
			_, _ = fmt.Sscanf(f.Tag.Get("range"), "%d,%d", &described.least, &described.most) // most have none
			fields = append(fields, described)
		}
	}
	knownFields.Store(t, fields)
	return fields
}

func (d *decoder) fail(at *spot, format string, args ...any) {
	d.mistakes = append(d.mistakes, checks.Place{File: d.file, Line: at.line}.Errorf(format, args...))
}

// decode reports whether the value was usable.
func (d *decoder) decode(value any, into reflect.Value, at *spot, f field) bool {
	wanted := ""
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.decode(value, into.Elem(), at, f)
	case reflect.Struct:
		return d.table(value, into, at, f)
	case reflect.Slice:
		return d.list(value, into, at, f)
	case reflect.Map:
		wanted = d.mapping(value, into, at)
	default:
		wanted = scalar(value, into, f)
	}
	if wanted != "" {
		d.fail(at, "%s must be %s", f.name, wanted)
	}
	return wanted == ""
}

// scalar sets a plain value, or returns what it should have been.
func scalar(value any, into reflect.Value, f field) (wanted string) {
	text, isText := value.(string)
	switch into.Interface().(type) {
	case string:
		if !isText {
			return "a text in quotes"
		}
		if len(f.choices) > 0 {
			if text = strings.ToLower(text); !slices.Contains(f.choices, text) {
				return fmt.Sprintf(`"%s", not %q`, strings.Join(f.choices, `" or "`), text)
			}
		}
		into.SetString(text)
	case bool:
		flag, ok := value.(bool)
		if into.SetBool(flag); !ok {
			return "true or false, without quotes"
		}
	case time.Duration:
		duration, err := time.ParseDuration(text)
		if into.SetInt(int64(duration)); err != nil || duration <= 0 {
			return `a duration such as "90s" or "10m"`
		}
	case float64:
		number, err := strconv.ParseFloat(fmt.Sprint(value), 64)
		if into.SetFloat(number); isText || err != nil || !(number >= 0) {
			return "a number of 0 or more, without quotes"
		}
	case int:
		n, ok := value.(int64)
		switch {
		case !ok:
			return "a whole number, without quotes"
		case f.most > 0 && (n < f.least || n > f.most):
			return fmt.Sprintf("from %d to %d", f.least, f.most)
		}
		into.SetInt(n)
	}
	return ""
}

// keysInOrder lists a table's keys as the file has them.
func keysInOrder(table map[string]any, at *spot) []string {
	return slices.SortedFunc(maps.Keys(table), func(a, b string) int { return cmp.Or(at.key(a).offset-at.key(b).offset, strings.Compare(a, b)) })
}

func (d *decoder) table(value any, into reflect.Value, at *spot, f field) bool {
	fields := fieldsOf(into.Type())
	table, isTable := value.(map[string]any)
	short := slices.IndexFunc(fields, func(f field) bool { return f.short })
	switch _, isText := value.(string); {
	case isText && short >= 0:
		table = map[string]any{fields[short].name: value}
	case !isTable && short >= 0:
		d.fail(at, "%s must be a text in quotes, or a table such as { %s = \"...\" }", f.name, fields[short].name)
		return false
	case !isTable:
		d.fail(at, "%s must be a table", f.name)
		return false
	}
	place, usable := checks.Place{File: d.file, Line: at.line, Keys: map[string]int{}}, true
	names := metrics.Map(fields, func(f field) string { return f.name })
	misspelt := false
	for _, key := range keysInOrder(table, at) {
		place.Keys[key] = at.key(key).line
		i := slices.Index(names, key)
		if i < 0 {
			d.fail(at.key(key), "%s has no key %q%s", f.name, key, keyHint(key, names))
			misspelt = true
			continue
		}
		usable = (d.decode(table[key], into.FieldByIndex(fields[i].index), at.key(key), fields[i]) || !fields[i].required) && usable
	}
	for _, needed := range fields {
		if _, given := table[needed.name]; needed.required && !given {
			if usable = false; !misspelt {
				d.fail(at, "%s needs the key %s", f.name, needed.name)
			}
		}
	}
	if holder := into.FieldByName("Place"); holder.IsValid() {
		holder.Set(reflect.ValueOf(place))
	}
	return usable
}

func keyHint(key string, names []string) string {
	if hint := spelling.Hint(key, names); hint != "" {
		return hint
	}
	return "; choose from " + strings.Join(names, ", ")
}

func (d *decoder) list(value any, into reflect.Value, at *spot, f field) bool {
	into.Set(reflect.MakeSlice(into.Type(), 0, 0))
	add := func(value any, at *spot, label, name string) {
		item := reflect.New(into.Type().Elem()).Elem()
		if d.decode(value, item, at, field{name: label, choices: f.choices}) {
			if into.Set(reflect.Append(into, item)); f.named {
				item.Elem().FieldByName("Name").SetString(name)
			}
		}
	}
	singular := strings.TrimSuffix(f.name, "s")
	table, isTable := value.(map[string]any)
	switch items := reflect.ValueOf(value); {
	case f.named && isTable:
		for _, name := range keysInOrder(table, at) {
			if misplaced := reflect.ValueOf(table[name]).Kind() == reflect.Slice; misplaced {
				d.fail(at.key(name), "%s is a list, but is read as a %s; move it above the header of the %s table", name, singular, f.name)
				continue
			}
			add(table[name], at.key(name), singular+" "+name, name)
		}
	case f.named:
		d.fail(at, "%s must be a table of names, as in [%[1]s] or [%[1]s.<name>]", f.name)
		return false
	case items.Kind() == reflect.Slice:
		for i := range items.Len() {
			add(items.Index(i).Interface(), at.item(i), "an item of "+f.name, "")
		}
	default: // a list of one may be written without its brackets
		add(value, at, f.name, "")
	}
	return true
}

func (d *decoder) mapping(value any, into reflect.Value, at *spot) (wanted string) {
	table, ok := value.(map[string]any)
	if !ok {
		return `a table, such as { name = "value" }`
	}
	if _, anything := into.Interface().(map[string]any); anything {
		into.Set(reflect.ValueOf(table))
		return ""
	}
	texts := map[string]string{}
	for name, value := range table {
		if kind := reflect.ValueOf(value).Kind(); kind == reflect.Map || kind == reflect.Slice {
			d.fail(at.key(name), `%s must be a plain value; a name with a dot goes in "quotes"`, name)
		}
		texts[name] = fmt.Sprint(value)
	}
	into.Set(reflect.ValueOf(texts))
	return ""
}
