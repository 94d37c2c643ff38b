package runner_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/fixtures/reference"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/profile"
	"github.com/assay-dq/assay/runner/report"
)

func tablesJob(e fixtures.Engine, tables ...string) *job.Job {
	j := jobOf(e, tables[0], checks.Scope{})
	if len(tables) > 1 {
		j.Sources = append(j.Sources, &job.Source{Name: "other", Table: tables[1]})
	}
	return j
}

func profiled(t *testing.T, j *job.Job, choices profile.Options) *result.Job {
	t.Helper()
	res, err := runner.Profile(t.Context(), j, runner.Options{}, choices)
	if err != nil || len(sent(res, "isolate")) > 0 {
		t.Fatalf("%.2000v, after %d retries", err, len(sent(res, "isolate")))
	}
	return res
}

func asJSON(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

// wantJSON checks the members that the expected text has.
func wantJSON(t *testing.T, name string, v any, want string) {
	t.Helper()
	if got := asJSON(v); !fixtures.Agrees([]byte(got), []byte(want)) {
		t.Errorf("%s:\n got %.3000s\nwant %s", name, got, want)
	}
}

func alertsOf(p *result.Profile) string {
	var lines []string
	for _, alert := range p.Alerts {
		lines = append(lines, alert.Kind+" "+alert.Column+": "+alert.Message)
	}
	return strings.Join(lines, "\n")
}

// The figures are those of pandas.
const skewedNumbers = `{"missing": 100, "distinct": 205, "unique": 204, "min": 0.0, "max": 204.0, "sum": 21115.0, "mean": 51.5, "std": 65.66404269969587,
	"skewness": 0.943843892179106, "kurtosis": -0.5963161727297241, "p5": 1.0, "q1": 1.0, "median": 1.0, "q3": 101.75, "p95": 183.55, "mad": 0.0, "zeros": 1}`

func skewed(missingFloat any) fixtures.Table {
	data := table(fixtures.Columns("category text", "f float", "i integer", "d decimal(10,2)", "b boolean", "no_floats float", "no_texts text"))
	for i := range 205 {
		data.Rows = append(data.Rows, []any{fmt.Sprint("test_", i+1), i, i, i, true, missingFloat, nil}, []any{"test_1", 1, 1, 1, false, missingFloat, nil})
	}
	data.Rows = append(data.Rows, slices.Repeat([][]any{{nil, missingFloat, nil, nil, nil, missingFloat, nil}}, 100)...)
	return data
}

func wantSkewed(t *testing.T, p *result.Profile) {
	t.Helper()
	const empty = `{"missing": 510, "distinct": 0, "unique": 0, "top_values": []}`
	wantJSON(t, "the profile", p, fmt.Sprintf(`{"rows": 510, "duplicate_rows": 303, "missing_cells": 1520, "columns": [
		{"missing": 100, "distinct": 205, "unique": 204, "min_length": 6, "max_length": 8}, %[1]s, %[1]s, %[1]s,
		{"missing": 100, "distinct": 2, "unique": 0, "true": 205}, %[2]s, %[2]s]}`, skewedNumbers, empty))
	for _, c := range p.Columns[1:4] {
		wantJSON(t, c.Name, c.TopValues[:3], `[{"value": 1, "count": 206}, {"value": 0, "count": 1}, {"value": 2, "count": 1}]`)
		wantJSON(t, c.Name, [][]result.Counted{c.Histogram[:1], c.Lowest[1:2], c.Highest[4:]}, `[[{"value": 0, "count": 216}], [{"value": 1, "count": 206}], [{"value": 200, "count": 1}]]`)
		if result.Total(c.Histogram) != 410 {
			t.Errorf("the bins of %s are %v", c.Name, c.Histogram)
		}
	}
	wantJSON(t, "shapes", p.Columns[0].Shapes, `[{"value": "aaaa_9", "count": 214}, {"value": "aaaa_999", "count": 106}, {"value": "aaaa_99", "count": 90}]`)
	wantText(t, alertsOf(p), "duplicates : 303 rows (59.4%)", "missing f: 100 cells (19.6%)", "empty no_floats", "high_cardinality category: 205")
}

func TestProfileOfASkewedTable(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		for _, missing := range []any{nil, "NaN"} {
			name := e.Load(t, skewed(missing))
			j := tablesJob(e, name)
			wantSkewed(t, profiled(t, j, profile.Options{}).Profiles[0])
			if e.Name == fixtures.DuckDB {
				j.Sources[0].Table, j.Sources[0].File = "", filepath.Join(t.TempDir(), "skewed.csv")
				e.Exec(t, "COPY "+name+" TO '"+j.Sources[0].File+"'")
				wantSkewed(t, profiled(t, j, profile.Options{}).Profiles[0])
			}
		}
	})
}

