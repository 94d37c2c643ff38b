package job

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// asJSON is the value as a validator wants it.
func asJSON(t *testing.T, value any) any {
	t.Helper()
	text, err := json.Marshal(value)
	if err == nil {
		value, err = jsonschema.UnmarshalJSON(bytes.NewReader(text))
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// manualsJobs returns the examples, and the jobs in the manual.
func manualsJobs(t testing.TB) (jobs []string) {
	examples, _ := filepath.Glob("../../examples/*/job.toml")
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, path := range append(examples, pages...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if filepath.Ext(path) == ".toml" {
			jobs = append(jobs, string(text))
		}
		for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllSubmatch(text, -1) {
			jobs = append(jobs, string(block[1]))
		}
	}
	return jobs
}

func TestTheSchemaAndTheReaderAgree(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("job.json", asJSON(t, Schema())); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("job.json") // this fails on a key whose type has no schema
	valid := map[string]bool{
		`connections.w = { url = "duckdb://", timeout = "1h30m", settings = { threads = 2 } }`:  true,
		`sources.t = { key = "id", checks = "a > 0", metrics.m = { value = "1", by = ["x"] } }`: true,
		`comparisons = [{ candidate = "b", dimensions = ["x", ["x", "y"]], threshold = 1 }]`:    true,
		`sources.t.tabel = "t"`:                                  false,
		`sources = ["t"]`:                                        false,
		`sources.t.csv.header = "yes"`:                           false,
		`samples = 1001`:                                         false,
		`connections.w.password = "no url"`:                      false,
		`connections.w = { url = "u", timeout = "10" }`:          false,
		`checks = [{ expect = "a", severity = "high" }]`:         false,
		`checks = [1]`:                                           false,
		`notify = { kind = "slack", url = "u", on = ["never"] }`: false,
	}
	for _, text := range manualsJobs(t) {
		valid[text] = true
	}
	for text, want := range valid {
		var tree map[string]any
		j, err := Parse("job.toml", text)
		if _, _ = toml.Decode(text, &tree); err != nil {
			t.Fatal(err)
		}
		if complaint := schema.Validate(asJSON(t, tree)); (complaint == nil) != want || (j.Mistakes == nil) != want {
			t.Errorf("%s\nthe schema says: %v\nthe reader says: %v", text, complaint, j.Mistakes)
		}
	}
}
