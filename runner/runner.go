// Package runner runs jobs. It is Assay's Go API:
//
//	j, err := job.Load("taxi.toml")
//	...
//	res, err := runner.Run(ctx, j, runner.Options{})
package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/report"
	"github.com/assay-dq/assay/runner/store"
)

// Options are the choices of one run. The zero value runs the whole job, about the present.
type Options struct {
	// Vars override the job's [vars] and the environment's ASSAY_VAR_<NAME>.
	Vars map[string]string
	// ReferenceTime is the time that the run is about; the zero time is the run's start.
	ReferenceTime time.Time
	// WholeDay says that the run is about ReferenceTime's whole day, so freshness is measured to its end.
	WholeDay bool
	// Only, if not empty, names the sources to run.
	Only []string
	// Store, if set, replaces the job's. A path starts from the working folder.
	Store string
	// Points is how many earlier verdicts each check gets as its History.
	Points int
	// FailingRows, if set, is a folder that gets all the failing rows of each check, as CSV.
	FailingRows string
	// DifferingRows, if set, is a CSV file that gets all the rows in which a diff's sides differ.
	DifferingRows string
	// Progress, if set, is told how many of the statements known so far are done.
	Progress func(done, total int)
	// Log, if set, is told of each statement as it ends.
	Log func(result.Query)
	// Rules forces the planner's rules on or off by name. It changes the speed, never a value.
	Rules map[string]bool

	backfill bool
}

// Run measures and checks a job, stores the result, and sends its notifications.
//
// A metric, check or source that cannot be run is an error inside the result, and the rest still
// run. Run itself fails only if the job as a whole is wrong; its error then lists all the mistakes
// that it could find, and the result is the same list with the status "error".
func Run(ctx context.Context, j *job.Job, options Options) (*result.Job, error) {
	r, mistakes := newRun(j, options)
	defer r.close()
	with, err := r.checkOptions()
	var records []checks.Record
	err = r.execute(ctx, errors.Join(mistakes, err), func(suite *checks.Suite) error {
		with.Patterns = r.patterns
		records = suite.Run(ctx, r.result, with)
		records = append(records, r.runPairs(ctx)...)
		return nil
	})
	r.conclude(ctx, records)
	return r.result, err
}

// NotRun is the result of a job that could not be started, for the reports that list it among others.
func NotRun(id string, reference time.Time, reason error) *result.Job {
	return &result.Job{Format: result.Format, Job: id, ReferenceTime: reference.UTC(), Status: result.Error, Errors: []string{reason.Error()}}
}

func (r *run) checkOptions() (with checks.Options, err error) {
	if with.Points = r.options.Points; r.store != nil {
		with.History = r.store
	}
	if attachesPage(r.job) {
		with.Points = max(with.Points, report.HistoryPoints)
	}
	if r.options.DifferingRows != "" {
		err = report.Writable(r.options.DifferingRows)
	}
	if r.options.FailingRows == "" || err != nil {
		return with, err
	}
	folder, err := report.NewRowFolder(r.options.FailingRows)
	with.FailingRows = func(source, check string, columns []string) (checks.RowWriter, string, error) {
		parts := []string{r.job.ID, source, check}
		if r.options.WholeDay {
			parts = append(parts, r.options.ReferenceTime.Format(time.DateOnly))
		}
		return folder.Create(parts, columns)
	}
	return with, err
}

// Plan checks a job against the live schemas, and returns the statements that Run would send
// as the last of the result's Queries. It reads no rows, other than a probe's.
func Plan(ctx context.Context, j *job.Job, options Options) (*result.Job, error) {
	r, mistakes := newRun(j, options)
	defer r.close()
	return r.result, r.execute(ctx, mistakes, func(suite *checks.Suite) error {
		mistakes := suite.Mistakes(ctx)
		r.result.Queries = suite.Plan(ctx)
		return mistakes
	})
}

// run is the state of one job while it runs.
type run struct {
	job     *job.Job
	options Options
	vars    syntax.Variables
	log     *measure.Log
	result  *result.Job

	start time.Time
	store *store.Store // nil if there is none

	sources  []*source
	named    map[string]*source
	patterns []checks.Pattern

	mu       sync.Mutex
	sessions map[string]func() (*measure.Session, error)
	opened   []*measure.Session
}

func newRun(j *job.Job, options Options) (r *run, mistakes error) {
	start := time.Now()
	if options.ReferenceTime.IsZero() {
		options.ReferenceTime = start
	}
	options.ReferenceTime = options.ReferenceTime.UTC().Truncate(time.Microsecond)
	r = &run{
		job: j, options: options, start: start, log: &measure.Log{Progress: options.Progress},
		result:   &result.Job{Format: result.Format, Job: j.ID, ReferenceTime: options.ReferenceTime},
		sessions: map[string]func() (*measure.Session, error){},
	}
	if options.Log != nil {
		r.log.Ended = func(sent measure.Sent) { options.Log(asQuery(sent)) }
	}
	var varsErr, storeErr error
	r.vars, varsErr = variables(j, options)
	r.store, storeErr = r.findStore()
	return r, errors.Join(varsErr, storeErr)
}

// execute acts on the compiled job, unless it has mistakes. Then it looks for all the others too.
func (r *run) execute(ctx context.Context, mistakes error, act func(*checks.Suite) error) error {
	suite := checks.Compile(r.openSources(ctx), r.job.Checks, r.vars, r.store != nil || mistakes != nil)
	if mistakes = errors.Join(r.job.Validate(), mistakes, r.checkOnly()); mistakes != nil {
		mistakes = errors.Join(mistakes, suite.Mistakes(ctx))
	} else {
		mistakes = act(suite)
	}
	return r.finish(mistakes)
}

func (r *run) checkOnly() error {
	names := append(metrics.Map(r.job.Sources, func(s *job.Source) string { return s.Name }), metrics.Map(r.sources, func(s *source) string { return s.Name })...)
	return errors.Join(metrics.Map(r.options.Only, func(name string) error {
		if slices.Contains(names, name) {
			return nil
		}
		return fmt.Errorf("--only: the job has no source %q%s", name, spelling.Hint(name, slices.Compact(slices.Sorted(slices.Values(names)))))
	})...)
}

func asQuery(sent measure.Sent) result.Query {
	return result.Query{Source: sent.Source, Purpose: sent.Purpose, SQL: sent.SQL, Seconds: sent.Elapsed.Seconds()}
}

// finish adds what the sources have to say, and the statements that were sent. Given mistakes, it returns all that there are.
func (r *run) finish(mistakes error) error {
	failed := mistakes != nil
	notes := slices.Clone(r.job.Notes)
	for _, s := range r.sources {
		mistakes = errors.Join(mistakes, s.mistakes)
		if s.rows != nil && s.From == "" {
			notes = append(notes, metrics.Map(s.rows.Table.Notes, func(text string) result.Note { return result.Note{Source: s.Name, Message: text} })...)
		}
	}
	r.result.Notes = append(notes, r.result.Notes...)
	r.result.AddErrors(checks.Problems(mistakes)...)
	r.result.Queries = append(metrics.Map(r.log.Sent(), asQuery), r.result.Queries...)
	r.result.Seconds = time.Since(r.start).Seconds()
	if r.result.Conclude(); failed {
		return errors.Join(metrics.Map(r.result.Errors, errors.New)...)
	}
	return nil
}
