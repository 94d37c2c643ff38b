package measure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// batch is the requests for one table, filter and segmenting.
type batch struct {
	session  *Session
	requests []*Request
	// members are the batches that a joint one works for, and covered the needs that one meets for this.
	members []*batch
	covered map[plan.NeedKey]bool

	mu       sync.Mutex
	outcomes map[plan.NeedKey]map[string]plan.Outcome
	sql      map[plan.NeedKey]string
	failures map[*Request]error

	checkSource sync.Once
	sourceErr   error
}

// want is some of a request's needs.
type want struct {
	request *Request
	needs   []plan.Need
}

func (b *batch) source() string { return b.requests[0].Source }

func (s *Session) newBatch() *batch {
	return &batch{
		session: s, covered: map[plan.NeedKey]bool{}, outcomes: map[plan.NeedKey]map[string]plan.Outcome{},
		failures: map[*Request]error{}, sql: map[plan.NeedKey]string{},
	}
}

// wants lists what the batch must compute itself.
func (b *batch) wants() []want {
	all := b.allWants()
	return within(all, slices.DeleteFunc(b.of(all).Needs, func(need plan.Need) bool { return b.covered[need.Key()] }))
}

func (b *batch) allWants() []want {
	return metrics.Map(b.requests, func(r *Request) want {
		return want{r, metrics.Map(r.Metric.Aggregates, func(a *metrics.Aggregate) plan.Need {
			return plan.Need{Aggregate: a, Filter: r.Filter, Unexpected: r.ExpectsZero}
		})}
	})
}

// within returns the parts of the wants that are among the needs.
func within(wants []want, among []plan.Need) (served []want) {
	keys := map[plan.NeedKey]bool{}
	for _, need := range among {
		keys[need.Key()] = true
	}
	for _, w := range wants {
		if needs := slices.DeleteFunc(slices.Clone(w.needs), func(n plan.Need) bool { return !keys[n.Key()] }); len(needs) > 0 {
			served = append(served, want{w.request, needs})
		}
	}
	return served
}

func (b *batch) of(wants []want) plan.Batch {
	r := b.requests[0]
	needs := slices.Concat(metrics.Map(wants, func(w want) []plan.Need { return w.needs })...)
	return plan.Batch{Table: r.Table, Where: r.Where, By: r.By, MaxSegments: r.MaxSegments, Needs: needs}
}

func (b *batch) plan(wants []want, options plan.Options) []*plan.Statement {
	return plan.Plan(b.of(wants), b.session.Dialect().Capabilities, options)
}

// options gathers evidence, where that could change the plan.
func (b *batch) options(ctx context.Context, wants []want) plan.Options {
	options := plan.Options{Rules: b.session.Rules}
	var probe *plan.Probe
	if b.requests[0].Table.MayBeStored() && b.members == nil {
		probe = plan.NewProbe(b.of(wants), b.session.Dialect().Capabilities, options)
	}
	if probe != nil || plan.WantsSize(b.of(wants)) {
		options.Evidence = b.evidence(ctx, probe)
	}
	return options
}

// evidence is the table's size and what the probe, which may be nil, finds. A table that is computed on each
// read gets none, and so no extra scans. A failed look-up only leaves the plain plan.
func (b *batch) evidence(ctx context.Context, probe *plan.Probe) *plan.Evidence {
	s, table := b.session, b.requests[0].Table
	if probe == nil && s.Dialect().SizesUnknown {
		return nil
	}
	switch storage := s.Storage(ctx, b.source(), table); {
	case !storage.Stored:
	case probe == nil, storage.Rows > 0 && storage.Rows < plan.SmallTable:
		return &plan.Evidence{Rows: storage.Rows}
	default:
		if rows, err := s.rows(ctx, b.source(), purposeProbe, probe.Query); err == nil && len(rows) == 1 {
			return probe.Read(rows[0], storage.Rows)
		}
	}
	return nil
}

func (b *batch) measure(ctx context.Context) {
	wants := b.wants()
	options := b.options(ctx, wants)
	options.Bounds = b.survey(ctx, b.surveyed(wants, options))
	b.run(ctx, wants, options, "")
	var examples []want
	for _, r := range b.requests {
		if !r.Examples || len(r.Metric.Gaps) == 0 {
			continue
		}
		// A failure here must not undo the measurement, so it is laid on a copy of the request.
		w := want{request: new(*r)}
		for _, reading := range b.measurement(r).Readings {
			for _, skipped := range reading.Skipped {
				if skipped.Example.Aggregate != nil {
					w.needs = append(w.needs, plan.Need{Aggregate: skipped.Example.Aggregate, Filter: r.Filter})
				}
			}
		}
		examples = append(examples, w)
	}
	b.run(ctx, examples, b.plain(), purposeSamples)
}

