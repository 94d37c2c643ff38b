package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
)

// eachJob makes a command handle the job files that it is given. One that fails does not stop the next.
func (a *app) eachJob(cmd *cobra.Command, act action, handle func(context.Context, *job.Job, runner.Options) error) *cobra.Command {
	only, store := cmd.Flags().StringSlice("only", nil, "only this `source` (repeatable)"), addStoreFlag(cmd)
	cmd.Args = needs(1)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		return a.with(cmd.Context(), act.flags, func(ctx context.Context, options runner.Options) error {
			options.Only, options.Store = *only, *store
			for _, path := range paths {
				if dialects.Misplaced(path) != nil {
					return errors.New("a job file is needed, not a URL; to ask a table without one, use assay query URL#table")
				}
				if j, err := job.Load(path); err != nil {
					a.show(act, runner.NotRun(path, time.Now(), err), err)
				} else if err := handle(ctx, j, options); err != nil {
					return err
				}
			}
			return nil
		})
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
	failingRows := addFailingRowsFlag(cmd)
	outputRows := addOutputRowsFlag(cmd)
	from, to := addDateFlag(cmd, "from", "run for each date from this one, oldest first"), addDateFlag(cmd, "to", "and up to this one")
	cmd.MarkFlagsRequiredTogether("from", "to")
	cmd.MarkFlagsMutuallyExclusive("from", "reference-date", "reference-time")
	return a.eachJob(cmd, act, func(ctx context.Context, j *job.Job, options runner.Options) error {
		switch options.FailingRows, options.DifferingRows = *failingRows, *outputRows; {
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
	act := action{flags: addPlanFlags(cmd), perform: runner.Plan, text: terminal().Plan, partial: true, status: brokenOrPassed}
	return a.eachJob(cmd, act, func(ctx context.Context, j *job.Job, options runner.Options) error {
		a.do(ctx, act, j, options)
		return nil
	})
}

func notifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "notify JOB --test",
		Short:   "Send a trial to each of a job's [[notify]] targets",
		Example: "  assay notify taxi.toml --test",
		Args:    cobra.MatchAll(needs(1), cobra.MaximumNArgs(1)),
	}
	vars := addVarFlag(cmd)
	cmd.Flags().Bool("test", false, "send the trial")
	_ = cmd.MarkFlagRequired("test") // the flag exists
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		j, err := job.Load(args[0])
		if err == nil {
			err = runner.TryNotifications(cmd.Context(), j, runner.Options{Vars: vars, Store: job.NoStore})
		}
		if err == nil {
			fmt.Printf("Sent %s.\n", result.Plural(len(j.Notify), "trial"))
		}
		return err
	}
	return cmd
}
