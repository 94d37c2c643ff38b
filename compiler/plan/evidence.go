package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// SampleRows is how many of a table's first rows a probe reads.
const SampleRows = 20_000

// SmallTable is the size below which any plan is quick, so that no probe is worth its time.
const SmallTable = 10 * SampleRows

// Evidence is what is known of a table's contents. It may be wrong: that costs time, never a value.
type Evidence struct {
	// Rows is the table's size; 0 if it is only known to be large.
	Rows int64
	// distinct counts the distinct values of sets of inputs, among SampleRows rows.
	distinct map[metrics.Key]int64
	// nulls counts, among those, the rows where a set of one input is NULL.
	nulls map[metrics.Key]int64
}

// Small reports whether the table is known to be so small that any plan is quick.
func (e *Evidence) Small() bool { return e != nil && e.Rows > 0 && e.Rows < SmallTable }

// size is the table's rows, or those of a large table.
func (e *Evidence) size() int64 {
	if e == nil || e.Rows == 0 {
		return 100_000_000
	}
	return e.Rows
}

// sampled is the distinct values of a set of inputs in the probe; 0 if it did not look.
func (e *Evidence) sampled(inputs []*metrics.Expr) int64 {
	if e == nil {
		return 0
	}
	return e.distinct[setID(inputs)]
}

// hardlyRepeat reports whether the probe found a set of inputs different in nearly every row.
func (e *Evidence) hardlyRepeat(inputs []*metrics.Expr) bool {
	return e.sampled(inputs) >= SampleRows*95/100
}

// likelyValues estimates the distinct values of a set of inputs that has many, and is 1 for any other.
func (e *Evidence) likelyValues(inputs []*metrics.Expr) float64 {
	if e.sampled(inputs) <= SampleRows/4 {
		return 1
	}
	n := SampleRows - e.nulls[setID(inputs)]
	repeats := max(n-e.sampled(inputs), 1)
	return float64(min(e.size()*n/SampleRows, n*n/2/repeats)) // among n draws from d values, about n²/2d repeat
}

// groups estimates the distinct values of a set of inputs; 0 if there may be very many.
func (e *Evidence) groups(inputs []*metrics.Expr) int64 {
	if n := e.sampled(inputs); n <= SampleRows/4 {
		return n
	}
	return 0
}

// Probe is a bounded look at a table's first rows.
type Probe struct {
	Query *dialects.Query
	sets  [][]*metrics.Expr
}

// mostProbed bounds a probe's work on a wide table.
const mostProbed = 64

// NewProbe returns the probe that could change a batch's plan, or nil if none could.
func NewProbe(batch Batch, engine dialects.Capabilities, options Options) *Probe {
	p := newPlanner(batch, engine, options)
	return ProbeOf(p.Table, p.Where, append(p.setsToWeigh(), p.setsOfKeys()...))
}

// ProbeOf returns the probe that counts the distinct values of those sets, or nil if there are none.
func ProbeOf(table *dialects.Table, where *metrics.Expr, sets [][]*metrics.Expr) *Probe {
	probe, seen := &Probe{}, map[metrics.Key]bool{}
	for _, set := range sets {
		if id := setID(set); !seen[id] && len(set) > 0 && !slices.ContainsFunc(set, ungroupable) {
			seen[id], probe.sets = true, append(probe.sets, set)
		}
	}
	if len(probe.sets) == 0 {
		return nil
	}
	sample := &dialects.Query{Table: table, Where: where, Limit: SampleRows}
	fields := metrics.Rewriter{Done: map[metrics.Key]*metrics.Expr{}}
	for _, input := range metrics.Union(probe.sets...) {
		fields.Done[input.Key()] = sample.Add(fmt.Sprint("k", len(sample.Select)), input)
	}
	probe.Query = &dialects.Query{From: sample}
	probe.Query.Add("rows", aggregate(metrics.OpCount, metrics.CountType, nil))
	for i, set := range probe.sets {
		hash := metrics.Apply(metrics.OpFingerprint, metrics.CountType, metrics.Map(set, fields.Rewrite)...)
		probe.Query.Add(fmt.Sprint("d", i), aggregate(metrics.OpRoughDistinct, metrics.CountType, nil, hash))
		probe.Query.Add(fmt.Sprint("n", i), aggregate(metrics.OpCount, metrics.CountType, nil, fields.Rewrite(set[0])))
	}
	return probe
}

