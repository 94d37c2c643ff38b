package profile

import (
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// Shapes are of a text's start, as long texts all differ.
const mostShapes, shapedLength = 10, 40

// placeholders are what people and programs write for a missing value.
var placeholders = []string{"NA", "N/A", "n/a", "na", "#N/A", "NULL", "null", "Null", "None", "none", "nil", "NaN", "nan", `\N`, "-", "--", "?", "."}

// dateFormats are tried where a column has values of their shape. Of two that fit as well, the first is reported.
var dateFormats = func() (formats []string) {
	for _, day := range []string{"yyyy-MM-dd", "yyyy/MM/dd", "dd.MM.yyyy", "dd/MM/yyyy", "MM/dd/yyyy", "dd-MM-yyyy", "MM-dd-yyyy"} {
		formats = append(formats, day, day+" HH:mm", day+" HH:mm:ss")
	}
	return append(formats, "yyyy-MM-dd'T'HH:mm:ss")
}()

var formatShape = strings.NewReplacer("'T'", "A", "y", "9", "M", "9", "d", "9", "H", "9", "m", "9", "s", "9")

func isPlaceholder(x *metrics.Expr) *metrics.Expr {
	among, _ := metrics.In(x, metrics.Map(placeholders, metrics.String)) // all are texts
	return among
}

func askAboutCharacters(c *column, whole, sampled asker) {
	whole.value("min_length", &c.MinLength, "min_string")
	whole.value("mean_length", &c.MeanLength, "avg_string")
	whole.value("max_length", &c.MaxLength, "max_string")
	whole.count("empty", &c.Empty, "empty_values")
	sampled.of(metrics.Invoke("shape", metrics.Substring(sampled.Expr, 1, shapedLength))).list("shapes", &c.Shapes, "top_n", "n", mostShapes)
}

// mayHave reports whether any of a column's values may have a shape that passes the test.
func (c *column) mayHave(test func(shape string) bool) bool {
	return len(c.Shapes) == mostShapes || c.MaxLength.Int() > shapedLength ||
		slices.ContainsFunc(c.Shapes, func(shape result.Counted) bool { return test(shape.Value.String()) })
}

func (c *column) hasShape(shape string) bool {
	return slices.ContainsFunc(c.Shapes, func(own result.Counted) bool { return own.Value.String() == shape })
}

// askAboutText asks the costlier questions, but for those that the column's shapes have answered.
func (p *profiler) askAboutText(c *column) {
	_, a := p.askers(c)
	zero := metrics.IntValue(0)
	c.Padded, c.AsNumbers, c.AsDates, c.Variants = zero, zero, zero, zero
	if a.scale > 1 {
		c.Approximate = append(c.Approximate, "padded", "numbers", "dates", "variants")
	}
	padded := c.mayHave(func(shape string) bool { return strings.Trim(shape, " ") != shape })
	if padded {
		a.count("padded", &c.Padded, "regex_match", "regex", "^ | $")
	}
	if c.mayHave(isNumberShape) {
		a.count("numbers", &c.AsNumbers, "casted_number")
	}
	if c.mayHave(func(shape string) bool {
		return slices.ContainsFunc(placeholders, func(text string) bool { return string(metrics.AppendShape(nil, text)) == shape })
	}) {
		standIns := a
		standIns.Where = metrics.And(a.Where, isPlaceholder(a.Expr))
		standIns.list("placeholders", &c.Placeholders, "top_n", "n", len(placeholders))
	}
	askAboutDates(c, a)
	has := func(letter string) bool {
		return c.mayHave(func(shape string) bool { return strings.Contains(shape, letter) })
	}
	if padded || has("A") && has("a") || c.mayHave(func(shape string) bool { return !metrics.TextValue(shape).Type().Plain }) {
		distinct := c.Distinct
		if a.scale > 1 {
			a.value("", &distinct, "distinct_values")
		}
		a.of(metrics.Invoke("lower", metrics.Invoke("trim", a.Expr))).ask("variants", "distinct_values", func(folded metrics.Value) { c.Variants = metrics.Difference(distinct, folded) })
	}
}

func isNumberShape(shape string) bool {
	_, is := metrics.NumberValue(strings.NewReplacer("9", "0", "a", "e", "A", "e").Replace(strings.Trim(shape, " ")))
	return is
}

func askAboutDates(c *column, a asker) {
	formats := slices.DeleteFunc(slices.Clone(dateFormats), func(format string) bool { return !c.hasShape(formatShape.Replace(format)) })
	settled := len(c.Shapes) == 1 && len(formats) > 0
	if !settled && c.mayHave(func(shape string) bool { return strings.HasPrefix(shape, "9999-99-99") }) {
		formats = append(formats, "")
	}
	for _, format := range formats {
		a.ask("dates", "formatted_date", func(v metrics.Value) {
			if n := a.scaled(v.Int()); n > c.AsDates.Int() {
				c.AsDates, c.DateFormat = metrics.IntValue(n), format
			}
		}, "format", format)
	}
}
