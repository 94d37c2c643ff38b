package main

import (
	"github.com/spf13/cobra"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
)

const sourceHelp = "SOURCE is a file, folder or glob (CSV, TSV, Parquet, JSON Lines), URL#schema.table, or\n" +
	"CONNECTION#schema.table with the URL in ASSAY_CONN_<CONNECTION>."

func (a *app) queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query SOURCE EXPRESSION...",
		Short: "Print values, and judge conditions, with no job file",
		Long:  "Print each expression's value, and judge each condition as a check.\n\n" + sourceHelp,
		Example: "  assay query trips.parquet 'row_count()' 'median_value(fare)' --by vendor\n" +
			"  assay query 'postgres://reader@localhost/nyc#public.trips' 'duplicate_values(trip_id) = 0'",
		Args: needs(2),
	}
	act := action{flags: addRunFlags(cmd), perform: runner.Run, text: terminal().Values, status: addFailOn(cmd)}
	by := cmd.Flags().StringArray("by", nil, "one value for each value of this `column` (repeatable)")
	where := cmd.Flags().String("where", "", "only the rows that meet this `condition`, in the engine's own SQL")
	timezone := cmd.Flags().String("timezone", "", "the `zone` of timestamps that have none (default UTC)")
	allowSkipped := cmd.Flags().Bool("allow-skipped", false, "let checks pass even if cells could not be read")
	maxSegments := cmd.Flags().Uint16("max-segments", job.DefaultMaxSegments, "the most `segments` that --by may give")
	csv := addCSVFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		j := &job.Job{ID: "query", Dir: ".", Store: job.NoStore, MaxSegments: int(*maxSegments)}
		source, err := j.AddSource("", args[0])
		if err != nil {
			return err
		}
		source.Where, source.Timezone, source.CSV = *where, *timezone, csv()
		for _, expression := range args[1:] {
			source.Expressions = append(source.Expressions,
				&checks.Check{Expect: expression, AllowSkipped: *allowSkipped, Scope: checks.Scope{By: splitLists(*by)}})
		}
		return a.adHoc(cmd.Context(), act, j)
	}
	return cmd
}
