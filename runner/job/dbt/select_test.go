package dbt_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/assay-dq/assay/runner/job/dbt"
)

func TestSelectorsChooseWhatDbtLsLists(t *testing.T) {
	p := copyOf(t, "edges")
	var listed map[string][]string
	p.decode("selected.json", &listed)
	for arguments, want := range listed {
		selector, excluded, _ := strings.Cut(arguments, " --exclude ")
		j, err := dbt.Read(p.dir, dbt.Options{Connection: "warehouse", Select: []string{selector}, Exclude: []string{excluded}})
		switch {
		case len(want) == 0:
			wantText(t, err, "matches nothing")
		case err != nil:
			t.Errorf("%s: %v", arguments, err)
		case !slices.Equal(testsOf(j), want):
			t.Errorf("%s selects %v, but dbt lists %v", arguments, testsOf(j), want)
		}
	}
}

func TestASelectionOfNothingIsAnError(t *testing.T) {
	p := copyOf(t, "edges")
	for selector, want := range map[string]string{
		"countries contries+": `contries+ matches nothing that is enabled; did you mean "countries"?`,
		"retired":             "retired matches nothing",
		"switched_off":        "switched_off matches nothing",
		"people,countries":    "a comma means that both must match",
		"exposure:board":      "there are no tests among what is selected",
		"state:modified":      "there is no method state: here",
		"tag:":                "a selector needs a name",
		" ":                   "there are no tests among what is selected",
	} {
		_, err := dbt.Read(p.dir, dbt.Options{Connection: "warehouse", Select: []string{selector}})
		wantText(t, err, want)
	}
}

func TestBuiltKeepsTheTestsOfWhatSucceeded(t *testing.T) {
	p, options := copyOf(t, "edges"), dbt.Options{Connection: "warehouse", Built: true, Exclude: []string{"test_type:unit"}}
	_, err := dbt.Read(p.dir, options)
	wantText(t, err, "--built: there is no", "run_results.json")

	results := `{"args": {"which": "build"}, "results": [{"unique_id": "model.edges.nothing", "status": "success"},
		{"unique_id": "model.edges.cells", "status": "error"}, {"unique_id": "model.edges.people.v1", "status": "skipped"},
		{"unique_id": "snapshot.edges.kinds_history", "status": "success"}, {"unique_id": "test.edges.standalone", "status": "pass"}]}`
	p.write("target/run_results.json", results)
	want := []string{
		"accepted_values_nothing_id__1", "limited", "not_null_kinds_history_kind", "not_null_nothing_id", "to_latest", "to_snapshot",
		"unique_kinds_history_kind", "unique_late_events_id", "unique_nothing_id",
	}
	if got := testsOf(p.read(options)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	options.Select = []string{"test_type:singular"}
	if got := testsOf(p.read(options)); !slices.Equal(got, []string{"limited"}) {
		t.Errorf("with a selector, got %v", got)
	}
	for change, want := range map[[2]string]string{{`"build"`, `"compile"`}: "is from dbt compile, which builds nothing", {"success", "error"}: "shows no model"} {
		p.write("target/run_results.json", strings.ReplaceAll(results, change[0], change[1]))
		_, err := dbt.Read(p.dir, options)
		wantText(t, err, want)
	}
}
