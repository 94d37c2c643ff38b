package compare

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

func asNumber(v metrics.Value) metrics.Value {
	if v.Kind() == metrics.Boolean {
		return metrics.IntValue(map[bool]int64{true: 1}[v.True()])
	}
	return v
}

func skipped(m *result.Metric, side string) string {
	if m.Skipped == 0 {
		return ""
	}
	return "the " + side + " has " + result.Plural(m.Skipped, "cell") + " that could not be read"
}

var usesMoments = regexp.MustCompile(`(?i)std|skewness|kurtosis|covariance|co_?moment|correlation`)

// judge fills in a cell. scale is the metric's largest value, which bounds the rounding of a sum that cancels out.
func (c *comparison) judge(cell result.Compared, m *Metric, baseline, candidate *result.Metric, scale float64) result.Compared {
	cell.Status = result.Fail
	switch {
	case baseline == nil:
		cell.Candidate, cell.Only, cell.Message = candidate.Value, result.Candidate, "only in the candidate"
		return cell
	case candidate == nil:
		cell.Baseline, cell.Only, cell.Message = baseline.Value, result.Baseline, "only in the baseline"
		return cell
	}
	cell.Baseline, cell.Candidate, cell.Approximate = baseline.Value, candidate.Value, baseline.Approximate || candidate.Approximate
	cell.Difference = metrics.Difference(cell.Candidate, cell.Baseline)
	gap, size := math.Abs(cell.Difference.Float()), math.Abs(cell.Baseline.Float())
	if cell.Relative = metrics.FloatValue(cell.Difference.Float() / size); gap == 0 && cell.Baseline.Kind().Numeric() {
		cell.Relative = metrics.FloatValue(0)
	}
	margin := *cmp.Or(m.Tolerance, c.Tolerance, new(0.0))
	if size <= math.MaxFloat64 {
		margin = max(margin, *cmp.Or(m.Threshold, c.Threshold, new(0.0))*size*(1+1e-12))
		if cell.Difference.Kind() == metrics.Float {
			margin = max(margin, map[bool]float64{false: 1e-9, true: 1e-6}[usesMoments.MatchString(m.Value)]*size, 1e-13*scale)
		}
	}
	if gap <= margin || asNumber(cell.Baseline).Identity() == asNumber(cell.Candidate).Identity() {
		cell.Status = result.Pass
	}
	remarks := slices.DeleteFunc([]string{skipped(baseline, result.Baseline), skipped(candidate, result.Candidate)}, func(s string) bool { return s == "" })
	if len(remarks) > 0 && !c.AllowSkipped {
		cell.Status = result.Fail
	}
	if cell.Approximate {
		remarks = append(remarks, "approximate")
	}
	cell.Message = strings.Join(remarks, "; ")
	return cell
}

// weight is how much a cell adds to a difference. One that cannot be subtracted counts as a unit.
func weight(c result.Compared) float64 {
	switch {
	case c.Status == result.Pass:
		return 0
	case c.Difference.Missing():
		return cmp.Or(max(c.Baseline.FiniteSize(), c.Candidate.FiniteSize()), 1e-9)
	}
	return cmp.Or(c.Difference.FiniteSize(), 1e-9)
}

// findings takes each metric's cells by grain, and ranks the metrics that differ.
func findings(byMetric [][][]result.Compared) (all []result.Finding) {
	severity := map[string]float64{}
	for _, grains := range byMetric {
		if len(grains[0]) == 0 {
			continue
		}
		f, best := result.Finding{Overall: grains[0][0]}, math.Inf(-1)
		moved := weight(f.Overall)
		for _, cells := range grains[1:] {
			moved = max(moved, totalWeight(cells))
		}
		for _, cells := range grains[1:] { // where differences cancel out, a dimension hides most of them
			if drivers, share, focus := explain(cells); len(drivers) > 0 && totalWeight(cells) >= moved/2 && focus > best {
				f.Drivers, f.Share, best = drivers, share, focus
			}
		}
		if moved > 0 {
			all, severity[f.Overall.Metric] = append(all, f), moved/f.Overall.Baseline.FiniteSize()
		}
	}
	slices.SortStableFunc(all, func(a, b result.Finding) int {
		return cmp.Compare(severity[b.Overall.Metric], severity[a.Overall.Metric])
	})
	return all
}

func totalWeight(cells []result.Compared) (total float64) {
	for _, c := range cells {
		total += weight(c)
	}
	return total
}

// explain returns the few segments that hold most of a dimension's differences, and their share of them. focus
// is how far that share exceeds their share of the baseline: a dimension that has nothing to do with it has none.
func explain(cells []result.Compared) (drivers []result.Compared, share, focus float64) {
	const mostDrivers, enough = 3, 0.8
	total, size := totalWeight(cells), math.SmallestNonzeroFloat64
	for _, c := range cells {
		size += c.Baseline.FiniteSize()
	}
	slices.SortFunc(cells, func(a, b result.Compared) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), a.Segment.Compare(b.Segment))
	})
	for _, c := range cells[:min(len(cells), mostDrivers)] {
		if weight(c) > 0 && share < enough {
			drivers, share, focus = append(drivers, c), share+weight(c)/total, focus+weight(c)/total-c.Baseline.FiniteSize()/size
		}
	}
	return drivers, min(share, 1), focus - 0.05*float64(len(drivers)) // a shorter story is a better one
}
