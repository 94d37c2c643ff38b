package profile

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
)

// The thresholds of the alerts.
const (
	manyMissing = 0.01
	manyZeros   = 0.1
	skewed      = 5
	dominant    = 0.9
	correlated  = 0.9
)

func (p *profiler) raise(kind, column, format string, args ...any) {
	p.Alerts = append(p.Alerts, result.Alert{Kind: kind, Column: column, Message: fmt.Sprintf(format, args...)})
}

func (p *profiler) alert() {
	if p.Rows == 0 {
		p.raise("empty", "", "there are no rows")
		return
	}
	if n := p.DuplicateRows.Int(); n > 0 {
		p.raise("duplicates", "", "%s (%s) repeat another", result.Plural(n, "row"), result.Share(n, p.Rows))
	}
	for _, c := range p.columns {
		p.alertOnCounts(c)
		if c.Numbers != nil {
			p.alertOnNumbers(c)
		}
		if c.Texts != nil {
			p.alertOnText(c)
		}
	}
	alerted := map[[2]string]bool{}
	for _, matrix := range p.Profile.Correlations {
		for i, row := range matrix.Values {
			for j, r := range row[:i] {
				if names := [2]string{matrix.Columns[j], matrix.Columns[i]}; math.Abs(r.Float()) >= correlated && matrix.Method != "missing" && !alerted[names] {
					alerted[names] = true
					p.raise("high_correlation", names[0], "moves with %s (%s %.3f)", names[1], result.Methods[matrix.Method], r.Float())
				}
			}
		}
	}
}

// shown is a value as an alert may name it.
func (p *profiler) shown(v metrics.Value) string {
	const longest = 40
	switch text := []rune(v.String()); {
	case p.NoValues:
		return "one value"
	case v.Kind() != metrics.Text:
		return string(text)
	case len(text) > longest:
		return syntax.QuoteText(string(text[:longest]) + "…")
	}
	return syntax.QuoteText(v.String())
}

func (p *profiler) alertOnCounts(c *column) {
	present, distinct := p.Present(c.Column), c.Distinct.Int()
	if present == 0 {
		p.raise("empty", c.Name, "every cell is missing")
	} else if c.Missing.Float() >= manyMissing*float64(p.Rows) {
		p.raise("missing", c.Name, "%s (%s) missing", result.Plural(c.Missing.Int(), "cell"), result.Share(c.Missing.Int(), p.Rows))
	}
	switch {
	case present < 2 || len(c.TopValues) == 0:
	case distinct == 1:
		p.raise("constant", c.Name, "always %s", p.shown(c.TopValues[0].Value))
	case c.Unique.Int() == present:
		p.raise("unique", c.Name, "no value repeats")
	case float64(c.TopValues[0].Count) >= dominant*float64(present):
		p.raise("imbalanced", c.Name, "%s of the values are %s", result.Share(min(c.TopValues[0].Count, present), present), p.shown(c.TopValues[0].Value))
	case c.Texts != nil && distinct > mostCategories && 2*(c.AsNumbers.Int()+c.AsDates.Int()) < present:
		p.raise("high_cardinality", c.Name, "%d distinct values", distinct)
	}
}

func (p *profiler) alertOnNumbers(c *column) {
	if n := c.Zeros.Int(); float64(n) >= manyZeros*float64(p.Rows) && c.Distinct.Int() > 1 {
		p.raise("zeros", c.Name, "%s (%s)", result.Plural(n, "zero"), result.Share(n, p.Rows))
	}
	if n := c.Infinite.Int(); n > 0 {
		p.raise("infinite", c.Name, "%s, which the statistics leave out", result.Plural(n, "infinite value"))
	}
	if math.Abs(c.Skewness.Float()) > skewed {
		p.raise("skewed", c.Name, "a long tail, with skewness %.1f", c.Skewness.Float())
	}
}

func (p *profiler) alertOnText(c *column) {
	if n := c.Variants.Int(); n > 0 {
		p.raise("variants", c.Name, "%s from another only in case or spaces%s", map[bool]string{true: "1 value differs", false: fmt.Sprint(n, " values differ")}[n == 1], p.variantOf(c))
	}
	standIns := result.Total(c.Placeholders)
	if standIns == 0 {
		return
	}
	texts := metrics.Map(c.Placeholders, func(entry result.Counted) string { return entry.Value.String() })
	place := ""
	if n := c.AsNumbers.Int(); n > 0 && float64(n) >= dominant*float64(p.Present(c.Column)-standIns-c.Empty.Int()) {
		place = " among numbers"
	}
	remedy := fmt.Sprintf("nullif(%s, %s) reads it as missing", syntax.QuoteName(c.Name), syntax.QuoteText(texts[0]))
	if flags := p.all.Table.Nulls; flags != nil {
		if p.MissingCells == 0 { // the flags replace those in force, which matters only if any cell was one of them
			flags = nil
		}
		remedy = "--nulls " + strings.Join(metrics.Map(append(texts, flags...), shellWord), " --nulls ") + " reads them as missing"
	}
	p.raise("placeholders", c.Name, "%s in %s%s; %s", strings.Join(metrics.Map(texts, syntax.QuoteText), ", "), result.Plural(standIns, "cell"), place, remedy)
}

var plainWord = regexp.MustCompile(`^\w[\w/]*$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// variantOf gives an example, if the top values have one.
func (p *profiler) variantOf(c *column) string {
	first := map[string]metrics.Value{}
	for _, v := range valuesOf(c.TopValues) {
		folded := strings.ToLower(strings.Trim(v.String(), " "))
		if other, seen := first[folded]; seen && !p.NoValues {
			return fmt.Sprintf(", as %s does from %s", p.shown(v), p.shown(other))
		}
		first[folded] = v
	}
	return ""
}
