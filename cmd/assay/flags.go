package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
	"github.com/assay-dq/assay/runner"
)

// flagError adds the nearest flag to the error for an unknown one.
func flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var known []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, "--"+f.Name) })
	if unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("unknown flag -%s; put -- before an argument that starts with a minus sign", unknown.GetSpecifiedName())
	}
	return fmt.Errorf("%w%s", err, spelling.Hint("--"+unknown.GetSpecifiedName(), known))
}

// needs requires at least n arguments, and otherwise shows the usage line.
func needs(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < n {
			return fmt.Errorf("usage: %s\nsee %s --help", cmd.UseLine(), cmd.CommandPath())
		}
		return nil
	}
}

// choice is a flag with a few allowed values, the first of them the default.
type choice struct {
	value   string
	allowed []string
}

func choiceFlag(cmd *cobra.Command, name, usage string, allowed ...string) *choice {
	c := &choice{allowed[0], allowed}
	cmd.Flags().Var(c, name, usage+": "+strings.Join(allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return c
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return "word" }

func (c *choice) Set(value string) error {
	if c.value = strings.ToLower(value); !slices.Contains(c.allowed, c.value) {
		return errors.New("choose from " + strings.Join(c.allowed, ", "))
	}
	return nil
}

// date is a flag that is the zero time until it is set.
type date struct{ time.Time }

func addDateFlag(cmd *cobra.Command, name, usage string) *date {
	d := &date{}
	cmd.Flags().Var(d, name, usage)
	return d
}

func (*date) String() string { return "" }

func (*date) Type() string { return "yyyy-MM-dd" }

func (d *date) Set(text string) (err error) {
	if d.Time, err = time.Parse(time.DateOnly, text); err != nil {
		return errors.New("write a date like 2027-01-31")
	}
	return nil
}

func addVarFlag(cmd *cobra.Command) map[string]string {
	vars := map[string]string{}
	cmd.Flags().Func("var", "set a variable, as `NAME=VALUE` (repeatable)", func(pair string) error {
		name, value, ok := strings.Cut(pair, "=")
		if vars[name] = value; !ok || name == "" {
			return errors.New("write NAME=VALUE")
		}
		return nil
	})
	return vars
}

func addStoreFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("store", "", "the `store` in place of the job's: a file, a postgres:// URL or none")
}

func addFailingRowsFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("failing-rows", "", "write all the failing rows of each check, as CSV, into this `folder`")
}

// runFlags are the flags of the commands that read sources.
type runFlags struct {
	format        *choice
	reports       []string
	timeout       time.Duration
	verbose       bool
	vars          map[string]string
	referenceDate *date
	referenceTime time.Time
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	f := addPlanFlags(cmd, "junit", "markdown", "csv")
	cmd.Flags().StringArrayVar(&f.reports, "report", nil, "also write this `file`: .html, .xlsx, .json, .xml (JUnit), .md or .csv (repeatable)")
	return f
}

func addPlanFlags(cmd *cobra.Command, moreFormats ...string) *runFlags {
	f := &runFlags{
		format: choiceFlag(cmd, "format", "what to print", append([]string{"text", "json"}, moreFormats...)...), vars: addVarFlag(cmd),
		referenceDate: addDateFlag(cmd, "reference-date", "the day that the run is about"),
	}
	cmd.Flags().DurationVar(&f.timeout, "timeout", 0, "stop after this long, such as 10m")
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "log each statement, with its time, to standard error")
	cmd.Flags().Func("reference-time", "the `time` that the run is about, in ISO 8601 (default: now)", func(text string) error {
		t, err := metrics.ParseValue(text, metrics.TimestampType)
		if f.referenceTime = t.Time(); err != nil {
			return errors.New("write a time like 2027-01-31T06:00:00Z")
		}
		return nil
	})
	cmd.MarkFlagsMutuallyExclusive("reference-date", "reference-time")
	return f
}

func (f *runFlags) options() runner.Options {
	options := runner.Options{Vars: f.vars, ReferenceTime: cmp.Or(f.referenceDate.Time, f.referenceTime), WholeDay: !f.referenceDate.IsZero()}
	if f.verbose {
		options.Log = logStatement
	}
	return options
}

func (f *runFlags) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("timed out: the run took longer than --timeout %s", f.timeout))
}

// addFailOn adds --fail-on, and returns the function that gives a result its exit status.
func addFailOn(cmd *cobra.Command) func(*result.Job) int {
	var failOn []string
	cmd.Flags().StringSliceVar(&failOn, "fail-on", nil, "also exit 1 on checks with this `status`: warn, skip")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for _, status := range failOn {
			if !slices.Contains([]result.Status{result.Fail, result.Warn, result.Skip}, result.Status(status)) {
				return fmt.Errorf("--fail-on takes warn or skip, not %q", status)
			}
		}
		return nil
	}
	return func(j *result.Job) int {
		switch {
		case j.Status == result.Error:
			return exitBroken
		case j.Status == result.Fail, slices.ContainsFunc(failOn, func(status string) bool { return j.Count(result.Status(status)) > 0 }):
			return exitFailed
		}
		return exitPassed
	}
}

// addCSVFlags adds the flags that override what is detected about a CSV file.
func addCSVFlags(cmd *cobra.Command) func() dialects.CSV {
	var csv dialects.CSV
	flags := cmd.Flags()
	flags.StringVar(&csv.Delimiter, "delimiter", "", "CSV: the `text` between cells")
	flags.StringVar(&csv.Encoding, "encoding", "", "CSV: the `encoding`: utf-8, latin-1 or utf-16")
	flags.StringVar(&csv.Decimal, "decimal", "", "CSV: the decimal `sign`, . or ,")
	flags.StringVar(&csv.EmptyRows, "empty-rows", "", "CSV: `keep` or skip the rows that have only delimiters")
	flags.StringArrayVar(&csv.Nulls, "nulls", nil, "CSV: a `text` that stands for a missing cell (repeatable)")
	types := flags.StringArray("types", nil, "CSV: a column's type, as `NAME=TYPE` (repeatable)")
	header := flags.Bool("header", true, "CSV: whether the first row names the columns")
	skip := flags.Int("skip", 0, "CSV: the `lines` above the header")
	return func() dialects.CSV {
		if flags.Changed("header") {
			csv.Header = header
		}
		if flags.Changed("skip") {
			csv.Skip = skip
		}
		for _, pair := range splitLists(*types) {
			if csv.Types == nil {
				csv.Types = map[string]string{}
			}
			name, kind, _ := strings.Cut(pair, "=")
			csv.Types[name] = kind
		}
		return csv
	}
}

// splitLists cuts each value at the commas that are outside brackets and quotes.
func splitLists(values []string) (items []string) {
	for _, value := range values {
		depth, quote, start := 0, rune(0), 0
		for i, r := range value + "," {
			switch {
			case r == ',' && (depth == 0 && quote == 0 || i == len(value)):
				items, start = append(items, strings.TrimSpace(value[start:i])), i+1
			case r == quote:
				quote = 0
			case quote == 0 && (r == '\'' || r == '"'):
				quote = r
			case quote == 0:
				depth += map[rune]int{'(': 1, ')': -1}[r]
			}
		}
	}
	return items
}
