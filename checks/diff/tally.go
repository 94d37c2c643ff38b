package diff

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// tally adds up the differences, one key at a time.
type tally struct {
	*differ
	writer    checks.RowWriter // may be nil
	held      []*row           // of the key that is being read
	differing int64
	surplus   [2]int64 // copies beyond each row's first, in the buckets that were fetched
	keyed     result.Keyed
	changes   []changes
	// aggregated says that the engine did the counting.
	aggregated bool
	// samples are of changed keys, of those only in the baseline, and of those only in the candidate.
	samples [3][]result.RowPair
}

type changes struct {
	result.ColumnChanges
	sizes []float64
}

// mostSizes is how many differences of a column its quartiles are taken from.
const mostSizes = 1_000_000

func (c *changes) addSize(size metrics.Value) {
	c.Min, c.Max = metrics.Pool(metrics.Min, c.Min, size), metrics.Pool(metrics.Max, c.Max, size)
	if len(c.sizes) < mostSizes && !size.Type().Infinite {
		c.sizes = append(c.sizes, size.Float())
	}
}

func (c *changes) quartiles() map[*metrics.Value]float64 {
	return map[*metrics.Value]float64{&c.Q1: 0.25, &c.Median: 0.5, &c.Q3: 0.75}
}

// roundingRoom lets the doubles 1.0 and 1.01 be within 0.01.
const roundingRoom = 1 + 1e-9

// longestCompared is the most characters of which every engine can give an edit distance.
const longestCompared = 255

func newTally(d *differ) *tally { return &tally{differ: d, changes: make([]changes, len(d.columns))} }

// take is handed the distinct rows in order, and adds each key once it has all its rows.
func (t *tally) take(r *row) (err error) {
	if len(t.held) > 0 && !t.sameKey(t.held[0], r) {
		err = t.endKey()
	}
	t.held = append(t.held, r)
	return cmp.Or(err, t.checkHeld(len(t.held)))
}

func (t *tally) endKey() error {
	rows := t.held
	t.held = nil
	return t.add(rows)
}

// add takes the distinct rows of one key, or with no key, one distinct row.
func (t *tally) add(rows []*row) error {
	var present [2]int
	var odd [2][]*row // with no twin on the other side
	for _, r := range rows {
		for side, copies := range r.copies {
			if copies > 0 {
				present[side], t.surplus[side] = present[side]+1, t.surplus[side]+copies-1
			}
			if copies > 0 && r.copies[0] != r.copies[1] {
				odd[side] = append(odd[side], r)
			}
		}
	}
	paired := present == [2]int{1, 1} && len(odd[0]) == 1
	if len(odd[0])+len(odd[1]) == 0 || paired && !t.compare(odd[0][0], odd[1][0]) {
		return nil
	}
	t.differing += int64(len(odd[0]) + len(odd[1]))
	kind := slices.Index([]bool{present[0] > 0 && present[1] > 0, present[1] == 0, true}, true)
	*[]*int64{&t.keyed.Changed, &t.keyed.OnlyInBaseline, &t.keyed.OnlyInCandidate}[kind]++
	if max(present[0], present[1]) > 1 {
		t.keyed.SharedKeys++
	}
	if len(t.samples[kind]) < t.mostSamples() {
		var pair result.RowPair
		if len(odd[0]) > 0 {
			pair.Baseline, pair.BaselineCopies = t.named(odd[0][0]), odd[0][0].copies[0]
		}
		if len(odd[1]) > 0 {
			pair.Candidate, pair.CandidateCopies = t.named(odd[1][0]), odd[1][0].copies[1]
		}
		t.samples[kind] = append(t.samples[kind], pair)
	}
	return t.write(odd)
}

func (d *differ) mostSamples() int { return *cmp.Or(d.Samples, new(checks.DefaultSamples)) }

