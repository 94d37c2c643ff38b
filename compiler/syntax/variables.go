package syntax

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/dateformat"
	"github.com/assay-dq/assay/metrics/spelling"
)

// Variables are the values of ${name}.
type Variables struct {
	Values map[string]metrics.Value
	// Reference is the time that the run is about.
	Reference time.Time
	// Environment, if set, answers for the names that have no value.
	Environment func(string) (string, bool)
}

// The variables that every job has.
const (
	ReferenceDate = "reference_date"
	ReferenceTime = "reference_time"
)

var (
	variableShape = regexp.MustCompile(`^\$\{([^{}]*)\}`)
	referenceUse  = regexp.MustCompile(`^(reference_date|reference_time)\s*(?:([+-])\s*(\d{1,6})\s*([a-z]+))?\s*(?:\|\s*(.+))?$`)
	offsetUnits   = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour}
)

// variableAt returns the inside and the length of the ${...} that starts the text, if one does.
func variableAt(text string) (body string, size int) {
	if !strings.HasPrefix(text, "${") {
		return "", 0
	}
	if match := variableShape.FindStringSubmatch(text); match != nil {
		return strings.TrimSpace(match[1]), len(match[0])
	}
	return "", 0
}

func (v Variables) resolve(body string) (metrics.Value, error) {
	if value, ok := v.Values[body]; ok {
		return value, nil
	}
	if use := referenceUse.FindStringSubmatch(body); use != nil {
		return v.reference(use[1], use[2]+use[3], use[4], use[5])
	}
	if strings.HasPrefix(body, ReferenceDate+" ") || strings.HasPrefix(body, ReferenceTime+" ") {
		return metrics.Value{}, fmt.Errorf("${%s} is malformed; write it like ${reference_date - 1d | yyyyMMdd}", body)
	}
	if v.Environment != nil {
		if text, ok := v.Environment(body); ok {
			return metrics.TextValue(text), nil
		}
		return metrics.Value{}, fmt.Errorf("${%s} is not set; export it in the environment", body)
	}
	hint := spelling.Hint(body, append(slices.Sorted(maps.Keys(v.Values)), ReferenceDate, ReferenceTime))
	if !strings.Contains(hint, "did you mean") {
		hint = "; give it in [vars] or with --var " + body + "=..."
	}
	return metrics.Value{}, fmt.Errorf("${%s} is not set%s", body, hint)
}

func (v Variables) reference(name, amount, unit, format string) (metrics.Value, error) {
	t := v.Reference.UTC()
	if name == ReferenceDate {
		t = metrics.DateValue(t).Time()
	}
	n, _ := strconv.Atoi(cmp.Or(amount, "0")) // the pattern allows only digits
	switch length, known := offsetUnits[unit]; {
	case unit == "d", unit == "":
		t = t.AddDate(0, 0, n)
	case unit == "w":
		t = t.AddDate(0, 0, 7*n)
	case known && name == ReferenceTime:
		t = t.Add(time.Duration(n) * length)
	default:
		return metrics.Value{}, fmt.Errorf("%s cannot move by %q; use d or w, and for reference_time also h, m or s", name, unit)
	}
	switch {
	case format != "":
		f, err := dateformat.Parse(format)
		return metrics.TextValue(f.Print(t)), err
	case name == ReferenceDate:
		return metrics.DateValue(t), nil
	}
	return metrics.TimestampValue(t), nil
}

// Escape writes text so that no part of it is read as a variable.
func Escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// Expand fills in the variables of plain text. $${ stands for ${ itself.
func (v Variables) Expand(text string) (string, error) {
	return v.ExpandWith(text, func(_, value string) string { return value })
}

// ExpandWith passes each value through escape, with the result so far.
func (v Variables) ExpandWith(text string, escape func(before, value string) string) (string, error) {
	var out strings.Builder
	for {
		at := strings.Index(text, "${")
		if at < 0 {
			return out.String() + text, nil
		}
		out.WriteString(text[:at])
		body, size := variableAt(text[at:])
		switch {
		case strings.HasSuffix(text[:at], "$"):
			out.WriteString("{")
			size = len("${")
		case size == 0:
			return "", fmt.Errorf("a ${ is not closed; write $${ for those characters themselves")
		default:
			value, err := v.resolve(body)
			if err != nil {
				return "", err
			}
			if out.WriteString(escape(out.String(), value.String())); out.Len() > MaxLength {
				return "", errTooLong
			}
		}
		text = text[at+size:]
	}
}

// TableName splits a name such as nyc."Yellow trips" into its parts. A variable stays within one part.
func TableName(text string, vars Variables) (parts []*Node, err error) {
	for rest := strings.TrimSpace(text); ; {
		match := namePart.FindStringSubmatch(rest)
		if match == nil || len(parts) == 3 {
			return nil, fmt.Errorf(`%q is not a table name; write it like schema.table, with "quotes" around a part that has a dot`, text)
		}
		part := &Node{Kind: Name, Name: strings.ReplaceAll(match[1], `""`, `"`) + match[2], Quoted: match[1] != ""}
		if part.Name, err = vars.Expand(part.Name); err != nil {
			return nil, err
		}
		if parts, rest = append(parts, part), rest[len(match[0]):]; match[3] == "" {
			return parts, nil
		}
	}
}

var namePart = regexp.MustCompile(`^(?:"((?:[^"]|"")+)"|((?:\$\{[^{}]*\}|[^."])+))(?:(\.)|$)`)
