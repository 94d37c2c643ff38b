package main

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/report"
)

// action is something to do with a job, and how to show its result as text.
type action struct {
	flags   *runFlags
	perform func(context.Context, *job.Job, runner.Options) (*result.Job, error)
	text    func(io.Writer, *result.Job) error
	// partial says that the text is worth showing even if the job has mistakes.
	partial bool
	status  func(*result.Job) int
}

// do performs the action on one job, prints the result, and raises the exit status if need be.
func (a *app) do(ctx context.Context, act action, j *job.Job, options runner.Options) {
	var stop func()
	options.Progress, stop = showProgress(j.ID)
	res, err := act.perform(ctx, j, options)
	stop()
	a.show(act, res, err)
}

func (a *app) show(act action, res *result.Job, mistakes error) {
	var err error
	if act.flags.format.value == "json" {
		err = report.JSON(os.Stdout, res)
	} else if mistakes == nil || act.partial {
		err = act.text(os.Stdout, res)
	}
	for _, err := range []error{mistakes, err} {
		if err != nil {
			a.complain(err)
		}
	}
	a.status = max(a.status, act.status(res))
}

// eachJob makes a command handle the job files that it is given. One that fails does not stop the next.
func (a *app) eachJob(cmd *cobra.Command, act action, handle func(context.Context, *job.Job, runner.Options) error) *cobra.Command {
	only, store := cmd.Flags().StringSlice("only", nil, "only this `source` (repeatable)"), addStoreFlag(cmd)
	cmd.Args = needs(1)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		options := act.flags.options()
		options.Only, options.Store = *only, *store
		ctx, cancel := act.flags.context(cmd)
		defer cancel()
		for _, path := range paths {
			if j, err := job.Load(path); err != nil {
				unread := &result.Job{Format: result.Format, Job: path, ReferenceTime: time.Now().UTC(), Status: result.Error, Errors: []string{err.Error()}}
				a.show(act, unread, err)
			} else if err := handle(ctx, j, options); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run JOB...",
		Short:   "Run the metrics and checks of job files",
		Example: "  assay run taxi.toml\n  assay run taxi.toml --reference-date 2027-01-31 --var min_rows=500 --format json",
	}
	act := action{flags: addRunFlags(cmd), perform: runner.Run, text: terminal().Text, status: addFailOn(cmd)}
	failingRows := cmd.Flags().String("failing-rows", "", "write all the failing rows of each check, as CSV, into this `folder`")
	from, to := addDateFlag(cmd, "from", "run for each date from this one, oldest first"), addDateFlag(cmd, "to", "and up to this one")
	cmd.MarkFlagsRequiredTogether("from", "to")
	cmd.MarkFlagsMutuallyExclusive("from", "reference-date", "reference-time")
	return a.eachJob(cmd, act, func(ctx context.Context, j *job.Job, options runner.Options) error {
		switch options.FailingRows = *failingRows; {
		case from.After(to.Time):
			return errors.New("--from is after --to")
		case from.IsZero():
			a.do(ctx, act, j, options)
		default:
			runner.Backfill(ctx, j, options, from.Time, to.Time, func(res *result.Job, mistakes error) { a.show(act, res, mistakes) })
		}
		return nil
	})
}

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan JOB...",
		Short:   "Check a job against the live schema, and print the statements that it would run",
		Example: "  assay plan taxi.toml",
	}
	status := func(j *result.Job) int { return map[result.Status]int{result.Error: exitBroken}[j.Status] }
	act := action{flags: addRunFlags(cmd), perform: runner.Plan, text: terminal().Plan, partial: true, status: status}
	return a.eachJob(cmd, act, func(ctx context.Context, j *job.Job, options runner.Options) error {
		a.do(ctx, act, j, options)
		return nil
	})
}
