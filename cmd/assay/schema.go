package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/report"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of job files, for an editor's completion",
		Example: "  assay schema > job.schema.json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return report.JSON(os.Stdout, job.Schema()) },
	}
}
