package metrics

import "math"

var rankAccuracy = shareParam("accuracy_error").orElse(IntValue(0))

const sketchNote = " Exact, unless `accuracy_error` allows a sketch with that rank error."

var distributionMetrics = []*Definition{
	{
		Name: "std_number", takes: anyColumns, reads: asFiniteNumbers,
		Summary: "Population standard deviation.", Example: "std_number(fare) < 10",
		build: deviation(0),
	},
	{
		Name: "sample_std", takes: anyColumns, reads: asFiniteNumbers,
		Summary: "Sample standard deviation; needs two numbers.", Example: "sample_std(fare) < 10",
		build: deviation(1),
	},
	{
		Name: "skewness", takes: oneColumn, reads: asFiniteNumbers,
		Summary: "Bias-corrected skewness, as in pandas; needs three numbers.", Example: "skewness(fare) < 5",
		build: shape(3, func(n float64, s Spread) float64 {
			return n * math.Sqrt(n-1) / (n - 2) * s.M3 / math.Pow(s.M2, 1.5)
		}),
	},
	{
		Name: "kurtosis", takes: oneColumn, reads: asFiniteNumbers,
		Summary: "Bias-corrected excess kurtosis, as in pandas; needs four numbers.", Example: "kurtosis(fare) < 50",
		build: shape(4, func(n float64, s Spread) float64 {
			return (n - 1) / ((n - 2) * (n - 3)) * (n*(n+1)*s.M4/(s.M2*s.M2) - 3*(n-1))
		}),
	},
	{
		Name: "median_value", takes: oneColumn, reads: asFiniteNumbers, Params: []Param{rankAccuracy},
		Summary: "Quantile 0.5." + sketchNote, Example: "median_value(fare) between 5 and 15",
		build: fixedQuantile("0.5"),
	},
	{
		Name: "first_quantile", takes: oneColumn, reads: asFiniteNumbers, Params: []Param{rankAccuracy},
		Summary: "Quantile 0.25." + sketchNote, Example: "first_quantile(fare) > 2",
		build: fixedQuantile("0.25"),
	},
	{
		Name: "third_quantile", takes: oneColumn, reads: asFiniteNumbers, Params: []Param{rankAccuracy},
		Summary: "Quantile 0.75." + sketchNote, Example: "third_quantile(fare) < 30",
		build: fixedQuantile("0.75"),
	},
	{
		Name: "get_quantile", takes: oneColumn, reads: asFiniteNumbers, Params: []Param{shareParam("target"), rankAccuracy},
		Summary: "Quantile `target`, interpolated at position (n − 1)·target." + sketchNote,
		Example: "get_quantile(fare, target = 0.99, accuracy_error = 0.001) < 100",
		build:   func(c *call) formula { return quantile(c, c.value("target")) },
	},
	{
		Name: "get_percentile", takes: anyColumns, reads: asNumbers, Params: []Param{numberParam("target")},
		Summary: "Share, from 0 to 1, of the numbers that are at most `target`.", Example: "get_percentile(fare, target = 50) > 0.95",
		build: func(c *call) formula {
			atMost := func(x *Expr) *Expr { return Test(OpLe, x, c.literal("target")) }
			upTo, all := c.total(atMost), c.total(Has)
			c.metric.Blame.Counted, c.metric.Blame.Uncounted = Or(Map(c.cells, atMost)...), Or(Map(Map(c.cells, atMost), Not)...)
			return floatFormula(func(s States) Value { return ratio(upTo(s).Count, all(s).Count) })
		},
	},
	{
		Name: "median_deviation", takes: oneColumn, reads: asFiniteNumbers,
		Summary: "Median of the distances from the median.", Example: "median_deviation(fare) < 5",
		build: func(c *call) formula { return estimated(c, Aggregate{Kind: MedianDistance, Args: c.cells}) },
	},
}

func (c *call) moments(kind AggregateKind, numbers ...*Expr) Handle[Spread] {
	return need[Spread](c, Aggregate{Kind: kind, Args: Map(numbers, Double)})
}

// perDegree divides a sum of squares or products by its degrees of freedom, n − lost.
func (s Spread) perDegree(lost int64) float64 {
	if s.N <= lost {
		return math.NaN()
	}
	return s.M2 / float64(s.N-lost)
}

func deviation(lost int64) func(*call) formula {
	return func(c *call) formula {
		handles := Map(c.cells, func(x *Expr) Handle[Spread] { return c.moments(Moments, x) })
		return floatFormula(func(states States) Value {
			var pool Spread
			for _, h := range handles {
				pool = pool.Merge(h.In(states))
			}
			return FloatValue(math.Sqrt(pool.perDegree(lost)))
		})
	}
}

func shape(fewest int64, finish func(n float64, s Spread) float64) func(*call) formula {
	return func(c *call) formula {
		spread := c.moments(Shape, c.cells[0])
		return floatFormula(func(states States) Value {
			switch s := spread.In(states); {
			case s.N < fewest:
				return Value{}
			case s.M2 == 0:
				return FloatValue(0)
			default:
				return FloatValue(finish(float64(s.N), s))
			}
		})
	}
}

func fixedQuantile(target string) func(*call) formula {
	p, _ := NumberValue(target)
	return func(c *call) formula { return quantile(c, p) }
}

func quantile(c *call, p Value) formula {
	return estimated(c, Aggregate{Kind: Quantile, Args: c.cells, Param: p, Error: c.value(rankAccuracy.Name).Float()})
}

// estimated is a value that lies between cells, so that it is a decimal for exact numbers.
func estimated(c *call, a Aggregate) formula {
	t := DecimalType(Unbounded, AnyScale)
	if c.cells[0].Type.Kind == Float {
		t = FloatType
	}
	estimate := need[Estimate](c, a)
	return formula{t, func(s States) Value { return estimate.In(s).Value.As(t) }}
}
