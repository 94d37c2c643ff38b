package checks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/bind"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// trend is a call of a history function.
type trend struct {
	*HistoryFunction
	// metric is what it looks back on; schema_changes has the source's schema instead.
	metric *series
	schema Record
	now    time.Time

	window, offset span
	minHistory     int
	season         time.Duration
	target         float64
	order          [3]int

	pasts map[string][]result.Point
	// changes describes what schema_changes counts; nil if there is no earlier schema.
	changes []string
}

// span is a number of runs, or a duration.
type span struct {
	runs     int
	duration time.Duration
}

const (
	day           = 24 * time.Hour
	defaultWindow = 30
	mostRuns      = 100_000
)

// ParseDuration reads a length of time such as 14d.
func ParseDuration(text string) (time.Duration, bool) {
	parts := durationShape.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	n, _ := strconv.Atoi(parts[1]) // the pattern allows only digits
	return time.Duration(n) * map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day}[parts[2]], n > 0
}

var durationShape = regexp.MustCompile(`^(\d{1,4}) ?([mhdw])$`)

// history compiles a call of a history function.
func (f formula) history(function *HistoryFunction, n *syntax.Node) (*series, error) {
	if !f.suite.hasStore {
		return nil, fmt.Errorf(`%s needs earlier runs, but none are stored; use assay run, without store = "none"`, function.Name)
	}
	t := &trend{HistoryFunction: function, now: f.suite.vars.Reference}
	h := &series{scope: f.scope, trend: t, typ: metrics.CountType}
	owner := f.owner
	if n.Qualifier != nil || function.Name == schemaChanges {
		var err error
		if owner, err = f.suite.sourceOf(n, f.owner); err != nil {
			return nil, err
		}
	}
	if function.Name == schemaChanges {
		rows, _, err := owner.Open()
		if err != nil {
			return nil, err
		}
		if h.source = owner.Name; len(n.Args) > 0 {
			return nil, errors.New("schema_changes takes no arguments")
		}
		t.schema = schemaRecord(owner.Name, rows.Table.Schema)
		return h, nil
	}
	if len(n.Args) == 0 {
		return nil, fmt.Errorf("%s needs a metric, as in %s", function.Name, function.Example)
	}
	t.metric = f.suite.operand(owner, n.Args[0], f.scope)
	if err := errors.Join(t.metric.err, t.configure(n.Args[1:])); err != nil {
		return nil, err
	}
	var wanted string
	if h.typ, wanted = function.takes(t.metric.typ); wanted != "" {
		return nil, fmt.Errorf("%s takes %s, but %s is %s", function.Name, wanted, n.Args[0], t.metric.typ)
	}
	h.source, h.by, h.operands = t.metric.source, t.metric.by, []operand{{n.Args[0].String(), t.metric}}
	return h, nil
}

// operand returns the series of any expression, so that its values are stored.
func (s *Suite) operand(owner *Source, n *syntax.Node, scope Scope) *series {
	f := s.formula(owner, n, scope)
	if f.err == nil && f.formula.Op == metrics.OpField {
		return f.operands[0].series
	}
	if f.id, f.normalised, f.inline = n.String(), n.Normalised(), true; owner != nil {
		f.source = owner.Name
	}
	return f.series
}

func (t *trend) configure(args []*syntax.Node) error {
	known, given := slices.Concat(t.params, []string{"offset", "min_history"}), map[string]bool{}
	if t.window.runs = 1; slices.Contains(t.params, "window") {
		t.window.runs = defaultWindow
	}
	for _, arg := range args {
		if !arg.IsParameter() {
			return fmt.Errorf("%.60s needs its parameter's name, as in %s", arg, t.Example)
		}
		argument, err := bind.Argument(arg)
		i := slices.IndexFunc(known, func(name string) bool { return spelling.Fold(name) == spelling.Fold(argument.Name) })
		switch {
		case err != nil:
			return err
		case i < 0:
			return fmt.Errorf("%s has no parameter %q%s", t.Name, argument.Name, spelling.Hint(argument.Name, known))
		}
		if wanted := t.set(known[i], argument.Values); wanted != "" {
			return fmt.Errorf("%s must be %s", known[i], wanted)
		}
		given[known[i]] = true
	}
	for _, required := range []string{"target", "order"} {
		if slices.Contains(t.params, required) && !given[required] {
			return fmt.Errorf("%s needs the parameter %s, as in %s", t.Name, required, t.Example)
		}
	}
	fewest := t.fewest
	if given["order"] {
		fewest = t.order[0] + t.order[1] + t.order[2] + 2
	}
	if t.minHistory = cmp.Or(t.minHistory, fewest); !t.compares {
		t.minHistory = max(t.minHistory, fewest)
	}
	if t.window.duration == 0 && t.window.runs < t.minHistory && len(t.params) > 0 {
		return fmt.Errorf("a window of %d never holds the %d values that %s needs; widen it, or lower min_history", t.window.runs, t.minHistory, t.Name)
	}
	t.window.runs = max(t.window.runs, t.minHistory)
	return nil
}

