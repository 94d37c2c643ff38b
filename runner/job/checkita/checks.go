package checkita

import (
	"fmt"
	"strings"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
)

// check is empty, as nothing refers to one.
type check struct{}

func (t *translation) check(e *entry) (*check, func()) {
	var expect string
	var owner *source
	switch e.group {
	case "minColumnNum", "exactColumnNum", "columnsExist", "schemaMatch":
		owner = t.sources.named(e, "source")
		expect = t.loadCheck(e, owner)
	case "equalTo", "lessThan", "greaterThan", "differByLT":
		m := t.metrics.named(e, "metric")
		expect, owner = t.snapshotCheck(e, m), m.owner
	case "averageBoundFull", "averageBoundLower", "averageBoundUpper", "averageBoundRange":
		m := t.metrics.named(e, "metric")
		expect, owner = averageBound(e, m.number(e, "metric", m.owner)), m.owner
	case "topNRank":
		m := t.metrics.named(e, "metric")
		if owner, t.usesHistory = m.owner, true; m.ranked == "" {
			e.fail("metric", "%s is not a topN", m.name)
		}
		expect = fmt.Sprintf("top_n_distance(top_n(%s, n = %d)) <= %s", m.ranked, e.whole("targetNumber", 1), e.number("threshold"))
	case "expression":
		expect, owner = e.formula()
	default:
		e.refuse("", "%s is not one of Checkita's checks", e.group)
	}
	result := &checks.Check{ID: e.id, Scope: e.scope()}
	if !e.flag("isCritical") && t.OnlyCritical {
		result.Severity = "warn"
	}
	result.Expect = e.expression("formula", expect)
	return &check{}, func() { owner.Checks = append(owner.Checks, result) }
}

func (t *translation) loadCheck(e *entry, s *source) string {
	if e.group == "columnsExist" {
		return "has_columns" + list(metrics.Map(e.some("columns"), syntax.QuoteName))
	}
	if s.needOwnColumns(e); e.group != "schemaMatch" {
		return fmt.Sprint("column_count() ", map[string]string{"minColumnNum": ">= ", "exactColumnNum": "= "}[e.group], e.whole("option", 0))
	}
	columns := t.schemas.named(e, "schema").columns
	if !e.flag("ignoreOrder") && len(e.faults) == 0 && len(columns) > 1 {
		t.report(e.at("id"), "check %s lacks the order of the columns, which Assay does not check; set ignoreOrder: true to accept that", e.id)
	}
	pairs := metrics.Map(columns, func(c column) string {
		if c.portable == "text" {
			s.readAsText(c.name)
		}
		return syntax.QuoteName(c.name) + " = " + syntax.QuoteText(c.portable)
	})
	return fmt.Sprintf("schema_matches(%s) and column_count() = %d", strings.Join(pairs, ", "), len(columns))
}

func (t *translation) snapshotCheck(e *entry, m *metric) string {
	value := m.number(e, "metric", m.owner)
	other := func() string { return t.metrics.named(e, "compareMetric").number(e, "compareMetric", m.owner) }
	operator := map[string]string{"equalTo": " = ", "lessThan": " < ", "greaterThan": " > "}[e.group]
	switch hasThreshold := e.has("threshold"); {
	case e.group == "differByLT":
		return "relative_difference(" + value + ", " + other() + ") < " + e.number("threshold")
	case hasThreshold == e.has("compareMetric"):
		e.fail("threshold", "it needs either a threshold or a compareMetric")
		return ""
	case hasThreshold:
		return value + operator + e.number("threshold")
	}
	return value + operator + other()
}

func averageBound(e *entry, value string) string {
	average := "trend_avg(" + value + e.window() + ")"
	bound := func(sign, key string) string { return "(1 " + sign + " " + e.number(key) + ") * " + average }
	switch e.group {
	case "averageBoundLower":
		return value + " >= " + bound("-", "threshold")
	case "averageBoundUpper":
		return value + " <= " + bound("+", "threshold")
	case "averageBoundFull":
		return value + " between " + bound("-", "threshold") + " and " + bound("+", "threshold")
	}
	return value + " between " + bound("-", "thresholdLower") + " and " + bound("+", "thresholdUpper")
}