func TestProfileIsTheSameOnEveryEngine(t *testing.T) {
	data := reference.New(*firstSeed, 80).Table
	described := func(t *testing.T, e fixtures.Engine) []result.Column {
		p := profiled(t, tablesJob(e, e.Load(t, data)), profile.Options{}).Profiles[0]
		for i := range p.Columns {
			p.Columns[i].NativeType = ""
		}
		return p.Columns
	}
	first := described(t, fixtures.Get(t, fixtures.DuckDB))
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		for i, c := range described(t, e) {
			wantJSON(t, c.Name, c, asJSON(first[i]))
		}
	}, fixtures.Postgres, fixtures.ClickHouse, fixtures.Trino)
}

func TestProfileFindsWhatIsOdd(t *testing.T) {
	data := table(fixtures.Columns("far float", "word text", "amount text", "day text", "d date", "t timestamp"),
		[]any{1, "Cash", "1.5", "31.01.2020", "2020-01-01", "2020-01-01 00:00:00"},
		[]any{1.0000001, "CASH ", "NA", "01.02.2020", "2020-01-21", "2020-01-01 00:00:01"},
		[]any{1e15, "", "-2e3", "30.02.2020", "2020-02-09", "2020-01-01 00:00:20"},
		[]any{"Infinity", "cash", "7", nil, nil, nil})
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		j := tablesJob(e, e.Load(t, data))
		p := profiled(t, j, profile.Options{}).Profiles[0]
		wantJSON(t, "the columns", p.Columns, `[{"infinite": 1, "max": 1e15, "distinct": 4}, {"empty": 1, "padded": 1, "variants": 2},
			{"numbers": 3, "placeholders": [{"value": "NA", "count": 1}]}, {"dates": 2, "date_format": "dd.MM.yyyy"}, {"range": 39}, {"range": 20.0}]`)
		for i, want := range map[int]string{0: "1.0:2 9.5e+14:1", 4: "2020-01-01:1 2020-01-21:1 2020-02-08:1", 5: "2020-01-01 00:00:00:1 2020-01-01 00:00:01:1 2020-01-01 00:00:19:1"} {
			var filled []string
			for _, bin := range p.Columns[i].Histogram {
				if bin.Count > 0 {
					filled = append(filled, fmt.Sprint(bin.Value, ":", bin.Count))
				}
			}
			if got := strings.ReplaceAll(strings.Join(filled, " "), "950000000000000.0", "9.5e+14"); len(p.Columns[i].Histogram) != 20 || got != want {
				t.Errorf("%d bins, with %s; want %s", len(p.Columns[i].Histogram), got, want)
			}
		}
		wantText(t, alertsOf(p), "infinite far: 1", "variants word: 2 values differ", "as 'Cash' does from 'CASH '", "placeholders amount: 'NA' in 1 cell among numbers")
		if bare := asJSON(profiled(t, j, profile.Options{NoValues: true}).Profiles); strings.Contains(strings.ToLower(bare), "cash") || strings.Contains(bare, "2020") || strings.Contains(bare, "1.0000001") {
			t.Errorf("values are in %s", bare)
		}
	})
}

func TestProfileCorrelations(t *testing.T) {
	data := table(fixtures.Columns("x integer", "y float", "z float", "a text", "b boolean"),
		[]any{1, 1, 2, "p", true}, []any{2, 4, 1, "p", true}, []any{3, 9, "NaN", "q", true}, []any{4, 100, 2, "q", false}, []any{5, nil, nil, nil, false})
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		// By hand: x with y is 151 ÷ √(5 · 6849), and the ranks of z on its three rows are 2.5, 1 and 2.5.
		wantJSON(t, "the matrices", profiled(t, tablesJob(e, e.Load(t, data)), profile.Options{Correlations: true}).Profiles[0].Correlations, `[
			{"method": "pearson", "columns": ["x", "y", "z"], "values": [[1.0, 0.81597784, 0.18898224], [0.81597784, 1.0, 0.47675385], [0.18898224, 0.47675385, 1.0]]},
			{"method": "spearman", "values": [[1.0, 1.0, 0.0], [1.0, 1.0, 0.0], [0.0, 0.0, 1.0]]},
			{"method": "cramers_v", "columns": ["a", "b"], "values": [[1.0, 0.57735027], [0.57735027, 1.0]]},
			{"method": "missing", "columns": ["y", "z", "a"], "values": [[1.0, 0.61237244, 1.0], [0.61237244, 1.0, 0.61237244], [1.0, 0.61237244, 1.0]]}]`)
	})
}

