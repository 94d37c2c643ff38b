package checkita

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
)

// imported goes by way of the text, as a user does.
func imported(t *testing.T, path string, options Options) *job.Job {
	t.Helper()
	j, err := Import(path, options)
	if err != nil {
		t.Fatal(err)
	}
	return reread(t, path, j)
}

func reread(t *testing.T, path string, j *job.Job) *job.Job {
	t.Helper()
	var text strings.Builder
	if err := j.WriteWithURLs(&text); err != nil {
		t.Fatal(err)
	}
	t.Log(text.String())
	j, err := job.Parse(path, text.String())
	if err != nil || j.Mistakes != nil {
		t.Fatal(err, j)
	}
	return j
}

func run(t *testing.T, j *job.Job, options runner.Options) *result.Job {
	t.Helper()
	options.Store = cmp.Or(options.Store, job.NoStore)
	res, err := runner.Run(t.Context(), j, options)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// expectDescriptions takes each description for the expected value or verdict. A check that has none must pass.
func expectDescriptions(t *testing.T, res *result.Job, count int) {
	t.Helper()
	for _, m := range res.Metrics {
		want, err := strconv.ParseFloat(m.Description, 64)
		if m.Error != nil {
			t.Errorf("%s: %s", m.ID, *m.Error)
		} else if err == nil {
			if count--; m.Value.Missing() || math.Abs(m.Value.Float()-want) > 1e-5 {
				t.Errorf("%s is %s, not %v", m.ID, m.Value, want)
			}
		}
	}
	for _, c := range res.Checks {
		if count--; string(c.Status) != cmp.Or(c.Description, "pass") {
			t.Errorf("%s: %s: %s", c.ID, c.Status, c.Message)
		}
	}
	if count != 0 {
		t.Errorf("%d results are missing", count)
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func january(day int) time.Time { return time.Date(2027, 1, day, 0, 0, 0, 0, time.UTC) }

func TestRegularAndComposedMetrics(t *testing.T) {
	if n := len(textMetrics) + len(valueMetrics); n != 46 {
		t.Errorf("%d regular metrics are known", n)
	}
	expectDescriptions(t, run(t, imported(t, "testdata/regular.conf", Options{}), runner.Options{}), 55)
}

func TestFiles(t *testing.T) {
	folder, _ := filepath.Abs("testdata")
	expectDescriptions(t, run(t, imported(t, "testdata/files.conf", Options{}), runner.Options{Vars: map[string]string{"folder": folder}}), 11)
}

func TestTrendsAndChecks(t *testing.T) {
	folder := t.TempDir()
	j := imported(t, "testdata/history.conf", Options{Vars: map[string]string{"folder": folder}, DateFormat: "yyyyMMdd'T'HH"})
	var res *result.Job
	for i, rows := range []int{10, 20, 60, 30, 33} {
		write(t, fmt.Sprintf("%s/2027010%dT00.csv", folder, i+1), fmt.Sprintf("kind\nnew%d\n", i)+strings.Repeat("usual\n", rows-1))
		res = run(t, j, runner.Options{ReferenceTime: january(i + 1), Store: folder + "/store.db"})
	}
	expectDescriptions(t, res, 26)
}

var (
	orders = fixtures.Table{Columns: fixtures.Columns("id integer", "user integer", "amount integer", "code text", "day date"), Rows: [][]any{
		{1, 1, 10, "a.b", "2027-01-01"}, {2, 1, 20, "it's", "2027-01-02"}, {3, 2, 30, "a_.", "2027-01-03"},
		{4, 9, 40, "ax", "2027-01-04"}, {5, nil, 50, "z", "2027-01-05"},
	}}
	people = fixtures.Table{Columns: fixtures.Columns("user integer", "age integer", "height decimal(2,1)"), Rows: [][]any{
		{1, 30, "1.7"}, {2, 40, "1.7"}, {nil, 50, "1.8"}, {9, 0, "0.5"},
	}}
)

func TestTablesAndVirtualSources(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		vars := map[string]string{"orders_table": e.Load(t, orders), "people_table": e.Load(t, people)}
		if e.Name == fixtures.ClickHouse {
			e = e.OverHTTP()
		}
		vars["jdbc"] = "jdbc:" + e.With(func(u *url.URL) {
			vars["user"] = u.User.Username()
			u.Scheme, u.User = fixtures.Pick(e, "postgresql", "clickhouse", "trino", ""), nil
		}).URL
		expectDescriptions(t, run(t, imported(t, "testdata/virtual.conf", Options{Vars: vars}), runner.Options{ReferenceTime: january(3)}), 25)
	}, fixtures.Postgres, fixtures.ClickHouse, fixtures.Trino)
}

func TestHivePartitionsAreReadThroughTrino(t *testing.T) {
	e := fixtures.Get(t, fixtures.Trino)
	t.Setenv("HIVE_URL", e.URL)
	path := write(t, t.TempDir()+"/job.conf", `jobConfig {
		jobId: hive
		sources.hive: [{id: s, schema: default, table: ${table}, partitions: [
			{name: user, values: [1, 2]}, {name: day, expr: "day = '2027-01-01' or day >= '"${referenceDate}"'"}
		]}]
		metrics.regular.sumNumber: [{id: ids, source: s, columns: [id], description: 4}]
	}`)
	options := runner.Options{Vars: map[string]string{"table": e.Load(t, orders)}, ReferenceTime: january(3)}
	expectDescriptions(t, run(t, imported(t, path, Options{}), options), 1)
}

func TestAConnectionsSchemaIsWhereTablesAreFound(t *testing.T) {
	e := fixtures.Get(t, fixtures.Postgres)
	address, _ := url.Parse(e.URL)
	path := write(t, t.TempDir()+"/job.conf", fmt.Sprintf(`jobConfig {
		jobId: schema
		connections.postgres: [{id: db, url: "%s%s?currentSchema=information_schema", username: %s}]
		sources.table: [{id: s, connection: db, table: schemata}, {id: q, connection: db, table: "(SELECT * FROM schemata LIMIT 1) t"}]
		loadChecks.columnsExist: [{id: named, source: s, columns: [schema_name]}]
		metrics.regular.rowCount: [{id: rows, source: q, description: 1}]
	}`, address.Host, address.Path, address.User.Username()))
	expectDescriptions(t, run(t, imported(t, path, Options{}), runner.Options{}), 2)
}

func TestWhatCannotBeTranslatedIsNamedWithItsLine(t *testing.T) {
	filter := func(condition string) string {
		return `virtualSources: [{id: v, kind: filter, parentSources: [s], expr: ["""` + condition + `"""]}]`
	}
	metric := func(kind, rest string) string {
		return "metrics.regular." + kind + ": [{id: m, source: s, columns: [a], " + rest + "}]"
	}
	for part, want := range map[string]string{
		`sources.kafka: [{id: k, topics: [a]}]`:                                                 "source k is left out: Assay reads files, tables and Hive, not kafka",
		`sources.file += {id: o, kind: orc, path: a}`:                                           "not orc",
		`sources.file += {id: o, kind: parquet, path: "s3a://b/c"}`:                             "source o needs another path",
		`sources.file += {id: s, kind: parquet, path: a}`:                                       "its id is taken on line 2",
		`sources.file += {id: o, kind: delimited, path: a}`:                                     "either header: true or a schema",
		`sources.file += {id: o, kind: parquet, path: a, options: [x]}`:                         "Spark's options",
		`connections.oracle: [{id: o, url: a}]`:                                                 "not to oracle",
		`connections.postgres: [{id: o, url: "u:hush@h/d"}]`:                                    "its url is not like",
		`connections.postgres: [{id: o, url: "h/d?sslpassword=hush"}]`:                          "the option sslpassword of connection o is left out",
		`streams.kafka: [{id: k}]`:                                                              "Assay does not read streams",
		`targets.summary.email.recipients: [a]`:                                                 "add a [[notify]]",
		`check: {}`:                                                                             `the key "check" is not known in jobConfig; did you mean "checks"`,
		`checks.snapshot.equalTo: {id: c}`:                                                      "equalTo must be a list",
		`virtualSources: [{id: v, kind: sql, query: "select 1"}]`:                               "Spark SQL cannot be translated",
		`virtualSources: [{id: v, kind: filter, parentSources: [v], expr: [a]}]`:                "source v depends on itself",
		filter(`a rlike 'x'`):                                                                   "this Spark SQL cannot be translated: a rlike 'x'",
		filter(`a = 'it''s'`):                                                                   "this Spark SQL cannot be translated",
		filter(`a) or (true`):                                                                   "this Spark SQL cannot be translated",
		filter(`md5(a) = ''`):                                                                   "md5()",
		filter(`cast(a as int) = 1`):                                                            "cast to int",
		filter(`substr(a, -1) = 'x'`):                                                           "substr()",
		filter(`split(a, '.')[0] = 'x'`):                                                        "split() by the pattern '.'",
		filter(`concat(a, b)[0] = 'x'`):                                                         "indexing",
		filter(`a.b = 1`):                                                                       "nested name a.b",
		filter(`a < current_date`):                                                              "current_date",
		filter(`a > """${least}"""`):                                                            "import with --var least=VALUE",
		metric("regexMatch", `params.regex: "a(?=b)"`):                                          "metric m is left out: regex",
		metric("regexMatch", `params.regex: "[a-z&&[^b]]"`):                                     "intersection",
		metric("formattedDate", `params.dateFormat: "EEE"`):                                     "metric m is left out: format",
		metric("numberValues", `params.compareValue: "1 or true"`):                              "compareValue must be a number",
		metric("numberValues", `params.compareValu: 1`):                                         `did you mean "compareValue"`,
		metric("nulValues", ""):                                                                 `did you mean "nullValues"`,
		`metrics.composed: [{id: m, formula: "{{ n }} + sin(1)"}]`:                              `unexpected "sin"`,
		`metrics.composed: [{id: m, formula: "{{ m }} + 1"}]`:                                   "metric m depends on itself",
		`metrics.trend: [{id: m, kind: avg, lookupMetric: n, rule: datetime, windowSize: 90s}]`: "whole days, hours or minutes",
		`checks.snapshot.equalTo: [{id: c, metric: nn, threshold: 1}]`:                          `there is no metric "nn"`,
		`checks.snapshot.equalTo: [{id: c, metric: n, threshold: ${limit}}]`:                    "import with --var limit=VALUE",
		`checks.snapshot.lessThan: [{id: c, metric: n}]`:                                        "either a threshold or a compareMetric",
	} {
		path := write(t, t.TempDir()+"/job.conf", "jobConfig { jobId: j\nsources.file: [{id: s, kind: parquet, path: a}]\n"+
			"metrics.regular.rowCount: [{id: n, source: s}]\n"+part+"\n}")
		j, err := Import(path, Options{})
		if err == nil || j == nil || !strings.HasPrefix(err.Error(), path+":4: ") || !strings.Contains(err.Error(), want) || strings.Contains(j.Comment, "hush") {
			t.Errorf("%s: got %v, want %s", part, err, want)
		} else if !strings.Contains(j.Comment, want) || len(j.Sources[0].Metrics) != 1 || len(j.Sources[0].Checks) != 0 {
			t.Errorf("%s: the rest of the job is %+v", part, j.Sources[0])
		}
	}
}

// Whatever is made of a file is a job that can be read.
func FuzzImport(f *testing.F) {
	samples, _ := filepath.Glob("testdata/*.conf")
	for _, sample := range samples {
		text, _ := os.ReadFile(sample)
		f.Add(string(text))
	}
	path := filepath.Join(f.TempDir(), "job.conf")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include ") {
			return
		}
		vars := map[string]string{"jdbc": "jdbc:trino://h", "people_table": "t"}
		if j, _ := Import(write(t, path, text), Options{Vars: vars}); j != nil {
			reread(t, path, j)
		}
	})
}