// surveyed is what a first scan should find of a sample. Its failure is laid on a request of its own, and only costs time.
func (b *batch) surveyed(wants []want, options plan.Options) want {
	return want{&Request{Name: plan.Bracket}, plan.Survey(b.of(wants), b.session.Dialect().Capabilities, options)}
}

func (b *batch) survey(ctx context.Context, w want) map[plan.NeedKey]metrics.Value {
	if len(w.needs) == 0 {
		return nil
	}
	b.run(ctx, []want{w}, b.plain(), purposeSurvey)
	found := map[plan.NeedKey]metrics.Value{}
	for _, need := range w.needs {
		estimate, _ := b.outcomes[need.Key()][""].State.(metrics.Estimate)
		found[need.Key()] = estimate.Value
	}
	return found
}

func (b *batch) plain() plan.Options { return plan.Options{Rules: b.session.Rules}.Plain() }

// run plans and sends the wants. purpose, if not "", replaces the planner's.
func (b *batch) run(ctx context.Context, wants []want, options plan.Options, purpose string) {
	var wg sync.WaitGroup
	for _, statement := range b.plan(wants, options) {
		wg.Go(func() {
			doubtful, err := b.send(ctx, statement, cmp.Or(purpose, statement.Purpose))
			switch {
			case err != nil && b.members != nil:
				b.fail(wants, err)
			case err != nil:
				b.isolate(ctx, statement, within(wants, statement.Needs), err)
			case len(doubtful) > 0:
				b.run(ctx, within(wants, doubtful), options.Wary(), purposeRecheck)
			}
		})
	}
	wg.Wait()
}

// tooManySegments is a result past its bound.
type tooManySegments int

func (limit tooManySegments) Error() string {
	return fmt.Sprintf("there are more than %d segments; group by fewer values, or raise max_segments", int(limit))
}

// send keeps a statement's outcomes, and returns the needs that must be computed again.
func (b *batch) send(ctx context.Context, statement *plan.Statement, purpose string) (doubtful []plan.Need, err error) {
	rows, err := b.session.rows(ctx, b.source(), purpose, statement.Query)
	sql := b.session.Dialect().SQL(statement.Query)
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, need := range statement.Needs {
		b.sql[need.Key()] = sql
	}
	if err != nil {
		return nil, err
	}
	outcomes, segments := statement.Read(rows)
	if r := b.requests[0]; len(r.By) > 0 && segments > r.MaxSegments {
		return nil, tooManySegments(r.MaxSegments)
	}
	for i, need := range statement.Needs {
		b.outcomes[need.Key()] = outcomes[i]
	}
	return statement.Doubtful(rows), nil
}

// isolate finds the requests that made a statement fail, by halves, and answers the others.
func (b *batch) isolate(ctx context.Context, failed *plan.Statement, wants []want, err error) {
	plain := b.plain()
	_, crowded := err.(tooManySegments) //nolint:errorlint // send returns it bare
	filtersDiffer := slices.ContainsFunc(wants, func(w want) bool { return w.request.Filter.Key() != wants[0].request.Filter.Key() })
	switch {
	case rejected(err) && failed.Guessed:
		b.run(ctx, wants, plain, purposeIsolate)
		return
	case crowded && filtersDiffer, rejected(err) && len(wants) > 1 && !wants[0].request.indivisible && b.sourceWorks(ctx):
		var wg sync.WaitGroup
		for half := range slices.Chunk(wants, (len(wants)+1)/2) {
			wg.Go(func() { b.run(ctx, half, plain, purposeIsolate) })
		}
		wg.Wait()
		return
	}
	b.fail(wants, err)
}

func (b *batch) fail(wants []want, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, w := range wants {
		b.failures[w.request] = err
	}
}

// sourceWorks reports whether the rows can be counted at all. If not, no request is to blame.
func (b *batch) sourceWorks(ctx context.Context) bool {
	b.checkSource.Do(func() {
		rows := metrics.NewHandle[metrics.Tally](metrics.Aggregate{Kind: metrics.Count})
		statement := b.plan([]want{{needs: []plan.Need{{Aggregate: rows.Aggregate}}}}, plan.Options{})[0]
		_, b.sourceErr = b.session.rows(ctx, b.source(), purposeIsolate, statement.Query)
	})
	return b.sourceErr == nil
}
