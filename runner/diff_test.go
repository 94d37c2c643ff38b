package runner_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/fixtures/reference"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner"
)

// diffsOf writes a diff of the sources a and b for each set of options.
func diffsOf(options ...string) string {
	var text string
	for i, keys := range options {
		text += fmt.Sprintf("[[diffs]]\nid = 'd%d'\nbaseline = 'a'\ncandidate = 'b'\n%s\n", i, keys)
	}
	return text
}

var withAndWithoutKey = diffsOf("key = 'id'", "")

// bothWays diffs two tables on each pair of engines, and then on each engine alone with a cap that makes it do the counting.
func bothWays(t *testing.T, baseline, candidate fixtures.Table, options []string, check func(*testing.T, []result.Diff)) {
	t.Helper()
	eachPair(t, baseline, candidate, diffsOf(options...), func(t *testing.T, res *result.Job) {
		check(t, res.Diffs)
		if a, b, _ := strings.Cut(path.Base(t.Name()), "_with_"); a == b && len(sent(res, "samples")) > 0 {
			t.Error("rows were fetched to be compared on one connection")
		}
	})
	t.Run("counted in the engine", func(t *testing.T) {
		fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
			sources := fmt.Sprintf("sources.a.table = %q\nsources.b.table = %q\n", e.Load(t, baseline), e.Load(t, candidate))
			res := run(t, parse(t, e, sources+strings.ReplaceAll(diffsOf(options...), "[[diffs]]", "[[diffs]]\nmax_rows = 1")), runner.Options{})
			check(t, res.Diffs)
			wantText(t, strings.Join(sent(res, "metrics"), ""), "UNION ALL")
		})
	})
}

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
	bothWays(t, baseline, candidate, []string{"key = 'id'", ""}, func(t *testing.T, diffs []result.Diff) {
		wantDiff(t, diffs[0], fmt.Sprint(rows, " only 2 1 changed ", len(changed)+1, " shared 0 ", strings.Join(changed, " ")))
		wantDiff(t, diffs[1], rows)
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
		if res.Status != result.Pass || len(sent(res, "samples", "differences")) > 0 {
			t.Errorf("%s, after fetching rows %d times", res.Diffs[0].Message, len(sent(res, "samples", "differences")))
		}
	})
}

func TestDiffTellsRowsApartAndSizesTheirChanges(t *testing.T) {
	const noon, day = "2020-01-01 12:00:00", "2020-01-01"
	baseline := table(fixtures.Columns("id text", "x text", "y text", "n decimal(10,2)", "f float", "t timestamp", "d date", "b boolean"),
		[]any{"a", nil, "a", 1, 200, noon, day, true},
		[]any{"B", "a|", "b", 1, 200, noon, day, true},
		[]any{nil, "née", "", 1, "Infinity", noon, day, true},
		[]any{"close", "", "", 1, 200, noon, day, nil},
		[]any{"shared", "1", "", 1, 1, noon, day, true}, []any{"shared", "2", "", 1, 1, noon, day, true},
		[]any{"twice", "", "", 1, 1, noon, day, true}, []any{"twice", "", "", 1, 1, noon, day, true},
		[]any{"b", "", "", 1, 1, noon, day, true})
	candidate := table(fixtures.Columns("id text", "x text", "y text", "n decimal(12,4)", "f float", "t timestamp", "d date", "b boolean"),
		[]any{"a", "", "a", 3, "NaN", "2020-01-01 12:00:02", "2020-01-04", false},
		[]any{"B", "a", "|b", "1.02", 210, noon, "2019-12-31", true},
		[]any{nil, "nee", "", 11, 5, noon, day, true},
		[]any{"close", "", "", "1.01", 202, "2020-01-01 12:00:00.0005", day, nil},
		[]any{"shared", "1", "", 1, 1, noon, day, true}, []any{"shared", "3", "", 1, 1, noon, day, true}, []any{"shared", "4", "", 1, 1, noon, day, true},
		[]any{"twice", "", "", 1, 1, noon, day, true})
	options := []string{"key = 'id'", "", "key = 'id'\ntolerance = { n = 0.01, f = '1%', d = 1 }\ntimestamp_precision = 'millisecond'"}
	bothWays(t, baseline, candidate, options, func(t *testing.T, diffs []result.Diff) {
		wantDiff(t, diffs[0], "fail rows 9 8 distinct 8 8 differing 14 only 1 0 changed 6 shared 1 n:4 f:4 x:3 t:2 d:2 y:1 b:1")
		wantDiff(t, diffs[1], "fail rows 9 8 distinct 8 8 differing 14")
		wantDiff(t, diffs[2], "fail rows 9 8 distinct 8 8 differing 12 only 1 0 changed 5 shared 1 x:3 n:3 f:3 y:1 t:1 d:1 b:1")
		want := map[string]string{
			"n": "0 0 0.01 0.0175 1.01 4 10", "f": "1 0 2 4 6 8 +Inf", "x": "0 1 1 1 1 1 1", "y": "0 0 1 1 1 1 1",
			"t": "0 0 0.0005 0.500375 1.00025 1.500125 2", "d": "0 0 1 1.5 2 2.5 3", "b": "0 0 NaN NaN NaN NaN NaN",
		}
		for _, c := range diffs[0].Columns {
			got := fmt.Sprintf("%d %d %.9g %.9g %.9g %.9g %.9g", c.ToMissing, c.FromMissing, c.Min.Float(), c.Q1.Float(), c.Median.Float(), c.Q3.Float(), c.Max.Float())
			if got != want[c.Name] {
				t.Errorf("the changes of %s are %s, want %s", c.Name, got, want[c.Name])
			}
		}
		if last := diffs[0].Samples[len(diffs[0].Samples)-1]; last.Candidate != nil || last.Baseline[0].Value.String() != "b" {
			t.Errorf("the last sample is %v", last)
		}
	})
}

