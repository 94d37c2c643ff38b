package runner_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
)

// eachPair loads a baseline and a candidate into every engine, and runs a job on each pair of engines.
func eachPair(t *testing.T, baseline, candidate fixtures.Table, text string, check func(t *testing.T, res *result.Job)) {
	t.Helper()
	var connections string
	tables := map[string][2]string{}
	for _, name := range fixtures.Names {
		if !fixtures.LeftOut(name) {
			e := fixtures.Get(t, name)
			connections, tables[name] = connections+fmt.Sprintf("connections.%s = %q\n", name, e.URL), [2]string{e.Load(t, baseline), e.Load(t, candidate)}
		}
	}
	for a := range tables {
		for b := range tables {
			t.Run(a+" with "+b, func(t *testing.T) {
				sources := fmt.Sprintf("sources.a = { connection = %q, table = %q }\nsources.b = { connection = %q, table = %q }\n", a, tables[a][0], b, tables[b][1])
				check(t, run(t, parse(t, fixtures.Engine{}, connections+sources+text), runner.Options{}))
			})
		}
	}
}

func wantCells(t *testing.T, c result.Comparison, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, cell := range c.Cells {
		got[cell.Metric+" "+cell.Segment.String()] = strings.TrimSpace(fmt.Sprint(cell.Status, " ", cell.Baseline, " ", cell.Candidate, " ", cell.Difference, " ", cell.Only))
	}
	for cell, value := range want {
		if got[cell] != value {
			t.Errorf("%s is %q, want %q (%s)", cell, got[cell], value, c.Message)
		}
	}
}

func TestCompareBetweenEveryPairOfEngines(t *testing.T) {
	baseline := table(fixtures.Columns("country text", "industry text", "clicks integer", "member integer", "tier integer"),
		[]any{"US", "SALES", 100, 1, 1}, []any{"US", "FINANCE", 300, 1, 1}, []any{"IN", "SALES", 100, 2, 2}, []any{"IN", "TECH", 500, 3, 2}, []any{nil, "TECH", 0, 4, 2})
	candidate := table(fixtures.Columns("land text", "industry text", "clicks integer", "user_id integer", "tier decimal(4,1)"),
		[]any{"US", "SALES", 110, 1, 1}, []any{"US", "FINANCE", 290, 1, 1}, []any{"IN", "SALES", 100, 2, 2}, []any{"IN", "TECH", 500, 3, 2}, []any{nil, "TECH", 0, 4, 2},
		[]any{"DE", "TECH", 0, 4, 2})
	eachPair(t, baseline, candidate, `[[comparisons]]
		baseline = "a"
		candidate = "b"
		dimensions = ["country", "industry", ["country", "tier"]]
		rename = { country = "land" }
		threshold = 0.04
		[comparisons.metrics]
		clicks = "sum(clicks)"
		members = { value = "count(distinct member)", candidate = "count(distinct user_id)" }`, func(t *testing.T, res *result.Job) {
		wantCells(t, res.Comparisons[0], map[string]string{
			"clicks ": "pass 1000 1000 0", "members ": "pass 4 4 0", "clicks industry=SALES": "fail 200 210 10", "clicks industry=FINANCE": "pass 300 290 -10",
			"clicks country=DE": "fail null 0 null candidate", "clicks country=null": "pass 0 0 0", "members country=US": "pass 1 1 0",
		})
		if findings := fmt.Sprint(res.Comparisons[0].Findings); len(res.Comparisons[0].Cells) != 2*(1+4+3+4) || res.Status != result.Fail {
			t.Errorf("%d cells, and the status %s", len(res.Comparisons[0].Cells), res.Status)
		} else {
			wantText(t, findings, "clicks agrees overall; industry=SALES +5%")
		}
	})
}

func compared(t *testing.T, baseline, candidate, keys string) result.Comparison {
	t.Helper()
	return run(t, parse(t, memory, fmt.Sprintf("sources.a.query = %q\nsources.b.query = %q\n[[comparisons]]\nbaseline = 'a'\ncandidate = 'b'\n%s", baseline, candidate, keys)), runner.Options{}).Comparisons[0]
}

