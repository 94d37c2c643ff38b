package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/compare"
	"github.com/assay-dq/assay/checks/diff"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/report"
)

// pair is two sources to compare or diff. One that has a status already is not to be run.
type pair struct {
	result.Pair
	baseline, candidate *checks.Source
	ofPattern           bool
}

// side returns the sources that a name stands for, by their table's name; a single one is under "".
func (r *run) side(name string) (members map[string]*source, err error) {
	members = map[string]*source{}
	for _, s := range r.sources {
		if s.group != nil && s.group.Name == name {
			members[s.table[len(s.table)-1].Name] = s
		}
	}
	if len(members) == 0 && name != "" {
		if members[""], err = r.source(name); err == nil {
			err = members[""].unmatched
		}
	}
	return members, err
}

// pairs matches the two sides' sources: one with one, or those of two patterns by their tables' names.
func (r *run) pairs(p checks.Pairing) (all []pair) {
	whole := result.Pair{ID: cmp.Or(p.ID, p.Candidate), Description: p.Description}
	baselines, baselineErr := r.side(p.Baseline)
	candidates, err := r.side(p.Candidate)
	if err = errors.Join(baselineErr, err); err == nil && len(baselines) > 0 && (baselines[""] == nil) != (candidates[""] == nil) {
		err = errors.New("one side has tables and the other does not; give both a pattern, or neither")
	}
	if err != nil {
		whole.Status, whole.Message = result.Error, checks.Message(p.Place.Wrap(err))
		return []pair{{Pair: whole}}
	}
	add := func(table string, baseline, candidate *source) {
		found := pair{Pair: whole, ofPattern: table != ""}
		if table != "" {
			found.ID = strings.TrimPrefix(p.ID+"."+table, ".")
		}
		if baseline != nil {
			found.baseline, found.Baseline = baseline.checked, baseline.label()
		}
		if candidate != nil {
			found.candidate, found.Candidate = candidate.checked, candidate.label()
		}
		if p.Baseline != "" && (baseline == nil || candidate == nil) {
			found.Only = map[bool]string{true: result.Candidate, false: result.Baseline}[baseline == nil]
			found.Status, found.Message = result.Fail, "the table is only in the "+found.Only
		}
		if baseline != nil && r.selected(baseline) || candidate != nil && r.selected(candidate) {
			all = append(all, found)
		}
	}
	for table, candidate := range candidates {
		match := table
		for other := range baselines {
			if baselines[table] == nil && candidates[other] == nil && strings.EqualFold(other, table) {
				match = other
			}
		}
		add(table, baselines[match], candidate)
		delete(baselines, match)
	}
	for table, baseline := range baselines {
		add(table, baseline, nil)
	}
	slices.SortFunc(all, func(a, b pair) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// label says what a source is. One from the command line has what was typed as its description.
func (s *source) label() string {
	if s.Place.File == "" && s.group == nil {
		return cmp.Or(s.Description, s.Name)
	}
	return s.Name
}

// finish joins what a run found with the pair's names.
func (p pair) finish(found *result.Pair) {
	if p.Status == "" {
		p.Status, p.Message, p.Notes = found.Status, found.Message, found.Notes
	}
	*found = p.Pair
}

// runPairs runs the job's comparisons and diffs, and returns what to store of them. One that fails stops no other.
func (r *run) runPairs(ctx context.Context) (records []checks.Record) {
	var comparisons []*result.Comparison
	var diffs []*result.Diff
	var group errgroup.Group
	group.SetLimit(2 * job.DefaultMaxQueries)
	for _, definition := range r.job.Comparisons {
		for _, p := range r.pairs(definition.Pairing) {
			found := &result.Comparison{}
			comparisons = append(comparisons, found)
			group.Go(func() error {
				if p.Status == "" {
					*found = compare.Run(ctx, *definition, p.baseline, p.candidate, r.vars)
				}
				p.finish(&found.Pair)
				return nil
			})
		}
	}
	_ = group.Wait() // none returns an error
	// A diff holds rows in memory, so they run one at a time.
	for _, definition := range r.job.Diffs {
		pairs := r.pairs(definition.Pairing)
		for _, p := range pairs {
			found := &result.Diff{}
			if diffs = append(diffs, found); p.Status == "" {
				*found = diff.Run(ctx, *definition, p.baseline, p.candidate, r.diffSink(p.ID, len(pairs)*len(r.job.Diffs) > 1))
			}
			p.finish(&found.Pair)
		}
	}
	for _, found := range comparisons {
		r.result.Comparisons, records = append(r.result.Comparisons, *found), append(records, compare.Records(*found)...)
	}
	for _, found := range diffs {
		r.result.Diffs = append(r.result.Diffs, *found)
	}
	return append(records, metrics.Map(r.result.Verdicts()[len(r.result.Checks):], checks.VerdictRecord)...)
}

// diffSink writes to the file that was asked for or, if there are several diffs, beside it.
func (r *run) diffSink(id string, several bool) diff.Sink {
	path := r.options.DifferingRows
	if ending := filepath.Ext(path); path == "" {
		return nil
	} else if several {
		path = fmt.Sprint(strings.TrimSuffix(path, ending), ".", report.FileName(id), ending)
	}
	return func(columns []string) (checks.RowWriter, error) { return report.CreateRows(path, columns) }
}

// Complete fills in the dimensions and metrics that the job's comparisons leave to the data.
// Those of patterns are left unset, as each table gets its own, and the job's Comment says so.
func Complete(ctx context.Context, j *job.Job, options Options) error {
	r, mistakes := newRun(j, options)
	defer r.close()
	return r.execute(ctx, mistakes, func(*checks.Suite) error {
		return errors.Join(metrics.Map(j.Comparisons, func(definition *compare.Definition) (err error) {
			switch pairs := r.pairs(definition.Pairing); {
			case len(pairs) == 0: // it is not selected
			case pairs[0].ofPattern:
				j.Comment = "Unless a comparison lists its dimensions and metrics, each table gets its own when the job runs."
			case pairs[0].Status != "":
				err = errors.New(pairs[0].Message)
			default:
				*definition, err = compare.Complete(ctx, *definition, pairs[0].baseline, pairs[0].candidate, r.vars)
			}
			return err
		})...)
	})
}
