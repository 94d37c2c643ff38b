package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// builder builds the statement of a pass.
type builder struct {
	*planner
	pass *pass
	// input is the query that the statement aggregates: the table, or its value counts.
	input *dialects.Query
	// filtered says that the input has only the rows that pass the tasks' one filter.
	filtered bool
	// weight is the rows that each group stands for; nil on rows.
	weight   *metrics.Expr
	segments []*metrics.Expr
	listing  []*task          // those that are lists
	fields   metrics.Rewriter // from the table's expressions to the input's
	outputs  []*metrics.Expr
	sets     map[string]dialects.Set // that the outputs name
	index    map[metrics.Key]int
	// assumedFinite says that some task left out its tests for NaN and infinity.
	assumedFinite bool
}

// statements returns a pass as one statement, or as several if it is past the engine's limits.
func (p *planner) statements(g *pass) (all []*Statement) {
	if p.looksDense(g) {
		return []*Statement{p.countBits(g)}
	} else if p.screens(g) {
		return []*Statement{p.screen(g)}
	}
	for rest := g.tasks; len(rest) > 0; {
		b := &builder{planner: p, pass: g, index: map[metrics.Key]int{}, fields: metrics.Rewriter{Done: map[metrics.Key]*metrics.Expr{}}}
		tasks := compatible(rest)
		b.open(tasks)
		s := &Statement{Purpose: Groups, Scans: 1, Guessed: g.optional, Choices: []string{g.reason}, segmentColumns: len(p.By)}
		for _, t := range tasks {
			if len(b.outputs) >= p.engine.MaxAggregates {
				break
			}
			s.Needs, s.readers = append(s.Needs, t.Need), append(s.readers, b.task(t))
		}
		tasks, rest = rest[:len(s.Needs)], rest[len(s.Needs):]
		s.Query, s.Choices = b.close(), append(s.Choices, explain(tasks)...)
		if s.cost = p.groupingCost(len(g.keys)); g.keys == nil {
			s.cost = p.work(tasks)
		}
		if slices.ContainsFunc(tasks, func(t *task) bool { return t.suspects }) {
			s.Choices = append(s.Choices, suspectsChoice)
		}
		if b.assumedFinite {
			s.Guessed = true
			s.Choices = append(s.Choices, AssumeFinite+": cheap metrics skip their tests for NaN and infinity, and are computed again if there are any")
		}
		if g.sieve != nil {
			s.Scans = map[bool]int{false: 2, true: 3}[g.countsTuples()]
		}
		if g.fused && len(p.By) == 0 {
			s.Purpose = Fused
		} else if g.fused {
			s.Purpose = Segments
		}
		all = append(all, s)
	}
	return all
}

// compatible returns the first tasks, up to one whose SQL means another column by a name than they do.
func compatible(tasks []*task) []*task {
	meanings := map[string]metrics.Key{}
	for i, t := range tasks {
		for _, named := range dialects.Mentioned(append(slices.Clone(t.args), t.Filter)...) {
			name := strings.ToLower(named.Text)
			if key, known := meanings[name]; known && key != named.Key() && i > 0 {
				return tasks[:i]
			}
			meanings[name] = named.Key()
		}
	}
	return tasks
}

// explain lists the rules that rewrote the tasks, each with its columns.
func explain(tasks []*task) (choices []string) {
	for _, r := range rewrites {
		var args []*metrics.Expr
		for _, t := range tasks {
			if slices.Contains(t.rules, r.name) {
				args = append(args, t.args...)
			}
		}
		if len(args) > 0 {
			choices = append(choices, fmt.Sprintf("%s (%s): %s", r.name, names(args), r.reason))
		}
	}
	if slices.ContainsFunc(tasks, func(t *task) bool { return t.sketch }) {
		choices = append(choices, Sketch+": accuracy_error allows it, and there may be many distinct values")
	}
	return choices
}

// open sets up the input. Rows that no task wants are left out at the source.
func (b *builder) open(tasks []*task) {
	filters := metrics.Union(metrics.Map(tasks, func(t *task) *metrics.Expr { return t.Filter }))
	b.input, b.segments = &dialects.Query{Table: b.Table, Where: b.Where}, b.By
	if !slices.Contains(filters, nil) {
		b.input.Where = metrics.And(b.Where, metrics.Or(filters...))
	}
	b.filtered, b.input.Where = len(filters) == 1, metrics.And(b.input.Where, b.pass.only)
	if b.pass.keys == nil {
		return
	}
	b.listing = slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !t.kind().Lists() })
	if b.pass.sieve != nil {
		b.siftInput()
	}
	by, keys, count := b.By, b.pass.keys, aggregate(metrics.OpCount, metrics.CountType, nil)
	if b.pass.via != nil {
		by, keys, count = b.groupFirst()
	}
	b.segments = addAll(b.input, "g", by)
	for i, field := range addAll(b.input, "k", metrics.Map(keys, groupable)) {
		b.fields.Done[b.pass.keys[i].Key()] = field
	}
	b.input.GroupBy, b.input.FewGroups = len(b.input.Select), len(b.listing) > 0 || b.pass.groups > 0 || tasks[0].thinned != nil
	b.weight = b.input.Add("w", count)
}

