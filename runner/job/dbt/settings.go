package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ardanlabs/jinja"
	"go.yaml.in/yaml/v3"

	"github.com/assay-dq/assay/checks"
)

// settings is a mapping in one of dbt's YAML files. A value is rendered only when it is asked for, so the
// variables of other targets need not be set. Mistakes are collected, and never quote a value, which may be a secret.
type settings struct {
	file     string
	line     int
	values   map[string]yaml.Node
	mistakes *[]error
}

var yamlLine = regexp.MustCompile(`line (\d+)`)

func readSettings(path string) (settings, error) {
	text, err := os.ReadFile(path)
	s, mistakes := parseSettings(path, text)
	return s, cmp.Or(err, mistakes)
}

func parseSettings(file string, text []byte) (settings, error) {
	s := settings{file: file, mistakes: &[]error{}}
	if err := yaml.Unmarshal(text, &s.values); err != nil {
		if match := yamlLine.FindStringSubmatch(err.Error()); match != nil {
			s.line, _ = strconv.Atoi(match[1])
		}
		s.fail("", `this is not a valid YAML mapping; check the indentation, give each key once, and put "quotes" around a value with {{, * or : in it`)
	}
	return s, s.err()
}

func (s settings) err() error { return errors.Join(*s.mistakes...) }

func (s settings) fail(key, format string, args ...any) {
	*s.mistakes = append(*s.mistakes, checks.Place{File: s.file, Line: cmp.Or(s.values[key].Line, s.line)}.Errorf(format, args...))
}

func (s settings) keys() []string { return slices.Sorted(maps.Keys(s.values)) }

// node returns nil for a key that is absent or null.
func (s settings) node(key string) *yaml.Node {
	n := new(s.values[key])
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n.IsZero() || n.ShortTag() == "!!null" {
		return nil
	}
	return n
}

// table returns a mapping inside this one, which is empty if it is absent.
func (s settings) table(key string) settings {
	inner := s
	inner.values, inner.line = nil, cmp.Or(s.values[key].Line, s.line)
	if n := s.node(key); n != nil && n.Decode(&inner.values) != nil {
		s.fail(key, "%s must be a mapping, with each key once", key)
	}
	return inner
}

// text returns the first of the keys that is set, or "".
func (s settings) text(keys ...string) string {
	for _, key := range keys {
		if n := s.node(key); n != nil {
			return s.render(key, n)
		}
	}
	return ""
}

// required is text for a setting that must not be empty.
func (s settings) required(keys ...string) string {
	before := len(*s.mistakes)
	text := s.text(keys...)
	if text == "" && len(*s.mistakes) == before {
		s.fail(keys[0], "%s is missing", keys[0])
	}
	return text
}

// list also takes one value for a list of one.
func (s settings) list(key string) (items []string) {
	n := s.node(key)
	if n != nil && n.Kind != yaml.SequenceNode {
		return []string{s.render(key, n)}
	}
	for _, item := range cmp.Or(n, &yaml.Node{}).Content {
		items = append(items, s.render(key, cmp.Or(item.Alias, item)))
	}
	return items
}

// truths are the words of YAML 1.1, which dbt reads, and of its environment variables.
var truths = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

func (s settings) flag(key string, otherwise bool) bool {
	text := s.text(key)
	truth, known := truths[strings.ToLower(text)]
	if text != "" && !known {
		s.fail(key, "%s must be true or false", key)
	}
	return truth || !known && otherwise
}

// number returns 0 for a key that is absent.
func (s settings) number(key string, most int) int {
	text := s.text(key)
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if text != "" && (err != nil || n < 0 || n > most) {
		s.fail(key, "%s must be a whole number up to %d", key, most)
	}
	return n
}

var templateMark = regexp.MustCompile(`\{[{%#]`)

func (s settings) render(key string, n *yaml.Node) string {
	if n.Kind != yaml.ScalarNode {
		s.fail(key, `%s must be one value; a template needs "quotes" around it`, key)
		return ""
	}
	if !templateMark.MatchString(n.Value) {
		return n.Value
	}
	var unset error
	lookUp := func(function string, find func(string) (string, bool)) jinja.Value {
		return jinja.NewCallable(function, func(args []jinja.Value, named map[string]jinja.Value) (jinja.Value, error) {
			if fallback, given := named["default"]; given {
				args = append(args, fallback)
			}
			if len(args) == 0 || !args[0].IsString() {
				return jinja.None(), errors.New("no name")
			}
			if value, set := find(args[0].AsString()); set {
				return jinja.NewString(value), nil
			}
			if len(args) > 1 {
				return args[1], nil
			}
			unset = fmt.Errorf("%s needs %s('%s'), which is not set", key, function, args[0].AsString())
			return jinja.None(), unset
		})
	}
	// Each setting is read from its text, so the filters that only mark a type have nothing to do.
	same := jinja.NewCallable("as_text", func(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
		return append(args, jinja.None())[0], nil
	})
	var text string
	template, err := jinja.Compile(n.Value)
	if err == nil {
		text, err = template.RenderValues(map[string]jinja.Value{
			"env_var": lookUp("env_var", os.LookupEnv),
			"var":     lookUp("var", func(string) (string, bool) { return "", false }), // only dbt sees its --vars
			"as_text": same, "as_native": same, "as_number": same, "as_bool": same,
		})
	}
	switch {
	case unset != nil:
		s.fail(key, "%w", unset)
	case err != nil && key == "password": // dbt takes one that only looks like a template as it is
		return n.Value
	case err != nil:
		s.fail(key, "%s is a template that Assay cannot render; it knows env_var, and Jinja's own filters and conditions", key)
	}
	return text
}
