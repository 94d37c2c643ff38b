package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-dq/assay/metrics"
)

// pass is one read of the table.
type pass struct {
	// keys are what it groups by first; the row pass has none.
	keys   []*metrics.Expr
	filter *metrics.Expr
	// only, if set, is a condition that no other pass can test. This one has no keys.
	only *metrics.Expr
	// fixed says that a task needs exactly these groups, so that no key may be added.
	fixed bool
	tasks []*task
	// sieve, if set, is the keys whose fingerprint picks the rows to group.
	sieve []*metrics.Expr
	// via, if set, is the columns to group by first, so that the keys are computed once for each of their values.
	via []*metrics.Expr
	// groups estimates how many groups the keys make; 0 if there may be very many.
	groups int64
	// optional says that the pass exists only because evidence favours it.
	optional bool
	// fused says that the pass is, or stands in for, the row pass.
	fused  bool
	reason string
}

// required returns the grouped passes that some tasks need, and the tasks that need none.
func (p *planner) required() (grouped []*pass, onRows []*task) {
	for _, t := range p.tasks {
		if t.sketch = p.sketches(t); t.kind() <= metrics.CoMoments || t.sketch {
			onRows = append(onRows, t)
			continue
		}
		if t.kind() == metrics.Orphans {
			grouped = append(grouped, &pass{tasks: []*task{t}, filter: t.Filter, only: t.args[0], reason: "on the rows that match no referenced row"})
			continue
		}
		wanted := p.passFor(t)
		if i := slices.IndexFunc(grouped, wanted.same); i >= 0 {
			grouped[i].tasks, grouped[i].fixed = append(grouped[i].tasks, t), grouped[i].fixed || wanted.fixed
		} else {
			grouped = append(grouped, wanted)
		}
	}
	return grouped, onRows
}

// place decides which pass computes each task.
func (p *planner) place() []*pass {
	grouped, onRows := p.weigh(p.required())
	for _, g := range grouped {
		p.sift(g)
		p.weighKeys(g)
	}
	if p.options.allows(Ride) {
		onRows = rideOnLists(grouped, onRows)
	}
	if len(onRows) == 0 {
		return grouped
	}
	// One pass that can do the whole row pass's work saves a scan.
	if i := slices.IndexFunc(grouped, func(g *pass) bool { return g.serves(onRows) && !p.looksDense(g) }); i >= 0 && p.options.allows(Ride) {
		grouped[i].tasks, grouped[i].fused = append(grouped[i].tasks, onRows...), true
		return grouped
	}
	return append([]*pass{{tasks: onRows, fused: true, reason: "on rows"}}, grouped...)
}

// rideOnLists moves row tasks to the passes that sort their values anyway, beside which they cost little.
func rideOnLists(grouped []*pass, onRows []*task) (left []*task) {
	var moved []*task
	for _, c := range clusters(onRows) {
		if i := slices.IndexFunc(grouped, func(g *pass) bool { return g.lists() && g.serves(c.tasks) }); i >= 0 {
			grouped[i].tasks, moved = append(grouped[i].tasks, c.tasks...), append(moved, c.tasks...)
		}
	}
	return except(onRows, moved)
}

// sketches reports whether a task is left to a sketch: where that is allowed, fine enough, and
// not beaten by counting a few values exactly.
func (p *planner) sketches(t *task) bool {
	finest := map[metrics.AggregateKind]float64{metrics.Distinct: p.engine.FinestDistinctError, metrics.Quantile: p.engine.FinestRankError}[t.kind()]
	if finest == 0 || t.Aggregate.Error < finest || t.args[0].Type.Kind.Opaque() {
		return false
	}
	if on, forced := p.options.Rules[Sketch]; forced {
		return on
	}
	return !p.options.Evidence.Small() && p.options.Evidence.groups(metrics.Inputs(t.args...)) == 0
}

