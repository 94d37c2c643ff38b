package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// open describes each location once, so that sources with the same one share their scans.
func (s *Session) open(ctx context.Context, source, location string, describe func(context.Context) (*dialects.Table, error)) (*dialects.Table, error) {
	once, _ := s.tables.LoadOrStore(location, sync.OnceValues(func() (table *dialects.Table, err error) {
		err = s.do(ctx, source, purposeSchema, func(ctx context.Context) (err error) {
			table, err = describe(ctx)
			return err
		})
		if err != nil {
			return nil, err
		}
		names := slices.Sorted(slices.Values(table.Schema.Names()))
		for i := 1; i < len(names); i++ {
			if names[i] == names[i-1] {
				return nil, fmt.Errorf("there are two columns named %q; rename one with AS", names[i])
			}
		}
		return table, nil
	}))
	return once.(func() (*dialects.Table, error))()
}

// Table finds a table or view. A part of its name that is not quoted may be in another case.
func (s *Session) Table(ctx context.Context, source string, name []*syntax.Node) (*dialects.Table, error) {
	parts := metrics.Map(name, func(part *syntax.Node) string { return part.Name })
	return s.open(ctx, source, "table "+s.Dialect().QuoteName(parts...), func(ctx context.Context) (*dialects.Table, error) {
		table, err := s.conn.Table(ctx, parts)
		if !rejected(err) {
			return table, err
		}
		last := name[len(name)-1]
		namespace, known, listErr := s.list(ctx, name[:len(name)-1])
		found := spelling.Find(last.Name, last.Quoted, known)
		switch {
		case listErr != nil, len(known) == 0:
			return nil, err
		case len(found) != 1:
			return nil, fmt.Errorf("there is no table %q%s", strings.Join(parts, "."), spelling.Hint(last.Name, known))
		case slices.Equal(append(namespace, known[found[0]]), parts):
			return nil, err
		}
		return s.conn.Table(ctx, append(namespace, known[found[0]]))
	})
}

// list returns the tables of a namespace, and how the engine spells the namespace.
func (s *Session) list(ctx context.Context, namespace []*syntax.Node) (spelt, tables []string, err error) {
	spelt = metrics.Map(namespace, func(part *syntax.Node) string { return part.Name })
	lower := metrics.Map(namespace, func(part *syntax.Node) string {
		if part.Quoted {
			return part.Name
		}
		return strings.ToLower(part.Name)
	})
	if tables, err = s.conn.Tables(ctx, spelt); len(tables) == 0 && !slices.Equal(spelt, lower) {
		spelt = lower
		tables, err = s.conn.Tables(ctx, spelt)
	}
	slices.Sort(tables)
	return spelt, tables, err
}

// Query makes a table of a guarded SELECT.
func (s *Session) Query(ctx context.Context, source, sql string) (*dialects.Table, error) {
	return s.open(ctx, source, "query "+sql, func(ctx context.Context) (*dialects.Table, error) {
		const alias = "query"
		return dialects.Select(ctx, s.conn, "(\n"+sql+"\n) AS "+s.Dialect().QuoteName(alias), alias)
	})
}

// File makes a table of local files.
func (s *Session) File(ctx context.Context, source, path string, options dialects.CSV) (*dialects.Table, error) {
	reader, ok := s.conn.(dialects.FileReader)
	if !ok {
		return nil, errors.New("only a duckdb:// connection reads files; leave connection out")
	}
	location := "file " + path
	if fmt.Sprint(options) != fmt.Sprint(dialects.CSV{}) {
		location += " of " + source
	}
	return s.open(ctx, source, location, func(ctx context.Context) (*dialects.Table, error) { return reader.File(ctx, path, options) })
}

// Describe returns the type of a piece of the user's SQL on a table.
func (s *Session) Describe(ctx context.Context, source string, table *dialects.Table, raw *metrics.Expr) (metrics.Column, error) {
	sql := s.Dialect().Probe(table, raw)
	described, err := s.open(ctx, source, sql, func(ctx context.Context) (*dialects.Table, error) {
		schema, err := s.conn.Describe(ctx, sql)
		return &dialects.Table{Schema: schema}, err
	})
	if err != nil {
		return metrics.Column{}, err
	}
	return described.Schema[0], nil
}

// CheckFilter has the engine check a condition without reading any row.
func (s *Session) CheckFilter(ctx context.Context, source string, table *dialects.Table, filter *metrics.Expr) error {
	sql := dialects.NoRows(s.Dialect().Rows(table, filter, nil))
	_, err := s.open(ctx, source, sql, func(ctx context.Context) (*dialects.Table, error) {
		return &dialects.Table{}, s.conn.Query(ctx, sql, func([]any) error { return nil })
	})
	return err
}

// Match lists the names of the tables whose last part fits a pattern with * and ? in it.
func (s *Session) Match(ctx context.Context, source string, pattern []*syntax.Node) (names [][]*syntax.Node, err error) {
	err = s.do(ctx, source, purposeSchema, func(ctx context.Context) error {
		namespace, tables, err := s.list(ctx, pattern[:len(pattern)-1])
		for _, table := range tables {
			if spelling.Fits(table, pattern[len(pattern)-1].Name) {
				names = append(names, metrics.Map(append(slices.Clone(namespace), table), func(part string) *syntax.Node {
					return &syntax.Node{Kind: syntax.Name, Name: part, Quoted: true}
				}))
			}
		}
		return err
	})
	return names, err
}

// Storage looks up how a table is kept, once. One of which that cannot be told counts as computed on each read.
func (s *Session) Storage(ctx context.Context, source string, table *dialects.Table) dialects.Storage {
	once, _ := s.storages.LoadOrStore(table, sync.OnceValue(func() (storage dialects.Storage) {
		if table.Storage != nil && s.do(ctx, source, purposeProbe, func(ctx context.Context) (err error) {
			storage, err = table.Storage(ctx)
			return err
		}) != nil {
			return dialects.Storage{}
		}
		return storage
	}))
	return once.(func() dialects.Storage)()
}

// PrimaryKey returns the names of a table's, or none.
func (s *Session) PrimaryKey(ctx context.Context, source string, table *dialects.Table) (names []string, err error) {
	if table.PrimaryKey != nil {
		err = s.do(ctx, source, purposeSchema, func(ctx context.Context) error {
			names, err = table.PrimaryKey(ctx)
			return err
		})
	}
	return names, err
}

// Load makes a stored table of one that is parsed on each read, where it can. If that fails, it stays as it was.
func (s *Session) Load(ctx context.Context, source string, table *dialects.Table) {
	if table.Load == nil {
		return
	}
	once, _ := s.loads.LoadOrStore(table, sync.OnceFunc(func() {
		_ = s.do(ctx, source, purposeLoad, func(ctx context.Context) error {
			storage, err := table.Load(ctx)
			if err == nil {
				s.storages.Store(table, func() dialects.Storage { return storage })
			}
			return err
		})
	}))
	once.(func())()
}

// loadFiles loads the tables that the batches would parse so often that this is quicker.
func (s *Session) loadFiles(ctx context.Context, batches []*batch) {
	const worthLoading = 5
	scans := map[*dialects.Table]int{}
	var wg sync.WaitGroup
	for _, b := range batches {
		table := b.requests[0].Table.Origin()
		if table.Load == nil || table.MayBeStored() || scans[table] >= worthLoading {
			continue
		}
		if scans[table] += len(b.plan(b.wants(), b.plain())); scans[table] >= worthLoading {
			wg.Go(func() { s.Load(ctx, b.source(), table) })
		}
	}
	wg.Wait()
}
