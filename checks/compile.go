package checks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/bind"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// Suite is a job's metrics and checks, compiled. A mistake in one is kept as its error, and the rest still work.
type Suite struct {
	vars        syntax.Variables
	sources     []*Source
	sourceNames []string
	hasStore    bool

	named   map[*Metric]*series
	pending []*Metric // the named metrics being compiled, outermost first
	inline  map[string]*series

	reported []*series // the metrics to list, named ones first
	checks   []*check
	omitted  []result.Note
	gone     []error // the tables that a pattern no longer matches
}

// Compile binds the selected sources' metrics and checks, and the checks across those sources.
func Compile(sources []*Source, across []*Check, vars syntax.Variables, hasStore bool) *Suite {
	s := &Suite{vars: vars, hasStore: hasStore, sources: sources, named: map[*Metric]*series{}, inline: map[string]*series{}}
	s.sourceNames = metrics.Map(sources, func(source *Source) string { return source.Name })
	for _, source := range sources {
		if !source.Selected {
			continue
		}
		for _, metric := range source.Metrics {
			s.reported = append(s.reported, s.metric(source, metric))
		}
		for _, definition := range source.Checks {
			s.checks = append(s.checks, s.check(source, definition))
		}
		for _, definition := range source.Expressions {
			s.expression(source, definition)
		}
	}
	s.omit()
	for _, definition := range across {
		if s.selects(definition) {
			s.checks = append(s.checks, s.check(nil, definition))
		}
	}
	return s
}

// omit drops what does not fit an optional source. What fits none of its group stays an error, as it may be misspelt.
func (s *Suite) omit() {
	groups, fits, left := map[string]string{}, map[string]bool{}, map[string][]string{}
	for _, source := range s.sources {
		groups[source.Name] = source.Optional
	}
	identity := func(m *series) string { return fmt.Sprintf("%q %q %d", groups[m.source], m.id, m.scope.Place.Line) }
	for _, m := range s.roots() {
		fits[identity(m)] = fits[identity(m)] || m.err == nil
	}
	omits := func(m *series) bool {
		omitted := groups[m.source] != "" && errors.Is(m.err, bind.ErrNoColumn) && fits[identity(m)]
		if omitted {
			left[m.source] = append(left[m.source], m.id)
		}
		return omitted
	}
	s.reported, s.checks = slices.DeleteFunc(s.reported, omits), slices.DeleteFunc(s.checks, func(c *check) bool { return omits(c.series) })
	for _, source := range s.sources {
		if ids := left[source.Name]; len(ids) > 0 {
			s.omitted = append(s.omitted, result.Note{Source: source.Name, Message: "left out for a missing column: " + strings.Join(ids, "; ")})
		}
	}
}

// selects reports whether a check across sources names a selected one, or none that exists.
func (s *Suite) selects(definition *Check) bool {
	root, err := syntax.Parse(definition.Expect, s.vars)
	var named []*Source
	for nodes := []*syntax.Node{root}; err == nil && len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Args...) {
		if nodes[0].Qualifier != nil {
			if source, err := s.sourceOf(nodes[0], nil); err == nil {
				named = append(named, source)
			}
		}
	}
	return len(named) == 0 || slices.ContainsFunc(named, func(source *Source) bool { return source.Selected })
}

func (s *Suite) expression(source *Source, definition *Check) {
	value := s.metric(source, &Metric{Name: definition.Expect, Value: definition.Expect, Scope: definition.Scope})
	root, _ := syntax.Parse(definition.Expect, s.vars)
	if value.typ.Kind == metrics.Boolean || (value.err != nil && root != nil && isComparison(root)) {
		s.checks = append(s.checks, s.check(source, definition))
	} else {
		s.reported = append(s.reported, value)
	}
}

