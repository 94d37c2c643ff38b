package runner_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/fixtures/reference"
	"github.com/assay-dq/assay/runner"
)

var (
	firstSeed = flag.Uint64("seed", 1, "first seed of the property tests")
	seeds     = flag.Uint64("seeds", 4, "how many seeds the property tests try")
)

// opposedRules forces each rule on in one of two plans, and off in the other.
func opposedRules(seed uint64) []map[string]bool {
	random, opposed := rand.New(rand.NewPCG(seed, 1)), []map[string]bool{{}, {}}
	for _, rule := range plan.RuleNames() {
		on := random.IntN(2) == 0
		opposed[0][rule], opposed[1][rule] = on, !on
	}
	return opposed
}

func TestEveryPlanGivesTheReferenceValues(t *testing.T) {
	scopes := []checks.Scope{{}, {By: []string{reference.By}}, {Where: reference.Filter}, {By: []string{reference.By}, Where: reference.Filter}}
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			g, scope := reference.New(seed, 80), scopes[seed%4]
			name, all := e.Load(t, g.Table), slices.Concat(g.Metrics(), g.Metrics())
			for _, rules := range append(opposedRules(seed), nil) {
				agreeWithReference(t, e, name, g.Rows, all, scope, rules, fmt.Sprint("seed ", seed))
			}
		}
	})
}

func agreeWithReference(t *testing.T, e fixtures.Engine, table string, rows []reference.Row, all []reference.Metric, scope checks.Scope, rules map[string]bool, label string) {
	t.Helper()
	segments := map[string][]reference.Row{}
	for _, row := range rows {
		if segment := reference.Segment(row); scope.Where == "" || reference.Keeps(row) {
			segment = segment[:len(segment)*len(scope.By)]
			segments[segment] = append(segments[segment], row)
		}
	}
	byText := map[string]reference.Metric{}
	j := jobOf(e, table, scope)
	for _, m := range all {
		if _, known := byText[m.Text]; !known {
			byText[m.Text] = m
			j.Sources[0].Metrics = append(j.Sources[0].Metrics, &checks.Metric{Name: m.Text, Value: m.Text, Scope: scope})
		}
	}
	res := run(t, j, runner.Options{Rules: rules})
	for _, m := range res.Metrics {
		var segment []byte
		if len(m.Segment) > 0 {
			segment, _ = json.Marshal(m.Segment[0].Value)
		}
		got, _ := json.Marshal(m.Value)
		if m.Error != nil {
			t.Errorf("%s: %s: %.300s (rules %v)", label, m.ID, *m.Error, rules)
		} else if want := byText[m.ID].Value(segments[string(segment)]); !fixtures.Agrees(got, []byte(want)) {
			t.Errorf("%s: %s = %s, want %s (rules %v)", label, metricID(m), got, want, rules)
		}
	}
	if len(res.Metrics) != len(byText)*len(segments) || len(sent(res, "isolate")) > 0 {
		t.Errorf("%s: %d values for %d metrics in %d segments, and %d retries", label, len(res.Metrics), len(byText), len(segments), len(sent(res, "isolate")))
	}
}

// The property above says nothing of a rule that its metrics never meet.
func TestTheReferenceMetricsMeetEveryRule(t *testing.T) {
	forced, choices := map[string]bool{}, ""
	for _, rule := range plan.RuleNames() {
		forced[rule] = true
	}
	for _, name := range fixtures.Names {
		e := fixtures.Get(t, name)
		for seed := range uint64(4) {
			g := reference.New(seed+1, 80)
			var texts []string
			for _, m := range slices.Concat(g.Metrics(), g.Metrics()) {
				texts = append(texts, m.Text)
			}
			res, err := runner.Plan(t.Context(), jobOf(e, e.Load(t, table(g.Table.Columns)), checks.Scope{}, texts...), runner.Options{Rules: forced})
			if err != nil {
				t.Fatal(err)
			}
			for _, q := range res.Queries {
				choices += "\n" + strings.Join(q.Choices, "\n")
			}
		}
	}
	for rule := range forced {
		if !strings.Contains(choices, "\n"+rule) && !slices.Contains([]string{plan.Share, plan.Ride, plan.RollUp}, rule) {
			t.Errorf("no plan uses the rule %s", rule)
		}
	}
}

func TestRollingUpChangesNoValue(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		g := reference.New(*firstSeed, 80)
		j := jobOf(e, e.Load(t, g.Table), checks.Scope{})
		for _, by := range [][]string{nil, {"grp"}, {"flag", "grp"}, {"f > 0"}} {
			for _, text := range []string{"null_values(f)", "sum(price)", "sum(big)", "avg(num)", "min(ts)", "max(f)", "std_number(far)", "distinct_values(n)"} {
				j.Sources[0].Metrics = append(j.Sources[0].Metrics, &checks.Metric{Name: fmt.Sprint(text, by), Value: text, Scope: checks.Scope{By: by}})
			}
		}
		want := values{}
		for _, m := range run(t, j, runner.Options{Rules: map[string]bool{plan.RollUp: false}}).Metrics {
			encoded, _ := json.Marshal(m.Value)
			want[metricID(m)] = string(encoded)
		}
		res := run(t, j, runner.Options{Rules: map[string]bool{plan.RollUp: true}})
		if wantValues(t, res, want); len(res.Metrics) != len(want) || len(sent(res, "metrics", "segments")) != 1 {
			t.Errorf("%d values from %d statements, want %d from 1", len(res.Metrics), len(sent(res, "metrics", "segments")), len(want))
		}
	})
}
