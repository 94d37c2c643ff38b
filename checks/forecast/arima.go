// Package forecast predicts a series' next value.
package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"
)

// ARIMA fits a stationary and invertible model by exact Gaussian likelihood, and returns its forecast of the
// value after the last. The model has a mean only if d is 0. There must be more than d values.
func ARIMA(values []float64, p, d, q int) float64 {
	level := 0.0 // what differencing takes out of the forecast
	for range d {
		level += values[len(values)-1]
		values = floats.SubTo(make([]float64, len(values)-1), values[1:], values[:len(values)-1])
	}
	values = slices.Clone(values)
	if d == 0 {
		level = stat.Mean(values, nil)
		floats.AddConst(-level, values)
	}
	scale := floats.Norm(values, math.Inf(1))
	if scale == 0 || p+q == 0 {
		return level
	}
	floats.Scale(1/scale, values)
	m := model{values: values, p: p, hasMean: d == 0}
	cost := func(x []float64) float64 { deviance, _ := m.fit(x); return deviance }
	// The search climbs from white noise. A higher peak may lie where roots cancel, but it forecasts wildly.
	best := make([]float64, p+q)
	gradient := func(into, x []float64) { fd.Gradient(into, cost, x, &fd.Settings{Formula: fd.Central}) }
	settings := &optimize.Settings{MajorIterations: 200, GradientThreshold: 1e-5}
	if found, _ := optimize.Minimize(optimize.Problem{Func: cost, Grad: gradient}, best, settings, &optimize.LBFGS{}); found != nil && found.F < cost(best) {
		best = found.X // a search that stops early still has its best point
	}
	_, next := m.fit(best)
	return level + scale*next
}

type model struct {
	values  []float64
	p       int
	hasMean bool
}

// extend is one step of Levinson's recursion: the coefficients with one more partial autocorrelation.
func extend(coefficients []float64, partial float64) []float64 {
	for i, j := 0, len(coefficients)-1; i <= j; i, j = i+1, j-1 {
		a, b := coefficients[i], coefficients[j]
		coefficients[i], coefficients[j] = a-partial*b, b-partial*a
	}
	return append(coefficients, partial)
}

// stable maps any numbers to the coefficients of a stationary autoregression.
func stable(free []float64) (coefficients []float64) {
	for _, x := range free {
		coefficients = extend(coefficients, 0.999999*x/math.Hypot(1, x))
	}
	return coefficients
}

// autocovariances returns those of lags 0 to n, for noise of variance 1.
func autocovariances(ar, ma []float64, n int) ([]float64, error) {
	ma = append([]float64{1}, ma...)
	response := slices.Clone(ma) // to one shock
	for k := range response {
		for i := 1; i <= min(k, len(ar)); i++ {
			response[k] += ar[i-1] * response[k-i]
		}
	}
	lags := make([]float64, max(n, len(ar), len(ma))+1)
	for k := range ma {
		lags[k] = floats.Dot(ma[k:], response[:len(ma)-k])
	}
	size := len(ar) + 1
	system := mat.NewDense(size, size, nil)
	for k := range size {
		system.Set(k, k, 1)
		for i, a := range ar {
			lag := max(k-i-1, i+1-k)
			system.Set(k, lag, system.At(k, lag)-a)
		}
	}
	err := mat.NewVecDense(size, lags[:size]).SolveVec(system, mat.NewVecDense(size, slices.Clone(lags[:size])))
	for k := size; k < len(lags); k++ {
		for i, a := range ar {
			lags[k] += a * lags[k-i-1]
		}
	}
	return lags, err
}

// fit returns −2·log likelihood, up to a constant, with the best mean and variance, and the forecast.
func (m model) fit(free []float64) (deviance, next float64) {
	ma, n := stable(free[m.p:]), len(m.values)
	floats.Scale(-1, ma)
	lags, err := autocovariances(stable(free[:m.p]), ma, n)
	if err != nil {
		return math.Inf(1), 0
	}
	// Each value is predicted from those before it, and so is a series of ones, which carries the mean.
	var weights []float64
	var xx, x1, ones, predicted, predictedOne float64
	variance := lags[0]
	for t, x := range m.values {
		miss, missOne := x-predicted, 1-predictedOne
		xx, x1, ones = xx+miss*miss/variance, x1+miss*missOne/variance, ones+missOne*missOne/variance
		deviance += math.Log(variance)
		partial := lags[t+1]
		for i, w := range weights {
			partial -= w * lags[t-i]
		}
		partial /= variance
		weights, variance = extend(weights, partial), variance*(1-partial*partial)
		predicted, predictedOne = 0, floats.Sum(weights)
		for i, w := range weights {
			predicted += w * m.values[t-i]
		}
	}
	mean := 0.0
	if m.hasMean {
		mean = x1 / ones
	}
	if deviance += float64(n) * math.Log(xx-mean*x1); math.IsNaN(deviance) {
		deviance = math.Inf(1)
	}
	return deviance, predicted + mean*(1-predictedOne)
}
