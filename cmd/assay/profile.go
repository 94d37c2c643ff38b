package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/profile"
)

func (a *app) profileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile SOURCE",
		Short: "Describe every column of a source, and suggest checks",
		Long:  "Describe every column of a source, and suggest checks.\n\n" + sourceHelp,
		Example: "  assay profile trips.parquet --correlations --report trips.html\n" +
			"  assay profile warehouse#app.orders --suggest > orders.toml\n" +
			"  assay profile today.csv --against yesterday.csv",
		Args: cobra.MatchAll(needs(1), cobra.MaximumNArgs(1)),
	}
	act, flags, csv := action{flags: addRunFlags(cmd), text: terminal().Profiles, partial: true, status: brokenOrPassed}, cmd.Flags(), addCSVFlags(cmd)
	var choices profile.Options
	flags.StringSliceVar(&choices.Columns, "columns", nil, "only the `columns` that fit these names or patterns")
	flags.BoolVar(&choices.Correlations, "correlations", false, "also measure how the columns move, and go missing, together")
	flags.BoolVar(&choices.Approximate, "approximate", false, "estimate the statistics that need sorting or grouping")
	sample := flags.Uint32("sample", 0, "profile only about this many `rows`, drawn from the whole source")
	flags.BoolVar(&choices.NoValues, "no-values", false, "keep the values of cells out of the result")
	where := flags.String("where", "", "only the rows that meet this `condition`, in the engine's own SQL")
	against := flags.String("against", "", "also profile this `SOURCE`, and rank the columns by their drift")
	suggest := flags.Bool("suggest", false, "print a job of checks that hold today, in place of the profile")
	for _, other := range []string{"approximate", "sample", "against", "format"} { // checks must hold on all of one source's rows
		cmd.MarkFlagsMutuallyExclusive("suggest", other)
	}
	cmd.MarkFlagsMutuallyExclusive("approximate", "sample")
	act.perform = func(ctx context.Context, j *job.Job, options runner.Options) (*result.Job, error) {
		choices.Sample = int64(*sample)
		return runner.Profile(ctx, j, options, choices)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		j := &job.Job{ID: "profile", Dir: ".", Store: job.NoStore}
		names := []string{""}
		if *against != "" {
			args, names = append(args, *against), []string{result.Candidate, result.Baseline}
		}
		for i, text := range args {
			if _, err := addSide(j, names[i], text, *where, csv()); err != nil {
				return err
			}
		}
		if *suggest {
			act.partial, act.text = false, func(w io.Writer, res *result.Job) error { return choices.Job(j, res).Write(w) }
		}
		return a.adHoc(cmd.Context(), act, j)
	}
	return cmd
}
