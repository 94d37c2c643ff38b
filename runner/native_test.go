package runner_test

import (
	"fmt"
	"testing"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
)

// The expected values are those of plain SQL on the same engine, as agreeing with it is the point.
func TestNativeComparisonsAreTheEngines(t *testing.T) {
	data := table(fixtures.Columns("f float", "n integer", "s text", "c fixed", "d date", "b boolean", "p decimal(10,2)"),
		[]any{"NaN", 1, "a", "a", "2027-01-01", true, "1.50"},
		[]any{"NaN", 1, "A", "a", "2027-01-02", false, "1.50"},
		[]any{"0", 2, "it's", "b", "2027-01-02", nil, "2.00"},
		[]any{"-0", 3, "a ", nil, nil, true, "2.25"},
		[]any{"0.1", nil, nil, "c", "2027-01-03", true, nil},
		[]any{nil, nil, "a", "c", "2027-01-04", true, "3.00"})
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		name, want := e.Load(t, data), values{}
		count := func(rows string, args ...any) string {
			return fmt.Sprint(e.Count(t, "SELECT count(*) FROM ("+fmt.Sprintf(rows, args...)+") AS t"))
		}
		for _, x := range []string{"f", "s", "c", "p"} {
			groups := "SELECT %[1]s FROM %[2]s WHERE %[1]s IS NOT NULL GROUP BY %[1]s"
			want["distinct_values("+x+", native = true)"] = count(groups, x, name)
			want["repeated_values("+x+", native = true)"] = count(groups+" HAVING count(*) > 1", x, name)
		}
		lists := [][2]string{{"f", "0.1, 7"}, {"n", "1, -4"}, {"n", "1, 2, 3"}, {"s", "'a', 'it''s'"}, {"c", "'a'"}, {"b", "true"}, {"p", "1.5, 2"}}
		if e.Name != fixtures.Trino { // which does not read text as another type
			lists = append(lists, [2]string{"n", "'1'"}, [2]string{"d", "'2027-01-02'"})
		}
		for _, list := range lists {
			want[fmt.Sprintf("unlisted_values(%s, domain = (%s))", list[0], list[1])] = count(
				"SELECT x FROM (SELECT %[1]s AS x FROM %[2]s GROUP BY %[1]s) AS g WHERE x NOT IN (%[3]s)", list[0], name, list[1])
		}
		parent := e.Load(t, column("float", "NaN", "0.1", nil))
		want["orphan_values(f, references = parent.x, native = true)"] = count(
			"SELECT f FROM %s AS c LEFT JOIN %s AS p ON c.f = p.x WHERE f IS NOT NULL AND p.x IS NULL", name, parent)
		j := jobOf(e, name, checks.Scope{}, keys(want)...)
		j.Sources = append(j.Sources, &job.Source{Name: "parent", Table: parent})
		wantValues(t, run(t, j, runner.Options{}), want)
	})
}

func TestUnlistedValuesBySegmentAndWithNoRows(t *testing.T) {
	data := table(fixtures.Columns("g text", "x text"),
		[]any{"clean", "a"}, []any{"clean", nil}, []any{"dirty", "b"}, []any{"dirty", "b"}, []any{"dirty", "c"}, []any{"dirty", "a"})
	const unlisted = "unlisted_values(x, domain = ('a'))"
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		name := e.Load(t, data)
		for _, assumed := range []bool{false, true} {
			options := runner.Options{Rules: map[string]bool{plan.AssumeNone: assumed}}
			res := run(t, jobOf(e, name, checks.Scope{By: []string{"g"}}, unlisted), options)
			wantValues(t, res, values{unlisted + " [g=clean]": "0", unlisted + " [g=dirty]": "2"})
			wantValues(t, run(t, jobOf(e, name, checks.Scope{Where: "x > 'b'"}, unlisted), options), values{unlisted: "1"})
			wantValues(t, run(t, jobOf(e, name, checks.Scope{Where: "x > 'z'"}, unlisted), options), values{unlisted: "0"})
		}
		wantText(t, problems(run(t, jobOf(e, name, checks.Scope{}, "unlisted_values(lower(x), domain = ('a'))"), runner.Options{})), "lower(x) is computed by Assay")
	})
}

func TestUnmergedShowsOutdatedVersions(t *testing.T) {
	e := fixtures.Get(t, fixtures.ClickHouse)
	name := e.NewName(t, "TABLE")
	e.Exec(t, "CREATE TABLE "+name+" (id Int64) ENGINE = ReplacingMergeTree ORDER BY id", "SYSTEM STOP MERGES "+name,
		"INSERT INTO "+name+" VALUES (1), (2)", "INSERT INTO "+name+" VALUES (1)")
	res := run(t, parse(t, e, `
[sources.latest]
table = "NAME"
metrics = { latest = "row_count()" }
[sources.all]
table = "NAME"
unmerged = true
metrics = { all = "row_count()" }`, "NAME", name), runner.Options{})
	wantValues(t, res, values{"latest": "2", "all": "3"})
}
