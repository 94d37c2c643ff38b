package runner

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/notify"
	"github.com/assay-dq/assay/runner/store"
)

// finishingTime is what saving and delivering may take. It is theirs alone, as a run that timed out is worth both.
const finishingTime = 3 * time.Minute

// conclude stores the run, and tells of it.
func (r *run) conclude(ctx context.Context, records []checks.Record) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishingTime)
	defer cancel()
	event := notify.Event{Job: r.result}
	if r.store != nil && len(r.job.Notify) > 0 {
		event.Before, _ = r.store.LastStatus(ctx, r.options.ReferenceTime) // saving reports a store that fails
	}
	if r.store != nil {
		r.addError(r.store.Save(ctx, store.Run{Result: r.result, Records: records, Metadata: r.job.Metadata, WithRows: r.job.StoreRows}))
	}
	if !r.options.backfill {
		r.addError(r.notify(ctx, event))
	}
}

func (r *run) addError(err error) {
	r.result.AddErrors(checks.Problems(err)...)
	r.result.Conclude()
}

// notify fills in even the targets that are not told, so that an unset secret shows before it is needed.
func (r *run) notify(ctx context.Context, event notify.Event) error {
	return errors.Join(metrics.Map(r.job.Notify, func(written *notify.Target) error {
		target, errs := *written, []error{written.Validate()}
		expand := func(text string) string {
			text, err := r.secrets().Expand(text)
			errs = append(errs, written.Place.Wrap(err))
			return text
		}
		target.URL, target.Password, target.From = expand(target.URL), expand(target.Password), expand(target.From)
		target.Dir = r.job.Dir
		target.To = metrics.Map(strings.Split(strings.Join(metrics.Map(target.To, expand), ","), ","), strings.TrimSpace)
		if err := errors.Join(errs...); err != nil || !target.Wants(event) {
			return err
		}
		return target.Send(ctx, event)
	})...)
}

func attachesPage(j *job.Job) bool {
	return slices.ContainsFunc(j.Notify, func(t *notify.Target) bool { return slices.Contains(t.Attach, "html") })
}

// TryNotifications sends a trial to each of a job's targets.
func TryNotifications(ctx context.Context, j *job.Job, options Options) error {
	r, mistakes := newRun(j, options)
	if len(j.Notify) == 0 && j.Mistakes == nil {
		return j.Place.Errorf("the job has no [[notify]]")
	}
	if err := errors.Join(j.Mistakes, mistakes); err != nil {
		return err
	}
	r.result.Status = result.Pass
	return r.notify(ctx, notify.Event{Job: r.result, Trial: true})
}
