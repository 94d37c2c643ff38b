package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job/dbt"
)

func (a *app) dbtCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dbt [PROJECT_DIR]",
		Short: "Run a dbt project's tests, fused",
		Long: "Run a dbt project's tests, and the checks under its models' meta.assay, in place of dbt test.\n\n" +
			"It reads the manifest that dbt's last command wrote. not_null, unique, accepted_values and relationships\n" +
			"become metrics that share their scans. Any other test needs dbt compile first.",
		Example: "  dbt run && assay dbt --built\n  dbt compile && assay dbt --select 'orders+ tag:nightly' --report tests.html\n  assay dbt --suggest > job.toml",
		Args:    cobra.MaximumNArgs(1),
	}
	act := action{flags: addRunFlags(cmd), perform: runner.Run, text: terminal().Text, status: addFailOn(cmd)}
	flags, store, choices := cmd.Flags(), addStoreFlag(cmd), dbt.Options{}
	flags.StringVar(&choices.Connection, "connection", "", "a `URL`, or the NAME of ASSAY_CONN_<NAME>, in place of the profile")
	flags.StringVarP(&choices.Target, "target", "t", "", "the profile's `target` (default: its own choice)")
	flags.StringVar(&choices.ProfilesDir, "profiles-dir", "", "the `folder` of profiles.yml (default: the project's, the working one, or ~/.dbt)")
	flags.StringVar(&choices.TargetPath, "target-path", "", "the `folder` of manifest.json, from the project's (default: target)")
	flags.StringArrayVarP(&choices.Select, "select", "s", nil, "only the tests of this dbt `selector` (repeatable)")
	flags.StringArrayVar(&choices.Exclude, "exclude", nil, "not the tests of this dbt `selector` (repeatable)")
	flags.BoolVar(&choices.Built, "built", false, "only the tests of what dbt's last command built")
	flags.StringVar(&choices.RunResults, "run-results", "", "as --built, but by this copy of a run_results.json `file`")
	failingRows := addFailingRowsFlag(cmd)
	suggest := flags.Bool("suggest", false, "print the tests as a job file, and run nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		choices.Built = choices.Built || choices.RunResults != ""
		j, err := dbt.Read(append(args, ".")[0], choices)
		switch {
		case err != nil:
			return err
		case *suggest:
			return dbt.Suggest(os.Stdout, j)
		}
		return a.with(cmd.Context(), act.flags, func(ctx context.Context, options runner.Options) error {
			options.Store, options.FailingRows = *store, *failingRows
			a.do(ctx, act, j, options)
			return nil
		})
	}
	return cmd
}
