package plan

import (
	"fmt"
	"slices"

	"github.com/assay-dq/assay/metrics"
)

// cluster is the row tasks that read the same inputs under the same filter. They move together,
// so that the counts that a metric subtracts from each other come from one statement.
type cluster struct {
	inputs []*metrics.Expr
	tasks  []*task
}

func clusters(tasks []*task) (all []*cluster) {
	byID := map[[2]metrics.Key]*cluster{}
	for _, t := range tasks {
		inputs := metrics.Inputs(t.args...)
		id := [2]metrics.Key{setID(inputs), t.Filter.Key()}
		if byID[id] == nil {
			byID[id] = &cluster{inputs: inputs}
			all = append(all, byID[id])
		}
		byID[id].tasks = append(byID[id].tasks, t)
	}
	return all
}

// setID identifies a set of expressions, in any order.
func setID(exprs []*metrics.Expr) (id metrics.Key) {
	for _, e := range exprs {
		for i, b := range e.Key() {
			id[i] ^= b
		}
	}
	return id
}

// work is the cost of the tasks for each row that they are computed on.
func (p *planner) work(tasks []*task) (cost int) {
	var roots []*metrics.Expr
	for _, t := range tasks {
		aggregates := map[metrics.AggregateKind]int{metrics.Moments: 8, metrics.CoMoments: 8, metrics.Quantile: 20, metrics.Distinct: 6}[t.kind()]
		cost += max(aggregates, 1) * p.engine.Costs.Aggregate
		roots = append(roots, t.args...)
	}
	return cost + costOf(roots)
}

func costOf(roots []*metrics.Expr) (cost int) {
	metrics.Walk(func(e *metrics.Expr) bool {
		if e.IsInput() { // it is read either way
			return false
		}
		cost += e.Cost()
		return true
	}, roots...)
	return cost
}

// groupingCost is the cost, for each row, of one more pass that groups by that many keys.
func (p *planner) groupingCost(keys int) int {
	costs := p.engine.Costs
	if p.Where != nil { // each pass may test many rows for each one that it keeps
		costs.Scan *= 4
	}
	return costs.Scan + costs.Key + (keys+len(p.By)-1)*costs.ExtraKey
}

// weigh moves row tasks onto value counts where evidence says that this is cheaper, and lets
// passes over few groups share a scan.
func (p *planner) weigh(grouped []*pass, onRows []*task) ([]*pass, []*task) {
	if !p.options.allows(Weigh) {
		return grouped, onRows
	}
	forced := p.options.Rules[Weigh]
	all := clusters(onRows)
	work := map[*cluster]int{}
	for _, c := range all {
		work[c] = p.work(c.tasks)
	}
	// The costliest go first, as they pay for the passes that the cheaper ones may join.
	slices.SortStableFunc(all, func(a, b *cluster) int { return work[b] - work[a] })
	grouped = p.shareScans(grouped)
	var moved []*task
	for _, c := range all {
		own := &pass{keys: c.inputs, filter: c.tasks[0].Filter, optional: true, groups: p.options.Evidence.groups(c.inputs)}
		if forced {
			own.groups = 1
		}
		if own.groups == 0 || len(c.inputs) == 0 || !own.serves(c.tasks) || slices.ContainsFunc(c.inputs, ungroupable) {
			continue
		}
		host, cost := p.cheapestHost(grouped, own, c.tasks)
		if cost >= work[c] && !forced {
			continue
		}
		if host == nil {
			grouped, host = append(grouped, own), own
		}
		p.absorb(host, own)
		host.tasks, moved = append(host.tasks, c.tasks...), append(moved, c.tasks...)
	}
	return grouped, except(onRows, moved)
}

func except(tasks, moved []*task) []*task {
	gone := map[*task]bool{}
	for _, t := range moved {
		gone[t] = true
	}
	return slices.DeleteFunc(tasks, func(t *task) bool { return gone[t] })
}

// weighableInputs returns the columns that a pass's keys are computed from, if grouping by them first could pay.
func (p *planner) weighableInputs(g *pass) []*metrics.Expr {
	inputs := metrics.Inputs(g.keys...)
	hasOwnScale := func(x *metrics.Expr) bool { return x.Type.Scale == metrics.AnyScale }
	if !p.options.allows(Weigh) || costOf(g.keys) <= 2*p.engine.Costs.Key || slices.ContainsFunc(inputs, ungroupable) || slices.ContainsFunc(inputs, hasOwnScale) {
		return nil
	}
	return inputs
}

// weighKeys computes a pass's costly keys once for each value of their columns, where those are few.
func (p *planner) weighKeys(g *pass) {
	if inputs := p.weighableInputs(g); g.sieve == nil && len(inputs) > 0 && (p.options.Evidence.groups(inputs) > 0 || p.options.Rules[Weigh]) {
		g.via, g.optional = inputs, true
		g.reason += fmt.Sprintf("; %s: its keys are computed once for each distinct value of %s", Weigh, names(inputs))
	}
}

func ungroupable(input *metrics.Expr) bool {
	return input.Type.Kind.Opaque() || input.Type.Kind == metrics.Null
}

// shareScans merges the passes that are needed anyway, where their joint groups are still few.
func (p *planner) shareScans(grouped []*pass) (merged []*pass) {
	for _, g := range grouped {
		if host, _ := p.cheapestHost(merged, g, nil); host != nil && !g.fixed {
			p.absorb(host, g)
			host.tasks = append(host.tasks, g.tasks...)
		} else {
			merged = append(merged, g)
		}
	}
	return merged
}

// cheapestHost returns the pass to which the guest's keys are best added, or nil if a pass of
// its own is cheapest, and the cost for each row.
func (p *planner) cheapestHost(grouped []*pass, guest *pass, tasks []*task) (best *pass, cost int) {
	cost = p.groupingCost(len(guest.keys))
	for _, g := range grouped {
		if g.groups == 0 || guest.groups == 0 || g.filter.Key() != guest.filter.Key() || g.clashes(guest) {
			continue
		}
		keys := metrics.Union(g.keys, guest.keys)
		added := len(keys) - len(g.keys)
		joint := &pass{keys: keys, filter: g.filter}
		switch {
		case added > 0 && (g.fixed || p.jointGroups(g, guest) > mostSharedGroups || !joint.serves(slices.Concat(g.tasks, tasks))):
		case added*p.engine.Costs.ExtraKey < cost && (added > 0 || g.serves(tasks)):
			best, cost = g, added*p.engine.Costs.ExtraKey
		}
	}
	return best, cost
}

// mostSharedGroups keeps a shared pass's hash table within a processor's cache.
const mostSharedGroups = 50_000

func (p *planner) jointGroups(a, b *pass) int64 {
	switch keys := len(metrics.Union(a.keys, b.keys)); keys {
	case len(a.keys):
		return a.groups
	case len(b.keys):
		return b.groups
	}
	return a.groups * b.groups
}

func (p *planner) absorb(host, guest *pass) {
	host.groups, host.optional = p.jointGroups(host, guest), true
	host.keys = metrics.Union(host.keys, guest.keys)
	host.reason = fmt.Sprintf("%s: once for each distinct value of %s, weighted by its count, as a probe suggests only about %d", Weigh, names(host.keys), host.groups)
}
