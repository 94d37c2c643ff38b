package profile

import (
	"math"
	"slices"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/metrics"
)

const mostTopValues = 20

// asker asks about one column, on all rows or on the sample.
type asker struct {
	p *profiler
	c *column
	measure.Column
	scale float64
}

func (p *profiler) askers(c *column) (whole, sampled asker) {
	return asker{p, c, c.whole, 1}, asker{p, c, c.sampled, p.scale}
}

// of asks about something computed from the column.
func (a asker) of(x *metrics.Expr) asker {
	a.Expr = x
	return a
}

// ask labels the statistic of that name if its answer is an estimate.
func (a asker) ask(name, metric string, take func(metrics.Value), parameters ...any) {
	a.p.ask(a.c.Name, a.Subject, metric, []*metrics.Expr{a.Expr}, func(answer *measure.Answer) {
		if take(answer.Value); name != "" && (answer.Approximate || a.scale > 1) && !slices.Contains(a.c.Approximate, name) {
			a.c.Approximate = append(a.c.Approximate, name)
		}
	}, parameters...)
}

func (a asker) value(name string, into *metrics.Value, metric string, parameters ...any) {
	a.ask(name, metric, func(v metrics.Value) { *into = v }, parameters...)
}

// scaled is a count in the sample as one of all rows.
func (a asker) scaled(n int64) int64 { return int64(math.Round(float64(n) * a.scale)) }

func (a asker) count(name string, into *metrics.Value, metric string, parameters ...any) {
	a.ask(name, metric, func(v metrics.Value) { *into = metrics.IntValue(a.scaled(v.Int())) }, parameters...)
}

func (a asker) list(name string, into *[]result.Counted, metric string, parameters ...any) {
	a.ask(name, metric, func(v metrics.Value) {
		*into = metrics.Map(v.Top(), func(f metrics.Frequent) result.Counted {
			return result.Counted{Value: f.Cell, Count: a.scaled(f.Count)}
		})
	}, parameters...)
}

// askStatistics asks for all that can be known of a column without a first look at it.
func (p *profiler) askStatistics(c *column) {
	whole, sampled := p.askers(c)
	switch kind := c.Kind; {
	case kind == metrics.Null:
		c.Missing, c.Distinct, c.Unique = metrics.IntValue(p.Rows), metrics.IntValue(0), metrics.IntValue(0)
		return
	case kind.Opaque():
		whole.count("missing", &c.Missing, "null_values")
		c.Note = "only missing cells are counted, as engines share no way to compare values of the type " + c.NativeType
		return
	case kind.Numeric():
		c.Numbers = &result.Numbers{}
		askAboutNumbers(c, whole, sampled)
	case kind.Temporal():
		whole.value("min", &c.Min, "min_time")
		whole.value("max", &c.Max, "max_time")
		askDistribution(c, sampled)
	case kind == metrics.Boolean:
		whole.count("true", &c.True, "count_if")
	case kind == metrics.Text:
		c.Texts = &result.Texts{}
		askAboutCharacters(c, whole, sampled)
	}
	whole.count("missing", &c.Missing, "null_values")
	sampled.list("top_values", &c.TopValues, "top_n", "n", mostTopValues, "ties", "value")
	if p.scale > 1 {
		whole.count("distinct", &c.Distinct, "approximate_distinct_values")
	} else {
		whole.count("distinct", &c.Distinct, "distinct_values")
		whole.count("unique", &c.Unique, "unique_values")
	}
}

func askDistribution(c *column, sampled asker) {
	sampled.list("histogram", &c.Histogram, "histogram")
	if sampled.scale == 1 { // a sample's say little of the table's
		sampled.list("lowest_values", &c.Lowest, "lowest_values")
		sampled.list("highest_values", &c.Highest, "highest_values")
	}
}

func askAboutNumbers(c *column, whole, sampled asker) {
	whole.count("infinite", &c.Infinite, "infinite_values")
	whole, sampled = whole.of(metrics.Finite(whole.Expr)), sampled.of(metrics.Finite(sampled.Expr))
	whole.value("min", &c.Min, "min_number")
	whole.value("max", &c.Max, "max_number")
	whole.value("sum", &c.Sum, "sum_number")
	whole.value("mean", &c.Mean, "avg_number")
	whole.value("std", &c.Std, "sample_std")
	whole.count("zeros", &c.Zeros, "number_values", "value", 0)
	whole.count("negatives", &c.Negatives, "number_less_than", "value", 0)
	sampled.value("skewness", &c.Skewness, "skewness")
	sampled.value("kurtosis", &c.Kurtosis, "kurtosis")
	sampled.value("p5", &c.P5, "get_quantile", "target", 0.05)
	sampled.value("q1", &c.Q1, "first_quantile")
	sampled.value("median", &c.Median, "median_value")
	sampled.value("q3", &c.Q3, "third_quantile")
	sampled.value("p95", &c.P95, "get_quantile", "target", 0.95)
	sampled.value("mad", &c.MAD, "median_deviation")
	askDistribution(c, sampled)
}

// derive works out the statistics that follow from others.
func (c *column) derive(scale float64) {
	if scale > 1 && c.Distinct.Int() > mostTopValues { // among many values, some repeat in a sample by chance
		c.TopValues = slices.DeleteFunc(c.TopValues, func(v result.Counted) bool { return float64(v.Count) < enough*scale })
	}
	if c.Range = metrics.Difference(c.Max, c.Min); c.Numbers == nil {
		return
	}
	if c.IQR, c.CV = metrics.Difference(c.Q3, c.Q1), metrics.Quotient(c.Std, c.Mean); slices.Contains(c.Approximate, "q1") {
		c.Approximate = append(c.Approximate, "iqr")
	}
}

// dropValues leaves the counts and the moments. Extremes and quantiles go too, as each is some cell's value.
func (p *profiler) dropValues() {
	p.Notes = append(p.Notes, "the values of cells are left out")
	for _, c := range p.columns {
		constant := c.Min.Compare(c.Max) == 0
		c.TopValues, c.Lowest, c.Highest, c.Min, c.Max, c.Range = []result.Counted{}, nil, nil, metrics.Value{}, metrics.Value{}, metrics.Value{}
		for i := range c.Histogram {
			c.Histogram[i].Value = metrics.Value{}
		}
		if n := c.Numbers; n != nil {
			c.Numbers = &result.Numbers{Std: n.Std, Skewness: n.Skewness, Kurtosis: n.Kurtosis, Zeros: n.Zeros, Negatives: n.Negatives, Infinite: n.Infinite}
			if !constant && c.Distinct.Int() > 2 { // or they would give the values away
				c.Sum, c.Mean, c.CV = n.Sum, n.Mean, n.CV
			}
		}
		if c.Texts != nil { // a shape keeps letters other than A–Z as they are
			c.Shapes = slices.DeleteFunc(c.Shapes, func(shape result.Counted) bool { return !shape.Value.Type().Plain })
		}
	}
}
