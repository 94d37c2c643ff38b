package dbt_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/job/dbt"
)

type verdict struct {
	Status   result.Status
	Failures int
}

// expected is what dbt test said of the case.
func (p project) expected() (verdicts map[string]verdict) {
	p.decode("expected.json", &verdicts)
	return verdicts
}

// wantVerdicts leaves out the count of a test that passes, as dbt reports 0 whatever it is.
func wantVerdicts(t *testing.T, res *result.Job, want map[string]verdict) {
	t.Helper()
	want = maps.Clone(want)
	for _, c := range res.Checks {
		v, known := want[c.ID]
		counts := v.Status == result.Fail || v.Status == result.Warn
		if testName(c.ID) != "" && (!known || c.Status != v.Status || counts && c.Value.String() != fmt.Sprint(v.Failures)) {
			t.Errorf("%s is %s with %s (%s), but dbt says %v", c.ID, c.Status, c.Value, c.Message, v)
		}
		delete(want, c.ID)
	}
	if len(want)+len(res.Errors) > 0 {
		t.Errorf("there is no verdict for %v; the errors are %q", want, res.Errors)
	}
}

// shop loads the case's tables, and makes its manifest the one that the engine's adapter would write.
func shop(t *testing.T, e fixtures.Engine) project {
	customers := e.Load(t, fixtures.Table{Columns: fixtures.Columns("id integer", "email text"), Rows: [][]any{
		{1, "a@example.com"}, {2, "b@example.com"}, {3, nil}, {4, "a@example.com"}, {5, "a@example.com"}, {6, nil},
	}})
	orders := e.Load(t, fixtures.Table{Columns: fixtures.Columns("id integer", "customer_id integer", "status text", "amount float", "priority integer"), Rows: [][]any{
		{1, 1, "paid", 10.5, 1}, {2, 1, "paid", "NaN", 2}, {3, 2, "lost", -4, 2}, {3, 9, "lost", 7, 3}, {4, 9, "new", nil, 7}, {5, nil, nil, 3, 1}, {6, 8, "gone", 2, 1},
	}})
	p := copyOf(t, "shop")
	u, err := url.Parse(e.URL)
	p.must(err)
	schema := fixtures.Pick(e, "public", u.Path[1:], "default", "")
	relation := fixtures.Pick(e, `\"`+u.Path[1:]+`\".\"public\".\"%s\"`, "`"+schema+"`.`%s`", `\"memory\".\"default\".\"%s\"`, "")
	p.replace(manifestFile, `\"postgres\".\"shop\".\"orders\"`, fmt.Sprintf(relation, orders), `\"postgres\".\"shop\".\"customers\"`, fmt.Sprintf(relation, customers),
		`"schema":"shop"`, `"schema":"`+schema+`"`, `"adapter_type": "postgres"`, `"adapter_type": "`+e.Name+`"`)
	p.useProfile("shop", schema, e)
	return p
}

var noStore = runner.Options{Store: job.NoStore}

func TestTheShopGetsTheVerdictsOfDbtOnEachWarehouse(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		p := shop(t, e)
		want := p.expected()
		res := p.run(p.read(dbt.Options{}), noStore)
		if wantVerdicts(t, res, want); len(want) != 13 || len(res.Checks) != 14 || len(res.Notes) > 0 {
			t.Errorf("%d tests gave %d checks and the notes %v; want 13, one more from meta.assay, and no notes", len(want), len(res.Checks), res.Notes)
		}

		p.uncompile()
		want["test.shop.priority_is_low"], want["test.shop.positive_orders_amount.82707cf259"] = verdict{Status: result.Error}, verdict{Status: result.Error}
		res = p.run(p.read(dbt.Options{Connection: e.URL}), noStore)
		wantVerdicts(t, res, want)
		wantText(t, res.Problems(), "priority_is_low.sql: this test runs from its compiled SQL", "run dbt compile")
	}, fixtures.Postgres, fixtures.ClickHouse, fixtures.Trino)
}

func TestWarningsFailWhereDbtIsSetSo(t *testing.T) {
	p := shop(t, fixtures.Get(t, fixtures.Postgres))
	p.edit("test.shop.priority_is_low", func(_, config object) { config["error_if"] = "> 5" })
	strict, lenient := p.expected(), p.expected()
	lenient["test.shop.priority_is_low"] = verdict{result.Warn, 1}
	for id, v := range strict {
		if v.Status == result.Warn {
			strict[id] = verdict{result.Fail, v.Failures}
		}
	}
	for flags, want := range map[string]map[string]verdict{
		"warn_error: true":                                        strict,
		"warn_error_options: {error: all}":                        strict,
		"warn_error_options: {error: all, warn: [LogTestResult]}": lenient,
		"warn_error_options: {include: [Deprecations]}":           lenient,
	} {
		p.write("dbt_project.yml", "profile: shop\nflags:\n  "+flags)
		wantVerdicts(t, p.run(p.read(dbt.Options{}), noStore), want)
	}
	t.Setenv("DBT_WARN_ERROR", "True")
	wantVerdicts(t, p.run(p.read(dbt.Options{}), noStore), strict)
}