// passFor returns the grouped pass that a task needs.
func (p *planner) passFor(t *task) *pass {
	g := &pass{filter: t.Filter, tasks: []*task{t}, fixed: t.countsCopies() || t.kind().Lists()}
	if t.thinned != nil {
		g.keys, g.reason, g.optional, g.fixed = t.args, t.thinned.reason, true, true
		return g
	}
	if t.countsCopies() && (len(t.args) > 1 || t.Aggregate.Param.True()) {
		g.keys = metrics.Map(t.args, metrics.Present) // within a tuple, NaN equals NULL
	} else {
		g.keys = []*metrics.Expr{valueKey(t.args[0], g.fixed || t.kind() == metrics.Distinct)}
	}
	g.keys = metrics.Union(g.keys)
	g.groups = p.options.Evidence.groups(metrics.Inputs(g.keys...))
	g.reason = "on the value counts of " + names(g.keys) + ", which these metrics need"
	return g
}

// valueKey returns what to group by, to know the values of x. It prefers the bare column, which is cheaper
// and lets more tasks share the pass. With oneToOne, different groups must have different values.
func valueKey(x *metrics.Expr, oneToOne bool) *metrics.Expr {
	key := x
	for {
		switch {
		case key.Op == metrics.OpCase && len(key.Args) == 2:
			key = key.Args[1]
		case !oneToOne && (key.Op == metrics.OpCast || key.Op == metrics.OpNumber):
			key = key.Args[0]
		case key.Op != metrics.OpLiteral && key.Type.Kind != metrics.Null && computable([]*metrics.Expr{key}, x):
			return key
		default:
			return x
		}
	}
}

// computable reports whether the expressions read the table only through the keys.
func computable(keys []*metrics.Expr, exprs ...*metrics.Expr) bool {
	ok := true
	metrics.Walk(func(e *metrics.Expr) bool {
		if metrics.Position(keys, e) >= 0 {
			return false
		}
		ok = ok && !e.IsInput()
		return ok
	}, exprs...)
	return ok
}

func (g *pass) lists() bool {
	return slices.ContainsFunc(g.tasks, func(t *task) bool { return t.kind().Lists() })
}

// clashes reports whether one pass has a list, and the other a count that cannot be merged from a list's groups.
func (g *pass) clashes(other *pass) bool {
	unmergeable := func(t *task) bool { return t.kind() == metrics.Grid }
	return g.lists() && slices.ContainsFunc(other.tasks, unmergeable) || other.lists() && slices.ContainsFunc(g.tasks, unmergeable)
}

// same reports whether two passes can be one.
func (g *pass) same(other *pass) bool {
	return g.filter.Key() == other.filter.Key() && setID(g.keys) == setID(other.keys) && !g.clashes(other)
}

// serves reports whether the pass can compute those row tasks from its groups.
func (g *pass) serves(tasks []*task) bool {
	return g.sieve == nil && g.only == nil && !slices.ContainsFunc(tasks, func(t *task) bool {
		return t.sketch || t.Filter.Key() != g.filter.Key() || !computable(g.keys, t.args...) || showsScale(t, g.keys)
	})
}

// showsScale reports whether a task could tell 1.5 from 1.50, which fall into one group.
func showsScale(t *task, keys []*metrics.Expr) bool {
	shows := false
	if slices.ContainsFunc(keys, func(key *metrics.Expr) bool { return key.Type.Scale == metrics.AnyScale }) {
		metrics.Walk(func(e *metrics.Expr) bool {
			shows = shows || e.Op == metrics.OpText
			return true
		}, t.args...)
	}
	return shows
}

// names lists the columns that the expressions read, for people.
func names(exprs []*metrics.Expr) string {
	const mostNamed = 8
	inputs := metrics.Inputs(exprs...)
	listed := metrics.Map(inputs[:min(len(inputs), mostNamed)], func(input *metrics.Expr) string {
		if input.Op == metrics.OpColumn {
			return input.Text
		}
		return "sql(…)"
	})
	if len(inputs) > mostNamed {
		listed = append(listed, fmt.Sprintf("and %d more", len(inputs)-mostNamed))
	}
	return strings.Join(listed, ", ")
}
