package checks

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/assay-dq/assay/checks/forecast"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// HistoryFunction is a function of a metric's values in earlier runs.
type HistoryFunction struct {
	Name, Args, Summary, Example string

	params []string // beside offset and min_history
	fewest int
	// takes says what the metric must be, and returns the result's type.
	takes func(metrics.Type) (result metrics.Type, wanted string)
	// compares says that it also needs this run's value.
	compares bool
	// value gets the window, oldest first.
	value func(t *trend, window []result.Point, now metrics.Value) metrics.Value
}

const schemaChanges = "schema_changes"

// HistoryFunctions is every history function.
var HistoryFunctions = []*HistoryFunction{
	{
		Name: "previous", Args: "m", fewest: 1, takes: func(t metrics.Type) (metrics.Type, string) { return t, "" },
		Summary: "The last value.", Example: "row_count() >= previous(row_count())",
		value: func(_ *trend, window []result.Point, _ metrics.Value) metrics.Value {
			return window[len(window)-1].Value
		},
	},
	overWindow("trend_avg", "Mean", 1, ofNumbers, floats(func(x []float64) float64 { return stat.Mean(x, nil) })),
	overWindow("trend_std", "Sample standard deviation", 2, ofNumbers, floats(func(x []float64) float64 { return stat.StdDev(x, nil) })),
	overWindow("trend_min", "Smallest value", 1, ordered, func(all []metrics.Value) metrics.Value { return slices.MinFunc(all, metrics.Value.Compare) }),
	overWindow("trend_max", "Largest value", 1, ordered, func(all []metrics.Value) metrics.Value { return slices.MaxFunc(all, metrics.Value.Compare) }),
	overWindow("trend_sum", "Sum", 1, summed, metrics.Total),
	overWindow("trend_median", "Median", 1, ofNumbers, floats(median)),
	{
		Name: "trend_quantile", Args: "m, target = …, [window = 30]", params: []string{"window", "target"}, fewest: 1, takes: ofNumbers,
		Summary: "Quantile `target` of the window, interpolated.", Example: "row_count() >= trend_quantile(row_count(), target = 0.05, window = '90d')",
		value: func(t *trend, window []result.Point, _ metrics.Value) metrics.Value {
			return metrics.FloatValue(Quantile(numbers(window), t.target))
		},
	},
	{
		Name: "trend_linreg", Args: "m, [window = 30]", params: []string{"window"}, fewest: 2, takes: ofNumbers,
		Summary: "The least-squares line through the window, at this run's reference time.",
		Example: "relative_difference(row_count(), trend_linreg(row_count(), window = 14)) < 0.2",
		value: func(t *trend, window []result.Point, _ metrics.Value) metrics.Value {
			atNow, _ := stat.LinearRegression(metrics.Map(window, func(p result.Point) float64 { return p.Time.Sub(t.now).Hours() }), numbers(window), nil, false)
			return metrics.FloatValue(atNow)
		},
	},
	{
		Name: "trend_arima", Args: "m, order = (p, d, q), [window = 30]", params: []string{"window", "order"}, takes: ofNumbers,
		Summary: "The next value by an ARIMA model, fitted by exact likelihood. It has a mean only if d is 0, and needs p + d + q + 2 values.",
		Example: "relative_difference(row_count(), trend_arima(row_count(), order = (1, 1, 1), window = 60)) < 0.2",
		value: func(t *trend, window []result.Point, _ metrics.Value) metrics.Value {
			return metrics.FloatValue(forecast.ARIMA(numbers(window), t.order[0], t.order[1], t.order[2]))
		},
	},
	{
		Name: "anomaly_score", Args: "m, [window = 30], [season = …]", params: []string{"window", "season"}, fewest: 7, takes: ofNumbers, compares: true,
		Summary: "This run's distance from the window's median, in robust standard deviations, so that past incidents hardly move it. " +
			"`season` keeps only the runs a multiple of that many days before. It needs 7 values.",
		Example: "anomaly_score(row_count(), window = 12, season = 7) < 4",
		value: func(_ *trend, window []result.Point, now metrics.Value) metrics.Value {
			return metrics.FloatValue(anomaly(numbers(window), now.Float()))
		},
	},
	{
		Name: "top_n_distance", Args: "m", fewest: 1, compares: true,
		Summary: "Jaccard distance, from 0 to 1, between this run's `top_n` values and the last one's.", Example: "top_n_distance(top_n(vendor, n = 3)) < 0.5",
		takes: func(t metrics.Type) (metrics.Type, string) {
			return metrics.FloatType, unless(t.Kind == metrics.Ranking, "a top_n")
		},
		value: func(_ *trend, window []result.Point, now metrics.Value) metrics.Value {
			times := map[string]int{}
			both := slices.Concat(now.Top(), window[len(window)-1].Value.Top())
			for _, entry := range both {
				times[entry.Value]++
			}
			return metrics.FloatValue(1 - float64(len(both)-len(times))/float64(len(times)))
		},
	},
	{Name: schemaChanges, fewest: 1, Summary: "Columns added, removed or retyped since the last run.", Example: "schema_changes() = 0"},
}

