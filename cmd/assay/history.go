package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics/spelling"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/report"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history JOB",
		Short:   "Show past values and verdicts from the store",
		Example: "  assay history taxi.toml\n  assay history taxi.toml --metric rows --from 2027-01-01\n  assay history taxi.toml --prune 365d",
		Args:    cobra.MatchAll(needs(1), cobra.MaximumNArgs(1)),
	}
	flags := cmd.Flags()
	format, vars, location := choiceFlag(cmd, "format", "what to print", "text", "json"), addVarFlag(cmd), addStoreFlag(cmd)
	source := flags.String("source", "*", "only the sources that fit this `pattern`")
	patterns := map[string]*string{
		checks.KindMetric: flags.String("metric", "", "only the metrics that fit this `pattern`"),
		checks.KindCheck:  flags.String("check", "", "only the checks that fit this `pattern`"),
	}
	from, to := addDateFlag(cmd, "from", "only runs about this date or later"), addDateFlag(cmd, "to", "only runs about this date or earlier")
	last := flags.Uint32("last", 30, "the most `runs` of each; with --from, all")
	prune := flags.String("prune", "", "drop the runs before this date, or older than this `age`, such as 90d")
	for _, filter := range []string{"source", "metric", "check", "from", "to", "last", "var"} { // it would seem to narrow what is dropped
		cmd.MarkFlagsMutuallyExclusive("prune", filter)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		j, err := job.Load(args[0])
		if err != nil {
			return err
		}
		stored, err := runner.OpenStore(j, runner.Options{Vars: vars, Store: *location})
		if err != nil {
			return err
		}
		defer stored.Close()
		if flags.Changed("prune") {
			before, err := pruneTime(*prune)
			if err != nil {
				return err
			}
			dropped, err := stored.Prune(cmd.Context(), before)
			if err == nil {
				fmt.Printf("Dropped %s of %s from before %s.\n", result.Plural(dropped, "run"), report.Printable(j.ID), before.Format(time.DateTime))
			}
			return err
		}
		if flags.Changed("from") && !flags.Changed("last") {
			*last = 1 << 30
		}
		end := cmp.Or(to.Time, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)).AddDate(0, 0, 1)
		all, err := stored.List(cmd.Context(), from.Time, end, int(max(*last, 1)))
		if err != nil {
			return err
		}
		all = slices.DeleteFunc(all, func(s result.Series) bool {
			narrowed := flags.Changed("metric") || flags.Changed("check")
			return !spelling.Fits(s.Source, *source) || narrowed && !spelling.Fits(s.ID, *patterns[s.Kind])
		})
		if format.value == "json" {
			return report.JSON(os.Stdout, map[string]any{"format": result.Format, "job": j.ID, "history": all})
		}
		return terminal().History(os.Stdout, j.ID, all)
	}
	return cmd
}

func pruneTime(text string) (time.Time, error) {
	if age, ok := checks.ParseDuration(text); ok {
		return time.Now().UTC().Add(-age), nil
	}
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return day, fmt.Errorf("--prune takes a date such as 2027-01-31 or an age such as 90d, not %q", text)
	}
	return day, nil
}