func (t *tally) write(odd [2][]*row) error {
	for side, rows := range odd {
		for i := 0; i < len(rows) && t.writer != nil; i++ {
			start := result.Segment{{Name: sideColumn, Value: metrics.TextValue(t.sides[side].name)}, {Name: copiesColumn, Value: metrics.IntValue(rows[i].copies[side])}}
			if err := t.writer.Write(append(start, t.named(rows[i])...)); err != nil {
				return err
			}
		}
	}
	return nil
}

// compare counts the changes of a pair of rows, and reports whether they differ beyond the tolerances.
func (t *tally) compare(before, after *row) (differ bool) {
	for i, c := range t.columns {
		a, b, changes := before.cells[i], after.cells[i], &t.changes[i]
		if a.Same(b) {
			continue
		}
		size := distance(a, b)
		if margin := max(c.absolute, c.relative*a.FiniteSize()); margin > 0 && size.Float() <= margin*roundingRoom {
			continue
		}
		differ, changes.Changed = true, changes.Changed+1
		switch {
		case b.Missing():
			changes.ToMissing++
		case a.Missing():
			changes.FromMissing++
		case !size.Missing():
			changes.addSize(size)
		}
	}
	return differ || before.copies[0] != after.copies[1]
}

// distance is the absolute difference, or for texts that are not very long, the edit distance.
func distance(a, b metrics.Value) metrics.Value {
	if a.Kind() == metrics.Text && b.Kind() == metrics.Text && max(utf8.RuneCountInString(a.String()), utf8.RuneCountInString(b.String())) <= longestCompared {
		return metrics.IntValue(int64(levenshtein.ComputeDistance(a.String(), b.String())))
	}
	if a.Compare(b) < 0 {
		a, b = b, a
	}
	return metrics.Difference(a, b)
}

var units = map[metrics.Kind]string{metrics.Date: "days", metrics.Timestamp: "seconds", metrics.Text: "edits"}

// report fills in the counts, scaled up from the buckets that were seen to all that differ.
func (t *tally) report(into *result.Diff, seen, buckets int) {
	scaled := func(n int64) int64 { return int64(math.Round(float64(n) * float64(buckets) / float64(max(seen, 1)))) }
	if into.DifferingRows = scaled(t.differing); seen == 0 {
		into.DifferingRows = int64(buckets)
	}
	into.Samples = slices.Concat(t.samples[:]...)
	if t.keys == 0 {
		return
	}
	k := t.keyed
	into.Keyed = &result.Keyed{OnlyInBaseline: scaled(k.OnlyInBaseline), OnlyInCandidate: scaled(k.OnlyInCandidate), Changed: scaled(k.Changed), SharedKeys: scaled(k.SharedKeys)}
	into.Columns = []result.ColumnChanges{}
	for i, c := range t.changes {
		if c.Changed == 0 {
			continue
		}
		c.Name, c.Changed, c.ToMissing, c.FromMissing = t.columns[i].name, scaled(c.Changed), scaled(c.ToMissing), scaled(c.FromMissing)
		for quartile, p := range c.quartiles() {
			if len(c.sizes) > 0 {
				*quartile = metrics.FloatValue(checks.Quantile(c.sizes, p))
			}
		}
		if !c.Min.Missing() {
			c.Unit = units[t.columns[i].kind]
		} else if reason := t.dialect().Lacks[metrics.OpEditDistance]; t.aggregated && t.columns[i].kind == metrics.Text && reason != "" {
			into.Notes = append(into.Notes, "the changes of "+c.Name+" have no sizes, as "+reason)
		}
		if into.Columns = append(into.Columns, c.ColumnChanges); len(c.sizes) == mostSizes {
			into.Notes = append(into.Notes, "the quartiles of "+c.Name+" are estimated from a million of its changes")
		}
	}
	slices.SortStableFunc(into.Columns, func(a, b result.ColumnChanges) int { return cmp.Compare(b.Changed, a.Changed) })
}
