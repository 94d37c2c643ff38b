package job

import (
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/assay-dq/assay/dialects"
)

// Write prints the job as a file to edit. A URL gives way to a variable, as it may hold a password.
func (j *Job) Write(w io.Writer) error {
	shown := *j
	shown.Store, shown.Connections = "", nil
	for _, c := range j.Connections {
		variable := strings.ToUpper(notInName.ReplaceAllString(c.Name, "_")) + "_URL"
		address, _ := dialects.ParseURL(c.URL, "") // it has been connected to
		if _, err := fmt.Fprintf(w, "# Set %s to the URL of %q.\n", variable, address); err != nil {
			return err
		}
		shown.Connections = append(shown.Connections, &Connection{Name: c.Name, URL: "${" + variable + "}"})
	}
	encoder := toml.NewEncoder(w)
	encoder.Indent = ""
	return encoder.Encode(tree(reflect.ValueOf(shown), false))
}

var notInName = regexp.MustCompile(`\W`)

// tree is the reverse of decoding. It leaves out what is not set, and uses the short form where it can.
func tree(v reflect.Value, named bool) any {
	switch v = reflect.Indirect(v); {
	case v.Kind() == reflect.Struct:
		table := map[string]any{}
		for _, f := range fieldsOf(v.Type()) {
			if value := v.FieldByIndex(f.index); !value.IsZero() {
				table[f.name] = tree(value, f.named)
			}
		}
		for _, f := range fieldsOf(v.Type()) {
			if f.short && len(table) == 1 {
				return table[f.name]
			}
		}
		return table
	case named:
		table := map[string]any{}
		for _, item := range v.Seq2() {
			table[item.Elem().FieldByName("Name").String()] = tree(item, false)
		}
		return table
	case v.Kind() == reflect.Slice:
		items := []any{}
		for _, item := range v.Seq2() {
			if item.Kind() == reflect.Slice && item.Len() == 1 {
				item = item.Index(0)
			}
			items = append(items, tree(item, false))
		}
		return items
	}
	return v.Interface()
}