func (p *planner) setsOfKeys() (sets [][]*metrics.Expr) {
	grouped, _ := p.required()
	for _, g := range grouped {
		if inputs := p.weighableInputs(g); len(inputs) > 0 && len(sets) < mostProbed {
			sets = append(sets, inputs)
		}
		if slices.ContainsFunc(g.tasks, p.thinnable) && len(sets) < mostProbed {
			sets = append(sets, metrics.Inputs(g.keys...))
		}
		if block := p.block(g); block != nil && len(sets) < mostProbed {
			sets = append(sets, g.keys, []*metrics.Expr{block})
		}
		if p.siftable(g) && len(sets) < mostProbed {
			keys := hashable(g.keys)
			sets = append(sets, metrics.Inputs(keys...))
			for _, key := range keys[:min(len(keys), mostProbed)] {
				sets = append(sets, metrics.Inputs(key))
			}
		}
	}
	return sets
}

func (p *planner) setsToWeigh() (sets [][]*metrics.Expr) {
	decisive, groupings := false, 0
	for _, c := range clusters(p.tasks) {
		listed := slices.ContainsFunc(c.tasks, func(t *task) bool { return t.kind().Lists() }) // such a pass takes the others along anyway
		if len(c.inputs) == 0 || slices.ContainsFunc(c.inputs, ungroupable) || listed {
			continue
		}
		work := p.work(c.tasks)
		counted := slices.ContainsFunc(c.tasks, func(t *task) bool {
			return t.kind() > metrics.CoMoments && !t.countsCopies() && t.kind() < metrics.Orphans
		})
		if counted {
			groupings++
		}
		// A probe takes time too, so there must be a good deal to gain.
		decisive = decisive || work > 2*p.groupingCost(len(c.inputs)) || groupings > 1 || slices.ContainsFunc(c.tasks, p.sketches)
		if (counted || work > min(p.engine.Costs.ExtraKey, p.groupingCost(len(c.inputs)))) && len(sets) < mostProbed && len(c.inputs) <= 3 {
			sets = append(sets, c.inputs)
		}
	}
	if !decisive || !p.options.allows(Weigh) {
		return nil
	}
	return sets
}

// Read turns the probe's one row into evidence about a table of that many rows, 0 if unknown.
func (p *Probe) Read(row []metrics.Value, rows int64) *Evidence {
	if sampled := row[0].Int(); sampled < SampleRows {
		return &Evidence{Rows: max(sampled, 1)}
	}
	e := &Evidence{Rows: rows, distinct: map[metrics.Key]int64{}, nulls: map[metrics.Key]int64{}}
	for i, set := range p.sets {
		if e.distinct[setID(set)] = max(row[2*i+1].Int(), 1); len(set) == 1 {
			e.nulls[setID(set)] = SampleRows - row[2*i+2].Int()
		}
	}
	return e
}

// WantsSize reports whether a table's size alone could change a batch's plan.
func WantsSize(batch Batch) bool {
	return slices.ContainsFunc(batch.Needs, func(n Need) bool {
		return slices.ContainsFunc(metrics.Inputs(n.Aggregate.Args...), func(x *metrics.Expr) bool { return x.Type.NaN })
	})
}

// Plain returns the options with nothing in them that rests on a guess.
func (o Options) Plain() Options {
	return Options{Rules: o.without(Weigh, AssumeFinite, AssumeNone, Dense, Bracket, Sift).Rules}
}

// Wary returns the options for what must be computed again, as an assumption about it was false.
func (o Options) Wary() Options {
	return o.without(Weigh, AssumeFinite, AssumeNone, Dense, Bracket, Sketch)
}

func (o Options) without(names ...string) Options {
	rules := map[string]bool{}
	maps.Copy(rules, o.Rules)
	for _, name := range names {
		rules[name] = false
	}
	o.Rules = rules
	return o
}
