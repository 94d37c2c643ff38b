// Package plan turns the aggregates that are needed of a table into as few and as cheap statements as
// it can, and reads their rows back into states. It asks what an engine can do, never which it is.
//
// A statement is one pass. The row pass fuses all aggregates over the table's rows. A grouped pass first
// counts the rows of each distinct value of some keys, and aggregates those groups with their
// counts as weights: some aggregates need that, and costly ones on repetitive columns gain by it.
package plan

import (
	"slices"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// Need is an aggregate over the rows that pass a filter, which may be nil.
type Need struct {
	Aggregate *metrics.Aggregate
	Filter    *metrics.Expr
	// Unexpected says that a check wants it to find nothing. That changes its plan, never its value.
	Unexpected bool
}

// NeedKey identifies a Need.
type NeedKey [2]metrics.Key

// Key returns the need's identity.
func (n Need) Key() NeedKey { return NeedKey{n.Aggregate.Key(), n.Filter.Key()} }

// Batch is what is needed of one table's rows, for each segment.
type Batch struct {
	Table *dialects.Table
	Where *metrics.Expr
	By    []*metrics.Expr
	// MaxSegments bounds a result. A statement that has more returns one segment too many.
	MaxSegments int
	Needs       []Need
}

// Options steer the planner. They never change a value.
type Options struct {
	// Rules forces rules on or off by name. Otherwise evidence decides.
	Rules map[string]bool
	// Evidence may be nil.
	Evidence *Evidence
	// Bounds has the values that were found for a Survey.
	Bounds map[NeedKey]metrics.Value
}

func (o Options) allows(rule string) bool {
	on, forced := o.Rules[rule]
	return on || !forced
}

// Purposes of statements.
const (
	Fused    = "metrics"  // all that can be computed on rows
	Segments = "segments" // the same, for each segment
	Groups   = "groups"   // what is computed on value counts
)

// Statement is one query, and how to read its rows.
type Statement struct {
	Purpose string
	Query   *dialects.Query
	Needs   []Need
	// Scans is how many times it reads the table.
	Scans int
	// Choices says how it is computed, and why.
	Choices []string
	// Guessed says that it rests on an estimate, so a plan with no evidence may work where it fails.
	Guessed bool

	segmentColumns int
	readers        []reader // one for each need
	cost           int
}

// reader reads one need from the rows of a segment.
type reader struct {
	// state gets the segment's total, and for a list, the groups that it was merged from.
	state func(total []metrics.Value, groups [][]metrics.Value) any
	rows  func(row []metrics.Value) int64
	// sentinels are all true of each row, if the state can be trusted.
	sentinels []func(row []metrics.Value) bool
}

// Outcome is one need's result in a segment where some rows pass its filter.
type Outcome struct {
	Segment []metrics.Value
	State   any
}

// SegmentID identifies a segment, or any tuple, whatever the types of its values.
func SegmentID(segment []metrics.Value) string {
	return strings.Join(metrics.Map(segment, metrics.Value.Identity), "")
}

// Read returns, for each of the statement's needs, its outcomes by SegmentID, and how many segments there were.
func (s *Statement) Read(rows [][]metrics.Value) (outcomes []map[string]Outcome, segments int) {
	bySegment := map[string][][]metrics.Value{}
	for _, row := range rows {
		id := SegmentID(row[:s.segmentColumns])
		bySegment[id] = append(bySegment[id], row)
	}
	outcomes = metrics.Map(s.readers, func(reader) map[string]Outcome { return map[string]Outcome{} })
	for id, groups := range bySegment {
		total := s.total(groups)
		for i, r := range s.readers {
			if r.rows(total) > 0 {
				outcomes[i][id] = Outcome{total[:s.segmentColumns], r.state(total, groups)}
			}
		}
	}
	return outcomes, len(bySegment)
}

// Plan returns the statements that compute a batch, the costliest first.
func Plan(batch Batch, engine dialects.Capabilities, options Options) []*Statement {
	p := newPlanner(batch, engine, options)
	var statements []*Statement
	for _, pass := range p.place() {
		statements = append(statements, p.statements(pass)...)
	}
	slices.SortStableFunc(statements, func(a, b *Statement) int { return b.cost - a.cost })
	return statements
}

type planner struct {
	Batch
	engine  dialects.Capabilities
	options Options
	tasks   []*task
	// parsed holds the texts that some task reads as numbers.
	parsed map[metrics.Key]bool
	// sorted holds the sets of inputs of which some task sorts all values.
	sorted map[metrics.Key]bool
}

// task is a need with its operands rewritten.
type task struct {
	Need
	args   []*metrics.Expr
	rules  []string // that changed it
	sketch bool
	// suspects says that it counts the rows that would give its aggregate something to count.
	suspects bool
	thinned  *thinning
}

func (t *task) kind() metrics.AggregateKind {
	if t.suspects {
		return metrics.Count
	}
	return t.Aggregate.Kind
}

func (t *task) countsCopies() bool {
	return t.kind() == metrics.Frequencies || t.kind() == metrics.Repeats
}

func newPlanner(batch Batch, engine dialects.Capabilities, options Options) *planner {
	p := &planner{Batch: batch, engine: engine, options: options}
	p.By = metrics.Map(batch.By, metrics.GroupKey)
	seen := map[NeedKey]bool{}
	for _, need := range batch.Needs {
		if !seen[need.Key()] {
			seen[need.Key()] = true
			p.tasks = append(p.tasks, &task{Need: need, args: need.Aggregate.Args})
			p.countSuspects(p.tasks[len(p.tasks)-1])
		}
	}
	p.rewrite()
	p.thin()
	return p
}
