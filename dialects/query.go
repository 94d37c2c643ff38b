package dialects

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

// Query is an engine-neutral SELECT. It reads a Table, or as fields, the outputs of another Query or of several alike.
type Query struct {
	Table  *Table
	From   *Query
	Union  []*Query
	Where  *metrics.Expr
	Select []Output
	// GroupBy and OrderBy are how many of the first outputs the rows are grouped and ordered by.
	GroupBy, OrderBy int
	Limit            int // 0 for none
	// Sets are the subqueries that its expressions name, in an OpAmong or an OpScalar.
	Sets map[string]Set
	// FewGroups says that computed keys are likely to have few values. An engine may expect as many as their columns have.
	FewGroups bool
	// Repeat writes all but the largest expressions out at each use, in this query and those below it.
	Repeat bool

	printed string
}

// Set is the values of a query with one output.
type Set struct {
	*Query
	// RepeatedAmong, if not 0, keeps only the values that repeat, and estimates the query's rows.
	RepeatedAmong int64
}

// Output is one column of a Query.
type Output struct {
	Name string
	Expr *metrics.Expr
}

// Add adds an output, and returns it as a field of the query above.
func (q *Query) Add(name string, e *metrics.Expr) *metrics.Expr {
	q.Select = append(q.Select, Output{name, e})
	return metrics.Field(name, e.Type)
}

// Derived makes a table of a query, so that metrics can be measured on it. read turns an expression
// of the query's fields into one of the table's columns.
func Derived(q *Query) (table *Table, read func(*metrics.Expr) *metrics.Expr) {
	table = &Table{Query: q, Schema: metrics.Map(q.Select, func(o Output) metrics.Column {
		return metrics.Column{Name: o.Name, Type: o.Expr.Type, Computed: true}
	})}
	columns := metrics.Rewriter{Done: map[metrics.Key]*metrics.Expr{}}
	for i, c := range table.Schema {
		columns.Done[metrics.Field(c.Name, c.Type).Key()] = metrics.ColumnRef(&table.Schema[i])
	}
	return table, columns.Rewrite
}

// inputs lists the queries whose outputs this one reads.
func (q *Query) inputs() []*Query {
	switch {
	case q.From != nil:
		return []*Query{q.From}
	case q.Table != nil && q.Table.Query != nil:
		return []*Query{q.Table.Query}
	}
	return q.Union
}

// SQL prints a query, which must not change afterwards.
func (d *Dialect) SQL(q *Query) string {
	if q.printed != "" {
		return q.printed
	}
	s := statement{dialect: d, prefix: "_", shareFrom: sqltree.Worthwhile}
	if q.Repeat {
		s.shareFrom = sqltree.Necessary
	}
	// ClickHouse lets an alias shadow a column, so no generated name may be a column's.
	for columns := q.columns(); slices.ContainsFunc(columns, func(c metrics.Column) bool { return strings.HasPrefix(c.Name, s.prefix) }); {
		s.prefix += "_"
	}
	q.printed = s.lower(q).String()
	return q.printed
}

// columns lists those of every table that the query reads.
func (q *Query) columns() (all metrics.Schema) {
	for _, set := range q.Sets {
		all = append(all, set.columns()...)
	}
	metrics.Walk(func(e *metrics.Expr) bool {
		if e.Reference != nil {
			all = append(all, e.Reference.Table.(*Table).Schema...)
		}
		return true
	}, q.Where)
	if q.inputs() == nil {
		return append(all, q.Table.Schema...)
	}
	return append(all, slices.Concat(metrics.Map(q.inputs(), (*Query).columns)...)...)
}

// statement is the lowering of one query with its subqueries.
type statement struct {
	dialect   *Dialect
	prefix    string
	names     int
	shareFrom int
}

func (s *statement) newName() string {
	s.names++
	return s.prefix + "x" + strconv.Itoa(s.names)
}

func (s *statement) lower(q *Query) *sqltree.Select {
	l := s.lowerer()
	for _, name := range slices.Sorted(maps.Keys(q.Sets)) {
		l.sets[name] = s.set(q.Sets[name])
	}
	sel := &sqltree.Select{Limit: q.Limit}
	used, places := []*metrics.Expr{q.Where}, []*sqltree.Expr{}
	for i, output := range q.Select {
		item := sqltree.Item{Expr: l.Lower(output.Expr), Alias: s.prefix + output.Name}
		if output.Expr.Op == metrics.OpField && output.Expr.Text == output.Name {
			item.Alias = ""
		}
		if i < q.GroupBy && q.FewGroups && s.dialect.Fence != "" && computed(output.Expr) {
			item.Expr = sqltree.Hidden(item.Expr)
		}
		sel.Items, used = append(sel.Items, item), append(used, output.Expr)
		if s.dialect.GroupByAlias {
			places = append(places, sqltree.Text(s.prefix+output.Name))
		} else {
			places = append(places, sqltree.Text(strconv.Itoa(i+1)))
		}
	}
	sel.GroupBy, sel.OrderBy = places[:q.GroupBy], places[:q.OrderBy]
	if q.Where != nil {
		sel.Where = l.Lower(q.Where)
	}
	if inputs := q.inputs(); inputs == nil {
		sel.From, sel.Alias = s.table(q.Table, Mentioned(used...))
	} else {
		sel.From, sel.Alias = sqltree.Subquery(metrics.Map(inputs, s.lower)...), s.newName()
	}
	if sel.Share(s.shareFrom, s.newName, s.dialect.Fence); q.Select[0].Expr.Op == metrics.OpEach {
		return s.unnest(sel)
	}
	return sel
}

