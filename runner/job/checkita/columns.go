package checkita

import (
	"slices"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/runner/job"
)

// survey looks ahead at how sources and columns are used, as that decides how a source is written.
func (t *translation) survey() {
	t.inspected, t.textColumns = map[string]bool{}, map[string]bool{}
	for _, e := range t.sources.entries {
		for _, parent := range e.peek("parentSources") {
			t.inspected[parent] = true
		}
	}
	for _, e := range t.checks.entries {
		t.inspected[strings.Join(e.peek("source"), "")] = true
	}
	for _, e := range t.metrics.entries {
		for _, column := range e.peek("columns") {
			if column == "*" {
				t.inspected[strings.Join(e.peek("source"), "")] = true
			} else if _, readsText := textMetrics[e.group]; readsText {
				t.textColumns[strings.ToLower(column)] = true
			}
		}
	}
}

// peek returns the text or texts of a key, and finds no fault with it.
func (e *entry) peek(key string) (texts []string) {
	if v := e.Fields[key]; v != nil {
		for _, item := range append(slices.Clip(v.Items), v) {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

func (s *source) needOwnColumns(user *entry) {
	if s.otherColumns {
		user.fail("source", "it looks at all the columns of %s, which has others in Assay", s.Name)
	}
}

// csvOf returns the CSV file with a header that a column comes from, or nil.
func (s *source) csvOf(column string) *source {
	switch {
	case slices.ContainsFunc(s.Columns, func(c *job.Column) bool { return strings.EqualFold(c.Name, column) }):
		return nil
	case s.CSV.Types != nil:
		return s
	case s.parent != nil:
		return s.parent.csvOf(column)
	}
	return nil
}

// readAsText keeps a column of a CSV file from getting a type. Checkita reads all as text, so to it 1.50 is not 1.5.
func (s *source) readAsText(column string) {
	if file := s.csvOf(column); file != nil && column != "*" && !unset.MatchString(column) {
		file.CSV.Types[column] = "text"
	}
}

var takeNumbers = strings.Fields("+ - * / % abs sqrt exp ln log log10 pow power floor ceil ceiling round sum avg mean")

// castToNumbers adds the casts that Spark makes unasked, where a column that is read as text is used as a number.
func (t *translation) castToNumbers(s *source, n *syntax.Node) *syntax.Node {
	isNumber := func(n *syntax.Node) bool {
		return n.Value.Kind().Numeric() || n.Kind != syntax.Name && slices.Contains(takeNumbers, strings.ToLower(n.Name))
	}
	wantsNumbers := isNumber(n) || slices.Contains(plainOperators, n.Name) && slices.ContainsFunc(n.Args, isNumber)
	for i, arg := range n.Args {
		if wantsNumbers && arg.Kind == syntax.Name && t.textColumns[strings.ToLower(arg.Name)] && s.csvOf(arg.Name) != nil {
			n.Args[i] = &syntax.Node{Kind: syntax.Call, Name: "double", Args: []*syntax.Node{arg}}
		} else {
			t.castToNumbers(s, arg)
		}
	}
	return n
}
