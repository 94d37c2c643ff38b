package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/compare"
	"github.com/assay-dq/assay/checks/diff"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
)

const pairHelp = "\n\nEach side is a SOURCE. " + sourceHelp + "\nWith #schema.* on both sides, tables pair up by name."

// addPairFlags returns what makes a job of the two sides, or of the candidate alone.
func addPairFlags(cmd *cobra.Command) func(sources []string) (*job.Job, checks.Pairing, error) {
	where := cmd.Flags().String("where", "", "only the rows of both sides that meet this `condition`, in the engines' own SQL")
	rename := cmd.Flags().StringToString("rename", nil, "a column's name on each side, as `BASELINE=CANDIDATE` (repeatable)")
	cmd.Flag("rename").DefValue = "" // or the help shows []
	csv := addCSVFlags(cmd)
	return func(sources []string) (*job.Job, checks.Pairing, error) {
		j := &job.Job{ID: cmd.Name(), Dir: ".", Store: job.NoStore}
		pairing := checks.Pairing{Rename: *rename}
		names := []*string{&pairing.Baseline, &pairing.Candidate}
		for i, text := range sources {
			side := i + len(names) - len(sources)
			source, err := addSide(j, result.Sides[side], text, *where, csv())
			if err != nil {
				return nil, pairing, err
			}
			if *names[side] = source.Name; source.Tables == nil {
				pairing.ID = cmd.Name()
			}
		}
		return j, pairing, nil
	}
}

// addSide adds one of the sources that share their flags, of which only some may be CSV.
func addSide(j *job.Job, name, text, where string, csv dialects.CSV) (*job.Source, error) {
	source, err := j.AddSource(name, text)
	if err != nil {
		return nil, err
	}
	if source.Where = where; name == "" || source.File != "" && runner.MayBeCSV(source.File) {
		source.CSV = csv
	}
	return source, nil
}

var namedMetric = regexp.MustCompile(`(?s)^\s*([\pL\pN_ -]+?)\s*=\s*(.+)$`)

func (a *app) compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare [BASELINE] CANDIDATE",
		Short: "Compare metrics on two sources, overall and by dimension",
		Long:  "Compare metrics on two sources, overall and by dimension. With one source, describe it." + pairHelp,
		Example: "  assay compare prod#app.orders test#app.orders\n" +
			"  assay compare old.parquet new.parquet --metric 'clicks=sum(clicks)' --dimension country --threshold 0.01 --report clicks.xlsx",
		Args: cobra.MatchAll(needs(1), cobra.MaximumNArgs(2)),
	}
	act, build, flags := action{flags: addRunFlags(cmd), perform: runner.Run, text: terminal().Text, status: addFailOn(cmd)}, addPairFlags(cmd), cmd.Flags()
	given := flags.StringArray("metric", nil, "a metric, as `NAME=EXPRESSION` (repeatable; default: rows, distinct rows and sums)")
	dimensions := flags.StringArray("dimension", nil, "a `column`, or several with commas for their combinations (repeatable; default: those with few values)")
	threshold := flags.Float64("threshold", 0, "the `share` of the baseline's value by which the candidate's may differ")
	tolerance := flags.Float64("tolerance", 0, "the `amount` by which it may differ")
	allowSkipped := flags.Bool("allow-skipped", false, "let values agree even if cells could not be read")
	suggest := flags.Bool("suggest", false, "print the comparison as a job to edit, and do not run it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		j, pairing, err := build(args)
		if err != nil {
			return err
		}
		definition := &compare.Definition{Pairing: pairing, AllowSkipped: *allowSkipped, Margins: compare.Margins{Threshold: threshold, Tolerance: tolerance}}
		for _, text := range *given {
			m := &compare.Metric{Name: text, Value: text}
			if parts := namedMetric.FindStringSubmatch(text); parts != nil {
				m.Name, m.Value = parts[1], parts[2]
			}
			definition.Metrics = append(definition.Metrics, m)
		}
		for _, text := range *dimensions {
			if definition.Dimensions = append(definition.Dimensions, splitLists([]string{text})); text == "" {
				definition.Dimensions = [][]string{}
			}
		}
		if j.Comparisons = append(j.Comparisons, definition); !*suggest {
			return a.adHoc(cmd.Context(), act, j)
		}
		ctx, cancel := act.flags.limit(cmd.Context())
		defer cancel()
		if err := runner.Complete(ctx, j, act.flags.options()); err != nil {
			return err
		}
		return j.Write(os.Stdout)
	}
	return cmd
}

func addOutputRowsFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("output-rows", "", "write all the rows in which a diff's sides differ to this CSV `file`")
}

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff BASELINE CANDIDATE",
		Short: "Find the rows and columns in which two sources differ",
		Long:  "Find the rows and columns in which two sources differ." + pairHelp,
		Example: "  assay diff old.csv new.csv --key id\n" +
			"  assay diff postgres://reader@db/app#public.orders lake#app.orders --exclude loaded_at --tolerance amount=0.01",
		Args: cobra.MatchAll(needs(2), cobra.MaximumNArgs(2)),
	}
	act, build, flags := action{flags: addRunFlags(cmd), text: terminal().Text, status: addFailOn(cmd)}, addPairFlags(cmd), cmd.Flags()
	var definition diff.Definition
	flags.StringSliceVar(&definition.Key, "key", nil, "the `columns` that pair rows (default: the primary key)")
	flags.StringSliceVar(&definition.Columns, "columns", nil, "compare only these `columns`")
	flags.StringSliceVar(&definition.Exclude, "exclude", nil, "leave out the `columns` that fit these patterns")
	flags.StringToStringVar(&definition.Tolerance, "tolerance", nil, "how far a column may differ, as `COLUMN=0.01` or COLUMN=1% (repeatable)")
	cmd.Flag("tolerance").DefValue = ""
	flags.StringVar(&definition.TimestampPrecision, "timestamp-precision", "", "cut timestamps to this `unit`: "+strings.Join(diff.Precisions(), ", "))
	flags.Float64Var(&definition.MaxDifferenceShare, "max-difference-share", 0, "the `share` of distinct rows that may differ")
	flags.IntVar(&definition.MaxRows, "max-rows", 0, fmt.Sprintf("the most `rows` to fetch of each side before estimating (default %d)", diff.DefaultMaxRows))
	definition.Samples = flags.Int("samples", checks.DefaultSamples, "the `rows` to show of each kind of difference")
	outputRows := addOutputRowsFlag(cmd)
	act.perform = func(ctx context.Context, j *job.Job, options runner.Options) (*result.Job, error) {
		options.DifferingRows = *outputRows
		return runner.Run(ctx, j, options)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		j, pairing, err := build(args)
		if err != nil {
			return err
		}
		if !slices.Contains(diff.Precisions(), definition.TimestampPrecision) && flags.Changed("timestamp-precision") {
			return errors.New("--timestamp-precision takes one of " + strings.Join(diff.Precisions(), ", "))
		}
		definition.Pairing, j.Diffs = pairing, append(j.Diffs, &definition)
		return a.adHoc(cmd.Context(), act, j)
	}
	return cmd
}