// metric compiles a named metric.
func (s *Suite) metric(source *Source, definition *Metric) *series {
	if done, ok := s.named[definition]; ok {
		return done
	}
	if i := slices.Index(s.pending, definition); i >= 0 {
		cycle := metrics.Map(append(s.pending[i:len(s.pending):len(s.pending)], definition), func(m *Metric) string { return m.Name })
		return &series{err: definition.Place.Errorf("%s %w: %s", definition.Name, bind.ErrCycle, strings.Join(cycle, " → "))}
	}
	s.pending = append(s.pending, definition)
	defer func() { s.pending = s.pending[:len(s.pending)-1] }()

	scope := definition.Scope
	scope.Place = scope.Place.At("value")
	compiled := &series{}
	if root, err := syntax.Parse(definition.Value, s.vars); err != nil {
		compiled.err = scope.Place.Wrap(err)
	} else if root.Kind == syntax.Call && bind.IsMetric(root) {
		compiled = s.call(source, root, scope)
	} else {
		compiled = s.formula(source, root, scope).series
	}
	compiled.source, compiled.id, compiled.scope = source.Name, definition.Name, scope
	if compiled.request != nil {
		compiled.request.Name = definition.Name
	}
	s.named[definition] = compiled
	return compiled
}

// formula is a series while its expression, and parts of it, are being bound.
type formula struct {
	*series
	suite *Suite
	owner *Source // nil for a check across sources
}

func (s *Suite) formula(owner *Source, root *syntax.Node, scope Scope) formula {
	f := formula{&series{scope: scope}, s, owner}
	e, err := f.bind(root)
	if err == nil {
		f.formula, f.typ = e, e.Type
		f.by, err = grain(f.operands)
	}
	f.err = scope.Place.Wrap(err)
	return f
}

func (f formula) bind(n *syntax.Node) (*metrics.Expr, error) { return bind.Formula(n, f.name, f.call) }

// field makes a series an operand, and returns what stands for it in the formula.
func (f formula) field(label string, s *series) (*metrics.Expr, error) {
	i := slices.IndexFunc(f.operands, func(o operand) bool { return o.series == s })
	if i < 0 {
		i, f.operands = len(f.operands), append(f.operands, operand{label, s})
	}
	return metrics.New(metrics.Expr{Op: metrics.OpField, Type: s.typ, Text: label, N: i}), s.err
}

func (f formula) name(n *syntax.Node) (*metrics.Expr, error) {
	source, err := f.suite.sourceOf(n, f.owner)
	if err != nil {
		return nil, err
	}
	names := metrics.Map(source.Metrics, func(m *Metric) string { return m.Name })
	if found := spelling.Find(n.Name, n.Quoted, names); len(found) == 1 {
		return f.field(n.String(), f.suite.metric(source, source.Metrics[found[0]]))
	}
	hint := spelling.Hint(n.Name, names)
	if definition := metrics.Lookup(n.Name); definition != nil {
		hint = "; call it with brackets, as in " + definition.Example
	} else if rows, _, err := source.Open(); err == nil && len(spelling.Find(n.Name, false, rows.ColumnNames())) > 0 {
		hint = fmt.Sprintf("; a column goes inside a metric, as in max(%[1]s) or count_if(%[1]s is null)", syntax.QuoteName(n.Name))
	}
	return nil, fmt.Errorf("%s has no metric %q%s", source.Name, n.Name, hint)
}

func (f formula) call(n *syntax.Node) (*metrics.Expr, error) {
	switch {
	case spelling.Fold(n.Name) == "sql":
		return nil, errors.New("sql works on rows, so it goes inside a metric, as in count_if(sql('...'))")
	case lookupHistory(n.Name) != nil:
		h, err := f.history(lookupHistory(n.Name), n)
		if err != nil {
			return nil, err
		}
		h.id, h.normalised, h.inline = n.Text, n.Normalised(), true
		return f.field(n.String(), h)
	case !bind.IsMetric(n):
		return nil, bind.UnknownFunction(n, metrics.Map(HistoryFunctions, func(f *HistoryFunction) string { return f.Name })...)
	}
	source, err := f.suite.sourceOf(n, f.owner)
	if err != nil {
		return nil, err
	}
	text := n.Text
	key := fmt.Sprintf("%q %q %q %q", source.Name, text, f.scope.Where, f.scope.By)
	// An error is compiled anew at each use, so that it names that use's place.
	if known := f.suite.inline[key]; known == nil || known.err != nil && known.scope.Place.Line != f.scope.Place.Line {
		measured := f.suite.call(f.owner, n, f.scope)
		bare := *n
		bare.Qualifier = nil
		measured.source, measured.id, measured.normalised, measured.inline = source.Name, text, bare.Normalised(), true
		f.suite.inline[key] = measured
	}
	return f.field(n.String(), f.suite.inline[key])
}

