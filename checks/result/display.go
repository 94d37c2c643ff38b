package result

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/metrics"
)

// Display writes a value for people. A float is shortened, but never so that it looks like a
// rounder number than it is: 0.99999999 does not become 1.
func Display(v metrics.Value) string {
	if v.Missing() {
		return "no value"
	}
	f := v.Float()
	if v.Kind() != metrics.Float || math.IsInf(f, 0) || f == 0 {
		return v.String()
	}
	const shown, trusted = 6, 12 // beyond the trusted digits lies the rounding of sums
	first := max(shown, int(math.Log10(math.Abs(f)))+3)
	for digits := first; digits <= trusted; digits++ {
		mantissa, _, _ := strings.Cut(strconv.FormatFloat(f, 'e', digits-1, 64), "e")
		if !strings.HasSuffix(mantissa, "00") || digits == trusted {
			short, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'e', digits-1, 64), 64)
			return metrics.FloatValue(short).String()
		}
	}
	return v.String()
}

// Exactly writes a value with all its digits.
func Exactly(v metrics.Value) string {
	if v.Missing() {
		return Display(v)
	}
	return v.String()
}

// Label writes a cell of the data, with quotes where it could be taken for something else.
func Label(v metrics.Value) string {
	text := v.String()
	if v.Kind() == metrics.Text && (text == "" || text == "null" || text != strings.TrimSpace(text)) {
		return "'" + text + "'"
	}
	return text
}

// Plural writes a count with its noun.
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// Percent writes a share with about three digits, and never one above 0 as 0% or one below 1 as 100%.
func Percent(share float64) string {
	if math.IsInf(share, 0) {
		return strings.TrimPrefix(fmt.Sprint(share)[:1], "+") + "∞"
	}
	for digits := 3; ; digits++ {
		if short, _ := strconv.ParseFloat(strconv.FormatFloat(100*share, 'g', digits, 64), 64); math.Abs(short) != 100 || math.Abs(share) == 1 || digits > 15 {
			return strconv.FormatFloat(short, 'f', -1, 64) + "%"
		}
	}
}

// change says how a compared value moved.
func (c Compared) change() string {
	switch {
	case c.Only != "":
		return "only in the " + c.Only
	case c.Relative.Missing() || math.IsInf(c.Relative.Float(), 0):
		return Display(c.Baseline) + " → " + Display(c.Candidate)
	case c.Relative.Float() > 0:
		return "+" + Percent(c.Relative.Float())
	}
	return Percent(c.Relative.Float())
}

func (f Finding) String() string {
	text := f.Overall.Metric + " agrees overall"
	if f.Overall.Status != Pass {
		text = fmt.Sprintf("%s: %s overall", f.Overall.Metric, f.Overall.change())
	}
	if len(f.Drivers) == 0 {
		return text
	}
	text += "; " + strings.Join(metrics.Map(f.Drivers, func(c Compared) string { return c.Segment.String() + " " + c.change() }), ", ")
	if f.Share > 0 && f.Share < 1 {
		text += " (" + Percent(f.Share) + " of the difference)"
	}
	return text
}

// Shown is the check's value for people. Where it did not pass, a float keeps every digit unless the
// shortened one is plainly not its bound, as the last digit may be the cause.
func (c Check) Shown() string {
	short := Display(c.Value)
	switch {
	case c.Status == Error, c.Status == Skip && c.Value.Missing():
		return ""
	case c.Value.Missing():
		return "no data"
	case c.Approximate:
		return "≈ " + short
	case c.Status == Pass, len(strings.Trim(short, "-0.")) > 5 && !strings.Contains(c.Expected+strings.Join(c.Details, ""), short[:len(short)-2]):
		return short
	}
	return c.Value.String()
}
