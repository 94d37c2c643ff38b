package measure

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// Request asks for one metric on a table's rows.
type Request struct {
	// Source and Name say what the request is, in the log and in plans.
	Source, Name string
	Table        *dialects.Table
	// Where is the source's filter, and Filter the metric's own. Either may be nil.
	Where, Filter *metrics.Expr
	By            []*metrics.Expr
	MaxSegments   int
	Metric        *metrics.Metric
	// Examples asks for an example of any skipped cells, which takes one more scan if there are some.
	Examples bool
	// ExpectsZero says that the value is likely to be 0, which may be cheaper to confirm than to compute.
	ExpectsZero bool
	// indivisible spares the search for the requests that made a statement fail.
	indivisible bool
}

// Measurement answers a Request.
type Measurement struct {
	// Readings has one entry for each segment that has rows, in order. Without By it has exactly one.
	Readings []Reading
	Err      error
	// SQL is the statements that served it.
	SQL []string
}

// Reading is a metric's value in one segment.
type Reading struct {
	Segment     []metrics.Value
	Value       metrics.Value
	Approximate bool
	// Empty says that the metric reads rows, and there were none.
	Empty   bool
	Skipped []Skipped
}

// Skipped is the present cells of one column that a metric could not use.
type Skipped struct {
	metrics.Gap
	Count int64
	// Sample is one of them, if it was asked for.
	Sample metrics.Value
}

// Measure answers the requests with as few statements as it can. One that fails does not stop the others.
func (s *Session) Measure(ctx context.Context, requests []*Request) []Measurement {
	measurements := make([]Measurement, len(requests))
	position := map[*Request]int{}
	for i, request := range requests {
		position[request] = i
	}
	var wg sync.WaitGroup
	batches := s.batches(requests)
	s.loadFiles(ctx, batches)
	for _, joint := range s.rollUps(ctx, batches) {
		wg.Go(func() { joint.rollUp(ctx) })
	}
	wg.Wait()
	for _, b := range batches {
		wg.Go(func() {
			b.measure(ctx)
			for _, request := range b.requests {
				measurements[position[request]] = b.measurement(request)
				measurements[position[request]].SQL = b.statements(request)
			}
		})
	}
	wg.Wait()
	return measurements
}

// Planned is a statement that Measure would send.
type Planned struct {
	*plan.Statement
	Source, SQL string
	// Serves names the requests that need it.
	Serves []string
}

// Plan returns the statements that would answer the requests. It sends only probes.
func (s *Session) Plan(ctx context.Context, requests []*Request) (planned []Planned) {
	batches := s.batches(requests)
	for _, b := range append(s.rollUps(ctx, batches), batches...) {
		wants := b.wants()
		options := b.options(ctx, wants)
		for _, statement := range b.plan([]want{b.surveyed(wants, options)}, b.plain()) {
			statement.Purpose, statement.Choices = purposeSurvey, []string{plan.Bracket + ": a sample's quantiles, which then narrow what the statements of the exact ones sort"}
			planned = append(planned, Planned{Statement: statement, Source: b.source(), SQL: s.Dialect().SQL(statement.Query)})
		}
		for _, statement := range b.plan(wants, options) {
			if b.members != nil {
				statement.Choices = append(statement.Choices, plan.RollUp+": several segmentings are merged from this one, as a probe suggests few segments")
			}
			serves := metrics.Map(within(wants, statement.Needs), func(w want) string { return w.request.Name })
			planned = append(planned, Planned{statement, b.source(), s.Dialect().SQL(statement.Query), slices.Compact(serves)})
		}
	}
	return planned
}

// Supports returns why the engine cannot compute a metric, or nil.
func (s *Session) Supports(metric *metrics.Metric) (err error) {
	if lacks := s.Dialect().Lacks; len(lacks) > 0 {
		for _, a := range metric.Aggregates {
			metrics.Walk(func(e *metrics.Expr) bool {
				if reason, lacked := lacks[e.Op]; lacked {
					err = errors.New(reason)
				}
				return true
			}, a.Args...)
		}
	}
	return err
}

// batches groups the requests that can share statements.
func (s *Session) batches(requests []*Request) (all []*batch) {
	type identity struct {
		table       *dialects.Table
		where, by   metrics.Key
		maxSegments int
	}
	known := map[identity]*batch{}
	for _, r := range requests {
		id := identity{r.Table, r.Where.Key(), metrics.New(metrics.Expr{Args: r.By}).Key(), r.MaxSegments * min(len(r.By), 1)}
		if known[id] == nil {
			known[id] = s.newBatch()
			all = append(all, known[id])
		}
		known[id].requests = append(known[id].requests, r)
	}
	return all
}

// measurement finishes a request from the outcomes of its aggregates.
func (b *batch) measurement(r *Request) Measurement {
	if err := b.failures[r]; err != nil {
		return Measurement{Err: err}
	}
	readings, states := map[string]*Reading{}, map[string]metrics.States{}
	if len(r.Metric.Aggregates) == 0 {
		readings[""] = &Reading{}
	} else if len(r.By) == 0 {
		readings[""] = &Reading{Empty: true}
	}
	aggregates := slices.Clone(r.Metric.Aggregates)
	for _, gap := range r.Metric.Gaps {
		if gap.Example.Aggregate != nil {
			aggregates = append(aggregates, gap.Example.Aggregate)
		}
	}
	for _, a := range aggregates {
		for id, outcome := range b.outcomes[plan.Need{Aggregate: a, Filter: r.Filter}.Key()] {
			if states[id] == nil {
				readings[id], states[id] = &Reading{Segment: outcome.Segment}, metrics.States{}
			}
			states[id][a.Key()] = outcome.State
		}
	}
	for id, reading := range readings {
		reading.Value, reading.Approximate = r.Metric.Value(states[id]), r.Metric.Approximate(states[id])
		for _, gap := range r.Metric.Gaps {
			if n := gap.Cells(states[id]); n > 0 {
				reading.Skipped = append(reading.Skipped, Skipped{gap, n, gap.Sample(states[id])})
			}
		}
	}
	sorted := slices.SortedFunc(maps.Values(readings), func(a, b *Reading) int { return slices.CompareFunc(a.Segment, b.Segment, metrics.Value.Compare) })
	return Measurement{Readings: metrics.Map(sorted, func(r *Reading) Reading { return *r })}
}

func (b *batch) statements(r *Request) (all []string) {
	for _, a := range r.Metric.Aggregates {
		if sql := b.sql[plan.Need{Aggregate: a, Filter: r.Filter}.Key()]; sql != "" && !slices.Contains(all, sql) {
			all = append(all, sql)
		}
	}
	return all
}

// Same reports whether two metrics skipped the same cells.
func (s Skipped) Same(other Skipped) bool {
	return s.Column == other.Column && s.Problem == other.Problem && s.Count == other.Count
}
