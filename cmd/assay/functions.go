package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-dq/assay/runner/report"
)

func functionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "functions [NAME]",
		Short:   "List the metrics and functions, with an example of each",
		Example: "  assay functions\n  assay functions regex_match",
		Args:    cobra.MaximumNArgs(1),
	}
	format := choiceFlag(cmd, "format", "what to print", "text", "json", "markdown")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		entries, err := report.Catalogue(strings.Join(args, ""))
		switch {
		case err != nil:
			return err
		case format.value == "json":
			return report.JSON(os.Stdout, entries)
		case format.value == "markdown":
			return report.FunctionsMarkdown(os.Stdout, entries)
		}
		return terminal().Functions(os.Stdout, entries)
	}
	return cmd
}