func TestProfileOfOddTablesIsWhole(t *testing.T) {
	columns := fixtures.Columns("n integer", "f float", "s text", "b boolean", "d date", "u uuid")
	wide := table(nil, nil, nil)
	for i := range 500 {
		wide.Columns = append(wide.Columns, fixtures.Column{Name: fmt.Sprint("c", i), Type: []string{"integer", "text"}[i%2]})
		wide.Rows[0], wide.Rows[1] = append(wide.Rows[0], i), append(wide.Rows[1], 1000)
	}
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		for want, data := range map[string]fixtures.Table{
			`{"rows": 0, "alerts": [{"kind": "empty"}]}`: table(columns),
			`{"rows": 1, "alerts": []}`:                  table(columns, []any{1, 1, "a", true, "2020-01-01", "123e4567-e89b-12d3-a456-426614174000"}),
			`{"rows": 2, "missing_cells": 12}`:           table(columns, make([]any, 6), make([]any, 6)),
			`{"rows": 2, "duplicate_rows": 0}`:           wide,
		} {
			res := profiled(t, tablesJob(e, e.Load(t, data)), profile.Options{Correlations: len(data.Columns) < 500})
			if wantJSON(t, "the table", res.Profiles[0], want); len(data.Columns) == 500 {
				wantJSON(t, "the last columns", res.Profiles[0].Columns[498:], `[{"min": 498, "median": 749.0}, {"numbers": 2, "top_values": [{"value": "1000"}, {"value": "499"}]}]`)
			}
			for ending, format := range report.Formats {
				var out strings.Builder
				if err := format(&out, []*result.Job{res}); err != nil || ending == "html" && strings.Count(out.String(), "<article") != len(data.Columns) {
					t.Errorf("the %s of %s is not whole: %v", ending, want, err)
				}
			}
			if len(res.Queries) > 40 {
				t.Errorf("%s took %d statements", want, len(res.Queries))
			}
		}
	})
}

func TestProfileCountsOtherTypes(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		array := fixtures.Pick(e, "ARRAY[1]", "[1]", "ARRAY[1]", "[1]")
		res := profiled(t, tablesJob(e, e.Create(t, "AS SELECT "+array+" AS a FROM "+e.Series(3))), profile.Options{})
		wantJSON(t, "the table", res.Profiles[0], `{"duplicate_rows": 2, "columns": [{"type": "array", "missing": 0, "distinct": null}]}`)
		wantText(t, res.Profiles[0].Columns[0].Note, "only missing cells are counted")
	})
}

func TestProfileOfALargeTableExactlyAndFromASample(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		j := tablesJob(e, e.Create(t, fmt.Sprintf("AS SELECT i, CASE WHEN i %% 4 = 0 THEN 'Yes' ELSE 'yes' END AS word, CAST(i %% 299999 AS %s) AS code FROM %s",
			e.NativeType("text"), e.Series(largeTable))))
		if e.Name == fixtures.Postgres {
			e.Exec(t, "ANALYZE "+j.Sources[0].Table)
		}
		exact := profiled(t, j, profile.Options{}).Profiles[0].Columns
		wantJSON(t, "exact", exact, `[{"median": 149999.5, "mad": 75000.0, "unique": 300000, "approximate": null},
			{"variants": 1, "shapes": [{"value": "aaa", "count": 225000}, {"value": "Aaa", "count": 75000}]},
			{"distinct": 299999, "unique": 299998, "numbers": 300000}]`)
		wantJSON(t, "the commonest codes", exact[2].TopValues[:3], `[{"value": "0", "count": 2}, {"value": "1", "count": 1}, {"value": "10", "count": 1}]`)
		estimated := profiled(t, j, profile.Options{Approximate: true}).Profiles[0]
		wantJSON(t, "approximate", estimated, `{"rows": 300000, "duplicate_rows": null, "columns": [
			{"sum": 44999850000, "median": {"between": [145000, 155000]}, "distinct": {"between": [285000, 300000]}, "unique": null},
			{"variants": 1, "top_values": [{"count": {"between": [220000, 230000]}}, {"value": "Yes"}]}, {}]}`)
		if labels := estimated.Columns[0].Approximate; !slices.Contains(labels, "median") || slices.Contains(labels, "sum") {
			t.Errorf("the estimates are %v", labels)
		}
		wantJSON(t, "sampled", profiled(t, j, profile.Options{Sample: 2000}).Profiles[0],
			`{"rows": {"between": [1700, 2300]}, "sampled_from": 300000, "columns": [{"median": {"between": [130000, 170000]}}, {"distinct": 2}, {}]}`)
		wantJSON(t, "a sample of one column", profiled(t, j, profile.Options{Sample: 2000, Columns: []string{"w*"}}).Profiles[0].Columns,
			`[{"top_values": [{"count": {"between": [1250, 1750]}}, {"count": {"between": [380, 620]}}]}]`)
		repetitive := tablesJob(e, e.Create(t, "AS SELECT i % 1000 AS x FROM "+e.Series(20_000)))
		wantText(t, asJSON(profiled(t, repetitive, profile.Options{Sample: 10_000}).Profiles[0].Notes), "repeat too often")
	})
}

