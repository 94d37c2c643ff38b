package forecast

import (
	"math"
	"testing"
)

var series = map[string][]float64{
	"level": {100, 104.9, 104.1, 93.3, 91.8, 92.9, 94.8, 93.6, 95, 94.6, 89.4, 96.1, 103.4, 111.9, 110, 104, 99.1, 90.9, 97.1, 94.2,
		89, 90.6, 101.5, 104.3, 97.8, 93.6, 98.2, 99.1, 95.4, 94.9, 100.3, 111.2, 103.5, 97.1, 93.3, 82.7, 81.4, 82.3, 93.5, 97.1},
	"growth": {50, 51.5, 52.8, 51.9, 50.8, 49.9, 49.3, 48.5, 48, 47.5, 45.8, 45.6, 46.7, 49.6, 52.1, 53.4, 53.7, 52.4, 52.4, 51.7,
		50, 48.6, 49.4, 50.8, 50.8, 50, 50.2, 50.5, 50.1, 49.6, 50.1, 52.9, 54, 54, 53.1, 50.2, 46.9, 43.9, 43.1, 43},
}

// The forecasts are those of statsmodels 0.15.0: ARIMA(values, order=(p, d, q)).fit().forecast(1).
func TestARIMA(t *testing.T) {
	for _, c := range []struct {
		series  string
		p, d, q int
		want    float64
	}{
		{"level", 1, 0, 0, 97.0148},
		{"level", 2, 0, 0, 98.5828},
		{"level", 0, 0, 1, 94.1247},
		{"level", 1, 0, 1, 95.9286},
		{"level", 2, 0, 1, 98.8516},
		{"level", 0, 0, 0, 96.6975},
		{"level", 0, 1, 1, 96.9652},
		{"growth", 1, 1, 0, 42.9344},
		{"growth", 0, 1, 1, 42.4810},
		{"growth", 1, 1, 1, 42.8140},
		{"growth", 2, 1, 2, 43.0770},
		{"growth", 0, 2, 1, 42.9230},
		{"growth", 0, 1, 0, 43.0000},
	} {
		if got := ARIMA(series[c.series], c.p, c.d, c.q); math.Abs(got-c.want) > 0.005 {
			t.Errorf("%+v: got %.4f", c, got)
		}
	}
	if got := ARIMA([]float64{7, 7, 7, 7, 7}, 1, 0, 1); got != 7 {
		t.Errorf("a constant goes on as %v", got)
	}
}
