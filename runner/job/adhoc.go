package job

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/dialects"
)

var urlStart = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]*:/`)

// AddSource adds a source as the command line names one: a file, folder or glob,
// URL#schema.table, or CONNECTION#schema.table. A table with * in it is a pattern. With no name, it is called after its table or file.
func (j *Job) AddSource(name, text string) (*Source, error) {
	source := &Source{Description: text}
	at := strings.LastIndex(text, "#")
	_, missing := os.Stat(text)
	isURL := urlStart.MatchString(text) && filepath.VolumeName(text) == ""
	switch err := dialects.Misplaced(text); {
	case !isURL && err != nil:
		return nil, err
	case !isURL && (missing == nil || at < 0 || strings.ContainsAny(text[:at], `/\`)):
		source.File = text
		source.Name, _, _ = strings.Cut(filepath.Base(text), ".")
		if source.Name == "" || strings.ContainsAny(source.Name, "*?[") {
			source.Name = "files"
		}
	case at < 0 || at == len(text)-1 || strings.Contains(text[at:], "@"): // that # would be in a password
		return nil, errors.New("name the table after the URL, as in postgres://user@host/db#schema.table")
	default:
		source.Connection, source.Table = text[:at], text[at+1:]
		source.Name = strings.Trim(source.Table[strings.LastIndex(source.Table, ".")+1:], `"`)
		if isURL {
			source.Connection = j.connectionTo(syntax.Escape(text[:at]), cmp.Or(name, source.Name))
			address, _ := dialects.ParseURL(text[:at], "") // connecting reports a malformed one
			source.Description = address.String() + text[at:]
		}
		if !strings.HasSuffix(source.Table, `"`) && strings.Contains(source.Table, "*") {
			source.Table, source.Tables, source.Name = "", []string{source.Table}, "tables"
		}
	}
	source.Name = cmp.Or(name, source.Name)
	j.Sources = append(j.Sources, source)
	return source, nil
}

// Connect adds the connection that the command line names: a URL, or the name of one in the environment.
// It returns what a source calls it.
func (j *Job) Connect(name, text string) string {
	if bareKey.MatchString(text) { // anything else may hold a password, which an unknown name's error would print
		return text
	}
	return j.connectionTo(syntax.Escape(text), name)
}

// Decode sets the keys that a tree has, as if a job file had them under the source. Numbers are int64 or float64.
func (s *Source) Decode(file, label string, tree any) error {
	d := decoder{file: file}
	d.decode(tree, reflect.ValueOf(s).Elem(), &spot{}, field{name: label})
	return errors.Join(d.mistakes...)
}

// connectionTo returns the name of the connection with that URL, and adds it under the given one if there is none.
func (j *Job) connectionTo(url, name string) string {
	for _, c := range j.Connections {
		if c.URL == url {
			return c.Name
		}
	}
	j.Connections = append(j.Connections, &Connection{Name: name, URL: url})
	return name
}
