// Package profile describes a source's columns, points out what is odd in them, and suggests checks.
// All its numbers are metrics of the catalogue, measured where the source lives.
package profile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/bind"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// Options are the choices of a profile. The zero value is an exact one of every column.
type Options struct {
	// Columns, if not empty, are the names or patterns of those to profile.
	Columns      []string
	Correlations bool
	// Approximate takes from a sample the statistics that need sorting or grouping.
	Approximate bool
	// Sample, if not 0, is about how many rows to profile.
	Sample int64
	// NoValues keeps the cells' values out of the result.
	NoValues bool
}

// profiler is the profile of one source while it is made.
type profiler struct {
	Options
	*result.Profile
	session *measure.Session
	// all is the rows that are described, and some those that the costly statistics are taken from.
	all, some measure.Subject
	// scale is how many rows each of some stands for.
	scale   float64
	columns []*column

	questions *measure.Questions
	pending   []func() // each takes an answer
	errs      []error
}

type column struct {
	*result.Column
	x *metrics.Expr
	// whole and sampled are the column on the profiler's all and some.
	whole, sampled measure.Column
}

// Run profiles a source, or two and how they differ. Where some statistics fail, it returns the others with the error.
func Run(ctx context.Context, options Options, sources ...*checks.Source) ([]*result.Profile, error) {
	profilers := make([]*profiler, len(sources))
	var group errgroup.Group
	for i, source := range sources {
		profilers[i] = &profiler{Options: options, Profile: &result.Profile{Source: source.Name, Alerts: []result.Alert{}}, questions: &measure.Questions{}}
		group.Go(func() error { return profilers[i].run(ctx, source) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if len(profilers) == 2 {
		drift(ctx, profilers[0], profilers[1])
	}
	var errs []error
	return metrics.Map(profilers, func(p *profiler) *result.Profile {
		if p.alert(); p.NoValues {
			p.dropValues()
		}
		errs = append(errs, p.errs...)
		return p.Profile
	}), errors.Join(errs...)
}

func (p *profiler) run(ctx context.Context, source *checks.Source) error {
	rows, session, err := source.Open()
	if err != nil {
		return err
	}
	p.session, p.all = session, measure.Subject{Source: rows.Name, Table: rows.Table, Where: rows.Where}
	if err := p.choose(rows); err != nil {
		return err
	}
	if len(p.columns) > 1 { // each takes several scans
		session.Load(ctx, rows.Name, rows.Table)
	}
	if err := p.chooseRows(ctx, rows.Table.Schema); err != nil {
		return err
	}
	for _, c := range p.columns {
		p.askStatistics(c)
	}
	p.put(ctx)
	for _, c := range p.columns {
		if p.MissingCells += c.Missing.Int(); c.Texts != nil {
			p.askAboutText(c)
		}
		if present := p.Present(c.Column); c.Distinct.Int() > present { // as an estimate may be
			c.Distinct = metrics.IntValue(present)
		}
		c.derive(p.scale)
	}
	p.askDuplicates()
	if p.Options.Correlations {
		p.correlate(ctx)
	}
	p.put(ctx)
	if !p.NoValues {
		p.fetchRows(ctx)
	}
	return context.Cause(ctx)
}

// choose lists the columns to profile.
func (p *profiler) choose(rows *bind.Source) error {
	names := rows.ColumnNames()
	fits := func(name, pattern string) bool { return name == pattern || spelling.Fits(name, pattern) }
	errs := metrics.Map(p.Options.Columns, func(pattern string) error {
		if slices.ContainsFunc(names, func(name string) bool { return fits(name, pattern) }) {
			return nil
		}
		return fmt.Errorf("%s has %w %q%s", rows.Name, bind.ErrNoColumn, pattern, spelling.Hint(pattern, names))
	})
	p.Profile.Columns = make([]result.Column, 0, len(names))
	for i, name := range names {
		if len(p.Options.Columns) > 0 && !slices.ContainsFunc(p.Options.Columns, func(pattern string) bool { return fits(name, pattern) }) {
			continue
		}
		x, _, err := rows.Column(name)
		if errs = append(errs, err); err != nil {
			continue
		}
		c := result.Column{Name: name, Kind: x.Type.Kind, TopValues: []result.Counted{}}
		if i < len(rows.Table.Schema) {
			c.NativeType = rows.Table.Schema[i].Native
		}
		p.Profile.Columns = append(p.Profile.Columns, c)
		p.columns = append(p.columns, &column{Column: &p.Profile.Columns[len(p.columns)], x: x})
	}
	return errors.Join(errs...)
}

func (p *profiler) cells() []*metrics.Expr {
	return metrics.Map(p.columns, func(c *column) *metrics.Expr { return c.x })
}

// spread places each column on some rows. It stacks them where a pass for each would cost more than stacking does.
func (p *profiler) spread(ctx context.Context, s measure.Subject, rows int64) []measure.Column {
	const wide = 40
	if rows < plan.SmallTable || p.SampledFrom > 0 || !p.session.Storage(ctx, s.Source, s.Table).Stored || p.session.Dialect().RowStore && len(s.Table.Schema) > wide {
		return s.Stack(p.cells())
	}
	return metrics.Map(p.cells(), func(x *metrics.Expr) measure.Column { return measure.Column{Subject: s, Expr: x} })
}

// ask adds a question, whose answer goes to take. what names it in an error.
func (p *profiler) ask(what string, s measure.Subject, metric string, inputs []*metrics.Expr, take func(*measure.Answer), parameters ...any) {
	answer := p.questions.Ask(s, metric, inputs, parameters...)
	p.pending = append(p.pending, func() {
		if !p.failed(what, answer.Err) {
			take(answer)
		}
	})
}

func (p *profiler) failed(what string, err error) bool {
	if err != nil {
		p.errs = append(p.errs, fmt.Errorf("%s: %s: %w", p.Source, what, err))
	}
	return err != nil
}

// put measures all that has been asked.
func (p *profiler) put(ctx context.Context) {
	_ = p.session.Put(ctx, p.questions) // each answer has its error
	for _, take := range p.pending {
		take()
	}
	p.questions, p.pending = &measure.Questions{}, nil
}

// askDuplicates spares the count where one column tells all the rows apart.
func (p *profiler) askDuplicates() {
	switch {
	case p.scale > 1:
	case p.Rows == 0, slices.ContainsFunc(p.columns, func(c *column) bool { return c.Unique.Int() == p.Rows }):
		p.DuplicateRows = metrics.IntValue(0)
	default:
		p.ask("duplicate rows", p.all, "duplicate_values", metrics.WholeRow(p.cells()), func(a *measure.Answer) { p.DuplicateRows = a.Value })
	}
}

func (p *profiler) fetchRows(ctx context.Context) {
	const shown = 5
	cells := metrics.Map(p.cells(), func(x *metrics.Expr) *metrics.Expr {
		x, _ = metrics.Alike(x, x)
		return x
	})
	rows := plan.Rows{Table: p.all.Table, Where: p.all.Where, Columns: cells, Each: shown}
	p.failed("sample rows", p.session.Rows(ctx, p.all.Source, rows, func(_, values []metrics.Value) error {
		row := make(result.Segment, len(values))
		for i, v := range values {
			row[i] = result.Cell{Name: p.columns[i].Name, Value: v}
		}
		p.SampleRows = append(p.SampleRows, row)
		return nil
	}))
}