func TestDiffOfAnEmptySideAndOfOtherColumns(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		columns := fixtures.Columns("id integer", "x integer", "y integer")
		full, one := e.Load(t, table(columns, []any{1, 1, 1}, []any{1, 1, 1}, []any{2, 1, 1})), e.Load(t, table(columns, []any{1, 1, 1}, []any{1, 1, 1}))
		other := e.Load(t, table(fixtures.Columns("id integer", "z integer"), []any{1, 1}, []any{1, 1}))
		for _, c := range []struct{ baseline, candidate, keys, want string }{
			{full, e.Load(t, table(columns)), "key = 'id'", "fail rows 3 0 distinct 2 0 differing 2 only 2 0 changed 0 shared 0"},
			{one, other, "", "fail rows 2 2 distinct 1 1 differing 0"},
			{one, other, "exclude = 'y'\nrename = { x = 'z' }", "pass rows 2 2 distinct 1 1 differing 0"},
			{full, one, "max_difference_share = 0.4", "pass rows 3 2 distinct 2 1 differing 1"},
		} {
			sources := fmt.Sprintf("sources.a.table = %q\nsources.b.table = %q\n", c.baseline, c.candidate)
			wantDiff(t, run(t, parse(t, e, sources+diffsOf(c.keys)), runner.Options{}).Diffs[0], c.want)
		}
	})
}

func TestDiffEstimatesPastItsCapOnlyAcrossConnectionsAndCanWriteAllRows(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		const all = "fail rows 8000 8000 distinct 8000 8000 differing 8000 only 0 0 changed 4000 shared 0 x:4000"
		diffed := func(connection, keys string, options runner.Options) result.Diff {
			text := fmt.Sprintf("connections = { one = %q, two = %[1]q }\nsources.a = { connection = 'one', query = %q }\nsources.b = { connection = %q, query = %q }\n",
				e.URL, "SELECT i AS id, 1 AS x FROM "+e.Series(8000), connection, "SELECT i AS id, 1 + i % 2 AS x FROM "+e.Series(8000))
			return run(t, parse(t, e, text+diffsOf("key = 'id'\n"+keys)), options).Diffs[0]
		}
		const capped = "max_rows = 2000\nmax_difference_share = 0.1"
		if d := diffed("two", "max_rows = 2000\nmax_difference_share = 1", runner.Options{}); d.Complete || d.Status != result.Fail || d.Changed < 3500 || d.Changed > 4500 || !strings.HasPrefix(d.Message, "about ") {
			t.Errorf("%s: %s", d.Status, d.Message)
		}
		wantDiff(t, diffed("one", capped, runner.Options{}), all)
		for _, connection := range []string{"one", "two"} {
			path := filepath.Join(t.TempDir(), "rows.csv")
			wantDiff(t, diffed(connection, "", runner.Options{DifferingRows: path}), all)
			written, err := os.ReadFile(path)
			if text := string(written); !strings.HasPrefix(text, "diff_side,diff_copies,id,x\n") || !strings.Contains(text, "\nbaseline,1,1,1\ncandidate,1,1,2\n") || strings.Count(text, "\n") != 8001 {
				t.Errorf("the file starts %.80q (%v)", written, err)
			}
		}
	})
}

