package checkita

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
	"github.com/assay-dq/assay/runner/job/checkita/hocon"
)

// entry reads one object of the file. It keeps its faults, so that reading goes on with empty values,
// and remembers the keys that were asked for, so that no other key is passed over.
type entry struct {
	*hocon.Value
	t *translation
	// group is the key that it stands under, such as rowCount.
	group, id string
	asked     []string
	sections  []*entry
	faults    []problem
	// refused says that it is of a kind that Assay lacks, so its keys do not matter.
	refused bool
}

func (t *translation) entry(group string, v *hocon.Value) *entry {
	e := &entry{Value: v, t: t, group: group}
	if v.Kind != hocon.Object {
		e.refuse("", "%s must hold { ... }", group)
	}
	return e
}

func (e *entry) at(key string) checks.Place {
	if v := e.Fields[key]; v != nil {
		return v.Place
	}
	return e.Place
}

func (e *entry) fail(key, format string, args ...any) {
	e.faults = append(e.faults, problem{e.at(key), shown(fmt.Sprintf(format, args...))})
}

func (e *entry) refuse(key, format string, args ...any) {
	e.fail(key, format, args...)
	e.refused = true
}

// mistakes lists the keys that nothing asked for, which often explain the faults, and then the faults.
func (e *entry) mistakes() (all []problem) {
	for _, key := range e.Keys {
		if !e.refused && !slices.Contains(e.asked, key) {
			all = append(all, problem{e.at(key), fmt.Sprintf("the key %q is not known in %s%s", key, e.group, spelling.Hint(key, e.asked))})
		}
	}
	all = append(all, e.faults...)
	for _, section := range e.sections {
		all = append(all, section.mistakes()...)
	}
	return all
}

// ignore accepts keys that have no bearing on results.
func (e *entry) ignore(keys ...string) { e.asked = append(e.asked, keys...) }

// get returns nil for a key that is absent or null.
func (e *entry) get(key string) *hocon.Value {
	if e.ignore(key); e.Fields[key] == nil || e.Fields[key].Kind == hocon.Null {
		return nil
	}
	return e.Fields[key]
}

func (e *entry) has(key string) bool { return e.get(key) != nil }

func (e *entry) part(key string, v *hocon.Value) *entry {
	e.sections = append(e.sections, e.t.entry(key, v))
	return e.sections[len(e.sections)-1]
}

// section returns an object, which is empty if the key is absent.
func (e *entry) section(key string) *entry {
	if v := e.get(key); v != nil {
		return e.part(key, v)
	}
	return e.part(key, &hocon.Value{Kind: hocon.Object, Place: e.Place})
}

func (e *entry) items(key string) []*hocon.Value {
	v := e.get(key)
	if v == nil {
		return nil
	} else if v.Kind != hocon.List {
		e.needValue(key, v.Text)
		e.fail(key, "%s must be a list, in [ ... ]", key)
	}
	return v.Items
}

func (e *entry) scalar(key string, v *hocon.Value) string {
	if v.Kind != hocon.Text {
		e.fail(key, "%s must hold a plain value", key)
	}
	return v.Text
}

func (e *entry) optional(key string) string {
	if v := e.get(key); v != nil {
		return e.scalar(key, v)
	}
	return ""
}

func (e *entry) required(key string) string {
	text := e.optional(key)
	if text == "" {
		e.fail(key, "the key %s is missing or empty", key)
	}
	return text
}

// constant is a required text that cannot wait for a variable.
func (e *entry) constant(key string) string {
	text := e.required(key)
	e.needValue(key, text)
	return text
}

// kind is what the kind key says, in lower case.
func (e *entry) kind() string { return strings.ToLower(e.constant("kind")) }

func (e *entry) texts(key string) []string {
	return metrics.Map(e.items(key), func(v *hocon.Value) string { return e.scalar(key, v) })
}

// some is a required list.
func (e *entry) some(key string) []string {
	texts := e.texts(key)
	if len(texts) == 0 {
		e.fail(key, "the key %s is missing or empty", key)
	}
	return texts
}

// names is a list of columns that cannot wait for a variable.
func (e *entry) names(key string) []string {
	names := e.some(key)
	e.needValue(key, strings.Join(names, " "))
	return names
}

// asNumber checks that a text is a number, and so can stand in an expression as it is.
func (e *entry) asNumber(key, text string) string {
	e.needValue(key, text)
	if _, ok := metrics.NumberValue(text); !ok {
		e.fail(key, "%s must be a number, not %q", key, text)
	}
	return strings.TrimSpace(text)
}

func (e *entry) number(key string) string { return e.asNumber(key, e.required(key)) }

func (e *entry) whole(key string, least int) int {
	n, err := strconv.Atoi(e.number(key))
	if err != nil || n < least {
		e.fail(key, "%s must be a whole number of %d or more", key, least)
	}
	return n
}

func (e *entry) flag(key string) bool {
	text := strings.ToLower(e.optional(key))
	isTrue := slices.Contains([]string{"true", "yes", "on"}, text)
	if e.needValue(key, e.optional(key)); !isTrue && !slices.Contains([]string{"", "false", "no", "off"}, text) {
		e.fail(key, "%s must be true or false", key)
	}
	return isTrue
}

// metadata reads a list of name=value.
func (e *entry) metadata(key string) map[string]any {
	pairs := map[string]any{}
	for _, pair := range e.texts(key) {
		name, value, _ := strings.Cut(shown(pair), "=")
		pairs[name] = value
	}
	return pairs
}

// scope reads what describes a metric or a check.
func (e *entry) scope() checks.Scope {
	return checks.Scope{Description: shown(e.optional("description")), Metadata: e.metadata("metadata")}
}
