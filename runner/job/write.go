package job

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// Write prints the job as a file to edit. Whatever may be a secret gives way to a variable,
// and store = "none" is left out, as it is what jobs made from flags have.
func (j *Job) Write(w io.Writer) error { return j.write(w, false) }

// WriteWithURLs is Write for a job whose connections' URLs are known to hold no secret.
func (j *Job) WriteWithURLs(w io.Writer) error { return j.write(w, true) }

func (j *Job) write(w io.Writer, keepURLs bool) error {
	var p printer
	shown := j.withoutSecrets(keepURLs)
	p.comment("", shown.Comment)
	p.section("", "", reflect.ValueOf(shown))
	if p.err != nil {
		return p.err
	}
	_, err := io.WriteString(w, strings.TrimPrefix(p.String(), "\n"))
	return err
}

var (
	notInName    = regexp.MustCompile(`\W`)
	onlyVariable = regexp.MustCompile(`^\$\{\w+\}$`)
	bareKey      = regexp.MustCompile(`^[\w-]+$`)
)

// withoutSecrets returns a copy whose comment says which variables to set.
func (j *Job) withoutSecrets(keepURLs bool) Job {
	shown := *j
	hide := func(value *string, name, meaning string) {
		if *value != "" && !onlyVariable.MatchString(*value) {
			name = strings.ToUpper(notInName.ReplaceAllString(name, "_"))
			*value, shown.Comment = "${"+name+"}", strings.TrimSpace(fmt.Sprintf("%s\nSet %s to %s.", shown.Comment, name, meaning))
		}
	}
	if shown.Store == NoStore {
		shown.Store = ""
	} else if urlStart.MatchString(shown.Store) {
		hide(&shown.Store, "STORE_URL", "the URL of the store")
	}
	shown.Connections, shown.Notify = nil, nil
	for _, original := range j.Connections {
		c, meaning := *original, "the URL of the connection "+original.Name
		if address, err := dialects.ParseURL(c.URL, ""); err == nil {
			meaning = fmt.Sprintf("the URL of %q", address)
		}
		if !keepURLs {
			hide(&c.URL, c.Name+"_URL", meaning)
		}
		hide(&c.Password, c.Name+"_PASSWORD", "the password of "+c.Name)
		c.Settings = maps.Clone(c.Settings)
		for _, name := range slices.Sorted(maps.Keys(c.Settings)) {
			if value := c.Settings[name]; dialects.SecretName.MatchString(name) {
				hide(&value, c.Name+"_"+name, "its setting "+name)
				c.Settings[name] = value
			}
		}
		shown.Connections = append(shown.Connections, &c)
	}
	for i, original := range j.Notify {
		target := *original
		hide(&target.URL, fmt.Sprintf("NOTIFY_%d_URL", i+1), "the URL for "+target.Kind)
		hide(&target.Password, fmt.Sprintf("NOTIFY_%d_PASSWORD", i+1), "its password")
		shown.Notify = append(shown.Notify, &target)
	}
	return shown
}

// entry is a key that is worth printing, with its value.
type entry struct {
	field
	value reflect.Value
}

// entriesOf lists a table's keys in the order of its type's fields, without those that say nothing.
func entriesOf(table reflect.Value) (entries []entry) {
	switch table = reflect.Indirect(table); table.Kind() {
	case reflect.Map:
		for key, value := range table.Seq2() {
			if value.Interface() != nil { // TOML has no null
				entries = append(entries, entry{field{name: key.String()}, value})
			}
		}
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
	case reflect.Slice: // of named tables
		for _, item := range table.Seq2() {
			entries = append(entries, entry{field{name: textOf(item, "Name")}, item})
		}
	default:
		defaults := defaultsOf(table.Interface())
		for _, f := range fieldsOf(table.Type()) {
			value := table.FieldByIndex(f.index)
			unset := value.IsZero() || value.Kind() == reflect.Map && value.Len() == 0
			if !unset && !reflect.DeepEqual(reflect.Indirect(value).Interface(), defaults[f.name]) {
				entries = append(entries, entry{f, value})
			}
		}
	}
	return entries
}

// defaultsOf has no entry for a source's samples and max_segments, whose defaults are the job's values.
func defaultsOf(table any) map[string]any {
	switch table := table.(type) {
	case Job:
		return map[string]any{"store": DefaultStore, "samples": checks.DefaultSamples, "max_segments": DefaultMaxSegments}
	case Connection:
		return map[string]any{"max_queries": DefaultMaxQueries}
	case Source:
		return map[string]any{"if_missing_column": "error"}
	case checks.Check:
		return map[string]any{"id": table.Expect, "severity": "fail", "vanished": "judge"}
	}
	return nil
}