// groupFirst counts the values of the columns that the keys are computed from, and makes those counts the input.
func (b *builder) groupFirst() (by, keys []*metrics.Expr, count *metrics.Expr) {
	first, fields := b.input, metrics.Rewriter{Done: map[metrics.Key]*metrics.Expr{}}
	by = addAll(first, "fg", b.By)
	for i, field := range addAll(first, "fk", metrics.Map(b.pass.via, groupable)) {
		fields.Done[b.pass.via[i].Key()] = field
	}
	first.GroupBy, b.input = len(first.Select), &dialects.Query{From: first}
	rows := first.Add("fw", aggregate(metrics.OpCount, metrics.CountType, nil))
	return by, metrics.Map(b.pass.keys, fields.Rewrite), metrics.Apply(metrics.OpCast, metrics.CountType, aggregate(metrics.OpSum, metrics.CountType, nil, rows))
}

// addAll adds outputs whose names start alike, and returns them as fields.
func addAll(q *dialects.Query, name string, exprs []*metrics.Expr) []*metrics.Expr {
	return metrics.Map(exprs, func(e *metrics.Expr) *metrics.Expr { return q.Add(fmt.Sprint(name, len(q.Select)), e) })
}

// groupable is a key in a form that groups. Unlike metrics.GroupKey it keeps NaN, for the tasks that look for it.
func groupable(key *metrics.Expr) *metrics.Expr {
	if key.Type.Kind == metrics.Float || key.Type.Kind.Opaque() {
		return metrics.Apply(metrics.OpKey, key.Type, key)
	}
	return key
}

// column is a place in the statement's result.
type column int

func (c column) in(row []metrics.Value) metrics.Value { return row[c] }

// out adds a result, unless an equal one is there already.
func (b *builder) out(e *metrics.Expr) column {
	if _, ok := b.index[e.Key()]; !ok {
		b.index[e.Key()] = len(b.outputs)
		b.outputs = append(b.outputs, e)
	}
	return column(len(b.segments) + len(b.listing) + b.index[e.Key()])
}

// close returns the finished query.
func (b *builder) close() *dialects.Query {
	q, outputs := b.input, append(metrics.Map(b.listing, b.label), b.outputs...)
	if b.weight != nil {
		q = &dialects.Query{Sets: b.sets}
		q.From, outputs = stageWindows(b.input, outputs)
	}
	for i, segment := range b.segments {
		q.Add(fmt.Sprint("s", i), segment)
	}
	for i, e := range outputs {
		q.Add(fmt.Sprint("a", i), e)
	}
	if q.GroupBy = len(b.segments) + len(b.listing); len(b.segments) > 0 {
		q.Limit = b.MaxSegments + 1
		for _, t := range b.listing {
			q.Limit += (b.MaxSegments + 1) * int(t.Aggregate.Param.Int())
		}
	}
	q.Repeat, q.FewGroups = !b.options.allows(Share), b.weight == nil
	return q
}

// stageWindows moves each window in the expressions into a subquery, above those of the windows that it uses.
func stageWindows(input *dialects.Query, exprs []*metrics.Expr) (*dialects.Query, []*metrics.Expr) {
	var stages []*dialects.Query
	stageOf := map[string]int{} // of each window's field, from 1
	stager := metrics.Rewriter{Done: map[metrics.Key]*metrics.Expr{}, Step: func(e *metrics.Expr) *metrics.Expr {
		if e.Op != metrics.OpOver {
			return e
		}
		stage := 0
		metrics.Walk(func(used *metrics.Expr) bool {
			if used.Op == metrics.OpField {
				stage = max(stage, stageOf[used.Text])
			}
			return true
		}, e)
		if stage == len(stages) {
			stages = append(stages, &dialects.Query{})
		}
		field := stages[stage].Add(fmt.Sprint("v", len(stageOf)), e)
		stageOf[field.Text] = stage + 1
		return field
	}}
	exprs = metrics.Map(exprs, stager.Rewrite)
	for _, stage := range stages {
		passed := metrics.Map(input.Select, func(o dialects.Output) dialects.Output {
			return dialects.Output{Name: o.Name, Expr: metrics.Field(o.Name, o.Expr.Type)}
		})
		stage.From, stage.Select = input, append(passed, stage.Select...)
		input = stage
	}
	return input, exprs
}