func TestProfileRanksDrift(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		with := func(items string) string { return e.Create(t, "AS SELECT i AS same, "+items+" FROM "+e.Series(100)) }
		today := with("i + 30 AS moved, CASE WHEN i < 10 THEN 'a' ELSE 'b' END AS mix, CASE WHEN i % 20 > 0 THEN 1 END AS gaps, 1 AS added")
		before := with("i AS moved, CASE WHEN i < 60 THEN 'a' ELSE 'b' END AS mix, 1 AS gaps")
		wantJSON(t, "the drift", profiled(t, tablesJob(e, today, before), profile.Options{}).Profiles[0].Drift, `[
			{"column": "added", "score": 1}, {"column": "mix", "score": 0.5, "reason": "a: 10% against 60%"}, {"column": "moved", "score": 0.3},
			{"column": "gaps", "score": 0.05, "reason": "missing: 5% against 0%"}, {"column": "same", "score": 0}]`)
	})
}

func TestSuggestedChecksHoldOnOtherRowsAndCatchCorruption(t *testing.T) {
	dir := t.TempDir()
	write := func(columns, half string) {
		fixtures.Get(t, fixtures.DuckDB).Exec(t, fmt.Sprintf("COPY (SELECT * EXCLUDE (file_row_number) %s FROM read_parquet('../examples/taxi/trips.parquet', file_row_number = true) "+
			"WHERE file_row_number %s (SELECT count(*) / 2 FROM '../examples/taxi/trips.parquet')) TO '%s/trips.parquet'", columns, half, dir))
	}
	write("", "<")
	source := &job.Job{ID: "profile", Dir: dir, Sources: []*job.Source{{Name: "trips", File: "trips.parquet"}}, Store: job.NoStore}
	var text strings.Builder
	if err := (profile.Options{}).Job(source, profiled(t, source, profile.Options{})).Write(&text); err != nil || os.WriteFile(filepath.Join(dir, "job.toml"), []byte(text.String()), 0o600) != nil {
		t.Fatal("cannot write the job: ", err)
	}
	failures := func() (failed []string) {
		j, err := job.Load(filepath.Join(dir, "job.toml"))
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range run(t, j, runner.Options{Store: job.NoStore}).Checks {
			if c.Status == result.Fail || c.Status == result.Error {
				failed = append(failed, c.ID)
			}
		}
		return failed
	}
	for _, half := range []string{"<", ">="} {
		if write("", half); len(failures()) > 0 {
			t.Errorf("on the rows %s the middle, these fail: %q", half, failures())
		}
	}
	write(`REPLACE (if(file_row_number % 100 = 0, 'XXX', vendor_name) AS vendor_name, if(file_row_number % 100 = 1, -fare_amt, fare_amt) AS fare_amt,
		if(file_row_number % 100 = 2, NULL, trip_distance) AS trip_distance, if(file_row_number % 100 = 3, '2009-02-30 10:00:00', trip_pickup_datetime) AS trip_pickup_datetime,
		if(file_row_number % 100 = 4, 100, 1) * total_amt AS total_amt, passenger_count::TEXT AS passenger_count)`, ">=")
	wantText(t, strings.Join(failures(), "\n"), "string_out_domain(vendor_name", "min_number(fare_amt)", "null_values(trip_distance)",
		"formatted_date(trip_pickup_datetime", "max_number(total_amt)", "schema")
}
