package report

import (
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// History writes a line for each series or, if there is only one, for each of its points.
func (t Terminal) History(w io.Writer, job string, all []result.Series) error {
	p := &page{Terminal: t}
	var times []time.Time
	for _, series := range all {
		times = append(times, metrics.Map(series.Points, func(p result.Point) time.Time { return p.Time })...)
	}
	slices.SortFunc(times, time.Time.Compare)
	if times = slices.CompactFunc(times, time.Time.Equal); len(times) == 0 {
		p.line(cell{text: job + " has no stored runs that match."})
		return p.flush(w)
	}
	p.line(cell{text: job, style: bold}, cell{text: "  " + result.Plural(len(times), "run") + ", " + when(times[0]) + " to " + when(times[len(times)-1]), style: dim})
	const widest = 60
	times = times[max(len(times)-widest, 0):]
	for _, ofKind := range runs(all, func(a, b result.Series) bool { return a.Kind == b.Kind }) {
		p.section("", metrics.Map(ofKind, func(series result.Series) row { return seriesRow(series, times) }))
	}
	if len(all) == 1 {
		p.section("  ", metrics.Map(all[0].Points, func(point result.Point) row {
			return row{cells: []cell{{text: when(point.Time)}, statusCell(point.Status), {text: result.Exactly(point.Value), right: true}}}
		}))
	}
	return p.flush(w)
}

// when writes a reference time, which is often a date.
func when(t time.Time) string { return strings.TrimSuffix(t.UTC().Format(time.DateTime), " 00:00:00") }

var marks = map[result.Status]rune{result.Pass: '·', result.Skip: '-', result.Warn: '!', result.Fail: '✗', result.Error: 'E'}

func seriesRow(series result.Series, times []time.Time) row {
	last := series.Points[len(series.Points)-1]
	numbers, strip := slices.Repeat([]float64{math.NaN()}, len(times)), slices.Repeat([]rune{' '}, len(times))
	var failed int
	for _, point := range series.Points {
		if i, found := slices.BinarySearchFunc(times, point.Time, time.Time.Compare); found {
			numbers[i], strip[i] = point.Value.Float(), marks[point.Status]
		}
		if point.Status == result.Fail || point.Status == result.Error {
			failed++
		}
	}
	chart, remark := string(strip), ""
	if failed > 0 {
		remark = "failed " + result.Plural(failed, "time")
	}
	if values := metrics.Map(series.Points, func(p result.Point) metrics.Value { return p.Value }); last.Status == "" {
		if chart = sparkline(numbers); last.Value.Kind() != metrics.Ranking {
			remark = valueRange(values)
		}
	}
	return row{cells: []cell{
		statusCell(last.Status), {text: series.Source}, {text: shorten(scoped(series.ID, series.Where))}, {text: series.Segment.String()},
		{text: chart}, {text: shorten(result.Display(last.Value)), right: true}, {text: remark, style: dim},
	}}
}

func scoped(name, where string) string {
	if where == "" {
		return name
	}
	return name + " where " + where
}

func valueRange(values []metrics.Value) string {
	low, high := result.Display(slices.MinFunc(values, metrics.Value.Compare)), result.Display(slices.MaxFunc(values, metrics.Value.Compare))
	return strings.Join(slices.Compact([]string{low, high}), " to ")
}

// extent returns the least and greatest of the finite numbers.
func extent(numbers []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, x := range numbers {
		if !math.IsNaN(x) && !math.IsInf(x, 0) {
			low, high = min(low, x), max(high, x)
		}
	}
	return low, high
}

// sparkline draws a bar for each number, and a gap for NaN.
func sparkline(numbers []float64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	low, high := extent(numbers)
	return string(metrics.Map(numbers, func(x float64) rune {
		switch {
		case math.IsNaN(x):
			return ' '
		case high <= low:
			return bars[len(bars)/2-1]
		}
		return bars[int(math.Round(max(0, min((x-low)/(high-low), 1))*float64(len(bars)-1)))]
	}))
}
