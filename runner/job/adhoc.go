package job

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var urlStart = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]*:/`)

// AddSource adds a source as the command line names one: a file, folder or glob,
// URL#schema.table, or CONNECTION#schema.table.
func (j *Job) AddSource(text string) (*Source, error) {
	source := &Source{}
	at := strings.LastIndex(text, "#")
	_, missing := os.Stat(text)
	isURL := urlStart.MatchString(text) && filepath.VolumeName(text) == ""
	switch {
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
			source.Connection = source.Name
			j.Connections = append(j.Connections, &Connection{Name: source.Name, URL: strings.ReplaceAll(text[:at], "${", "$${")})
		}
	}
	j.Sources = append(j.Sources, source)
	return source, nil
}
