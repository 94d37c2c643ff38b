package runner_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
)

var sales = table(fixtures.Columns("id integer", "shop text", "amount decimal(10,2)", "day date", "typed text"),
	[]any{1, "north", "10.00", "2027-01-30", "1.5"},
	[]any{2, "north", "30.00", "2027-01-31", "-1,50"},
	[]any{3, "south", "5.50", "2027-01-31", "2"},
	[]any{4, nil, nil, "2027-01-31", nil},
	[]any{4, "", "1.00", "2027-01-29", "3"},
)

var lastOfJanuary = runner.Options{ReferenceTime: time.Date(2027, 1, 31, 0, 0, 0, 0, time.UTC), WholeDay: true}

func TestSourcesFiltersAndFormulas(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		res := run(t, parse(t, e, `
			[sources.sales]
			table = "SALES"
			columns = { doubled = "amount * 2", large = "doubled > 15" }
			[sources.sales.metrics]
			least = "min(amount)"
			most = "max(amount)"
			spread = "most - least"
			north = { value = "sum(amount)", where = "shop = 'north'" }
			south = { value = "sum(amount)", where = "shop = 'south'" }
			large_ones = { value = "row_count()", where = "large" }
			age = "freshness(day)"

			[sources.today]
			from = "sales"
			where = "day = ${reference_date} -- the partition"
			[sources.today.metrics]
			either = { value = "sum(doubled)", where = "id = 1 OR id = 2" }
			commented = { value = "row_count()", where = "id < 4 -- not the last" }

			[sources.joined]
			query = "SELECT a.id FROM ${sources.today} AS a JOIN ${sources.sales} AS b ON a.id = b.id;"
			metrics = { pairs = "row_count()" }

			[[checks]]
			expect = "joined.pairs = today.row_count() + 1"
		`, "SALES", e.Load(t, sales)), lastOfJanuary)
		wantValues(t, res, values{
			"least": "1.00", "most": "30.00", "spread": "29.00", "north": "40.00", "south": "5.50", "large_ones": "2", "age": "86400.0",
			"either": "60.00", "commented": "2", "pairs": "4",
		})
		if res.Status != result.Pass || len(sent(res, "metrics")) != 3 {
			t.Errorf("the status is %s after %d fused statements, want pass after 3: %s", res.Status, len(sent(res, "metrics")), problems(res))
		}
	})
}

func TestVerdicts(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		res := run(t, parse(t, e, `
			[sources.sales]
			table = "SALES"
			metrics = { total = "sum(amount)" }
			checks = [
			  "row_count() = 5",
			  "duplicate_values(id) = 0",
			  { id = "soft", expect = "null_values(shop) = 0", severity = "warn" },
			  { id = "share", expect = "sum(amount) / total < 0.5", by = ["shop"] },
			  { id = "nothing", expect = "max(amount) < 100", where = "id > 100" },
			  { id = "no segments", expect = "row_count() >= 0", where = "id > 100", by = ["shop"] },
			  { id = "unread", expect = "min(typed) > 0" },
			  { id = "allowed", expect = "min(typed) > 0", allow_skipped = true },
			  { id = "schema", expect = "schema_matches(id = 'integer', shop = 'date') and has_columns(id)" },
			]
		`, "SALES", e.Load(t, sales)), runner.Options{})
		wantVerdicts(t, res, map[string][]string{
			"row_count() = 5":          {"pass"},
			"duplicate_values(id) = 0": {"fail", "duplicate_values(id) is 1, expected = 0"},
			"soft":                     {"warn"},
			"share [shop=north]":       {"fail", "total is 46.5"},
			"share [shop=south]":       {"pass"},
			"share [shop='']":          {"pass"},
			"share [shop=null]":        {"fail", "no data"},
			"nothing":                  {"fail", "no data"},
			"no segments":              {"fail", "no data"},
			"unread":                   {"fail", "skipped 1 cell", "'-1,50'", "allow_skipped"},
			"allowed":                  {"pass"},
			"schema":                   {"fail", "shop is text"},
		})
	})
}

func TestOneBrokenMetricLeavesTheOthers(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		bad := "max(sql('CAST(typed AS " + fixtures.Pick(e, "int", "Int32", "integer", "DATE") + ")'))"
		j := jobOf(e, e.Load(t, sales), checks.Scope{}, "row_count()", "max(amount)", bad, "min(amount)", "median_value(id)")
		res := run(t, j, runner.Options{})
		wantValues(t, res, values{"row_count()": "5", "max(amount)": "30.00", "min(amount)": "1.00", "median_value(id)": "3"})
		if found := res.Problems(); res.Status != result.Error || len(found) != 1 || fmt.Sprint(found[0].Stopped) != "[t: "+bad+"]" {
			t.Errorf("the status is %s, with %v", res.Status, found)
		}
	})
}

func TestAnEmptySourceIsPointedOut(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		res := measure(t, e, e.Load(t, column("integer")), values{"null_values(x)": "0"})
		wantText(t, fmt.Sprint(res.Notes), "the source is empty")
	})
}

func TestTooManySegments(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		j := jobOf(e, e.Load(t, sales), checks.Scope{By: []string{"id"}}, "row_count()", "top_n(shop)")
		j.MaxSegments = 3
		res := run(t, j, runner.Options{})
		wantText(t, problems(res), "more than 3 segments")
		if len(res.Metrics) != 2 {
			t.Errorf("got %d values, want two errors", len(res.Metrics))
		}
	})
}

func TestMistakesAreReportedTogether(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		_, err := runner.Run(t.Context(), parse(t, e, `[sources.sales]
			table = "SALES"
			wher = "id > 0"
			checks = [
			  "row_cuont() > 0",
			  "null_values(amuont) = 0",
			  "number_between(amount, lowr = 1, upper = 2) = 0",
			  "regex_match(shop, regex = '(') = 0",
			  "formatted_date(typed, format = 'YYYY') = 0",
			  "count_if(shop > 3) = 0",
			  { expect = "row_count() > 0", severity = "fatal" },
			]
			metrics = { a = "b + 1", b = "a + 1" }
			[sources.other]
			table = "SALESx"
			checks = ["row_count() > ${least}"]
		`, "SALES", e.Load(t, sales)), runner.Options{})
		wantText(t, fmt.Sprint(err),
			`job.toml:3: source sales has no key "wher"; did you mean "where"?`,
			`job.toml:5: there is no function "row_cuont"; did you mean "row_count"?`,
			`job.toml:6: sales has no column "amuont"; did you mean "amount"?`,
			`job.toml:7: number_between has no parameter "lowr"; did you mean "lower"?`,
			"job.toml:8: regex: missing closing )",
			"job.toml:9: format: date format 'YYYY': YYYY is not supported; did you mean yyyy?",
			"job.toml:10: shop is text and 3 is an integer",
			`job.toml:11: severity must be "fail" or "warn"`,
			"job.toml:13: a depends on itself: a → b → a",
			"job.toml:15: there is no table",
			"job.toml:16: ${least} is not set",
		)
	})
}
