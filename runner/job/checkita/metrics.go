package checkita

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/bind"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

type metric struct {
	name string
	// owner is nil in the stand-in for one that is left out.
	owner *source
	// ranked is the column of a topN.
	ranked string
}

// number is how an expression of a source names the metric, which must be a number.
func (m *metric) number(user *entry, key string, in *source) string {
	if m.ranked != "" {
		user.fail(key, "%s is a topN, which only topNRank can use", m.name)
	}
	if m.owner == nil || m.owner == in {
		return syntax.QuoteName(m.name)
	}
	return syntax.QuoteName(m.owner.Name) + "." + syntax.QuoteName(m.name)
}

func (t *translation) metric(e *entry) (*metric, func()) {
	m, value, key := &metric{name: e.id}, "", "params"
	switch e.group {
	case "composed":
		key = "formula"
		value, m.owner = e.formula()
	case "trend":
		value, m.owner = t.trend(e)
	default:
		value = t.regular(e, m)
	}
	result := &checks.Metric{Name: e.id, Value: e.expression(key, value), Scope: e.scope()}
	return m, func() { m.owner.Metrics = append(m.owner.Metrics, result) }
}

// expression checks as much of a translation as needs no data, such as that Assay knows its patterns and date formats.
func (e *entry) expression(key, text string) string {
	n, err := syntax.Parse(syntax.Escape(text), syntax.Variables{})
	if err == nil && n.Kind == syntax.Call && metrics.Lookup(n.Name) != nil && !unset.MatchString(text) {
		var arguments []metrics.Argument
		for _, arg := range n.Args {
			if arg.IsParameter() {
				argument, _ := bind.Argument(arg) // they are all literals
				arguments = append(arguments, argument)
			}
		}
		err = metrics.Lookup(n.Name).CheckArguments(arguments)
	}
	if err != nil && len(e.mistakes()) == 0 {
		e.fail(key, "%s", checks.Problems(err)[0])
	}
	return e.template(key, text)
}

// parameter is one of Checkita's, with Assay's name for it.
type parameter struct {
	from, to string
	// read returns its value in Assay's language, or nothing to leave it out.
	read func(params *entry, key string) string
}

func optional(read func(*entry, string) string) func(*entry, string) string {
	return func(e *entry, key string) string {
		if !e.has(key) {
			return ""
		}
		return read(e, key)
	}
}

func readText(e *entry, key string) string { return syntax.QuoteText(e.required(key)) }

func readRule(e *entry, key string) string { return syntax.QuoteText(strings.ToLower(e.constant(key))) }

func readFlag(e *entry, key string) string { return map[bool]string{true: "true"}[e.flag(key)] }

func readTexts(e *entry, key string) string { return list(metrics.Map(e.some(key), syntax.QuoteText)) }

func readNumbers(e *entry, key string) string {
	return list(metrics.Map(e.some(key), func(text string) string { return e.asNumber(key, text) }))
}

func readFormat(e *entry, key string) string {
	if !e.has(key) {
		return syntax.QuoteText("yyyy-MM-dd'T'HH:mm:ss.SSSZ")
	}
	return readText(e, key)
}

// javaClass matches a class within a class, and an intersection, which RE2 would take for plain characters.
var javaClass = regexp.MustCompile(`\[[^\]]*(?:&&|\[)`)

func readRegex(e *entry, key string) string {
	if javaClass.MatchString(sparkEscape.ReplaceAllString(e.optional(key), "_")) {
		e.fail(key, "its regex has Java's union or intersection of classes")
	}
	return readText(e, key)
}

func list(items []string) string { return "(" + strings.Join(items, ", ") + ")" }

var (
	readNumber = (*entry).number
	// Quantiles and top values are exact.
	noAccuracy   = parameter{"accuracyError", "", nil}
	accuracy     = parameter{"accuracyError", "accuracy_error", optional(readNumber)}
	increment    = parameter{"increment", "increment", optional(readNumber)}
	includeEmpty = parameter{"includeEmptyStrings", "include_empty_strings", readFlag}
	includeBound = parameter{"includeBound", "include_bound", readFlag}
	numberValue  = parameter{"compareValue", "value", readNumber}
	target       = parameter{"target", "target", readNumber}
	threshold    = parameter{"threshold", "threshold", readNumber}
	dateFormat   = parameter{"dateFormat", "format", readFormat}
	interval     = []parameter{{"lowerCompareValue", "lower", readNumber}, {"upperCompareValue", "upper", readNumber}, includeBound}
)

