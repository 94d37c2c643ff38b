package runner_test

import (
	"path/filepath"
	"testing"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
)

func conformance() (data fixtures.Table, withRows, withNone values) {
	data, cases := fixtures.MetricCases()
	withRows, withNone = values{}, values{}
	for _, c := range cases {
		if withRows[c.Expression] = string(c.Value); c.WithNoRows != nil {
			withNone[c.Expression] = string(c.WithNoRows)
		}
	}
	return data, withRows, withNone
}

func TestConformanceFused(t *testing.T) {
	data, withRows, withNone := conformance()
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		res := measure(t, e, e.Load(t, data), withRows)
		if fused, retried := sent(res, "metrics"), sent(res, "isolate"); len(fused) != 1 || len(retried) != 0 {
			t.Errorf("%d fused statements and %d retries, want 1 and 0", len(fused), len(retried))
		}
		measure(t, e, e.Load(t, table(data.Columns)), withNone)
	})
}

func TestConformanceOneAtATime(t *testing.T) {
	data, withRows, withNone := conformance()
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		for name, cases := range map[string]values{e.Load(t, data): withRows, e.Load(t, table(data.Columns)): withNone} {
			for expression, value := range cases {
				measure(t, e, name, values{expression: value})
			}
		}
	})
}

func TestConformanceAsReadOnlyUserOverBothProtocols(t *testing.T) {
	data, withRows, withNone := conformance()
	e := fixtures.Get(t, fixtures.ClickHouse)
	full, empty := e.Load(t, data), e.Load(t, table(data.Columns))
	reader := asReader(e)
	for _, e := range []fixtures.Engine{e.OverHTTP(), reader, reader.OverHTTP()} {
		measure(t, e, full, withRows)
		measure(t, e, empty, withNone)
	}
}

func TestConformanceOnFiles(t *testing.T) {
	data, withRows, _ := conformance()
	e, dir := fixtures.Get(t, fixtures.DuckDB), t.TempDir()
	name := e.Load(t, data)
	for file, options := range map[string]string{"cases.parquet": "", "cases.csv.gz": "(NULLSTR 'NULL')"} {
		e.Exec(t, "COPY "+name+" TO '"+filepath.Join(dir, file)+"' "+options)
		j := jobOf(e, "", checks.Scope{}, keys(withRows)...)
		j.Dir, j.Connections, j.Sources[0].File = dir, nil, file
		if options != "" {
			j.Sources[0].CSV.Nulls, j.Sources[0].CSV.Types = []string{"NULL"}, map[string]string{"price": "decimal(10,2)"}
		}
		wantValues(t, run(t, j, runner.Options{}), withRows)
	}
}
