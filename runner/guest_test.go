package runner_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
)

func TestUsersSQLStaysInItsBrackets(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		name := e.Load(t, column("integer", 1, 2, 3))
		for source, complaint := range map[*job.Source]string{
			{Query: "select 1) a; commit; delete from " + name + "; select * from (select 1"}: "bracket is closed that was not opened",
			{Query: "select 1 as x; delete from " + name}:                                     "only one statement",
			{Table: name, Where: "x = 1) or (true"}:                                           "bracket is closed that was not opened",
			{Table: name, Where: "x = 1 /* open"}:                                             "comment is not closed",
			{Query: "delete from " + name}:                                                    "",
		} {
			j := jobOf(e, "", checks.Scope{}, "row_count()")
			source.Name, source.Metrics, j.Sources[0] = "t", j.Sources[0].Metrics, source
			if res := run(t, j, runner.Options{}); res.Status != result.Error {
				t.Errorf("%+v ran", source)
			} else {
				wantText(t, problems(res), complaint)
			}
		}
		if n := e.Count(t, "SELECT count(*) FROM "+name); n != 3 {
			t.Errorf("%d rows are left", n)
		}
	})
}

func TestTheEngineRefusesWrites(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		sequence := e.NewName(t, "SEQUENCE")
		e.Exec(t, "CREATE SEQUENCE "+sequence)
		j := jobOf(e, e.Load(t, column("integer", 1)), checks.Scope{}, "max(sql('nextval(''"+sequence+"'')'))")
		wantText(t, problems(run(t, j, runner.Options{})), "read-only")
	}, fixtures.Postgres, fixtures.DuckDB)
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		measure(t, e, e.Load(t, column("integer", 1)), values{"max(sql('getSetting(''readonly'')'))": "2"})
	}, fixtures.ClickHouse)
}

