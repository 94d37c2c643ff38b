package checks

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/metrics"
)

// roots lists the series that are reported or judged.
func (s *Suite) roots() []*series {
	return append(slices.Clone(s.reported), metrics.Map(s.checks, func(c *check) *series { return c.series })...)
}

// all is one series whose operands are the roots.
func (s *Suite) all() *series {
	return &series{operands: metrics.Map(s.roots(), func(root *series) operand { return operand{series: root} })}
}

// bySession groups the measured series by their connection.
func (s *Suite) bySession() (groups [][]*series) {
	s.all().measured(func(m *series) {
		i := slices.IndexFunc(groups, func(group []*series) bool { return group[0].session == m.session })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], m)
	})
	return groups
}

func requests(group []*series) []*measure.Request {
	return metrics.Map(group, func(m *series) *measure.Request { return m.request })
}

// Mistakes returns all that is wrong with the suite, as far as it shows without reading any rows.
func (s *Suite) Mistakes(ctx context.Context) error {
	s.all().measured(func(m *series) {
		if r := m.request; r.Filter != nil {
			m.err = m.scope.Place.WrapKey("where", m.session.CheckFilter(ctx, r.Source, r.Table, r.Filter))
		}
	})
	return errors.Join(metrics.Map(s.roots(), func(root *series) error {
		root.settle()
		return root.err
	})...)
}

// Plan returns the statements that Run would send.
func (s *Suite) Plan(ctx context.Context) (queries []result.Query) {
	for _, group := range s.bySession() {
		group = slices.DeleteFunc(group, func(m *series) bool { return m.err != nil })
		if len(group) == 0 {
			continue
		}
		for _, p := range group[0].session.Plan(ctx, requests(group)) {
			queries = append(queries, result.Query{Source: p.Source, Purpose: p.Purpose, SQL: p.SQL, Metrics: p.Serves, Choices: p.Choices, Scans: p.Scans})
		}
	}
	return queries
}

// measure starts the statements, on all connections at once.
func (s *Suite) measure(ctx context.Context) *sync.WaitGroup {
	wg := &sync.WaitGroup{}
	for _, group := range s.bySession() {
		wg.Go(func() {
			for i, measurement := range group[0].session.Measure(ctx, requests(group)) {
				group[i].record(measurement)
			}
		})
	}
	return wg
}

// Options are what a run has beside its sources.
type Options struct {
	// History may be nil. Points is how many earlier verdicts to add to each new one.
	History  History
	Points   int
	Patterns []Pattern
	// FailingRows, if set, gets all the failing rows of each check that has some.
	FailingRows RowFiles
}

// Run measures and judges. It adds the metrics, checks, notes and errors to the result, and returns what to store.
func (s *Suite) Run(ctx context.Context, into *result.Job, options Options) []Record {
	for _, c := range s.checks {
		c.measured(func(m *series) { m.request.Examples = m.request.Examples || !c.AllowSkipped })
	}
	wg := s.measure(ctx)
	historyErr := s.recall(ctx, options)
	wg.Wait()

	listed := slices.Clone(s.reported)
	s.all().walk(func(m *series) {
		if m.inline {
			listed = append(listed, m)
		}
	})
	into.Metrics = slices.Concat(metrics.Map(listed, (*series).results)...)
	errs := make([]error, len(s.checks))
	for i, c := range s.checks {
		c.judged = c.verdicts()
		if all := c.culprits(); len(all) > 0 {
			wg.Go(func() {
				if c.sample(ctx, all); options.FailingRows != nil {
					errs[i] = c.export(ctx, all, options.FailingRows)
				}
			})
		}
	}
	wg.Wait()
	into.Checks = slices.Concat(metrics.Map(s.checks, func(c *check) []result.Check { return c.judged })...)
	into.Notes = slices.Concat(into.Notes, s.notes(), s.omitted)
	s.all().measured(func(m *series) {
		into.NoteEngineError(m.engineErr)
		for _, reading := range m.readings {
			into.RowData = append(into.RowData, metrics.Map(reading.Skipped, example)...)
		}
	})
	into.AddErrors(Problems(errors.Join(slices.Concat(errs, s.gone, []error{historyErr})...))...)
	return s.records(listed, options)
}

// notes points out the sources and filters that had no rows, as zero counts pass on them,
// and the scopes that had no effect.
func (s *Suite) notes() (notes []result.Note) {
	seen := map[result.Note]bool{}
	add := func(source, message string) {
		if note := (result.Note{Source: source, Message: message}); !seen[note] {
			seen[note], notes = true, append(notes, note)
		}
	}
	const empty = "the source is empty: it has no rows"
	var filtered []*series
	s.all().measured(func(m *series) {
		switch hasRows := len(m.readings) > 0 && (len(m.by) > 0 || !m.readings[""].Empty); {
		case m.err != nil || hasRows:
		case m.scope.Where == "":
			add(m.request.Source, empty)
		default:
			filtered = append(filtered, m)
		}
	})
	for _, m := range filtered {
		if !seen[result.Note{Source: m.request.Source, Message: empty}] {
			add(m.request.Source, "no rows match where "+m.scope.Where)
		}
	}
	for _, root := range s.roots() {
		hasCall := root.request != nil || slices.ContainsFunc(root.operands, func(o operand) bool { return o.inline })
		if root.err == nil && !hasCall && (root.scope.Where != "" || len(root.scope.By) > len(root.by)) {
			add(root.source, root.id+": where and by have no effect, as they apply only to calls and a named metric keeps its own")
		}
	}
	return notes
}
