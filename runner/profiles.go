package runner

import (
	"context"
	"errors"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/profile"
)

// Profile describes the job's source or, if it has two, both and how the first has drifted from the second.
// It runs none of the job's metrics and checks, and stores nothing.
func Profile(ctx context.Context, j *job.Job, options Options, choices profile.Options) (*result.Job, error) {
	r, mistakes := newRun(j, options)
	defer r.close()
	sources := r.openSources(ctx)
	if len(sources) != len(j.Sources) || len(sources) == 0 || len(sources) > 2 {
		mistakes = errors.New("a profile is of one table, or of one against another")
	}
	for _, s := range r.sources {
		if mistakes = errors.Join(mistakes, s.Validate()); len(sources) == 2 {
			s.checked.Name = s.label()
		}
	}
	if mistakes = errors.Join(j.Mistakes, mistakes); mistakes == nil {
		r.result.Profiles, mistakes = profile.Run(ctx, choices, sources...)
	}
	err := r.finish(mistakes)
	if choices.NoValues && len(sources) == 2 { // the statements that measure drift name values
		for i := range r.result.Queries {
			r.result.Queries[i].SQL = ""
		}
	}
	return r.result, err
}