// sourceOf returns the source that a name or call belongs to.
func (s *Suite) sourceOf(n *syntax.Node, owner *Source) (*Source, error) {
	switch names := s.sourceNames; {
	case n.Qualifier != nil:
		if found := spelling.Find(n.Qualifier.Name, n.Qualifier.Quoted, names); len(found) == 1 {
			return s.sources[found[0]], nil
		}
		return nil, fmt.Errorf("there is no source %q%s", n.Qualifier.Name, spelling.Hint(n.Qualifier.Name, names))
	case owner == nil && len(s.sources) == 1:
		return s.sources[0], nil
	case owner == nil:
		return nil, fmt.Errorf("outside a source, name the source first, as in %s.%s", syntax.QuoteName(cmp.Or(cmp.Or(names...), "source")), n)
	}
	return owner, nil
}

// call compiles a call of a catalogue metric.
func (s *Suite) call(owner *Source, n *syntax.Node, scope Scope) *series {
	measured := &series{scope: scope}
	source, err := s.sourceOf(n, owner)
	if err == nil {
		err = measured.bindCall(source, n, func(column *syntax.Node) (*bind.Source, error) { return s.referenced(column, source) })
	}
	measured.err = scope.Place.Wrap(err)
	return measured
}

// referenced returns the rows of a column that a source's metric references.
func (s *Suite) referenced(column *syntax.Node, from *Source) (*bind.Source, error) {
	source, err := s.sourceOf(column, from)
	if err != nil {
		return nil, err
	}
	rows, session, err := source.Open()
	if _, own, _ := from.Open(); err == nil && own != session {
		err = fmt.Errorf("%s is on another connection than %s, so it cannot be referenced", source.Name, from.Name)
	}
	return rows, err
}

const mostSegmentColumns = 30

func (s *series) bindCall(source *Source, n *syntax.Node, sourceOf func(*syntax.Node) (*bind.Source, error)) error {
	rows, session, err := source.Open()
	if err != nil {
		return err
	}
	request := &measure.Request{Source: source.Name, Name: n.Text, Table: rows.Table, Where: rows.Where, MaxSegments: source.MaxSegments}
	if request.Metric, err = rows.Metric(n, sourceOf); err == nil {
		err = session.Supports(request.Metric)
	}
	errs := []error{err}
	if len(s.scope.By) > mostSegmentColumns {
		return s.scope.Place.At("by").Errorf("by has %d columns, and may have %d", len(s.scope.By), mostSegmentColumns)
	}
	if s.scope.Where != "" {
		request.Filter, err = rows.Filter(s.scope.Where)
		errs = append(errs, s.scope.Place.WrapKey("where", err))
	}
	for _, text := range s.scope.By {
		by, name, err := rows.Column(text)
		if err == nil && by.Type.Kind.Opaque() {
			err = fmt.Errorf("%s is %s, which cannot name a segment", name, by.Type)
		}
		if errs = append(errs, s.scope.Place.WrapKey("by", err)); err == nil && !slices.Contains(s.by, name) {
			request.By, s.by = append(request.By, by), append(s.by, name)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if len(request.Metric.Aggregates) == 0 { // the schema is the same in every segment
		request.By, s.by = nil, nil
	}
	s.request, s.session, s.typ, s.rows, s.samples = request, session, request.Metric.Type, rows, source.Samples
	return nil
}
