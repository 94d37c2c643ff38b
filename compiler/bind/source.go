package bind

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// Source is the rows that metrics are measured on, and the names of their columns.
type Source struct {
	Name    string
	Table   *dialects.Table
	Dialect *dialects.Dialect
	Vars    syntax.Variables
	// Zone is the time zone of zone-less timestamps, and Now the instant that freshness is measured to.
	Zone string
	Now  time.Time
	// Describe asks the engine for the type of a piece of the user's SQL.
	Describe func(raw *metrics.Expr) (metrics.Column, error)
	// Where is the source's filter, or nil.
	Where *metrics.Expr
	// Key identifies a row.
	Key     []metrics.Input
	derived []*derived
	names   []string // of the table's columns, then of the derived ones
}

// derived is a derived column. It is bound on first use, so columns may refer to later ones.
type derived struct {
	name, text string
	place      func(error) error
	owner      *Source
	binding    bool
	expr       *metrics.Expr
	err        error
}

// Child returns a source with the same rows and columns, to which more can be added.
func (s *Source) Child(name string) *Source {
	child := *s
	child.Name, child.derived, child.names = name, slices.Clone(s.derived), nil
	return &child
}

// ColumnNames lists the table's columns, then the derived ones.
func (s *Source) ColumnNames() []string {
	if s.names == nil {
		s.names = append(s.Table.Schema.Names(), metrics.Map(s.derived, func(d *derived) string { return d.name })...)
	}
	return s.names
}

// Derive adds a derived column. Its expression is checked when it is first used, and
// place then says where any error in it was written.
func (s *Source) Derive(name, text string, place func(error) error) error {
	if slices.ContainsFunc(s.ColumnNames(), func(taken string) bool { return strings.EqualFold(taken, name) }) {
		return place(fmt.Errorf("%s already has a column %q; give the derived one another name", s.Name, name))
	}
	s.derived, s.names = append(s.derived, &derived{name: name, text: text, place: place, owner: s}), append(s.names, name)
	return nil
}

// ErrCycle marks a definition that depends on itself.
var ErrCycle = errors.New("depends on itself")

func (d *derived) bind() (*metrics.Expr, error) {
	if d.binding {
		return nil, fmt.Errorf("column %s %w", d.name, ErrCycle)
	}
	if d.expr == nil && d.err == nil {
		d.binding = true
		if d.expr, d.err = d.owner.Expression(d.text); d.err != nil {
			d.expr, d.err = nil, d.place(d.err)
		}
		d.binding = false
	}
	return d.expr, d.err
}

// Expression parses and binds a row expression.
func (s *Source) Expression(text string) (*metrics.Expr, error) {
	n, err := syntax.Parse(text, s.Vars)
	if err != nil {
		return nil, err
	}
	return s.binder().bind(n)
}

// Column binds a column's name, as it stands in `key` or `by`, or else a row expression.
// It also returns the name as the source spells it.
func (s *Source) Column(text string) (e *metrics.Expr, name string, err error) {
	if found := spelling.Find(text, false, s.ColumnNames()); len(found) == 1 {
		e, err = s.columnAt(found[0])
		return e, s.names[found[0]], err
	}
	e, err = s.Expression(text)
	if err == nil && e.Op == metrics.OpColumn {
		text = e.Text
	}
	return e, text, err
}

func (s *Source) binder() *binder {
	return &binder{name: s.column, call: s.rowCall, onRows: true, zone: s.Zone, done: map[*syntax.Node]*metrics.Expr{}}
}

// find returns the position of a named column, or −1.
func (s *Source) find(n *syntax.Node) (int, error) {
	if n.Qualifier != nil && !strings.EqualFold(n.Qualifier.Name, s.Name) {
		return -1, fmt.Errorf(`inside a metric, names are columns of %s; for a column with a dot in its name, write "%s.%s"`, s.Name, n.Qualifier.Name, n.Name)
	}
	switch found := spelling.Find(n.Name, n.Quoted, s.ColumnNames()); len(found) {
	case 0:
		return -1, nil
	case 1:
		return found[0], nil
	default:
		return -1, fmt.Errorf("%s could be the column %q or %q; write it as one of them", n.Name, s.names[found[0]], s.names[found[1]])
	}
}

func (s *Source) column(n *syntax.Node) (*metrics.Expr, error) {
	i, err := s.find(n)
	switch {
	case err != nil:
		return nil, err
	case i >= 0:
		return s.columnAt(i)
	}
	hint := spelling.Hint(n.Name, s.ColumnNames())
	if n.Quoted && !strings.Contains(hint, "did you mean") {
		hint = "; if it is a text, put it in 'single quotes'"
	}
	return nil, fmt.Errorf("%s has %w %q%s", s.Name, ErrNoColumn, n.Name, hint)
}

// ErrNoColumn marks the use of a column that the source lacks.
var ErrNoColumn = errors.New("no column")

func (s *Source) columnAt(i int) (*metrics.Expr, error) {
	schema := s.Table.Schema
	if i >= len(schema) {
		return s.derived[i-len(schema)].bind()
	}
	return s.zoned(metrics.ColumnRef(&schema[i])), nil
}

func (s *Source) zoned(x *metrics.Expr) *metrics.Expr {
	if x.Column.Zoneless {
		return metrics.FromZone(x, s.Zone)
	}
	return x
}

func (s *Source) rowCall(n *syntax.Node) (*metrics.Expr, error) {
	switch {
	case IsMetric(n):
		return nil, fmt.Errorf("%s is a metric, and cannot stand where rows are read; combine metrics outside their calls", n.Name)
	case spelling.Fold(n.Name) != "sql":
		return nil, UnknownFunction(n)
	case len(n.Args) != 1 || n.Args[0].Kind != syntax.SQL:
		return nil, errors.New("sql takes one text in quotes, as in sql('extract(hour FROM pickup)')")
	}
	raw, err := s.Filter(n.Args[0].Name)
	if err != nil {
		return nil, err
	}
	column, err := s.Describe(raw)
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", n.Text, err)
	}
	return s.zoned(metrics.New(metrics.Expr{Op: metrics.OpRaw, Type: column.Type, Text: raw.Text, Args: raw.Args, Column: &column})), nil
}

// Filter binds a condition in the engine's own SQL. It may name derived columns.
func (s *Source) Filter(text string) (*metrics.Expr, error) {
	guarded, err := syntax.Guard(text, s.Dialect, s.Vars, nil)
	if err != nil {
		return nil, err
	}
	mentioned, err := s.named(func(d *derived) bool {
		// A column may share its name with a word of its own SQL, as year does with extract(year FROM t).
		return !d.binding && slices.ContainsFunc(guarded.Words, func(word string) bool { return strings.EqualFold(word, d.name) })
	})
	return metrics.New(metrics.Expr{Op: metrics.OpRaw, Type: metrics.BooleanType, Text: guarded.SQL, Args: mentioned}), err
}

func (s *Source) named(wanted func(*derived) bool) (named []*metrics.Expr, err error) {
	for _, d := range s.derived {
		if wanted(d) {
			e, err := d.bind()
			if err != nil {
				return nil, err
			}
			named = append(named, metrics.New(metrics.Expr{Op: metrics.OpNamed, Type: e.Type, Text: d.name, Args: []*metrics.Expr{e}}))
		}
	}
	return named, nil
}

// SQL is a SELECT of the source's rows with all its columns.
func (s *Source) SQL() (string, error) {
	named, err := s.named(func(*derived) bool { return true })
	if err != nil {
		return "", err
	}
	return s.Dialect.Rows(s.Table, s.Where, named), nil
}
