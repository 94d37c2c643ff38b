package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
)

const largeTable = 300_000

// planOf returns the choices of a table's plan, and how often it is scanned.
func planOf(t *testing.T, e fixtures.Engine, table string, want values) (choices string, scans int) {
	t.Helper()
	res, err := runner.Plan(t.Context(), jobOf(e, table, checks.Scope{}, keys(want)...), runner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, q := range res.Queries {
		choices, scans = choices+strings.Join(q.Choices, "\n")+"\n", scans+q.Scans
	}
	return choices, scans
}

// The first rows mislead the probe in each way that they can.
func TestMisleadingEvidenceChangesNoValue(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		text, float := e.NativeType("text"), e.NativeType("float")
		// The rows are written in the order of i.
		name := e.Create(t, fmt.Sprintf(`AS SELECT
			CAST(CASE WHEN i < 150000 THEN i %% 3 ELSE i END AS %[1]s) AS unique_later,
			CAST(CASE WHEN i < 150000 THEN i ELSE 7 END AS %[1]s) AS repeated_later,
			CASE WHEN i = 299999 THEN CAST('NaN' AS %[2]s) WHEN i = 299998 THEN CAST('Infinity' AS %[2]s) ELSE CAST(1 AS %[2]s) END AS nan_later
			FROM %[3]s ORDER BY i`, text, float, e.Series(largeTable)))
		if e.Name == fixtures.Postgres {
			e.Exec(t, "ANALYZE "+name)
		}
		want := values{
			`regex_match(unique_later, regex = '^[12]\d*$')`: "250000", "max(unique_later)": "299999.0", "casted_number(unique_later)": "300000",
			"duplicate_values(repeated_later)": "150000", "distinct_values(repeated_later)": "150000",
			"sum(nan_later)": "299998.0", "null_values(nan_later)": "1", "max(nan_later)": `"Infinity"`,
		}
		measure(t, e, name, want)
		if choices, _ := planOf(t, e, name, want); e.Name != fixtures.Trino { // whose first rows may be any
			wantText(t, choices, "weigh: once for each distinct value of", "sift: ")
		}
	})
}

func TestNaNInALargeTableIsFoundAndRechecked(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		float := e.NativeType("float")
		name := e.Create(t, fmt.Sprintf("AS SELECT CAST(i AS %[1]s) AS clean, CASE WHEN i = 5 THEN CAST('NaN' AS %[1]s) ELSE CAST(i AS %[1]s) END AS x FROM %s", float, e.Series(largeTable)))
		res := measure(t, e, name, values{"max(x)": "299999.0", "null_values(x)": "1", "max(clean)": "299999.0"})
		if again := sent(res, "recheck"); len(again) != 1 || strings.Contains(again[0], "clean") {
			t.Errorf("want one more statement, for x alone: %q", again)
		}
	}, fixtures.Postgres, fixtures.ClickHouse, fixtures.DuckDB)
}

func TestAViewIsReadNoMoreThanItMustBe(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		view := e.NewName(t, "VIEW")
		e.Exec(t, fmt.Sprintf("CREATE VIEW %s AS SELECT CAST(i %% 3 AS %s) AS a, CAST(i %% 5 AS %[2]s) AS b FROM %s", view, e.NativeType("text"), e.Series(largeTable)))
		want := values{`regex_match(a, regex = '[12]')`: "200000", "sum(b)": "600000.0"}
		if choices, scans := planOf(t, e, view, want); scans != 1 {
			t.Errorf("%d scans, want 1: %s", scans, choices)
		}
		measure(t, e, view, want)
	})
}

func TestEqualAggregatesAreComputedOnce(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		res := measure(t, e, e.Load(t, sales), values{"sum(id)": "14", "avg(id)": "2.8", "SUM_NUMBER( id )": "14", "count(id)": "5"})
		if sql := sent(res, "metrics")[0]; strings.Count(sql, "sum") != 1 {
			t.Errorf("want one sum in %s", sql)
		}
	})
}

