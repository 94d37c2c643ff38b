package runner

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
)

var sourceReference = regexp.MustCompile(`\$\{\s*sources\.([^{}]*?)\s*\}`)

// parents lists the sources that one is made from.
func (r *run) parents(s *source) (parents []*source) {
	names := metrics.Map(sourceReference.FindAllStringSubmatch(s.Query, -1), func(match []string) string { return match[1] })
	if s.From != "" {
		names = append(names, s.From)
	}
	for _, name := range names {
		if parent, err := r.source(name); err == nil {
			parents = append(parents, parent)
		}
	}
	return parents
}

// Limits on a source that is made from others. A query repeats the SQL of each that it names, so that can double at each step.
const (
	mostGenerations = 100
	mostNamedSQL    = 1 << 20
)

// cycle returns a way from the end of the path back to its start, or one that is too long, or nil.
func (r *run) cycle(path []*source, seen map[*source]bool) []*source {
	for _, parent := range r.parents(path[len(path)-1]) {
		if parent == path[0] || len(path) > mostGenerations {
			return append(path, parent)
		}
		if !seen[parent] {
			seen[parent] = true
			if found := r.cycle(append(path, parent), seen); found != nil {
				return found
			}
		}
	}
	return nil
}

// query returns a source's SQL, with the sources that it names as common table expressions.
func (r *run) query(s *source) (string, error) {
	dialect := s.session.Dialect()
	var definitions []string
	var parentErr error
	size := 0
	guarded, err := syntax.Guard(s.Query, dialect, r.vars, func(name string) (string, error) {
		parent, err := r.source(name)
		if err != nil {
			return "", err
		}
		if parentErr = parent.open(); parentErr != nil {
			return "", parentErr
		}
		if parent.session != s.session {
			return "", fmt.Errorf("%s is on another connection, so this query cannot read it", name)
		}
		sql, err := parent.rows.SQL()
		alias := dialect.QuoteName(fmt.Sprint("assay_source_", slices.Index(r.sources, parent)+1))
		if definition := alias + " AS (\n" + sql + "\n)"; !slices.Contains(definitions, definition) {
			definitions, size = append(definitions, definition), size+len(definition)
		}
		if size > mostNamedSQL {
			return "", fmt.Errorf("the sources that this query names come to more than %d MB of SQL; make a view of some", mostNamedSQL>>20)
		}
		return alias, err
	})
	if err != nil || len(definitions) == 0 {
		return guarded.SQL, cmp.Or(parentErr, err)
	}
	return "WITH " + strings.Join(definitions, ", ") + "\nSELECT * FROM (\n" + guarded.SQL + "\n) AS " + dialect.QuoteName("query"), nil
}