// Swapping cells between rows or columns keeps any sum of the cells' own hashes.
func TestDiffSeesSwappedCellsAndCutsBucketsFiner(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		with := func(x, y string) string {
			return e.Create(t, fmt.Sprintf("AS SELECT i AS id, CAST(%s AS %s) AS x, CAST(%s AS %[2]s) AS y FROM %[4]s", x, e.NativeType("float"), y, e.Series(100_000)))
		}
		a := with("i % 2", "CASE WHEN i <> 7 THEN 0 END")
		b := with("CASE WHEN i < 100 THEN 1 - i % 2 WHEN i = 201 THEN 0 ELSE i % 2 END", "CASE WHEN i = 201 THEN 1 ELSE 0 END")
		for connection, scans := range map[string]int{"one": 2, "two": 4} {
			text := fmt.Sprintf("connections = { one = %q, two = %[1]q }\nsources.a = { connection = 'one', table = %q }\nsources.b = { connection = %q, table = %q }\n", e.URL, a, connection, b)
			res := run(t, parse(t, e, text+diffsOf("key = 'id'")), runner.Options{})
			wantDiff(t, res.Diffs[0], "fail rows 100000 100000 distinct 100000 100000 differing 202 only 0 0 changed 101 shared 0 x:101 y:2")
			if n := len(sent(res, "checksums")); e.Name == fixtures.Postgres && n != scans { // whose first buckets are the largest
				t.Errorf("%d checksums on %s, want %d", n, connection, scans)
			}
		}
	})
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
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		a, b := e.NewSchema(t), e.NewSchema(t)
		for name, x := range map[string]int{a + ".lost": 1, a + ".same": 1, b + `."SAME"`: 1, a + ".moved": 1, b + ".moved": 2} {
			e.Exec(t, e.CreateSQL(name, fmt.Sprint("AS SELECT ", x, " AS x")))
		}
		res := run(t, parse(t, e, "sources.a.tables = '"+a+".*'\nsources.b.tables = '"+b+".*'\ndiffs = [{ baseline = 'a', candidate = 'b' }]"), runner.Options{})
		var got []string
		for _, d := range res.Diffs {
			got = append(got, fmt.Sprint(strings.ToLower(d.ID), " ", d.Status, " ", d.DifferingRows, " ", d.Only))
		}
		if want := []string{"lost fail 0 baseline", "moved fail 2 ", "same pass 0 "}; !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

// A large diff on one connection leaves out the equal rows and the unchanged columns before it matches any.
func TestLargeDiffsOnOneConnection(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		with := func(x, y, rows string) string {
			return e.Create(t, fmt.Sprintf("AS SELECT id, %s AS x, %s AS y, 0 AS z FROM (SELECT i %% 60000 AS id FROM %s) AS t WHERE %s", x, y, e.Series(60_010), rows))
		}
		a := with("id", "0", "true") // ten rows are there twice
		for _, c := range []struct{ candidate, purpose, want, sizes string }{
			{
				with("id + CASE WHEN id % 100 = 50 THEN 2 ELSE 0 END", "0", "id <> 5"), "differences",
				"fail rows 60010 60008 distinct 60000 59999 differing 1201 only 1 0 changed 600 shared 0 x:600", "2 2 2",
			},
			{
				with("id + 1 + id % 3", "CASE WHEN id IN (100, 200, 300) THEN id ELSE 0 END", "id <> 5"), "metrics",
				"fail rows 60010 60008 distinct 60000 59999 differing 119999 only 1 0 changed 59999 shared 0 x:59999 y:3", "1 2 3, 100 200 300",
			},
		} {
			res := run(t, parse(t, e, fmt.Sprintf("sources.a.table = %q\nsources.b.table = %q\n", a, c.candidate)+diffsOf("key = 'id'")), runner.Options{})
			wantDiff(t, res.Diffs[0], c.want)
			wantText(t, strings.Join(sent(res, c.purpose), ""), "_balance")
			sizes := metrics.Map(res.Diffs[0].Columns, func(c result.ColumnChanges) string { return fmt.Sprint(c.Min.Float(), c.Median.Float(), c.Max.Float()) })
			if got := strings.Join(sizes, ", "); got != c.sizes {
				t.Errorf("the sizes are %s, want %s", got, c.sizes)
			}
		}
	})
}

// Engines' own hashes confuse texts that differ in every eighth byte, wide numbers whose halves are alike, and signs.
func TestDiffSeesWhatAWeakHashWouldMiss(t *testing.T) {
	columns := fixtures.Columns("id integer", "s text", "wide decimal(30,0)", "n integer", "d decimal(10,2)")
	baseline, candidate := table(columns), table(columns)
	for i := range 4 {
		baseline.Rows = append(baseline.Rows, []any{i, "aaaaaaaaaaaaaaaa", 0, 0, 5})
	}
	candidate.Rows = [][]any{{0, "aaaaaaaxaaaaaaaj", 0, 0, 5}, {1, "aaaaaaaaaaaaaaaa", -1, 0, 5}, {2, "aaaaaaaaaaaaaaaa", 0, 1<<32 + 1, 5}, {3, "aaaaaaaaaaaaaaaa", 0, 0, -5}}
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		sources := fmt.Sprintf("sources.a.table = %q\nsources.b.table = %q\n", e.Load(t, baseline), e.Load(t, candidate))
		wantDiff(t, run(t, parse(t, e, sources+diffsOf("key = 'id'")), runner.Options{}).Diffs[0], "fail rows 4 4 distinct 4 4 differing 8 only 0 0 changed 4 shared 0 s:1 wide:1 n:1 d:1")
	})
}
