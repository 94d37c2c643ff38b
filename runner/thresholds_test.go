package runner_test

import (
	"testing"

	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
)

func TestACheckMayWarnBeforeItFails(t *testing.T) {
	e := fixtures.Get(t, fixtures.DuckDB)
	name := e.Load(t, table(fixtures.Columns("g text", "x integer", "s text"),
		[]any{"none", 1, "1"}, []any{"one", nil, "?"}, []any{"one", 2, "1"}, []any{"two", nil, "1"}, []any{"two", nil, "1"}))
	res := run(t, parse(t, e, `
[sources.t]
table = "NAME"
checks = [
  { id = "missing", expect = "null_values(x) < 2", warn_unless = "null_values(x) = 0", by = ["g"] },
  { id = "no value", expect = "row_count() > 0", warn_unless = "max(x) > 0", where = "g = 'two'" },
  { id = "skipped", expect = "row_count() > 0", warn_unless = "max(s) > 0" },
  { id = "shown", expect = "null_values(x) = 0 or max(x) > 5", value = "null_values(x) / row_count()" },
  { id = "no condition", expect = "row_count() > 0", warn_unless = "row_count()" },
  { id = "no column", expect = "row_count() > 0", value = "max(y)" },
]`, "NAME", name), runner.Options{})
	wantVerdicts(t, res, map[string][]string{
		"missing [g=none]": {"pass"},
		"missing [g=one]":  {"warn", "null_values(x) is 1, expected = 0"},
		"missing [g=two]":  {"fail", "null_values(x) is 2, expected < 2"},
		"no value":         {"warn", "no data: max(x) has no value"},
		"skipped":          {"warn", "skipped 1 cell of s"},
		"shown":            {"fail", "null_values(x) / row_count() is 0.6", "max(x) is 2"},
		"no condition":     {"error", "job.toml:9: warn_unless: a check must be true or false"},
		"no column":        {"error", `job.toml:10: t has no column "y"`},
	})
	if rows := res.Checks[1].FailingRows; len(rows) != 1 {
		t.Errorf("the warning shows the rows %v, want the one with no x", rows)
	}
}