func lookupHistory(name string) *HistoryFunction {
	if i := slices.IndexFunc(HistoryFunctions, func(f *HistoryFunction) bool { return spelling.Fold(f.Name) == spelling.Fold(name) }); i >= 0 {
		return HistoryFunctions[i]
	}
	return nil
}

func overWindow(name, what string, fewest int, takes func(metrics.Type) (metrics.Type, string), value func([]metrics.Value) metrics.Value) *HistoryFunction {
	return &HistoryFunction{
		Name: name, Args: "m, [window = 30]", params: []string{"window"}, fewest: fewest, takes: takes,
		Summary: what + " of the window.", Example: name + "(row_count(), window = 14)",
		value: func(_ *trend, window []result.Point, _ metrics.Value) metrics.Value {
			return value(metrics.Map(window, func(p result.Point) metrics.Value { return p.Value }))
		},
	}
}

func unless(ok bool, wanted string) string {
	if ok {
		return ""
	}
	return wanted
}

func ofNumbers(t metrics.Type) (metrics.Type, string) {
	return metrics.FloatType, unless(t.Kind.Numeric(), "a number")
}

func summed(t metrics.Type) (metrics.Type, string) {
	return metrics.SumType(t), unless(t.Kind.Numeric(), "a number")
}

func ordered(t metrics.Type) (metrics.Type, string) {
	return t, unless(t.Kind.Numeric() || t.Kind.Temporal(), "a number or a time")
}

func floats(f func([]float64) float64) func([]metrics.Value) metrics.Value {
	return func(all []metrics.Value) metrics.Value {
		return metrics.FloatValue(f(metrics.Map(all, metrics.Value.Float)))
	}
}

func numbers(window []result.Point) []float64 {
	return metrics.Map(window, func(p result.Point) float64 { return p.Value.Float() })
}

// Quantile sorts the numbers, and interpolates at (n − 1)·p, as the metrics do and gonum's estimators do not.
func Quantile(x []float64, p float64) float64 {
	slices.Sort(x)
	rank, fraction := math.Modf(float64(len(x)-1) * p)
	if fraction == 0 {
		return x[int(rank)]
	}
	return x[int(rank)] + fraction*(x[int(rank)+1]-x[int(rank)])
}

func median(x []float64) float64 { return Quantile(x, 0.5) }

func anomaly(window []float64, now float64) float64 {
	// These make each deviation estimate the standard deviation of a normal distribution.
	const perMedian, perMean = 1.482602218505602, 1.2533141373155003
	centre := median(window)
	distances := metrics.Map(window, func(x float64) float64 { return math.Abs(x - centre) })
	spread := perMedian * median(distances)
	if spread == 0 {
		spread = perMean * stat.Mean(distances, nil)
	}
	if now == centre {
		return 0
	}
	return math.Abs(now-centre) / spread
}
