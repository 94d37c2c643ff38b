package runner_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
)

// parse reads a job whose one connection is the engine. names are pairs of a placeholder and its replacement.
func parse(t *testing.T, e fixtures.Engine, text string, names ...string) *job.Job {
	t.Helper()
	j, err := job.Parse("job.toml", strings.NewReplacer(names...).Replace(text))
	if err != nil {
		t.Fatal(err)
	}
	if j.Store == "" {
		j.Store = "none"
	}
	if len(j.Connections) == 0 {
		j.Connections = []*job.Connection{{Name: "warehouse", URL: e.URL}}
	}
	return j
}

func run(t *testing.T, j *job.Job, options runner.Options) *result.Job {
	t.Helper()
	res, err := runner.Run(t.Context(), j, options)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// jobOf measures the expressions on a table, each as a metric named by its text.
func jobOf(e fixtures.Engine, table string, scope checks.Scope, expressions ...string) *job.Job {
	source := &job.Source{Name: "t", Table: table}
	for _, expression := range expressions {
		source.Metrics = append(source.Metrics, &checks.Metric{Name: expression, Value: expression, Scope: scope})
	}
	return &job.Job{ID: "test", Store: "none", Connections: []*job.Connection{{Name: "warehouse", URL: e.URL}}, Sources: []*job.Source{source}}
}

// values maps an expression, or a metric's id with its segment, to its value as JSON.
type values map[string]string

func keys(v values) []string { return slices.Sorted(maps.Keys(v)) }

func metricID(m result.Metric) string {
	if len(m.Segment) == 0 {
		return m.ID
	}
	return fmt.Sprintf("%s [%s]", m.ID, m.Segment)
}

// wantValues checks the metrics that are listed.
func wantValues(t *testing.T, res *result.Job, want values) {
	t.Helper()
	found := map[string]result.Metric{}
	for _, m := range slices.Backward(res.Metrics) {
		found[metricID(m)] = m
	}
	for id, value := range want {
		m, ok := found[id]
		got, _ := json.Marshal(m.Value)
		switch {
		case m.Error != nil:
			t.Errorf("%s: %.400s", id, *m.Error)
		case !ok:
			t.Errorf("%s is not in the result; its errors are %.400q", id, res.Problems())
		case !fixtures.Agrees(got, []byte(value)):
			t.Errorf("%s = %s, want %s", id, got, value)
		}
	}
}

// measure checks the values of expressions on a table.
func measure(t *testing.T, e fixtures.Engine, table string, want values) *result.Job {
	t.Helper()
	res := run(t, jobOf(e, table, checks.Scope{}, keys(want)...), runner.Options{})
	wantValues(t, res, want)
	return res
}

// wantVerdicts checks all the verdicts, each as its status and then parts of its message.
func wantVerdicts(t *testing.T, res *result.Job, want map[string][]string) {
	t.Helper()
	for _, c := range res.Checks {
		id := metricID(result.Metric{ID: c.ID, Segment: c.Segment})
		if expected := want[id]; len(expected) == 0 || string(c.Status) != expected[0] {
			t.Errorf("%s is %s (%s), want %q", id, c.Status, c.Message, expected)
		} else {
			wantText(t, c.Message, expected[1:]...)
		}
	}
	if len(res.Checks) != len(want) {
		t.Errorf("got %d verdicts, want %d: %v", len(res.Checks), len(want), res.Checks)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %s", part, text)
		}
	}
}

func problems(res *result.Job) string { return fmt.Sprint(res.Problems()) }

// sent lists the SQL of the statements with any of those purposes.
func sent(res *result.Job, purposes ...string) (statements []string) {
	for _, q := range res.Queries {
		if slices.Contains(purposes, q.Purpose) {
			statements = append(statements, q.SQL)
		}
	}
	return statements
}

func table(columns []fixtures.Column, rows ...[]any) fixtures.Table {
	return fixtures.Table{Columns: columns, Rows: rows}
}

// column is a table of one column, x.
func column(kind string, cells ...any) fixtures.Table {
	data := table(fixtures.Columns("x " + kind))
	for _, cell := range cells {
		data.Rows = append(data.Rows, []any{cell})
	}
	return data
}
