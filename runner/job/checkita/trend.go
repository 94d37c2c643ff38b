package checkita

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/syntax"
)

func (t *translation) trend(e *entry) (string, *source) {
	m := t.metrics.named(e, "lookupMetric")
	function, extra := e.kind(), ""
	switch function {
	case "avg", "std", "min", "max", "sum", "median", "linreg":
	case "firstquartile":
		function, extra = "quantile", ", target = 0.25"
	case "thirdquartile":
		function, extra = "quantile", ", target = 0.75"
	case "quantile":
		extra = ", target = " + e.number("quantile")
	case "arima":
		extra = ", order = " + readNumbers(e, "order")
	default:
		e.refuse("kind", "%q is not a kind of trend metric", function)
	}
	return "trend_" + function + "(" + m.number(e, "lookupMetric", m.owner) + extra + e.window() + ")", m.owner
}

// window returns the parameters that choose earlier runs.
func (e *entry) window() string {
	e.t.usesHistory = true
	read := map[string]func(string, int) string{
		"record":   func(key string, least int) string { return strconv.Itoa(e.whole(key, least)) },
		"datetime": e.duration,
	}[strings.ToLower(e.constant("rule"))]
	if read == nil {
		e.refuse("rule", "rule must be record or datetime")
		return ""
	}
	text := ", window = " + read("windowSize", 1)
	if e.has("windowOffset") {
		if offset := read("windowOffset", 0); offset != "0" {
			text += ", offset = " + offset
		}
	}
	return text
}

const day = 24 * time.Hour

var (
	scalaDuration = regexp.MustCompile(`^([0-9.]+)\s*(\pL+)$`)
	scalaUnits    = map[string]time.Duration{
		"d": day, "day": day, "h": time.Hour, "hr": time.Hour, "hour": time.Hour, "m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"s": time.Second, "sec": time.Second, "second": time.Second, "ms": time.Millisecond, "milli": time.Millisecond, "millisecond": time.Millisecond,
	}
)

// duration reads one of Scala's, of at least that many minutes.
func (e *entry) duration(key string, least int) string {
	written := strings.TrimSpace(e.constant(key))
	if parts := scalaDuration.FindStringSubmatch(written); parts != nil {
		amount, err := strconv.ParseFloat(parts[1], 64)
		unit := cmp.Or(scalaUnits[parts[2]], scalaUnits[strings.TrimSuffix(parts[2], "s")])
		if err == nil && unit > 0 && amount == 0 && least == 0 {
			return "0"
		}
		for _, suffix := range []string{"d", "h", "m"} {
			count := amount * float64(unit) / float64(scalaUnits[suffix])
			text := fmt.Sprintf("%.0f%s", count, suffix)
			if _, ok := checks.ParseDuration(text); ok && count == math.Trunc(count) {
				return syntax.QuoteText(text)
			}
		}
	}
	e.fail(key, "%s must be up to 9999 whole days, hours or minutes, such as 14d, not %q", key, written)
	return ""
}
