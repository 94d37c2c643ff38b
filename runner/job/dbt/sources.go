package dbt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner/job"
)

// source returns the source of a model, seed, snapshot or dbt source, and adds it on first use.
func (t *translator) source(n *node) (*job.Source, error) {
	if known := t.sources[n]; known != nil {
		return known, nil
	}
	s := &job.Source{Name: n.label, Place: t.place(n)}
	switch {
	case n.isEphemeral() && n.CompiledCode == "":
		return nil, fmt.Errorf("the ephemeral model %s is not compiled in the manifest; run dbt compile", n.Name)
	case n.isEphemeral():
		s.Query = syntax.Escape(strings.TrimSpace(n.CompiledCode))
	case n.RelationName == "":
		return nil, fmt.Errorf("%s has no relation_name in the manifest; run dbt compile", n.UniqueID)
	default:
		t.setRelation(s, n.RelationName)
	}
	t.sources[n] = t.addSource(s)
	return s, nil
}

func (t *translator) addSource(s *job.Source) *job.Source {
	if len(t.job.Connections) == 0 && s.From == "" {
		s.Connection = t.connection
	}
	t.job.Sources = append(t.job.Sources, s)
	return s
}

const identifierShape = "\"(?:[^\"\\\\]|\"\")*\"|`[^`\\\\]*`|[\\pL_][\\pL\\pN_]*"

var (
	identifier = regexp.MustCompile(identifierShape)
	columnName = regexp.MustCompile(`^(?:` + identifierShape + `)$`)
	tableName  = regexp.MustCompile(`^(?:` + identifierShape + `)(?:\.(?:` + identifierShape + `)){0,2}$`)
)

// setRelation makes a source read what dbt would put after FROM.
func (t *translator) setRelation(s *job.Source, relation string) {
	if !tableName.MatchString(relation) {
		s.Query = syntax.Escape("SELECT * FROM " + relation)
		return
	}
	parts := metrics.Map(identifier.FindAllString(relation, -1), func(part string) string { return quoteName(t.unquote(part)) })
	s.Table, s.Unmerged = strings.Join(parts, "."), t.Metadata.AdapterType == "clickhouse"
}

// unquote returns the name that the engine would read.
func (t *translator) unquote(name string) string {
	switch {
	case name[0] == '`':
		return strings.Trim(name, "`")
	case name[0] == '"':
		return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
	case t.Metadata.AdapterType == "postgres":
		return lowerASCII(name)
	}
	return name
}

var capitals = regexp.MustCompile(`[A-Z]+`)

// lowerASCII folds a name as PostgreSQL does.
func lowerASCII(name string) string { return capitals.ReplaceAllStringFunc(name, strings.ToLower) }

func quoteName(name string) string { return syntax.Escape(syntax.QuoteName(name)) }

func quoteText(text string) string { return syntax.Escape(syntax.QuoteText(text)) }

// column writes a test's column, which may be any SQL, in the expression language.
func (t *translator) column(sql string) (expression string, isName bool) {
	if sql = strings.TrimSpace(sql); columnName.MatchString(sql) {
		return quoteName(t.unquote(sql)), true
	}
	return "sql(" + quoteText(sql) + ")", false
}

// parentColumn returns the `references` of a relationships test, or "" if only dbt can tell.
func (t *translator) parentColumn(test *node, to, field string) (string, error) {
	var parent *job.Source
	if n := test.referenced(to); n != nil {
		var err error
		if parent, err = t.source(n); err != nil {
			return "", err
		}
	} else if tableName.MatchString(to) {
		parent = t.addSource(&job.Source{Name: test.label, Place: t.place(test)})
		t.setRelation(parent, to)
	} else {
		return "", nil
	}
	column, isName := t.column(field)
	if !isName {
		if !slices.ContainsFunc(parent.Columns, func(c *job.Column) bool { return c.Name == field }) {
			parent.Columns = append(parent.Columns, &job.Column{Name: field, Value: column, Place: t.place(test)})
		}
		column = quoteName(field)
	}
	return quoteName(parent.Name) + "." + column, nil
}

// scope carries a test's description and meta into the results.
func (t *translator) scope(test *node) checks.Scope {
	scope := checks.Scope{Description: test.Description, Place: t.place(test)}
	if meta, _ := plain(test.Config["meta"]).(map[string]any); len(meta) > 0 {
		scope.Metadata = meta
	}
	return scope
}
