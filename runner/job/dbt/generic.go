package dbt

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
)

// builtIns are dbt's four generic tests, each with the arguments that it has beside model and column_name.
var builtIns = map[string][]string{"not_null": {}, "unique": {}, "accepted_values": {"values", "quote"}, "relationships": {"to", "field"}}

// isBuiltIn reports whether a test is one of them, and the project has changed none of the macros that make its SQL.
func (t *translator) isBuiltIn(test *node) bool {
	if test.TestMetadata == nil {
		return false
	}
	name := test.TestMetadata.Name
	known, found := builtIns[name]
	for key := range test.TestMetadata.Kwargs {
		found = found && (key == "model" || key == "column_name" || slices.Contains(known, key))
	}
	elsewhere := func(macro string) bool {
		return strings.HasSuffix(macro, ".test_"+name) && macro != "macro.dbt.test_"+name
	}
	return found && slices.Contains([]string{"", "dbt"}, test.TestMetadata.Namespace) && !slices.ContainsFunc(test.DependsOn.Macros, elsewhere) &&
		!t.replaced["test_"+name] && !t.replaced["ref"] && !t.replaced["source"] && !t.replaced["get_where_subquery"]
}

// argument returns one that is a text, or "".
func argument(test *node, name string) string {
	text, _ := test.TestMetadata.Kwargs[name].(string)
	return text
}

// needsRendering matches the arguments that dbt evaluates, or trims, before it uses them.
var needsRendering = regexp.MustCompile(`\{[{%#]|^\s*(?:env_var|ref|var|source|doc)\s*\(.+\)\s*$|[\r\n]`)

// count returns the metric that counts a built-in test's rows, or "" if its arguments are not constants.
func (t *translator) count(test *node) (string, error) {
	name := argument(test, "column_name")
	if strings.TrimSpace(name) == "" {
		return "", nil
	}
	column, _ := t.column(name)
	switch test.TestMetadata.Name {
	case "not_null":
		return "count_if(" + column + " is null)", nil
	case "unique":
		return "repeated_values(" + column + ", native = true)", nil
	case "accepted_values":
		return unaccepted(name, column, test.TestMetadata.Kwargs), nil
	}
	field := argument(test, "field")
	if strings.TrimSpace(field) == "" || needsRendering.MatchString(field) {
		return "", nil
	}
	parent, err := t.parentColumn(test, argument(test, "to"), field)
	if parent == "" {
		return "", err
	}
	return "orphan_values(" + column + ", references = " + parent + ", native = true)", nil
}

// plainLiteral matches the constants that every engine, and the expression language, read alike.
var plainLiteral = regexp.MustCompile(`^(?:'(?:[^'\\]|'')*'|-?\d{1,18}(?:\.\d{1,18})?|(?i:true|false))$`)

// unaccepted returns the metric of accepted_values. dbt puts each value into its SQL unescaped, so each is SQL.
func unaccepted(name, column string, arguments map[string]any) string {
	values, _ := arguments["values"].([]any)
	quote, given := arguments["quote"]
	if _, isFlag := quote.(bool); len(values) == 0 || given && !isFlag {
		return ""
	}
	var items []string
	for _, value := range values {
		item, isScalar := pythonText(value)
		if !isScalar || needsRendering.MatchString(item) {
			return ""
		}
		if quote != false {
			item = "'" + item + "'"
		}
		items = append(items, item)
	}
	list := strings.Join(items, ", ")
	if slices.ContainsFunc(items, func(item string) bool { return !plainLiteral.MatchString(item) }) {
		return "distinct_values(sql(" + quoteText(fmt.Sprintf("CASE WHEN (%s) NOT IN (%s) THEN %[1]s END", name, list)) + "), native = true)"
	}
	return "unlisted_values(" + column + ", domain = (" + syntax.Escape(list) + "))"
}

// pythonText prints a value as Jinja does.
func pythonText(value any) (text string, isScalar bool) {
	switch value := value.(type) {
	case nil:
		return "None", true
	case bool:
		return map[bool]string{false: "False", true: "True"}[value], true
	case string, json.Number:
		return fmt.Sprint(value), true
	}
	return "", false
}
