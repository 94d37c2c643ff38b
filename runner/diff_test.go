package runner_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/fixtures/reference"
	"github.com/assay-dq/assay/runner"
)

const withAndWithoutKey = `diffs = [{ id = "keyed", baseline = "a", candidate = "b", key = "id" }, { id = "keyless", baseline = "a", candidate = "b" }]`

func summary(d result.Diff) string {
	text := fmt.Sprint(d.Status, " rows ", d.BaselineRows, d.CandidateRows, " distinct ", d.BaselineDistinct, d.CandidateDistinct, " differing ", d.DifferingRows)
	if d.Keyed != nil {
		text += fmt.Sprint(" only ", d.OnlyInBaseline, d.OnlyInCandidate, " changed ", d.Changed, " shared ", d.SharedKeys)
		for _, c := range d.Columns {
			text += fmt.Sprint(" ", c.Name, ":", c.Changed)
		}
	}
	return text
}

func wantDiff(t *testing.T, d result.Diff, want string) {
	t.Helper()
	if got := summary(d); got != want {
		t.Errorf("%s:\n got %s\nwant %s\n%s", d.ID, got, want, d.Message)
	}
}

func TestDiffFindsExactlyThePlantedChanges(t *testing.T) {
	baseline := reference.New(*firstSeed, 60).Table
	baseline.Columns = append(baseline.Columns, fixtures.Column{Name: "id", Type: "integer"})
	for i := range baseline.Rows {
		baseline.Rows[i] = append(baseline.Rows[i], i)
	}
	random, candidate := rand.New(rand.NewPCG(*firstSeed, 2)), table(baseline.Columns)
	changes := map[string]any{"float": 123.25, "single": 77, "text": "planted", "fixed": "zz", "date": "1999-09-09", "timestamptz": "1999-09-09 09:09:09.000001", "integer": 4242}
	var changed []string
	for i, row := range baseline.Rows {
		candidate.Rows = append(candidate.Rows, slices.Clone(row))
		if i < len(baseline.Columns)-1 && changes[baseline.Columns[i].Type] != nil {
			candidate.Rows[i][i], changed = changes[baseline.Columns[i].Type], append(changed, baseline.Columns[i].Name+":1")
		}
	}
	extra := slices.Clone(candidate.Rows[30])
	extra[len(extra)-1] = nil
	candidate.Rows = append(candidate.Rows[:58], candidate.Rows[40], extra) // two are lost, one is doubled and one is new
	random.Shuffle(len(candidate.Rows), func(i, j int) { candidate.Rows[i], candidate.Rows[j] = candidate.Rows[j], candidate.Rows[i] })
	rows := fmt.Sprint("fail rows 60 60 distinct 60 59 differing ", 2*len(changed)+2+2+1)
	eachPair(t, baseline, candidate, withAndWithoutKey, func(t *testing.T, res *result.Job) {
		wantDiff(t, res.Diffs[0], fmt.Sprint(rows, " only 2 1 changed ", len(changed)+1, " shared 0 ", strings.Join(changed, " ")))
		wantDiff(t, res.Diffs[1], rows)
	})
}

// No row may be fetched: that shows that every engine gives equal values one digest.
func TestEqualValuesOfOtherTypesHaveOneDigest(t *testing.T) {
	const id = "123e4567-e89b-12d3-a456-426614174000"
	same := reference.New(*firstSeed, 40).Table
	with := func(columns []fixtures.Column, cells ...any) fixtures.Table {
		data := table(slices.Concat(columns, same.Columns))
		for i, row := range same.Rows {
			data.Rows = append(data.Rows, slices.Concat([]any{i}, cells, row))
		}
		return data
	}
	baseline := with(fixtures.Columns("id integer", "a decimal(10,2)", "b float", "c timestamptz", "e fixed", "g uuid", "h integer", "i date", "j boolean"),
		"1.50", "0.0", "2020-01-01 10:00:00", "ab", id, 100, "2020-01-01", true)
	candidate := with(fixtures.Columns("id decimal(5,1)", "a decimal(12,4)", "b float", "c timestamp", "e text", "g text", "h float", "i timestamp", "j small"),
		"1.5000", "-0.0", "2020-01-01 10:00:00", "ab", strings.ToUpper(id), 100, "2020-01-01 00:00:00", 1)
	eachPair(t, baseline, candidate, withAndWithoutKey, func(t *testing.T, res *result.Job) {
		if res.Status != result.Pass || len(sent(res, "samples")) > 0 {
			t.Errorf("%s, after fetching rows %d times", res.Diffs[0].Message, len(sent(res, "samples")))
		}
	})
}

func diffed(t *testing.T, baseline, candidate, keys string, options runner.Options) result.Diff {
	t.Helper()
	return run(t, parse(t, memory, fmt.Sprintf("sources.a.query = %q\nsources.b.query = %q\n[[diffs]]\nbaseline = 'a'\ncandidate = 'b'\n%s", baseline, candidate, keys)), options).Diffs[0]
}