func TestWhatACheckExpectsNotToExistIsCountedOnlyIfItDoes(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		name := e.Create(t, fmt.Sprintf(`AS SELECT i %% 3 AS a, i %% 5 AS b, CASE WHEN i > 1 THEN CAST(i AS %[1]s) END AS clean,
			CAST(CASE WHEN i > 299996 THEN 7 ELSE i END AS %[1]s) AS copied FROM %s`, e.NativeType("text"), e.Series(largeTable)))
		const job = "[sources.t]\ntable = 'NAME'\nsamples = 0\nchecks = [CHECKS]"
		res := run(t, parse(t, e, job, "NAME", name, "CHECKS", `"unlisted_values(a, domain = (0, 1, 2)) = 0", "unlisted_values(b, domain = (0, 1, 2, 3, 4)) = 0",
			"repeated_values(clean) = 0", "null_values(a) = 0"`), runner.Options{})
		if statements := sent(res, "metrics", "groups", "recheck"); res.Status != "pass" || len(statements) != 2 || len(res.Notes) > 0 {
			t.Errorf("the status is %s with the notes %v; want a pass by two statements: %q", res.Status, res.Notes, statements)
		}
		res = run(t, parse(t, e, job, "NAME", name, "CHECKS", `"unlisted_values(b, domain = (0, 1)) = 0", "duplicate_values(copied) = 0"`), runner.Options{})
		wantValues(t, res, values{"unlisted_values(b, domain = (0, 1))": "3", "duplicate_values(copied)": "3"})
		if again := sent(res, "recheck"); len(again) != fixtures.Pick(e, 2, 2, 2, 1) { // DuckDB sifts at once
			t.Errorf("these were computed again: %q", again)
		}
	})
}

func TestADenseKeyIsCountedAsBitsUnlessItRepeats(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		name := e.Create(t, fmt.Sprintf("AS SELECT nullif(i - 1000, 5) AS id, CASE WHEN i = 299999 THEN -1 ELSE i - 1000 END AS twice FROM %s ORDER BY i", e.Series(largeTable)))
		if e.Name == fixtures.Postgres {
			e.Exec(t, "ANALYZE "+name)
		}
		want := values{"distinct_values(id)": "299999", "duplicate_values(id)": "0", "duplicate_values(twice)": "1", "unique_values(twice)": "299998"}
		res := measure(t, e, name, want)
		if again := sent(res, "recheck", "isolate"); len(again) != 1 || !strings.Contains(again[0], "twice") {
			t.Errorf("want one more statement, for twice alone: %q", again)
		}
		choices, _ := planOf(t, e, name, want)
		wantText(t, choices, "dense: the values of id")
	})
}

func TestValuesThatHardlyRepeatAreNotAllSortedOrCounted(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		name := e.Create(t, fmt.Sprintf(`AS SELECT i, CAST(i AS %s) / 4 AS f, CASE WHEN i %% 4 > 0 THEN i END AS gaps, CAST(i * 0.01 AS decimal(12, 2)) AS d,
			CASE WHEN i < 100000 THEN i + 1 ELSE 0 END AS zeros_later, CASE WHEN i < 30000 THEN i ELSE 0 END AS few FROM %s ORDER BY i`, e.NativeType("float"), e.Series(largeTable)))
		if e.Name == fixtures.Postgres {
			e.Exec(t, "ANALYZE "+name)
		}
		res := measure(t, e, name, values{
			"median_value(i)": `{"exactly": 149999.5}`, "get_quantile(i, target = 1)": "299999", "get_quantile(i, target = 0.51)": `{"exactly": 152999.49}`, "get_quantile(i, target = 0)": "0", "first_quantile(f)": "18749.9375",
			"third_quantile(d)": `{"exactly": 2249.9925}`, "median_value(gaps)": `{"exactly": 150000}`, "approximate_distinct_values(f)": `{"between": [291000, 300000]}`,
		})
		if len(sent(res, "survey")) != 4 || len(sent(res, "recheck", "isolate")) > 0 {
			t.Errorf("want a survey of each column, and nothing computed again: %q", sent(res, "survey", "recheck", "isolate"))
		}
		// The first rows promise many values, and a sample of the values leaves out most rows or none.
		measure(t, e, name, values{
			"median_value(zeros_later)": "0", "third_quantile(zeros_later)": `{"exactly": 25000.25}`, "approximate_distinct_values(few)": `{"between": [29100, 30900]}`,
		})
	})
}
