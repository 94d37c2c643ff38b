package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/assay-dq/assay/runner/job/checkita"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "checkita FILE",
		Short: "Print a Checkita job as an Assay job",
		Long: "Print a Checkita job as an Assay job. What cannot be translated is named with its line, and the exit status is then 2.\n" +
			"A substitution that neither the file nor --var sets becomes a variable of the job.",
		Example: "  assay import checkita job.conf > job.toml\n  assay import checkita job.conf --var env=prod --date-format yyyyMMdd",
		Args:    cobra.MatchAll(needs(1), cobra.MaximumNArgs(1)),
	}
	options := checkita.Options{Vars: addVarFlag(cmd)}
	cmd.Flags().StringVar(&options.DateFormat, "date-format", checkita.DefaultDateFormat, "the `format` of ${referenceDate}, from Checkita's settings")
	cmd.Flags().BoolVar(&options.OnlyCritical, "only-critical", false, "make warnings of the checks that lack isCritical")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		j, err := checkita.Import(args[0], options)
		if j == nil {
			return err
		}
		return errors.Join(err, j.WriteWithURLs(os.Stdout))
	}
	parent := &cobra.Command{Use: "import checkita FILE", Short: "Print another tool's job as an Assay job", Args: cobra.MatchAll(needs(1), cobra.NoArgs)}
	parent.Run = func(*cobra.Command, []string) {} // without it, cobra would not check the arguments
	parent.AddCommand(cmd)
	return parent
}
