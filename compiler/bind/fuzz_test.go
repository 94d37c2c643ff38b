package bind

import (
	"errors"
	"regexp"
	"testing"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// Whatever parses is bound or refused, on rows and as a metric, and never panics.
func FuzzBind(f *testing.F) {
	column := regexp.MustCompile(`([(,] ?)\w+([,)])`)
	for _, name := range []string{"x", "s", "d"} {
		for _, definition := range metrics.Definitions() {
			f.Add(column.ReplaceAllString(definition.Example, "${1}"+name+"$2"))
		}
		for _, function := range metrics.Functions {
			f.Add(column.ReplaceAllString(function.Example, "${1}"+name+"$2"))
		}
	}
	f.Add("case when s like 'a!%' escape '!' and d in (date '2020-01-01', null) then -x % 2 else 1e308 * 10 end")
	var schema metrics.Schema
	for name, t := range map[string]metrics.Type{"x": metrics.FloatType, "s": metrics.TextType, "d": metrics.TimestampType, "b": metrics.BooleanType} {
		schema = append(schema, metrics.Column{Name: name, Type: t})
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, err := syntax.Parse(text, syntax.Variables{})
		if err != nil {
			return
		}
		s := &Source{Name: "t", Table: &dialects.Table{Schema: schema}, Dialect: &dialects.Dialect{TypeName: metrics.Type.String}}
		s.Describe = func(*metrics.Expr) (metrics.Column, error) { return metrics.Column{}, errors.New("there is no engine") }
		if e, err := s.Expression(text); e == nil && err == nil {
			t.Errorf("%q is neither bound nor refused", text)
		}
		if n.Kind == syntax.Call && IsMetric(n) {
			if m, err := s.Metric(n, func(*syntax.Node) (*Source, error) { return s, nil }); err == nil {
				m.Value(metrics.States{}) // as with no rows
			}
		}
	})
}