func edges(t *testing.T) (project, fixtures.Engine) {
	p, e, schema := copyOf(t, "edges"), fixtures.Get(t, fixtures.Postgres), "s_"+strings.ToLower(rand.Text()[:12])
	u, err := url.Parse(e.URL)
	p.must(err)
	p.replace("setup.sql", "edge_cases", schema)
	p.replace(manifestFile, "edge_cases", schema, `\"postgres\".`, `\"`+u.Path[1:]+`\".`)
	e.Exec(t, p.text("setup.sql"))
	t.Cleanup(func() { e.Exec(t, "DROP SCHEMA "+schema+" CASCADE") })
	p.useProfile("edges", schema, e)
	return p, e
}

var dataTests = dbt.Options{Exclude: []string{"test_type:unit"}}

func TestEdgeCasesGetTheVerdictsOfDbtAndSoDoesTheSuggestedJob(t *testing.T) {
	p, e := edges(t)
	j := p.read(dataTests)
	wantVerdicts(t, p.run(j, noStore), p.expected())

	var text strings.Builder
	p.must(dbt.Suggest(&text, j))
	suggested, err := job.Parse("job.toml", text.String())
	p.must(err)
	t.Setenv("EDGES_URL", e.URL)
	password, _ := url.Parse(e.URL)
	secret, _ := password.User.Password()
	t.Setenv("EDGES_PASSWORD", secret)
	wantVerdicts(t, p.run(suggested, noStore), p.expected())
}

func TestMetaChecksHaveAHistoryAndMayNameOtherModels(t *testing.T) {
	p, _ := edges(t)
	options := dataTests
	options.Select = []string{"nothing"}
	for day, steady := range []result.Status{result.Skip, result.Pass} {
		res := p.run(p.read(options), runner.Options{ReferenceTime: time.Date(2027, 1, 1+day, 0, 0, 0, 0, time.UTC)})
		if got := []result.Status{res.Checks[0].Status, res.Checks[1].Status}; !slices.Equal(got, []result.Status{result.Pass, steady}) || len(res.Checks) != 5 {
			t.Errorf("day %d: %v", day, res.Checks)
		}
		wantText(t, res.Checks[0].Message, "countries.row_count() is 3")
	}
}

func TestWhatNeedsCompilingIsRefusedByName(t *testing.T) {
	p := copyOf(t, "edges")
	p.uncompile()
	p.edit("model.edges.late_events", func(node, _ object) { delete(node, "compiled_code") })
	reasons := refusals(p.read(offline))
	want := []string{
		"copies", "from_var", "limited", "share", "shared_people", "source_at_least_raw_events_id__2", "standalone", "stays_empty", "to_latest",
		"unique_late_events_id", "whole_division",
	}
	if got := slices.Sorted(maps.Keys(reasons)); !slices.Equal(got, want) {
		t.Errorf("refused %v, want %v", got, want)
	}
	wantText(t, reasons["to_latest"], "the ephemeral model late_events is not compiled", "dbt compile")
	wantText(t, reasons["stays_empty"], "only dbt can run a unit test")
}

func TestAProjectsOwnMacrosAreNotAssumedToBeDbts(t *testing.T) {
	const builtIn, others = 11, 2
	for macro, want := range map[[2]string]int{
		{"shop", "test_unique"}: 4 + others, {"shop", "postgres__test_not_null"}: 4 + others, {"utils", "default__test_relationships"}: 1 + others,
		{"shop", "get_where_subquery"}: builtIn + others, {"shop", "ref"}: builtIn + others, {"shop", "default__get_test_sql"}: builtIn + others,
		{"utils", "test_unique"}: others, {"shop", "trino__test_unique"}: others, {"dbt_postgres", "postgres__test_unique"}: others,
	} {
		p := copyOf(t, "shop")
		p.uncompile()
		p.editManifest(func(m object) { m["macros"] = object{"macro": object{"package_name": macro[0], "name": macro[1]}} })
		if got := refusals(p.read(offline)); len(got) != want {
			t.Errorf("with %v, %d tests are refused, want %d: %v", macro, len(got), want, got)
		}
	}
}

func TestMistakesInMetaAreNamed(t *testing.T) {
	p := copyOf(t, "shop")
	p.edit("model.shop.orders", func(node, config object) {
		config["meta"] = object{"assay": object{"check": []any{"row_count() > 5"}, "where": "id > 1", "samples": 1.5}}
		node["columns"] = object{"id": object{"meta": object{"assay": object{}}}}
	})
	wantText(t, p.read(offline).Mistakes, `schema.yml: meta.assay of orders has no key "check"; did you mean "checks"?`,
		"cannot have where", "samples must be a whole number", "the column id of orders has a meta.assay")
}
