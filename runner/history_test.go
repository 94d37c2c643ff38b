package runner_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/store"
)

// eachStore runs a test on a new store of each kind.
func eachStore(t *testing.T, test func(t *testing.T, store string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "a b?", "results.db")) })
	t.Run("postgres", func(t *testing.T) {
		server := fixtures.Get(t, fixtures.Postgres)
		database := server.NewName(t, "DATABASE")
		server.Exec(t, "CREATE DATABASE "+database)
		test(t, server.With(func(u *url.URL) { u.Path = "/" + database }).URL)
	})
}

func dayNumber(n int) time.Time { return time.Date(2027, 1, n, 0, 0, 0, 0, time.UTC) }

func onDay(n int, store string) runner.Options {
	return runner.Options{ReferenceTime: dayNumber(n), WholeDay: true, Store: store}
}

func TestSixtyDaysFlagJustTheIncidents(t *testing.T) {
	const collapse, vanished, retyped, retried = 40, 47, 52, 33
	daily := table(fixtures.Columns("day date", "country text", "orders integer"))
	for day := 1; day <= 60; day++ {
		for i, country := range []string{"DE", "FR", "US"} {
			orders := []int{1000, 1040, 1020, 990, 1100, 400, 300}[day%7]*(i+1) + []int{-9, 4, 12, -3, 0}[day/7%5]
			if day == collapse {
				orders /= 10
			}
			if day != vanished || country != "FR" {
				daily.Rows = append(daily.Rows, []any{dayNumber(day).Format(time.DateOnly), country, orders})
			}
		}
	}
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		name := e.Load(t, daily)
		eachStore(t, func(t *testing.T, store string) {
			var flagged []string
			runDay := func(day int, options runner.Options, filter string) *result.Job {
				code := e.NativeType(map[bool]string{false: "integer", true: "text"}[day >= retyped])
				return run(t, parse(t, e, `
					[sources.sales]
					query = "SELECT *, CAST(orders AS CODE) AS code FROM TABLE"
					where = "day = ${reference_date} FILTER"
					metrics = { volume = { value = "sum(orders)", where = "country <> 'FR'" } }
					checks = [
					  { id = "volume", expect = "anomaly_score(volume, window = 6, season = 7, min_history = 4) < 6" },
					  { id = "present", expect = "row_count() > 0", by = "country" },
					  { id = "steady", expect = "row_count() = previous(row_count())", by = "country" },
					  { id = "schema", expect = "schema_changes() = 0" },
					]`, "TABLE", name, "CODE", code, "FILTER", filter), options)
			}
			// The first four weeks only gather history.
			for day := 1; day <= 60; day++ {
				if day == retried {
					if res := runDay(day, onDay(day, store), "AND country = 'DE'"); res.Status != result.Fail {
						t.Errorf("the first try, on part of the data, is %s", res.Status)
					}
				}
				res := runDay(day, onDay(day, store), "")
				for _, c := range res.Checks {
					if c.Status != result.Pass && (c.Status != result.Skip || day > 28) {
						flagged = append(flagged, fmt.Sprint(day, " ", c.ID, " ", c.Segment))
					}
				}
				if len(res.Errors) > 0 {
					t.Fatal(res.Errors)
				}
			}
			if want := []string{"40 volume ", "47 present country=FR", "47 steady country=FR", "52 schema "}; !slices.Equal(flagged, want) {
				t.Errorf("flagged %q, want %q", flagged, want)
			}
			// A backfill of an old date sees only what came before it.
			wantVerdicts(t, runDay(41, onDay(41, store), ""), map[string][]string{
				"volume": {"pass"}, "schema": {"pass"}, "present [country=DE]": {"pass"}, "present [country=FR]": {"pass"}, "present [country=US]": {"pass"},
				"steady [country=DE]": {"pass"}, "steady [country=FR]": {"pass"}, "steady [country=US]": {"pass"},
			})
		})
	}, fixtures.Postgres, fixtures.ClickHouse, fixtures.Trino)
}

var memory = fixtures.Engine{URL: "duckdb://"}

// squares has one row, whose x is the square of the day of the month.
const squares = `
	[sources.s]
	query = "SELECT day(${reference_date}) * day(${reference_date}) AS x, 9007199254740992 + day(${reference_date}) AS big, 'v' || day(${reference_date}) // 10 AS word"
	[sources.s.metrics]
	x = "max(x)"
	big = "max(big)"
	top = "top_n(word)"
`

