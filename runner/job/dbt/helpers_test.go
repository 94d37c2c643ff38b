package dbt_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/job/dbt"
)

// project is a copy of a case, in a folder of its own.
type project struct {
	t   *testing.T
	dir string
}

type object = map[string]any

const manifestFile = "target/manifest.json"

func copyOf(t *testing.T, name string) project {
	p := project{t, t.TempDir()}
	p.must(os.CopyFS(p.dir, os.DirFS("../../../fixtures/cases/dbt/"+name)))
	return p
}

func (p project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p project) text(file string) string {
	text, err := os.ReadFile(filepath.Join(p.dir, file))
	p.must(err)
	return string(text)
}

func (p project) write(file, text string) {
	p.must(os.WriteFile(filepath.Join(p.dir, file), []byte(text), 0o600))
}

func (p project) decode(file string, into any) { p.must(json.Unmarshal([]byte(p.text(file)), into)) }

func (p project) replace(file string, pairs ...string) {
	p.write(file, strings.NewReplacer(pairs...).Replace(p.text(file)))
}

func (p project) editManifest(change func(manifest object)) {
	var manifest object
	p.decode(manifestFile, &manifest)
	change(manifest)
	text, err := json.Marshal(manifest)
	p.must(err)
	p.write(manifestFile, string(text))
}

// edit changes the nodes whose ids start so.
func (p project) edit(prefix string, change func(node, config object)) {
	p.editManifest(func(manifest object) {
		for id, node := range manifest["nodes"].(object) {
			if strings.HasPrefix(id, prefix) {
				change(node.(object), node.(object)["config"].(object))
			}
		}
	})
}

// uncompile leaves the tests as dbt run does.
func (p project) uncompile() { p.edit("test.", func(node, _ object) { delete(node, "compiled_code") }) }

// useProfile makes the project's only target the engine, as its adapter would name it.
func (p project) useProfile(name, schema string, e fixtures.Engine) {
	if e.Name == fixtures.ClickHouse {
		e = e.OverHTTP()
	}
	u, err := url.Parse(e.URL)
	p.must(err)
	password, _ := u.User.Password()
	database, _, _ := strings.Cut(u.Path[1:], "/")
	p.write("profiles.yml", fmt.Sprintf("%s: {target: dev, outputs: {dev: {type: %s, host: %s, port: %s, user: %s, password: %q, database: %s, schema: %s}}}",
		name, e.Name, u.Hostname(), u.Port(), u.User.Username(), password, database, schema))
}

func (p project) read(options dbt.Options) *job.Job {
	p.t.Helper()
	j, err := dbt.Read(p.dir, options)
	p.must(err)
	return j
}

// offline is enough to read a job that is not run.
var offline = dbt.Options{Connection: "warehouse"}

func (p project) run(j *job.Job, options runner.Options) *result.Job {
	p.t.Helper()
	res, err := runner.Run(p.t.Context(), j, options)
	p.must(err)
	return res
}

// testName is the part of a test's id that dbt ls prints, or "" for a check of meta.assay.
func testName(id string) string {
	if parts := strings.Split(id, "."); parts[0] == "test" || parts[0] == "unit_test" {
		return parts[map[string]int{"test": 2, "unit_test": 3}[parts[0]]]
	}
	return ""
}

// testsOf lists the dbt tests in a job, those that are refused included.
func testsOf(j *job.Job) (names []string) {
	all := j.Checks
	for _, s := range j.Sources {
		all = append(all, s.Checks...)
	}
	for _, check := range all {
		if name := testName(check.ID); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func refusals(j *job.Job) map[string]string {
	reasons := map[string]string{}
	for _, check := range j.Checks {
		reasons[testName(check.ID)] = check.Refused.Error()
	}
	return reasons
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is not in: %v", part, got)
		}
	}
}
