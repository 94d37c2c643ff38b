package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/runner/job"
)

// Backfill runs a job for each date from one to another, oldest first, and hands over each result as Run returns it.
// It stops early only if the job as a whole is wrong, or it is cancelled. Either way its last result is an error.
func Backfill(ctx context.Context, j *job.Job, options Options, from, to time.Time, each func(*result.Job, error)) {
	options.WholeDay, options.backfill = true, true
	for day := from; !day.After(to); day = day.AddDate(0, 0, 1) {
		if ctx.Err() != nil {
			err := fmt.Errorf("the dates from %s on were not run: %w", day.Format(time.DateOnly), context.Cause(ctx))
			each(NotRun(j.ID, day, err), err)
			return
		}
		options.ReferenceTime = day
		res, err := Run(ctx, j, options)
		if each(res, err); err != nil {
			return
		}
	}
}
