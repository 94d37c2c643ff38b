package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/runner/job"
)

// addTest adds a test as a metric on its model if it can be one, and otherwise as a query of its own.
func (t *translator) addTest(test *node) {
	if t.replaced["materialization_test_default"] || t.replaced["materialization_test_"+t.Metadata.AdapterType] {
		t.note("", "the project has its own test materialization, which Assay does not run; the verdicts are those of dbt's")
	}
	if test.Config["store_failures"] == true {
		t.note("", "store_failures has no effect, as Assay creates no tables")
	}
	rule := t.ruleOf(test)
	var err error
	switch {
	case t.replaced["get_test_sql"]:
		err = errors.New("the project replaces the macro get_test_sql, so only dbt can judge its tests")
	case test.setting("sql_header") != "":
		err = errors.New("the test has a sql_header, and Assay sends only single statements; leave it to dbt test")
	default:
		var fused bool
		if fused, err = t.fuse(test, rule); !fused && err == nil {
			err = t.addCompiled(test, rule)
		}
	}
	if err != nil {
		t.refuse(test, test.UniqueID, err)
	}
}

// rule is how dbt turns a test's rows into a verdict.
type rule struct {
	failCalc, limit string
	// must is the threshold that gives the severity, and should, if set, one that only warns.
	must, should, severity string
}

func (t *translator) ruleOf(test *node) rule {
	r := rule{failCalc: cmp.Or(test.setting("fail_calc"), "count(*)"), limit: test.setting("limit")}
	warnIf, errorIf := cmp.Or(test.setting("warn_if"), "!= 0"), cmp.Or(test.setting("error_if"), "!= 0")
	switch isError := strings.EqualFold(cmp.Or(test.setting("severity"), "error"), "error"); {
	case !isError && t.warningsFail, isError && errorIf == warnIf:
		r.must = warnIf
	case !isError:
		r.must, r.severity = warnIf, "warn"
	default:
		r.must, r.should = errorIf, warnIf
	}
	return r
}

const number = `-?\d+(?:\.\d+)?`

var (
	simpleThreshold = regexp.MustCompile(`(?i)^\s*(?:(=|!=|<>|<=?|>=?)\s*(` + number + `)|(not\s+)?(between\s+` + number + `\s+and\s+` + number +
		`|in\s*\(\s*` + number + `(?:\s*,\s*` + number + `)*\s*\)))\s*$`)
	opposites = map[string]string{"=": "!=", "!=": "=", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
)

// isSimple reports whether the thresholds mean the same in the expression language as in any engine's SQL.
func (r rule) isSimple() bool {
	return simpleThreshold.MatchString(r.must) && (r.should == "" || simpleThreshold.MatchString(r.should))
}

// below is the condition that a count does not meet a simple threshold.
func below(count, threshold string) string {
	switch parts := simpleThreshold.FindStringSubmatch(threshold); {
	case parts == nil:
		return ""
	case parts[1] != "":
		return count + " " + opposites[parts[1]] + " " + parts[2]
	case parts[3] != "":
		return count + " " + parts[4]
	default:
		return count + " not " + parts[4]
	}
}

func (t *translator) check(test *node, r rule, must, should string) *checks.Check {
	check := &checks.Check{ID: test.UniqueID, Expect: must, WarnUnless: should, Severity: r.severity, Scope: t.scope(test)}
	if t.warningsFail && should != "" {
		check.Expect, check.WarnUnless = must+" and "+should, ""
	}
	return check
}

var (
	countsRows = regexp.MustCompile(`(?i)^\s*count\s*\(\s*[*1]\s*\)\s*$`)
	wholeLimit = regexp.MustCompile(`^\d*$`)
)

// fuse adds one of dbt's four tests to its model's source. It reports false for a test that needs its compiled SQL.
func (t *translator) fuse(test *node, r rule) (bool, error) {
	if !t.isBuiltIn(test) || !r.isSimple() || !countsRows.MatchString(r.failCalc) || !wholeLimit.MatchString(r.limit) {
		return false, nil
	}
	model := test.referenced(argument(test, "model"))
	if model == nil {
		return false, nil
	}
	count, err := t.count(test)
	if count == "" || err != nil {
		return false, err
	}
	source, err := t.source(model)
	if err != nil {
		return false, err
	}
	if r.limit != "" {
		count = fmt.Sprintf("least(%s, %s)", count, r.limit)
	}
	check := t.check(test, r, below(count, r.must), below(count, r.should))
	if check.Where = syntax.Escape(test.setting("where")); r.limit != "" {
		check.Failing = "counted" // at the limit, the comparison no longer tells which way the rows push
	}
	if t.warningsFail && r.should != "" {
		check.Value = count
	}
	source.Checks = append(source.Checks, check)
	return true, nil
}

// addCompiled adds a source of one row: what dbt itself would select from the test's SQL.
func (t *translator) addCompiled(test *node, r rule) error {
	rows := strings.TrimSpace(test.CompiledCode)
	if rows == "" {
		return errors.New("this test runs from its compiled SQL, which the manifest does not have; run dbt compile")
	}
	if r.limit != "" {
		rows += "\nLIMIT " + r.limit
	}
	const count = "max(failures)"
	items := []string{r.failCalc + " AS failures"}
	condition := func(name, threshold string) string {
		if threshold == "" || r.isSimple() {
			return below(count, threshold)
		}
		items = append(items, fmt.Sprintf("CASE WHEN %[1]s %s\nTHEN 1 WHEN %[1]s IS NOT NULL THEN 0 END AS %[3]s", r.failCalc, threshold, name))
		return "max(" + name + ") = 0"
	}
	check := t.check(test, r, condition("should_"+cmp.Or(r.severity, "error"), r.must), condition("should_warn", r.should))
	if !r.isSimple() || t.warningsFail && r.should != "" {
		check.Value = count
	}
	query := fmt.Sprintf("SELECT %s FROM (\n%s\n) AS dbt_internal_test", strings.Join(items, ",\n"), rows)
	t.addSource(&job.Source{Name: test.label, Query: syntax.Escape(query), Samples: new(0), Checks: []*checks.Check{check}, Place: check.Place})
	return nil
}