// set takes one parameter, or returns what it should have been.
func (t *trend) set(name string, values []metrics.Value) (wanted string) {
	whole := func(v metrics.Value, least, most int) (int, bool) {
		return int(v.Int()), v.Kind() == metrics.Integer && v.Float() >= float64(least) && v.Float() <= float64(most)
	}
	v, ok := values[0], false
	switch name {
	case "order":
		for i := range min(len(values), 3) {
			if t.order[i], ok = whole(values[i], 0, 10); !ok {
				break
			}
		}
		return unless(ok && len(values) == 3, "three whole numbers from 0 to 10, as in (1, 1, 1)")
	case "target":
		t.target = v.Float()
		ok, wanted = t.target >= 0 && t.target <= 1, "a number from 0 to 1"
	case "min_history":
		t.minHistory, ok = whole(v, 1, mostRuns)
		wanted = "a whole number above 0"
	case "season":
		days, fits := whole(v, 1, 366)
		t.season, ok, wanted = time.Duration(days)*day, fits, "a number of days from 1 to 366"
	default:
		s, least := &t.window, 1
		if name == "offset" {
			s, least = &t.offset, 0
		}
		if s.runs, ok = whole(v, least, mostRuns); !ok {
			s.runs = 0
			s.duration, ok = ParseDuration(v.String())
		}
		wanted = "a number of runs, or a duration such as '14d', '12h' or '8w'"
	}
	return unless(ok && len(values) == 1, wanted)
}

func (t *trend) of() SeriesID {
	if t.metric == nil {
		return t.schema.SeriesID
	}
	return t.metric.stored()
}

func (t *trend) depth() Depth {
	runs, back := max(t.window.runs, 1)+t.offset.runs, t.window.duration+t.offset.duration
	switch {
	case t.window.duration > 0:
		return Depth{Since: t.now.Add(-back)}
	case t.season > 0: // twice as far, as some may be missing
		return Depth{Since: t.now.Add(-back).AddDate(0, 0, -2*runs*int(t.season/day))}
	case back > 0: // how many runs the offset holds is not known
		return Depth{Runs: mostRuns}
	}
	return Depth{Runs: runs}
}

// choose cuts the window out of some points. Both have the latest first.
func (t *trend) choose(points []result.Point) (window []result.Point) {
	var closest time.Duration // of the last one taken, to a whole season
	for _, p := range points {
		age := t.now.Sub(p.Time)
		seasons := age.Round(t.season)
		miss := (age - seasons).Abs()
		switch {
		case t.offset.duration > 0 && age <= t.offset.duration, t.window.duration > 0 && age > t.window.duration+t.offset.duration:
		case t.season > 0 && (seasons == 0 || miss >= day/2):
		case t.season > 0 && len(window) > 0 && t.now.Sub(window[len(window)-1].Time).Round(t.season) == seasons:
			if miss < closest {
				window[len(window)-1], closest = p, miss
			}
		default:
			window, closest = append(window, p), miss
		}
	}
	if window = window[min(t.offset.runs, len(window)):]; t.window.duration > 0 {
		return window
	}
	return window[:min(t.window.runs, len(window))]
}

// remember takes in the history. The series covers each segment that any run of the window had.
func (s *series) remember(pasts []Past, err error) {
	t := s.trend
	if s.err = s.scope.Place.Wrap(err); t.metric == nil {
		t.compareSchemas(latest(pasts))
		return
	}
	t.pasts = bySegment(pasts)
	runs := map[time.Time]result.Point{}
	for _, past := range pasts {
		for _, p := range past.Points {
			runs[p.Time] = p
		}
	}
	window := t.choose(slices.SortedFunc(maps.Values(runs), func(a, b result.Point) int { return b.Time.Compare(a.Time) }))
	for _, past := range pasts {
		if own := t.choose(past.Points); len(own) > 0 && len(window) > 0 && !own[0].Time.Before(window[len(window)-1].Time) {
			s.segments = append(s.segments, past.Segment)
		}
	}
}

func (t *trend) compareSchemas(last []Past) {
	if len(last) == 0 {
		return
	}
	before := map[string]string{}
	for _, past := range last {
		before[past.Segment[0].Value.String()] = past.Points[0].Value.String()
	}
	t.changes = []string{}
	for _, column := range t.schema.Entries {
		name := column.Segment[0].Value.String()
		if was, known := before[name]; !known {
			t.changes = append(t.changes, "column "+name+" is new")
		} else if was != column.Value.String() {
			t.changes = append(t.changes, fmt.Sprintf("column %s was %s, and is %s", name, was, column.Value))
		}
		delete(before, name)
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		t.changes = append(t.changes, "column "+name+" is gone")
	}
}

// at returns the function's point in a segment, given the metric's.
func (t *trend) at(segment result.Segment, now point) point {
	if t.metric == nil && t.changes == nil {
		return point{short: "there is no earlier schema yet"}
	} else if t.metric == nil {
		return point{value: metrics.IntValue(int64(len(t.changes)))}
	}
	// A metric may have been of another type in its past.
	window := slices.DeleteFunc(t.choose(t.pasts[SegmentKey(segment)]), func(p result.Point) bool {
		kind := t.metric.typ.Kind
		return p.Value.Kind() != kind && (!kind.Numeric() || math.IsNaN(p.Value.Float())) && (!kind.Temporal() || !p.Value.Kind().Temporal())
	})
	slices.Reverse(window)
	var p point
	if t.compares {
		p, p.value = now, metrics.Value{}
	}
	switch {
	case t.compares && now.value.Missing():
	case len(window) < t.minHistory:
		p.short = fmt.Sprintf("%s has %d of the %s that it needs", t.Name, len(window), result.Plural(t.minHistory, "earlier value"))
	default:
		p.value = t.value(t, window, now.value)
		if p.void = p.value.Missing(); t.compares && t.metric.typ.Kind.Numeric() {
			p.usual = "the median of its window is " + result.Display(metrics.FloatValue(median(numbers(window))))
		}
	}
	return p
}