func textOf(table reflect.Value, name string) string {
	if text := reflect.Indirect(table).FieldByName(name); text.IsValid() {
		return text.String()
	}
	return ""
}

// printer lays a job out. The library's encoder sorts names, and knows neither comments nor inline tables.
type printer struct {
	strings.Builder
	err error
}

// comment prints any text so that none of it can be read as TOML.
func (p *printer) comment(indent, text string) {
	for line := range strings.Lines(text) {
		line = strings.Map(func(r rune) rune {
			if unicode.IsGraphic(r) {
				return r
			}
			return ' '
		}, line)
		p.WriteString(strings.TrimRight(indent+"# "+line, " ") + "\n")
	}
}

// section prints a table under its header: first the keys that take a line, then those with headers of their own.
func (p *printer) section(header, path string, table reflect.Value) {
	if header != "" {
		p.WriteString("\n")
		if reflect.Indirect(table).Kind() == reflect.Struct {
			p.comment("", textOf(table, "Comment"))
		}
		p.WriteString(header + "\n")
	}
	var headed []entry
	for _, e := range entriesOf(table) {
		isTableList := e.value.Kind() == reflect.Slice && e.value.Type().Elem().Kind() == reflect.Pointer
		switch {
		case e.named, path == "" && (isTableList || e.name == "vars"):
			headed = append(headed, e)
		case isTableList:
			p.oneALine(e)
		default:
			fmt.Fprintf(p, "%s = %s\n", p.key(e.name), p.value(e.value, true))
		}
	}
	for _, e := range headed {
		name := path + e.name
		switch {
		case name == "sources":
			for _, source := range entriesOf(e.value) {
				own := name + "." + p.key(source.name)
				p.section("["+own+"]", own+".", source.value)
			}
		case e.named || e.value.Kind() == reflect.Map:
			p.section("["+name+"]", name+".", e.value)
		default:
			for _, item := range e.value.Seq2() {
				p.section("[["+name+"]]", name+".", item)
			}
		}
	}
}

func (p *printer) oneALine(list entry) {
	if list.value.Len() == 0 {
		return
	}
	p.WriteString(list.name + " = [\n")
	for _, item := range list.value.Seq2() {
		p.comment("  ", textOf(item, "Comment"))
		p.WriteString("  " + p.value(item, false) + ",\n")
	}
	p.WriteString("]\n")
}

func (p *printer) key(name string) string {
	if bareKey.MatchString(name) {
		return name
	}
	return p.encoded(name)
}

// value prints a value on one line, unless it is a text that has lines and room for them.
func (p *printer) value(v reflect.Value, roomy bool) string {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch {
	case !v.IsValid():
		p.err = errors.New("a list holds a null, which a job file cannot")
		return ""
	case v.Type() == reflect.TypeFor[string]():
		return p.text(v.String(), roomy)
	case v.Kind() == reflect.Slice:
		var items []string
		for _, item := range v.Seq2() {
			if item.Type() == reflect.TypeFor[[]string]() && item.Len() == 1 { // a dimension of one column
				item = item.Index(0)
			}
			items = append(items, p.value(item, false))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case v.Kind() == reflect.Map, v.Kind() == reflect.Struct && len(fieldsOf(v.Type())) > 0:
		entries := entriesOf(v)
		if len(entries) == 0 {
			return "{}"
		} else if len(entries) == 1 && entries[0].short {
			return p.value(entries[0].value, roomy)
		}
		return "{ " + strings.Join(metrics.Map(entries, func(e entry) string { return p.key(e.name) + " = " + p.value(e.value, false) }), ", ") + " }"
	}
	return p.encoded(v.Interface())
}

// text prefers a literal string wherever that saves escapes.
func (p *printer) text(text string, roomy bool) string {
	needsEscape := func(r rune) bool { return !unicode.IsGraphic(r) && r != '\t' && (r != '\n' || !roomy) }
	switch {
	case !strings.ContainsAny(text, "\\\"\n"), strings.ContainsFunc(text, needsEscape), strings.Contains(text, "'''"), !utf8.ValidString(text):
		return p.encoded(text)
	case strings.Contains(text, "\n"):
		return "'''\n" + text + "'''"
	case strings.Contains(text, "'"):
		return "'''" + text + "'''"
	}
	return "'" + text + "'"
}

// encoded is the library's spelling of a plain value.
func (p *printer) encoded(value any) string {
	line, err := toml.Marshal(map[string]any{"v": value})
	if !utf8.Valid(line) {
		err = fmt.Errorf("%q is not UTF-8, which a job file must be", value)
	}
	p.err = cmp.Or(p.err, err)
	return strings.TrimSpace(strings.TrimPrefix(string(line), "v = "))
}
