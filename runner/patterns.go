package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
	"github.com/assay-dq/assay/runner/job"
)

// expand returns a source for each table that a definition's patterns match, or else the definition's own.
func (r *run) expand(ctx context.Context, definition *job.Source) []*source {
	whole := &source{Source: definition}
	inPart := slices.ContainsFunc(r.options.Only, func(name string) bool { return strings.HasPrefix(name, definition.Name+".") })
	if len(definition.Tables) == 0 || definition.Validate() != nil {
		return []*source{whole}
	}
	names, wants, err := r.match(ctx, whole)
	if err != nil {
		whole.unmatched = definition.Place.At("tables").Wrap(err)
		if inPart {
			whole.mistakes = whole.unmatched
		}
		return []*source{whole}
	}
	pattern := checks.Pattern{Source: definition.Name, Wants: wants, Place: definition.Place.At("tables")}
	members := metrics.Map(names, func(name []*syntax.Node) *source {
		member, table := *definition, name[len(name)-1].Name
		member.Name, member.Metrics = definition.Name+"."+table, metrics.Map(definition.Metrics, func(m *checks.Metric) *checks.Metric { return new(*m) })
		pattern.Tables = append(pattern.Tables, table)
		return &source{Source: &member, group: definition, table: name}
	})
	if r.selected(whole) {
		r.patterns = append(r.patterns, pattern)
	}
	return members
}

// match lists a source's tables. One that is named outright is listed even if it is absent, so that it gets its error.
func (r *run) match(ctx context.Context, s *source) (names [][]*syntax.Node, wants func(table string) bool, err error) {
	if err := r.attach(ctx, s); err != nil {
		return nil, nil, err
	}
	var errs []error
	parse := func(text string) []*syntax.Node {
		name, err := syntax.TableName(text, r.vars)
		errs = append(errs, err)
		return name
	}
	included, excluded := metrics.Map(s.Tables, parse), metrics.Map(s.Exclude, parse)
	if err := errors.Join(errs...); err != nil {
		return nil, nil, err
	}
	fits := func(table string, patterns [][]*syntax.Node) bool {
		return slices.ContainsFunc(patterns, func(pattern []*syntax.Node) bool { return spelling.Fits(table, pattern[len(pattern)-1].Name) })
	}
	taken := map[string]string{}
	for i, pattern := range included {
		found := [][]*syntax.Node{pattern}
		if last := pattern[len(pattern)-1]; !last.Quoted && strings.ContainsAny(last.Name, "*?") {
			if found, err = s.session.Match(ctx, s.Name, pattern); err == nil && len(found) == 0 {
				err = fmt.Errorf("no table matches %s", s.Tables[i])
			}
			if err != nil {
				return nil, nil, err
			}
		}
		for _, name := range found {
			table, namespace := name[len(name)-1].Name, fmt.Sprint(name[:len(name)-1])
			switch other, known := taken[table]; {
			case fits(table, excluded):
			case !known:
				taken[table], names = namespace, append(names, name)
			case !strings.EqualFold(other, namespace):
				return nil, nil, fmt.Errorf("two schemas have a table %s; give each schema a source of its own", table)
			}
		}
	}
	if len(names) == 0 {
		return nil, nil, errors.New("exclude leaves no table")
	}
	return names, func(table string) bool { return fits(table, included) && !fits(table, excluded) }, nil
}
