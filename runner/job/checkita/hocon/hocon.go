// Package hocon reads HOCON, the superset of JSON that Checkita's jobs are written in, and keeps each value's line.
package hocon

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/assay-dq/assay/checks"
)

// Kind is the kind of a Value.
type Kind uint8

// The kinds of value. Numbers and booleans are Text, as HOCON lets either stand in quotes.
const (
	Null Kind = iota
	Text
	List
	Object
)

// Value is a value with its substitutions made.
type Value struct {
	Kind  Kind
	Place checks.Place
	Text  string
	Items []*Value
	// Keys lists the Fields as the file has them.
	Keys   []string
	Fields map[string]*Value

	size int // of all that it holds
}

// Outside answers for a substitution that the file does not define. optional says that it is written ${?name}.
type Outside func(name string, optional bool) (text string, ok bool)

// Limits on a file, together with those that it includes.
const (
	MaxSize    = 1 << 20
	maxNesting = 64
	// maxExpansion stops substitutions that double a value again and again.
	maxExpansion = 16 * MaxSize
)

// Load reads a file, whose value is an object.
func Load(path string, outside Outside) (*Value, error) {
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, outside)
}

// Parse reads text as if from a file at that path.
func Parse(path, text string, outside Outside) (*Value, error) {
	p := &parser{}
	root := p.document(path, text, nil)
	if p.err != nil {
		return nil, p.err
	}
	r := &resolver{root: root, outside: outside}
	value := r.resolve(root)
	if r.err != nil {
		return nil, r.err
	}
	return value, nil
}

func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("there is no file %s", path)
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	return string(text), err
}

// clean drops a byte order mark and carriage returns, and refuses what is not UTF-8.
func clean(path, text string) (string, error) {
	line := 0
	for content := range strings.Lines(text) {
		if line++; !utf8.ValidString(content) || strings.ContainsRune(content, 0) {
			return "", checks.Place{File: path, Line: line}.Errorf("the text is not UTF-8; save the file in that encoding")
		}
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff")), nil
}
