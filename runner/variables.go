package runner

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner/job"
)

var notInEnvironmentName = regexp.MustCompile(`[^A-Z0-9_]`)

// environmentName is the environment variable for a name, such as ASSAY_VAR_MIN_ROWS for min_rows.
func environmentName(prefix, name string) string {
	return prefix + notInEnvironmentName.ReplaceAllString(strings.ToUpper(name), "_")
}

const variablePrefix = "ASSAY_VAR_"

// variables gives each variable its value: the option's, else the environment's, else the job's.
func variables(j *job.Job, options Options) (syntax.Variables, error) {
	vars := syntax.Variables{Values: map[string]metrics.Value{}, Reference: options.ReferenceTime}
	overrides := map[string]string{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, variablePrefix) {
			name = name[len(variablePrefix):]
			vars.Values[name], vars.Values[strings.ToLower(name)] = metrics.TextValue(value), metrics.TextValue(value)
		}
	}
	var mistakes []error
	for _, name := range slices.Sorted(maps.Keys(j.Vars)) {
		value, err := defaultValue(j.Vars[name])
		vars.Values[name], mistakes = value, append(mistakes, j.Place.At("vars").WrapKey(name, err))
		if text, ok := os.LookupEnv(environmentName(variablePrefix, name)); ok {
			overrides[name] = text
		}
	}
	maps.Copy(overrides, options.Vars)
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		value, isNumber := metrics.NumberValue(overrides[name])
		switch {
		case !vars.Values[name].Kind().Numeric():
			vars.Values[name] = metrics.TextValue(overrides[name])
		case isNumber:
			vars.Values[name] = value
		default:
			mistakes = append(mistakes, fmt.Errorf("the variable %s must be a number, as its default is one, not %q", name, overrides[name]))
		}
	}
	for _, builtIn := range []string{syntax.ReferenceDate, syntax.ReferenceTime} {
		if _, set := vars.Values[builtIn]; set {
			mistakes = append(mistakes, fmt.Errorf("%s is built in; set it with --%s", builtIn, strings.ReplaceAll(builtIn, "_", "-")))
		}
	}
	return vars, errors.Join(mistakes...)
}

func defaultValue(value any) (metrics.Value, error) {
	switch value := value.(type) {
	case int:
		return metrics.IntValue(int64(value)), nil
	case int64:
		return metrics.IntValue(value), nil
	case float64: // 0.1 means the decimal that was written
		if number, ok := metrics.NumberValue(strconv.FormatFloat(value, 'g', -1, 64)); ok {
			return number, nil
		}
	case string, bool:
		return metrics.TextValue(fmt.Sprint(value)), nil
	case time.Time:
		if value.Location().String() == "date-local" {
			return metrics.TextValue(value.Format(time.DateOnly)), nil
		}
		if value.Location().String() == "datetime-local" {
			return metrics.TextValue(value.Format(time.DateTime)), nil
		}
		return metrics.TextValue(metrics.TimestampValue(value).String()), nil
	}
	return metrics.TextValue(""), errors.New("a variable must be one text, finite number or date")
}
