package report

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// This file writes values to be taken in at a glance.

var longInteger = regexp.MustCompile(`^-?\d{5,}`)

// grouped puts commas into a long number at the start of a text. A year stays as it is.
func grouped(text string) string {
	return longInteger.ReplaceAllStringFunc(text, func(digits string) string {
		for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
			digits = digits[:at] + "," + digits[at:]
		}
		return digits
	})
}

// brief keeps five digits of a number, and all its whole ones.
func brief(v metrics.Value) string {
	const digits = 5
	switch size := math.Abs(v.Float()); {
	case v.Kind() == metrics.Timestamp:
		return v.Time().Format("2006-01-02 15:04:05")
	case !v.Kind().Numeric():
		return result.Label(v)
	case v.Kind() == metrics.Integer, math.IsInf(size, 0):
		return grouped(v.String())
	case size >= 1e4 && size < 1e15:
		return grouped(strconv.FormatFloat(v.Float(), 'f', 0, 64))
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', digits, 64), 64) // it is a number
	return strings.TrimSuffix(metrics.FloatValue(short).String(), ".0")
}

// percent has one decimal, but is never 0% or 100% for a share that is not.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share < 0.999:
		share = math.Round(1000*share) / 1000
	}
	return result.Percent(share)
}