// Checkita's regular metrics, whose names Assay's follow. Some look at a cell's text, and the others at its value.
var (
	textMetrics = map[string][]parameter{
		"minString": nil, "maxString": nil, "avgString": nil, "columnEq": nil, "distinctValues": nil, "duplicateValues": nil,
		"stringLength":   {{"length", "length", readNumber}, {"compareRule", "compare_rule", readRule}},
		"stringInDomain": {{"domain", "domain", readTexts}}, "stringOutDomain": {{"domain", "domain", readTexts}},
		"stringValues": {{"compareValue", "value", readText}},
		"regexMatch":   {{"regex", "regex", readRegex}}, "regexMismatch": {{"regex", "regex", readRegex}},
		"formattedDate": {dateFormat}, "dayDistance": {threshold, dateFormat},
		"levenshteinDistance": {threshold, {"normalize", "normalize", readFlag}},
		"topN":                {{"targetNumber", "n", optional(readNumber)}, {"maxCapacity", "", nil}},
	}
	valueMetrics = map[string][]parameter{
		"rowCount": nil, "nullValues": nil, "emptyValues": nil, "completeness": {includeEmpty}, "emptiness": {includeEmpty},
		"approximateDistinctValues": {accuracy}, "sequenceCompleteness": {increment}, "approximateSequenceCompleteness": {increment, accuracy},
		"minNumber": nil, "maxNumber": nil, "sumNumber": nil, "avgNumber": nil, "stdNumber": nil, "castedNumber": nil,
		"formattedNumber": {{"precision", "precision", readNumber}, {"scale", "scale", readNumber}, {"compareRule", "compare_rule", optional(readRule)}},
		"numberInDomain":  {{"domain", "domain", readNumbers}}, "numberOutDomain": {{"domain", "domain", readNumbers}},
		"numberValues": {numberValue}, "numberLessThan": {numberValue, includeBound}, "numberGreaterThan": {numberValue, includeBound},
		"numberBetween": interval, "numberNotBetween": interval,
		"medianValue": {noAccuracy}, "firstQuantile": {noAccuracy}, "thirdQuantile": {noAccuracy},
		"getQuantile": {target, noAccuracy}, "getPercentile": {target, noAccuracy},
		"coMoment": nil, "covariance": nil, "covarianceBessel": nil,
	}
)

func (t *translation) regular(e *entry, m *metric) string {
	parameters, readsText := textMetrics[e.group]
	if !readsText {
		var known bool
		if parameters, known = valueMetrics[e.group]; !known {
			names := slices.Sorted(maps.Keys(textMetrics))
			e.refuse("", "%s is not one of Checkita's metrics%s", e.group, spelling.Hint(e.group, slices.Concat(names, slices.Sorted(maps.Keys(valueMetrics)))))
			return ""
		}
	}
	e.ignore("reversed") // a check's comparison says which rows fail
	m.owner = t.sources.named(e, "source")
	var arguments []string
	if e.group != "rowCount" {
		for _, column := range e.some("columns") {
			if readsText {
				m.owner.readAsText(column)
			}
			if column == "*" {
				m.owner.needOwnColumns(e)
			} else {
				column = syntax.QuoteName(column)
			}
			arguments = append(arguments, column)
		}
	}
	if e.group == "topN" {
		m.ranked = strings.Join(arguments, ", ")
	}
	params := e.section("params")
	for _, p := range parameters {
		if p.read == nil {
			params.ignore(p.from)
		} else if value := p.read(params, p.from); value != "" {
			arguments = append(arguments, p.to+" = "+value)
		}
	}
	return metrics.Lookup(e.group).Name + list(arguments)
}