func TestVariablesNeverAddSQL(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		const odd = `x' or '1'='1\`
		name := e.Load(t, table(fixtures.Columns("n integer", "s text"), []any{15, odd}, []any{10, "other"}))
		res := run(t, parse(t, e, `
			[vars]
			n = 1
			[sources.t]
			table = "TABLE"
			[sources.t.metrics]
			minus = { value = "max(n)", where = "n = 10-${n}" }
			bare = { value = "max(n)", where = "s = ${s}" }
			quoted = { value = "max(n)", where = "s = '${s}'" }
			inside = "count_if(s = ${s} and sql('s = ${s}'))"
		`, "TABLE", name), runner.Options{Vars: map[string]string{"n": "-5", "s": odd}})
		wantValues(t, res, values{"minus": "15", "bare": "15", "quoted": "15", "inside": "1"})
	})
}

func slowJob(e fixtures.Engine) (*job.Job, fixtures.Slow) {
	j, slow := jobOf(e, "", checks.Scope{}, "max(n)"), fixtures.Server(e.Name).Slow()
	j.Sources[0].Query = slow.SQL
	return j, slow
}

func wantCancelled(t *testing.T, e fixtures.Engine) {
	t.Helper()
	j, slow := slowJob(e)
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour) // a deadline must not become a setting
	defer cancel()
	done := make(chan *result.Job, 1)
	go func() {
		res, _ := runner.Run(ctx, j, runner.Options{})
		done <- res
	}()
	time.Sleep(300 * time.Millisecond)
	fixtures.Eventually(t, time.Minute, "the statement runs", func() bool { return e.Name == fixtures.DuckDB || slow.Running(t) })
	cancel()
	fixtures.Eventually(t, 10*time.Second, "the run and its statement are over", func() bool { return len(done) == 1 && !slow.Running(t) })
	if res := <-done; res.Status != result.Error {
		t.Errorf("the status is %s", res.Status)
	}
}

func TestCancellingEndsTheStatementOnTheServer(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		wantCancelled(t, e)
		if e.Name == fixtures.ClickHouse {
			wantCancelled(t, e.OverHTTP())
			wantCancelled(t, asReader(e))
			wantCancelled(t, asReader(e).OverHTTP())
		}
	})
}

func asReader(e fixtures.Engine) fixtures.Engine {
	return e.With(func(u *url.URL) { u.User = url.UserPassword("reader", "reader") })
}

func TestAConnectionsTimeoutEndsAStatement(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		j, slow := slowJob(e)
		j.Connections[0].Timeout = 2 * time.Second
		wantText(t, problems(run(t, j, runner.Options{})), "longer than the connection's timeout of 2s")
		fixtures.Eventually(t, 10*time.Second, "the statement is over", func() bool { return !slow.Running(t) })
	})
}

func TestPasswordsAreNeverShown(t *testing.T) {
	const head, tail = "s3cr3t", "hunter2"
	closed := fixtures.FreeAddress(t)
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		if e.Name == fixtures.ClickHouse { // the chDB server exits when a native login fails
			e = e.OverHTTP()
		}
		live, _ := url.Parse(e.URL)
		var wg sync.WaitGroup // each waits out its retries
		defer wg.Wait()
		for _, host := range []string{live.Host, closed} {
			for _, middle := range []string{"%40", "%", "#", "@", "%zz", " "} {
				password := head + middle + tail
				for _, written := range []string{password, "${secret}"} {
					j := jobOf(fixtures.Engine{URL: fmt.Sprintf("%s://nobody:%s@%s%s", live.Scheme, written, host, live.Path)}, "absent", checks.Scope{}, "row_count()")
					wg.Go(func() {
						res, err := runner.Run(t.Context(), j, runner.Options{Vars: map[string]string{"secret": password}})
						shown, _ := json.Marshal(res)
						if all := fmt.Sprint(string(shown), err); res.Status != result.Error || strings.Contains(all, head) || strings.Contains(all, tail) {
							t.Errorf("with %q: %s", written, all)
						}
					})
				}
			}
		}
	}, fixtures.Postgres, fixtures.ClickHouse, fixtures.Trino)
}

func TestAnUnreachableServerIsNamed(t *testing.T) {
	closed := fixtures.FreeAddress(t)
	for _, scheme := range []string{"postgres", "clickhouse", "clickhouse+http", "trino"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			j := jobOf(fixtures.Engine{URL: scheme + "://me@" + closed + "/db"}, "t", checks.Scope{}, "row_count()")
			wantText(t, problems(run(t, j, runner.Options{})), "cannot connect to "+scheme+"://me@"+closed, "check the URL")
		})
	}
}

func TestClickHouseProfilesThatCutResultsShortAreRefused(t *testing.T) {
	e := fixtures.Get(t, fixtures.ClickHouse)
	name := e.Load(t, column("integer", 1, 2, 3))
	cutting := e.With(func(u *url.URL) { u.RawQuery = "max_rows_to_group_by=100&group_by_overflow_mode=any" })
	wantText(t, problems(run(t, jobOf(cutting, name, checks.Scope{}, "distinct_values(x)"), runner.Options{})), "group_by_overflow_mode = any")
}

func TestClickHouseOutdatedRowsAreNotCounted(t *testing.T) {
	e := fixtures.Get(t, fixtures.ClickHouse)
	name := e.NewName(t, "TABLE")
	e.Exec(t, "CREATE TABLE "+name+" (id Int64, x Int64) ENGINE = ReplacingMergeTree ORDER BY id", "SYSTEM STOP MERGES "+name,
		"INSERT INTO "+name+" VALUES (1, 10)", "INSERT INTO "+name+" VALUES (1, 20)")
	measure(t, e, name, values{"row_count()": "1", "sum(x)": "20"})
}

func TestPostgreSQLAggregatesInParallel(t *testing.T) {
	e := fixtures.Get(t, fixtures.Postgres)
	name := e.Create(t, "AS SELECT i, i::float8 AS f, i::text AS s FROM "+e.Series(1000))
	res := measure(t, e, name, values{"avg(s)": "499.5", "regex_match(f, regex = '^1[05]')": "22", "max_string(f)": "5", "median_value(f)": "499.5"})
	db, err := e.With(func(u *url.URL) { u.RawQuery = "min_parallel_table_scan_size=0&parallel_setup_cost=0" }).Open()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var plan string
	if err := db.QueryRow("EXPLAIN (FORMAT json) " + sent(res, "metrics")[0]).Scan(&plan); err != nil {
		t.Fatal(err)
	}
	wantText(t, plan, `"Partial Mode": "Partial"`)
}

func TestPostgreSQLSaysHowToAddEditDistances(t *testing.T) {
	server := fixtures.Get(t, fixtures.Postgres)
	database := server.NewName(t, "DATABASE")
	server.Exec(t, "CREATE DATABASE "+database)
	e := server.With(func(u *url.URL) { u.Path = "/" + database })
	res := run(t, jobOf(e, e.Load(t, column("text", "a")), checks.Scope{}, "levenshtein_distance(x, x, threshold = 1)", "row_count()"), runner.Options{})
	wantText(t, problems(res), "CREATE EXTENSION fuzzystrmatch")
	wantValues(t, res, values{"row_count()": "1"})
}
