package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/report"
)

// action is something to do with a job, and how to show its result as text.
type action struct {
	flags   *runFlags
	perform func(context.Context, *job.Job, runner.Options) (*result.Job, error)
	text    func(io.Writer, *result.Job) error
	// partial says that the text is worth showing even if the job has mistakes.
	partial bool
	status  func(*result.Job) int
}

// brokenOrPassed is the status of an action that judges nothing.
func brokenOrPassed(j *result.Job) int {
	if j.Status == result.Error {
		return exitBroken
	}
	return exitPassed
}

// do performs the action on one job, prints the result, and raises the exit status if need be.
func (a *app) do(ctx context.Context, act action, j *job.Job, options runner.Options) {
	var stop func()
	options.Progress, stop = showProgress(j.ID)
	res, err := act.perform(ctx, j, options)
	stop()
	a.show(act, res, err)
}

func (a *app) show(act action, res *result.Job, mistakes error) {
	var err error
	format := act.flags.format.value
	if format == "json" {
		err = report.JSON(os.Stdout, res)
	} else if format == "text" && (mistakes == nil || act.partial) {
		err = act.text(os.Stdout, res)
	}
	if documents[format] != nil || len(act.flags.reports) > 0 {
		a.results = append(a.results, res)
	}
	for _, err := range []error{mistakes, err} {
		if err != nil {
			a.complain(err)
		}
	}
	a.status = max(a.status, act.status(res))
}

// documents are the formats that hold all the results of a command, and so come at its end.
var documents = map[string]report.Format{"junit": report.JUnit, "markdown": report.Markdown, "csv": report.CSV}

// with refuses a report that cannot be written, lets work show its results, and then writes the documents.
func (a *app) with(ctx context.Context, f *runFlags, work func(context.Context, runner.Options) error) error {
	options := f.options()
	if err := errors.Join(metrics.Map(f.reports, func(path string) error {
		if _, err := report.FormatOf(path); err != nil {
			return err
		}
		return report.Writable(path)
	})...); err != nil {
		return err
	}
	if slices.ContainsFunc(f.reports, func(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".html") }) {
		options.Points = report.HistoryPoints
	}
	ctx, cancel := f.limit(ctx)
	defer cancel()
	if err := work(ctx, options); err != nil {
		return err
	}
	errs := metrics.Map(f.reports, func(path string) error { return report.Write(path, a.results) })
	if document := documents[f.format.value]; document != nil {
		errs = append(errs, document(os.Stdout, a.results))
	}
	return errors.Join(errs...)
}

// adHoc performs the action on a job that was made from flags.
func (a *app) adHoc(ctx context.Context, act action, j *job.Job) error {
	return a.with(ctx, act.flags, func(ctx context.Context, options runner.Options) error {
		a.do(ctx, act, j, options)
		return nil
	})
}