func TestHistoryFunctions(t *testing.T) {
	eachStore(t, func(t *testing.T, store string) {
		var days []string
		runner.Backfill(t.Context(), parse(t, memory, squares), runner.Options{Store: store}, dayNumber(1), dayNumber(9), func(res *result.Job, err error) {
			days = append(days, fmt.Sprint(res.ReferenceTime.Day(), res.Status, err))
		})
		if len(days) != 9 || days[0] != "1pass<nil>" {
			t.Fatal(days)
		}
		// The values are 1, 4, 9, ..., 81, and now 100.
		want := values{
			"previous(x)": "81", "previous(x, offset = 2)": "49", "previous(big)": "9007199254741001", "trend_sum(big, window = 2)": "18014398509482001",
			"trend_avg(x, window = 3)": "64.666666667", "trend_avg(x, window = '2d')": "72.5", "trend_avg(x, window = '2d', offset = '2d')": "42.5",
			"trend_std(x, window = 2)": "12.0208152802", "trend_min(x, window = 4, offset = 1)": "25", "trend_max(x)": "81", "trend_median(x, window = 4)": "56.5",
			"trend_quantile(x, target = 0.25)": "9.0", "trend_linreg(x, window = 3)": "96.666666667", "trend_arima(x, order = (0, 2, 0))": "98.0",
			"anomaly_score(x)": "2.4088920", // |100 − 25| ÷ (21 × 1.4826)
			"anomaly_score(x, season = 3, min_history = 2, window = 3)": "3.7771426", // |100 − 16| ÷ (15 × 1.4826)
			"top_n_distance(top)": "1.0", "previous(x, min_history = 20)": "null",
		}
		text := squares
		for _, expression := range keys(want) {
			text += fmt.Sprintf("%q = %[1]q\n", expression)
		}
		wantValues(t, run(t, parse(t, memory, text), onDay(10, store)), want)
	})
}

func TestOnlyTooLittleHistorySkips(t *testing.T) {
	res := run(t, parse(t, memory, `
		[sources.s]
		query = "SELECT 1 AS x, NULL::INT AS empty, 'a' AS word"
		checks = [
		  { id = "waits", expect = "max(x) > previous(max(x))" },
		  { id = "false anyway", expect = "max(x) > 5 and max(x) > previous(max(x))" },
		  { id = "no data", expect = "max(empty) > previous(max(empty))" },
		  { id = "no score", expect = "anomaly_score(max(empty)) < 3" },
		  { id = "never", expect = "anomaly_score(max(x), window = 3) < 3" },
		  { id = "not a number", expect = "trend_avg(top_n(word)) > 0" },
		]`), onDay(1, filepath.Join(t.TempDir(), "r.db")))
	wantVerdicts(t, res, map[string][]string{
		"waits": {"skip", "previous has 0 of the 1 earlier value"}, "false anyway": {"fail"}, "no data": {"fail", "no data"}, "no score": {"fail", "no data"},
		"never": {"error", "a window of 3 never holds the 7 values"}, "not a number": {"error", "trend_avg takes a number"},
	})
	wantText(t, problems(run(t, parse(t, memory, squares+`p = "previous(x)"`), runner.Options{})), "previous needs earlier runs")
}

func stored(t *testing.T, text string, options runner.Options) (lines []string) {
	t.Helper()
	store, err := runner.OpenStore(parse(t, memory, text), options)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	all, err := store.List(t.Context(), time.Time{}, dayNumber(100), 10)
	if err != nil {
		t.Fatal(err)
	}
	for _, series := range all {
		for _, point := range series.Points {
			lines = append(lines, fmt.Sprintf("%s.%s[%s] day %d: %s", series.Source, series.ID, series.Segment, point.Time.Day(), point.Value))
		}
	}
	return lines
}