func TestCompareEdges(t *testing.T) {
	c := compared(t,
		"FROM (VALUES ('zero', 0), ('none', NULL), ('up', 0), ('lost', 5), ('big', 9007199254740992), ('near', 100), (NULL, 1)) t (g, x)",
		"FROM (VALUES ('zero', 0), ('none', NULL), ('up', 5), ('lost', NULL), ('big', 9007199254740993), ('near', 102), ('', 1)) t (g, x)",
		`dimensions = "g"
		metrics = { x = "sum(x)", loose = { value = "sum(x)", tolerance = 2 } }`)
	wantCells(t, c, map[string]string{
		"x g=zero": "pass 0 0 0", "x g=none": "pass null null null", "x g=up": "fail 0 5 5", "x g=lost": "fail 5 null null",
		"x g=big": "fail 9007199254740992 9007199254740993 1", "x g=null": "fail 1 null null baseline", "x g=''": "fail null 1 null candidate",
		"x g=near": "fail 100 102 2", "loose g=near": "pass 100 102 2",
	})
	if c := compared(t, "SELECT 0.1::DOUBLE + 0.2 AS x", "SELECT 0.3::DOUBLE AS x", ""); c.Status != result.Pass {
		t.Errorf("float rounding is a difference: %s", c.Message)
	}
	if c := compared(t, "SELECT unnest(['1', '1,5']) AS x", "SELECT unnest(['1', '2,5']) AS x", "metrics.x = 'sum(x)'"); c.Status != result.Fail {
		t.Errorf("cells that were not read agree: %s", c.Message)
	}
}

func TestAJoinThatMultipliesRowsIsTracedToItsSegments(t *testing.T) {
	const orders = "SELECT i AS id, ['DE', 'FR', 'US', 'JP', 'BR'][1 + i % 5] AS country, ['web', 'app'][1 + i % 2] AS platform, 10 AS amount FROM range(1000) t (i)"
	c := compared(t, orders, "SELECT o.* FROM ("+orders+") o LEFT JOIN (VALUES ('FR'), ('FR')) r (country) USING (country)", "")
	wantCells(t, c, map[string]string{"rows ": "fail 1000 1200 200", "distinct_rows ": "pass 1000 1000 0"})
	wantText(t, fmt.Sprint(c.Findings, c.Notes), "sum(amount): +20% overall; country=FR +100%", "few values: country, platform")
}

func TestThreeHundredPairsWithThreeBroken(t *testing.T) {
	e := fixtures.Get(t, fixtures.Postgres)
	name := "s_" + strings.ToLower(rand.Text()[:10])
	script := "CREATE SCHEMA OLD; CREATE SCHEMA NEW; CREATE TABLE OLD.dropped AS SELECT 1 AS x;"
	for i := range 300 {
		script += fmt.Sprintf("CREATE TABLE OLD.t%d AS SELECT %[1]d AS x; CREATE VIEW NEW.t%[1]d AS SELECT x * x / (x - %d) AS x FROM OLD.t%[1]d;", i, map[bool]int{true: i}[i%100 == 7])
	}
	named := strings.NewReplacer("OLD", name+"_old", "NEW", name+"_new").Replace
	e.Exec(t, named(strings.Replace(script, "x * x / (x - 0) AS x FROM OLD.t0", "x FROM OLD.t0", 1)))
	t.Cleanup(func() { e.Exec(t, named("DROP SCHEMA OLD, NEW CASCADE")) })
	res := run(t, parse(t, e, named(`sources.a.tables = "OLD.*"
		sources.b.tables = "NEW.*"
		comparisons = [{ baseline = "a", candidate = "b" }]`)), runner.Options{})
	if res.Count(result.Pass) != 297 || res.Count(result.Error) != 3 || res.Count(result.Fail) != 1 || res.Comparisons[0].Only != result.Baseline {
		t.Errorf("%d passed, %d failed and %d are broken", res.Count(result.Pass), res.Count(result.Fail), res.Count(result.Error))
	}
	wantText(t, problems(res), "division by zero", "t7", "t107", "t207")
}

func TestASuggestionLeavesEachTableOfAPatternItsOwnMetrics(t *testing.T) {
	e := fixtures.Get(t, fixtures.Postgres)
	name := e.Create(t, "AS SELECT 1 AS x")
	j := parse(t, e, `sources = { a.tables = "NAME*", b.tables = "NAME*", one.table = "NAME" }
		comparisons = [{ baseline = "a", candidate = "b" }, { baseline = "one", candidate = "one" }]`, "NAME", name)
	j.ID = name
	if err := runner.Complete(t.Context(), j, runner.Options{}); err != nil {
		t.Fatal(err)
	}
	if pattern, single := j.Comparisons[0].Metrics, j.Comparisons[1].Metrics; pattern != nil || len(single) != 3 {
		t.Errorf("the pattern has %d metrics, and the table %d", len(pattern), len(single))
	}
	wantText(t, j.Comment, "each table gets its own")
	fixtures.Eventually(t, 5*time.Second, "its connections are closed", func() bool {
		return e.Count(t, "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'assay "+name+"'") == 0
	})
}