func TestDiffEdges(t *testing.T) {
	rows := func(values string) string { return "FROM (VALUES " + values + ") t (id, x, y)" }
	for _, c := range []struct{ baseline, candidate, keys, want string }{
		{rows("(1, NULL::TEXT, 'a')"), rows("(1, '', 'a')"), "key = 'id'", "fail rows 1 1 distinct 1 1 differing 2 only 0 0 changed 1 shared 0 x:1"},
		{rows("(1, 'a|', 'b')"), rows("(1, 'a', '|b')"), "", "fail rows 1 1 distinct 1 1 differing 2"},
		{rows("(NULL::INT, 1, 1)"), rows("(NULL::INT, 2, 1)"), "key = 'id'", "fail rows 1 1 distinct 1 1 differing 2 only 0 0 changed 1 shared 0 x:1"},
		{rows("(1, 1, 1), (1, 1, 1)"), rows("(1, 1, 1)") + " WHERE false", "key = 'id'", "fail rows 2 0 distinct 1 0 differing 1 only 1 0 changed 0 shared 0"},
		{rows("(1, 1, 1), (1, 2, 1)"), rows("(1, 1, 1), (1, 3, 1), (1, 4, 1)"), "key = 'id'", "fail rows 2 3 distinct 2 3 differing 3 only 0 0 changed 1 shared 1"},
		{rows("(1, 1.00, 200), (2, 1.00, 1)"), rows("(1, 1.01, 202), (2, 1.02, 1)"), "key = 'id'\ntolerance = { x = 0.01, y = '1%' }", "fail rows 2 2 distinct 2 2 differing 2 only 0 0 changed 1 shared 0 x:1"},
		{rows("(1, TIMESTAMP '2020-01-01 10:00:00.1234', [1])"), rows("(1, TIMESTAMP '2020-01-01 10:00:00.123', [1])"), "timestamp_precision = 'millisecond'", "pass rows 1 1 distinct 1 1 differing 0"},
		{rows("(1, 1, 1)"), "SELECT 1 AS id, 1 AS x", "", "fail rows 1 1 distinct 1 1 differing 0"},
		{rows("(1, 1, 1)"), "SELECT 1 AS ID, 1 AS z", "exclude = 'y'\nrename = { x = 'z' }", "pass rows 1 1 distinct 1 1 differing 0"},
		{rows("(1, 1, 1), (2, 1, 1)"), rows("(1, 1, 1)"), "max_difference_share = 0.4", "pass rows 2 1 distinct 2 1 differing 1"},
	} {
		wantDiff(t, diffed(t, c.baseline, c.candidate, c.keys, runner.Options{}), c.want)
	}
}

func TestDiffEstimatesPastItsCapAndCanWriteAllRows(t *testing.T) {
	const baseline, candidate = "SELECT range AS id, 1 AS x FROM range(20000)", "SELECT range AS id, 1 + range % 2 AS x FROM range(20000)"
	d := diffed(t, baseline, candidate, "key = 'id'\nmax_rows = 4000\nmax_difference_share = 1", runner.Options{})
	if d.Complete || d.Status != result.Fail || d.Changed < 9000 || d.Changed > 11000 || !strings.HasPrefix(d.Message, "about ") {
		t.Errorf("%s: %s", d.Status, d.Message)
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	wantDiff(t, diffed(t, baseline, candidate, "key = 'id'", runner.Options{DifferingRows: path}), "fail rows 20000 20000 distinct 20000 20000 differing 20000 only 0 0 changed 10000 shared 0 x:10000")
	if written, err := os.ReadFile(path); !strings.HasPrefix(string(written), "diff_side,diff_copies,id,x\nbaseline,1,1,1\ncandidate,1,1,2\n") || strings.Count(string(written), "\n") != 20001 {
		t.Errorf("the file starts %.80q (%v)", written, err)
	}
}

func TestDiffFindsThePrimaryKeyAndCountsOtherTypes(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		a, b := e.Create(t, "(id text PRIMARY KEY, doc json, raw bytea)"), e.Create(t, "(id text, doc json, raw bytea)")
		e.Exec(t, "INSERT INTO "+a+` VALUES ('a', '{"x": 1}', 'a'), ('B', '{}', 'b')`, "INSERT INTO "+b+` VALUES ('a', '{"x": 2}', 'a'), ('b', '{}', 'b')`)
		res := run(t, parse(t, e, "sources.a.table = '"+a+"'\nsources.b.table = '"+b+"'\ndiffs = [{ baseline = 'a', candidate = 'b' }]"), runner.Options{})
		wantDiff(t, res.Diffs[0], "fail rows 2 2 distinct 2 2 differing 4 only 1 1 changed 1 shared 0 doc:1")
	}, fixtures.Postgres, fixtures.DuckDB)
}

func TestDiffPairsWholeSchemas(t *testing.T) {
	e := fixtures.Get(t, fixtures.DuckDB)
	e.Exec(t, `CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a.lost AS SELECT 1 AS x;
		CREATE TABLE a.same AS SELECT 1 AS x; CREATE TABLE b.SAME AS SELECT 1 AS x; CREATE TABLE a.moved AS SELECT 1 AS x; CREATE TABLE b.moved AS SELECT 2 AS x`)
	res := run(t, parse(t, e, "sources.a.tables = 'a.*'\nsources.b.tables = 'b.*'\ndiffs = [{ baseline = 'a', candidate = 'b' }]"), runner.Options{})
	var got []string
	for _, d := range res.Diffs {
		got = append(got, fmt.Sprint(d.ID, " ", d.Status, " ", d.DifferingRows, " ", d.Only))
	}
	if want := []string{"SAME pass 0 ", "lost fail 0 baseline", "moved fail 2 "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