func TestARetryReplacesOnlyItsOwnValues(t *testing.T) {
	const text = `
		vars = { region = "eu", password = "" }
		[sources.a]
		query = "SELECT unnest(LIST) AS x"
		metrics = { m = { value = "row_count()", by = "x" } }
		[sources.b]
		query = "SELECT unnest(LIST) AS x"
		metrics = { m = "sum(x)" }`
	eachStore(t, func(t *testing.T, store string) {
		try := func(list string, day int, change func(*runner.Options)) {
			options := onDay(day, store)
			change(&options)
			run(t, parse(t, memory, text, "LIST", list), options)
		}
		try("[1, 2]", 1, func(*runner.Options) {})
		try("[1, 2]", 2, func(o *runner.Options) { o.Vars = map[string]string{"region": "eu", "password": "hunter2"} })
		try("[2, 2]", 2, func(o *runner.Options) { o.Only = []string{"a"} })
		try("[7]", 2, func(o *runner.Options) { o.Vars = map[string]string{"region": "us"} })
		try("broken", 1, func(*runner.Options) {})
		want := []string{"a.m[x=1] day 1: 1", "a.m[x=2] day 1: 1", "a.m[x=2] day 2: 2", "b.m[] day 1: 3", "b.m[] day 2: 3"}
		if got := stored(t, text, runner.Options{Store: store}); !slices.Equal(got, want) {
			t.Errorf("the store has %q, want %q", got, want)
		}
	})
}

func TestAnInlineMetricIsKnownWhateverItsSpellingAndVariables(t *testing.T) {
	store := filepath.Join(t.TempDir(), "r.db")
	var res *result.Job
	for day, spelling := range []string{"count_if(d<${reference_date})", "countIf( d < ${reference_date} )"} {
		res = run(t, parse(t, memory, `[sources.s]
			query = "SELECT DATE '2020-01-01' AS d"
			metrics = { p = "previous(CALL)" }`, "CALL", spelling), onDay(day+1, store))
	}
	wantValues(t, res, values{"p": "1"})
}

func TestResultsOutliveAStoreThatFails(t *testing.T) {
	path := filepath.Join(t.TempDir(), "r.db")
	writeFile(t, path, strings.Repeat("not a database", 100))
	res := run(t, parse(t, memory, squares), onDay(3, path))
	wantValues(t, res, values{"x": "9"})
	if wantText(t, problems(res), "cannot save to the store"); res.Status != result.Error {
		t.Errorf("the status is %s", res.Status)
	}
}

func TestStoresOfEveryFormatStillServeAsHistory(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	j, err := job.Load(filepath.Join(dir, "stored.toml"))
	if err != nil {
		t.Fatal(err)
	}
	for format := 1; format <= store.Format; format++ {
		if res := run(t, j, onDay(2, filepath.Join(dir, fmt.Sprintf("format-%d.db", format)))); res.Count(result.Pass) != 3 || res.Status != result.Pass {
			t.Errorf("with format %d: %v %s", format, res.Checks, problems(res))
		}
	}
}

func TestAVariableThatServesAsASecretIsNotStored(t *testing.T) {
	t.Setenv("ASSAY_VAR_PW", "hunter1")
	options := onDay(1, filepath.Join(t.TempDir(), "r.db"))
	options.Vars = map[string]string{"jwt": "hunter2", "spaced": "hunter3", "s3": "hunter4", "dsn": "host=db password=hunter5", "region": "antarctica"}
	run(t, parse(t, memory, `
		connections.used = "duckdb://"
		connections.a = { url = "trino+https://lake.invalid?accessToken=${jwt}", password = "${PW}" }
		connections.b = { url = "postgres://me:${ spaced }@db.invalid", settings = { secret_key = "${s3}" } }
		sources.s = { connection = "used", query = "SELECT 1 AS x", checks = "row_count() = 1" }`), options)
	saved, err := os.ReadFile(options.Store)
	if leaked := regexp.MustCompile(`hunter\d`).FindAll(saved, 5); err != nil || leaked != nil || !strings.Contains(string(saved), "antarctica") {
		t.Errorf("the store has %q, or lacks the region (%v)", leaked, err)
	}
}

func TestAnInterruptedBackfillIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var days []string
	runner.Backfill(ctx, parse(t, memory, squares), onDay(1, filepath.Join(t.TempDir(), "r.db")), dayNumber(1), dayNumber(9), func(res *result.Job, err error) {
		days = append(days, fmt.Sprint(res.ReferenceTime.Day(), " ", res.Status, " ", err != nil))
		cancel()
	})
	if want := []string{"1 pass false", "2 error true"}; !slices.Equal(days, want) {
		t.Errorf("got %q, want %q", days, want)
	}
}
