package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones are checked even where the system has no list of them

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/bind"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
	"github.com/assay-dq/assay/runner/job"
)

// source is a job's source, opened on first use.
type source struct {
	*job.Source
	open    func() error
	rows    *bind.Source
	session *measure.Session
	// group is the definition whose pattern matched its table, and unmatched why a pattern gave no tables.
	group     *job.Source
	table     []*syntax.Node
	unmatched error
	checked   *checks.Source
	// mistakes includes those that do not keep it from being measured.
	mistakes error
}

// openSources opens the selected sources side by side.
func (r *run) openSources(ctx context.Context) []*checks.Source {
	var wg sync.WaitGroup
	defer wg.Wait()
	for _, definition := range r.job.Sources {
		r.sources = append(r.sources, r.expand(ctx, definition)...)
	}
	r.named = map[string]*source{}
	for _, s := range r.sources {
		r.named[s.Name] = cmp.Or(r.named[s.Name], s)
		s.open = sync.OnceValue(func() error {
			err := s.Place.Wrap(r.open(ctx, s))
			s.mistakes = errors.Join(s.mistakes, err)
			return err
		})
	}
	return metrics.Map(r.sources, func(s *source) *checks.Source {
		selected, optional := r.selected(s), ""
		if s.group != nil && s.IfMissingColumn == "omit" {
			optional = s.group.Name
		}
		if selected {
			wg.Go(func() { _ = s.open() }) // the error is kept for those who ask again
		}
		s.checked = &checks.Source{
			Name: s.Name, Metrics: s.Metrics, Checks: s.Checks, Expressions: s.Expressions, Selected: selected,
			MaxSegments: cmp.Or(s.MaxSegments, r.job.MaxSegments, job.DefaultMaxSegments),
			Samples:     *cmp.Or(s.Samples, r.job.Samples, new(checks.DefaultSamples)), Optional: optional,
			Open: func() (*bind.Source, *measure.Session, error) {
				err := s.open()
				return s.rows, s.session, err
			},
		}
		return s.checked
	})
}

func (r *run) selected(s *source) bool {
	return len(r.options.Only) == 0 || slices.Contains(r.options.Only, s.Name) || s.group != nil && slices.Contains(r.options.Only, s.group.Name)
}

func (r *run) source(name string) (*source, error) {
	if s, exact := r.named[name]; exact {
		return s, nil
	}
	names := metrics.Map(r.sources, func(s *source) string { return s.Name })
	if found := spelling.Find(name, false, names); len(found) == 1 {
		return r.sources[found[0]], nil
	}
	return nil, fmt.Errorf("there is no source %q%s", name, spelling.Hint(name, names))
}

func (r *run) open(ctx context.Context, s *source) error {
	if len(s.Origins()) == 0 || len(s.Tables) > 0 && s.table == nil {
		return cmp.Or(s.unmatched, s.Validate())
	}
	origin := s.Place.At(s.Origins()[0])
	if cycle := r.cycle([]*source{s}, map[*source]bool{}); len(cycle) > mostGenerations+1 {
		return origin.Errorf("source %s rests on a chain of more than %d others", s.Name, mostGenerations)
	} else if cycle != nil {
		return origin.Errorf("source %s %w: %s", s.Name, bind.ErrCycle, strings.Join(metrics.Map(cycle, func(s *source) string { return s.Name }), " → "))
	}
	rows, err := r.origin(ctx, s)
	if err != nil {
		return origin.Wrap(err)
	}
	if s.Timezone != "" {
		if _, err := time.LoadLocation(s.Timezone); err != nil || s.Timezone == "Local" {
			return s.Place.At("timezone").Errorf("%q is not a time zone; use a name such as Europe/Berlin", s.Timezone)
		}
		rows.Zone = s.Timezone
	}
	s.mistakes = s.addColumns(rows)
	if s.Where != "" {
		filter, err := rows.Filter(s.Where)
		if err == nil {
			err = s.session.CheckFilter(ctx, s.Name, rows.Table, metrics.And(rows.Where, filter))
		}
		if err != nil {
			return s.Place.WrapKey("where", err)
		}
		rows.Where = metrics.And(rows.Where, filter)
	}
	s.rows = rows
	return nil
}

// addColumns adds the derived columns and the key, and checks them even if no metric uses them.
func (s *source) addColumns(rows *bind.Source) error {
	var mistakes []error
	for _, column := range s.Columns {
		mistakes = append(mistakes, rows.Derive(column.Name, column.Value, column.Place.Wrap))
	}
	for _, column := range s.Columns {
		_, _, err := rows.Column(column.Name)
		mistakes = append(mistakes, err)
	}
	if s.Key != nil {
		rows.Key = nil
	}
	for _, text := range s.Key {
		key, name, err := rows.Column(text)
		if mistakes = append(mistakes, s.Place.WrapKey("key", err)); err == nil {
			rows.Key = append(rows.Key, metrics.Input{Name: name, Expr: key})
		}
	}
	if s.IfMissingColumn == "omit" {
		mistakes = slices.DeleteFunc(mistakes, func(err error) bool { return errors.Is(err, bind.ErrNoColumn) })
	}
	rows.ColumnNames() // from here on, other sources may read it side by side
	return errors.Join(mistakes...)
}

// origin returns the rows that a source starts from, and sets its session.
func (r *run) origin(ctx context.Context, s *source) (*bind.Source, error) {
	if s.From != "" {
		parent, err := r.source(s.From)
		if err == nil {
			err = parent.open()
		}
		if err != nil {
			return nil, err
		}
		s.session = parent.session
		return parent.rows.Child(s.Name), nil
	}
	if err := r.attach(ctx, s); err != nil {
		return nil, err
	}
	table, err := r.table(ctx, s)
	if err != nil {
		return nil, err
	}
	if s.Unmerged {
		table = cmp.Or(table.Unmerged, table)
	}
	now := r.options.ReferenceTime
	if r.options.WholeDay {
		now = now.AddDate(0, 0, 1)
	}
	return &bind.Source{
		Name: s.Name, Table: table, Dialect: s.session.Dialect(), Vars: r.vars, Now: now,
		Describe: func(raw *metrics.Expr) (metrics.Column, error) { return s.session.Describe(ctx, s.Name, table, raw) },
	}, nil
}

// attach connects a source. A query that names other sources need not repeat their connection.
func (r *run) attach(ctx context.Context, s *source) error {
	if parents := r.parents(s); s.Connection == "" && len(parents) > 0 {
		err := parents[0].open()
		s.session = parents[0].session
		return err
	}
	connection, err := r.connection(s.Source)
	if err != nil {
		return s.Place.At("connection").Wrap(err)
	}
	s.session, err = r.session(ctx, connection, s.Name)
	return err
}

func (r *run) table(ctx context.Context, s *source) (*dialects.Table, error) {
	switch {
	case s.table != nil:
		return s.session.Table(ctx, s.Name, s.table)
	case s.Table != "":
		name, err := syntax.TableName(s.Table, r.vars)
		if err != nil {
			return nil, err
		}
		return s.session.Table(ctx, s.Name, name)
	case s.File != "":
		path, err := r.vars.Expand(s.File)
		if err != nil {
			return nil, err
		}
		return s.session.File(ctx, s.Name, path, s.CSV)
	}
	sql, err := r.query(s)
	if err != nil {
		return nil, err
	}
	return s.session.Query(ctx, s.Name, sql)
}
