package job

import (
	"reflect"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/runner/notify"
)

const handWritten = `id = "taxi"
metadata = { "a.b" = [1, 2.0, "x"], since = 2020-01-31, team = { size = 3 } }
store = "history.db"
samples = 0

[vars]
min_rows = 1000

[connections]
warehouse = "${WAREHOUSE_URL}"
lake = { url = "${LAKE}", settings = { work_mem = "1GB" }, timeout = "1m30s" }

[sources.zones]
file = 'c:\zones.csv'
csv = { header = false, nulls = ["NA"] }
samples = 5

[sources."all trips"]
connection = "warehouse"
query = '''
select "Zip"
from trips where kind = 'cab''''
key = ["id", "day"]
checks = [
  "rows > ${min_rows}",
  '''regex_mismatch("Zip", regex = '^\d{5}$') = 0''',
  { id = "fares", expect = "avg(fare) > 5", severity = "warn", by = ["year"], description = "two\nlines" },
]

[sources."all trips".columns]
year = "split_part(day, '-', 1)"

[sources."all trips".metrics]
rows = "row_count()"
card_tips = { value = "avg(tip)", where = "paid = 'card'" }

[[checks]]
expect = "zones.row_count() > 1"

[[comparisons]]
baseline = "zones"
candidate = "all trips"
dimensions = ["year", ["year", "id"]]
threshold = 0.01

[comparisons.metrics]
rows = { value = "row_count()", threshold = 0.0 }

[[comparisons]]
candidate = "zones"
dimensions = []

[[notify]]
kind = "slack"
url = "${HOOK}"
`

func written(t *testing.T, j *Job) string {
	t.Helper()
	var out strings.Builder
	if err := j.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func parsed(t *testing.T, text string) *Job {
	t.Helper()
	j, err := Parse("job.toml", text)
	if err != nil || j.Mistakes != nil {
		t.Fatalf("%v %v in\n%s", err, j, text)
	}
	return j
}

func TestAJobIsWrittenAsItWasRead(t *testing.T) {
	if got := written(t, parsed(t, handWritten)); got != handWritten {
		t.Errorf("got\n%s", got)
	}
}

func TestCommentsAreWrittenAndDefaultsAreNot(t *testing.T) {
	j := &Job{Comment: "First\n\nThird", Store: DefaultStore, Samples: new(checks.DefaultSamples), Vars: map[string]any{}, Sources: []*Source{{
		Name: "a", Table: "a", Comment: "Of a", Checks: []*checks.Check{{ID: "x > 0", Expect: "x > 0", Severity: "fail", Comment: "Why"}},
	}}}
	want := "# First\n#\n# Third\n\n# Of a\n[sources.a]\ntable = \"a\"\nchecks = [\n  # Why\n  \"x > 0\",\n]\n"
	if got := written(t, j); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestSecretsGiveWayToVariables(t *testing.T) {
	c := &Connection{Name: "my db", URL: "trino://u:hush@h/c?accessToken=hush", Password: "hush", Settings: map[string]string{"token": "hush"}}
	got := written(t, &Job{Store: "postgres://u:hush@h/d", Connections: []*Connection{c}, Notify: []*notify.Target{{Kind: "slack", URL: "https://h/hush"}}})
	if strings.Contains(got, "hush") || !strings.Contains(got, `# Set MY_DB_URL to the URL of "trino://u@h/c".`) {
		t.Errorf("got\n%s", got)
	}
	if back := parsed(t, got).Connections[0]; back.URL != "${MY_DB_URL}" || back.Password != "${MY_DB_PASSWORD}" || c.Settings["token"] != "hush" {
		t.Errorf("read back %+v from %+v", back, c)
	}
}

func FuzzAnyTextReadsBack(f *testing.F) {
	for _, text := range []string{
		"a", `\d'`, `'\`, `''"''`, `"'''`, "\nb\n", "a\r\nb", "x\rstore = 'y'", "\x00\x1b\x7f\\", "é\u2028\u0085\"", "a.b", "]\n[c", "\t\\", "\xff", "'\n''",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		build := func(comment string) *Job {
			check := &checks.Check{ID: text + "!", Expect: text + "?", Comment: comment, Scope: checks.Scope{By: []string{text}}}
			return &Job{ID: "j", Comment: comment, Metadata: map[string]any{text: text}, Checks: []*checks.Check{check}, Sources: []*Source{
				{Name: text, Query: text, Comment: comment, Checks: []*checks.Check{check}},
			}}
		}
		var out strings.Builder
		if err := build(text).Write(&out); (err != nil) != (strings.ToValidUTF8(text, "") != text) {
			t.Fatalf("error: %v", err)
		} else if err != nil {
			return
		}
		got := parsed(t, out.String())
		got.Dir, got.Place = "", checks.Place{}
		for _, place := range []*checks.Place{&got.Sources[0].Place, &got.Sources[0].Checks[0].Place, &got.Checks[0].Place} {
			*place = checks.Place{}
		}
		if !reflect.DeepEqual(got, build("")) {
			t.Errorf("another job was read from\n%s", out.String())
		}
	})
}