// computed reports whether a key is more than a column in the form in which it groups.
func computed(key *metrics.Expr) bool {
	if key.Op == metrics.OpKey {
		key = key.Args[0]
	}
	key = metrics.WithNaN(key)
	return key.Op != metrics.OpColumn && key.Op != metrics.OpField
}

// unnest makes rows of the elements of a statement's arrays.
func (s *statement) unnest(arrays *sqltree.Select) *sqltree.Select {
	sel := &sqltree.Select{From: sqltree.Subquery(arrays), Alias: s.newName()}
	var names, elements []string
	for i, item := range arrays.Items {
		arrays.Items[i].Alias = s.newName()
		names, elements = append(names, arrays.Items[i].Alias), append(elements, item.Alias)
		sel.Items = append(sel.Items, sqltree.Item{Expr: sqltree.Text("unnest(" + names[i] + ")"), Alias: item.Alias})
	}
	if s.dialect.Unnest != nil {
		sel.Join = s.dialect.Unnest(names, elements)
		sel.Items = metrics.Map(elements, func(name string) sqltree.Item { return sqltree.Item{Expr: sqltree.Column(name)} })
	}
	return sel
}

func (s *statement) set(set Set) *sqltree.Expr {
	values := s.lower(set.Query)
	if set.RepeatedAmong == 0 {
		return sqltree.Subquery(values)
	}
	column := sqltree.Text(values.Items[0].Alias)
	if s.dialect.Repeated == nil {
		return RepeatedByGrouping(sqltree.Subquery(values), column, set.RepeatedAmong)
	}
	values.Suffix = s.dialect.Fence
	return s.dialect.Repeated(sqltree.Subquery(values), column, set.RepeatedAmong)
}

// RepeatedByGrouping is the plain form of Dialect.Repeated.
func RepeatedByGrouping(subquery, column *sqltree.Expr, _ int64) *sqltree.Expr {
	return sqltree.Format("(SELECT {1} FROM {0} AS t GROUP BY {1} HAVING count(*) > 1)", subquery, column)
}

// Referenced returns the subquery of an OpUnmatched, and the names of its keys.
func (l *Lowerer) Referenced(e *metrics.Expr) (subquery *sqltree.Expr, keys []*sqltree.Expr) {
	q := &Query{Table: e.Reference.Table.(*Table), Where: e.Reference.Where}
	for i, key := range e.Reference.Keys {
		name := "r" + strconv.Itoa(i)
		q.Select, keys = append(q.Select, Output{name, key}), append(keys, sqltree.Text(l.statement.prefix+name))
	}
	return sqltree.Subquery(l.statement.lower(q)), keys
}

// Mentioned lists the derived columns that the user's own SQL names within the roots.
// Each comes after those that it mentions itself.
func Mentioned(roots ...*metrics.Expr) (named []*metrics.Expr) {
	seen := map[metrics.Key]bool{}
	var visit func(*metrics.Expr) bool
	visit = func(e *metrics.Expr) bool {
		if e.Op == metrics.OpNamed && !seen[e.Key()] {
			seen[e.Key()] = true
			metrics.Walk(visit, e.Args[0])
			named = append(named, e)
		}
		return e.Op != metrics.OpNamed
	}
	metrics.Walk(visit, roots...)
	return named
}

// table returns the FROM clause of a table with derived columns added under their own names.
func (s *statement) table(t *Table, derived []*metrics.Expr) (from *sqltree.Expr, alias string) {
	from = sqltree.Text(t.from())
	// ClickHouse's * leaves out ALIAS and MATERIALIZED columns, so all are listed.
	columns := metrics.Map(t.Schema, func(c metrics.Column) sqltree.Item { return sqltree.Item{Expr: s.dialect.column(&c)} })
	for _, named := range derived {
		name := s.dialect.QuoteName(named.Text)
		value := s.lowerer().Lower(named.Args[0])
		if s.dialect.Expose != nil {
			value = s.dialect.Expose(value, named.Type)
		}
		layer := &sqltree.Select{From: from, Alias: alias, Items: append(slices.Clone(columns), sqltree.Item{Expr: value, Alias: name})}
		layer.Share(sqltree.Worthwhile, s.newName, s.dialect.Fence)
		from, alias = sqltree.Subquery(layer), s.dialect.QuoteName(t.Name)
		columns = append(columns, sqltree.Item{Expr: sqltree.Column(name)})
	}
	return from, alias
}

func (d *Dialect) column(c *metrics.Column) *sqltree.Expr {
	return sqltree.Column(d.QuoteName(cmp.Or(c.Field, c.Name)))
}

// Rows prints the table's rows that pass the filter, with derived columns added, in the
// engine's own types. The user's SQL can select from it.
func (d *Dialect) Rows(t *Table, filter *metrics.Expr, derived []*metrics.Expr) string {
	return d.rows(t, filter, derived, sqltree.Text("*")).String()
}

// Probe prints a statement that returns no rows, but shows the type of the user's SQL in raw.
func (d *Dialect) Probe(t *Table, raw *metrics.Expr) string {
	return NoRows(d.rows(t, nil, raw.Args, rawSQL(raw)).String())
}

func (d *Dialect) rows(t *Table, filter *metrics.Expr, derived []*metrics.Expr, item *sqltree.Expr) *sqltree.Select {
	s := statement{dialect: d, prefix: "_derived_"}
	sel := &sqltree.Select{Items: []sqltree.Item{{Expr: item}}}
	sel.From, sel.Alias = s.table(t, Mentioned(append(derived[:len(derived):len(derived)], filter)...))
	if filter != nil {
		sel.Where = s.lowerer().Lower(filter)
	}
	return sel
}

// NoRows makes a SELECT return its columns alone.
func NoRows(sql string) string { return sql + "\nLIMIT 0" }
