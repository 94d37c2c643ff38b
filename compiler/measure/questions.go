package measure

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// Questions collects calls of catalogue metrics that Assay makes itself, so that they are measured together.
type Questions struct {
	// Indivisible says that no answer is of use without the others.
	Indivisible bool
	requests    []*Request
	known       map[questionKey]int
	answers     []*Answer
}

type questionKey struct {
	table *dialects.Table
	call  metrics.Key
}

// Subject is the rows that a question is about.
type Subject struct {
	Source string
	Table  *dialects.Table
	Where  *metrics.Expr

	by       []*metrics.Expr // in a stack
	position int64
}

// Column is an expression on the rows of a subject.
type Column struct {
	Subject
	*metrics.Expr
}

// Stack returns the columns as parts of stacks, so that those of one type share their statements.
func (s Subject) Stack(exprs []*metrics.Expr) []Column {
	columns, byType := make([]Column, len(exprs)), map[metrics.Type][]int{}
	for i, x := range exprs {
		columns[i], byType[x.Type] = Column{s, x}, append(byType[x.Type], i)
	}
	for t, alike := range byType {
		for run := range slices.Chunk(alike, plan.MostStacked) {
			if len(run) == 1 || t.Kind.Opaque() || t.Kind == metrics.Null {
				continue
			}
			stack, position, cell := plan.Stack(s.Table, s.Where, metrics.Map(run, func(i int) *metrics.Expr { return exprs[i] }))
			for at, i := range run {
				columns[i] = Column{Subject{Source: s.Source, Table: stack, by: []*metrics.Expr{position}, position: int64(at)}, cell}
			}
		}
	}
	return columns
}

// Answer is a question's, once the questions have been put.
type Answer struct {
	metrics.Value
	Approximate bool
	Err         error

	request  int
	position int64
}

// Ask adds a call of a metric. Its parameters are pairs of a name and a value.
func (q *Questions) Ask(s Subject, name string, inputs []*metrics.Expr, parameters ...any) *Answer {
	call := metrics.Call{Inputs: metrics.Map(inputs, func(x *metrics.Expr) metrics.Input { return metrics.Input{Expr: x} })}
	for pair := range slices.Chunk(parameters, 2) {
		call.Arguments = append(call.Arguments, metrics.Argument{Name: fmt.Sprint(pair[0]), Values: []metrics.Value{metrics.TextValue(fmt.Sprint(pair[1]))}})
	}
	key := questionKey{s.Table, metrics.New(metrics.Expr{Text: fmt.Sprint(name, call.Arguments), Args: inputs, Filter: s.Where}).Key()}
	if _, asked := q.known[key]; !asked {
		metric, err := metrics.Lookup(name).Instantiate(call)
		if err != nil {
			return &Answer{Err: err}
		}
		if q.known == nil {
			q.known = map[questionKey]int{}
		}
		q.known[key] = len(q.requests)
		q.requests = append(q.requests, &Request{
			Source: s.Source, Name: name, Table: s.Table, Where: s.Where, By: s.by, MaxSegments: plan.MostStacked, Metric: metric, indivisible: q.Indivisible,
		})
	}
	q.answers = append(q.answers, &Answer{request: q.known[key], position: s.position})
	return q.answers[len(q.answers)-1]
}

// Put answers the questions, and returns the first error among the answers.
func (s *Session) Put(ctx context.Context, q *Questions) (err error) {
	measurements := s.Measure(ctx, q.requests)
	for _, answer := range q.answers {
		m := measurements[answer.request]
		at := slices.IndexFunc(m.Readings, func(r Reading) bool { return len(r.Segment) == 0 || r.Segment[0].Int() == answer.position })
		if answer.Err, err = m.Err, cmp.Or(err, m.Err); at >= 0 {
			answer.Value, answer.Approximate = m.Readings[at].Value, m.Readings[at].Approximate
		} else if m.Err == nil {
			answer.Value = q.requests[answer.request].Metric.Value(nil)
		}
	}
	return err
}

// Ask answers one question.
func (s *Session) Ask(ctx context.Context, subject Subject, name string, inputs ...*metrics.Expr) (metrics.Value, error) {
	var q Questions
	answer := q.Ask(subject, name, inputs)
	_ = s.Put(ctx, &q) // the answer has the error
	return answer.Value, answer.Err
}
