package checkita

import (
	"slices"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner/job"
)

func (t *translation) virtual(e *entry, s *source) {
	kind := e.kind()
	count := map[string]int{"filter": 1, "select": 1, "aggregate": 1, "join": 2}[kind]
	if kind == "sql" {
		e.refuse("query", "Spark SQL cannot be translated; write it as a query in the engine's own SQL, which names a parent as %s", inQuery("NAME"))
		return
	} else if count == 0 {
		e.refuse("kind", "%q is not a kind of virtual source", kind)
		return
	}
	parents := metrics.Map(e.some("parentSources"), func(id string) *source { return t.sources.use(e, "parentSources", id) })
	if len(parents) != count {
		e.refuse("parentSources", "a %s takes %d parentSources", kind, count)
		return
	}
	if e.has("save") {
		t.report(e.at("save"), "the save of source %s is left out: Assay writes no data", e.id)
	}
	switch s.connection = parents[0].connection; kind {
	case "filter":
		s.inherit(parents[0])
		conditions := metrics.Map(e.some("expr"), func(text string) *syntax.Node { return t.castToNumbers(parents[0], e.spark("expr", text)) })
		s.Where = e.template("expr", s.filter(e, "expr", conditions))
	case "select":
		t.project(e, s, parents[0], nil)
	case "aggregate":
		t.project(e, s, parents[0], e.names("groupBy"))
	case "join":
		join(e, s, parents[0], parents[1])
	}
}

func (s *source) inherit(parent *source) {
	s.From, s.parent, s.hasHelper, s.otherColumns = parent.Name, parent, parent.hasHelper, parent.otherColumns
}

// filter returns the engine's SQL for all the conditions. Unless they are plain, it is
// the name of a derived column, since Assay's own language means the same on every engine.
func (s *source) filter(e *entry, key string, conditions []*syntax.Node) string {
	plain := !slices.ContainsFunc(conditions, func(n *syntax.Node) bool { return !isPlain(n, s.connection.engine) })
	w := sparkWriter{e: e, key: key, name: syntax.QuoteName, inFilter: true}
	if plain {
		w.name = sqlName
	}
	all := strings.Join(metrics.Map(conditions, func(n *syntax.Node) string {
		if len(conditions) > 1 && n.IsOperator("or") {
			return w.operand(n)
		}
		return w.write(n)
	}), " and ")
	if plain {
		return all
	}
	name := "in_" + strings.ToLower(s.Name)
	s.Columns, s.hasHelper = append(s.Columns, &job.Column{Name: name, Value: e.template(key, all)}), true
	return sqlName(name)
}

// selected is one expression of a select or an aggregate.
type selected struct {
	*syntax.Node
	alias string
}

func (item selected) isColumn() bool {
	return item.Kind == syntax.Name && item.Qualifier == nil && strings.EqualFold(item.Name, item.alias)
}

var sqlAggregates = map[string]string{"count": "count", "sum": "sum", "avg": "avg", "mean": "avg", "min": "min", "max": "max"}

func (item selected) aggregate() string {
	if item.Kind != syntax.Call || len(item.Args) != 1 {
		return ""
	}
	return sqlAggregates[strings.ToLower(item.Name)]
}

// project translates a select or an aggregate. Where it can, it only adds columns to the parent, and so shares its scan.
func (t *translation) project(e *entry, s *source, parent *source, groups []string) {
	var items []selected
	hasStar, needsQuery := false, len(groups) > 0
	for _, text := range e.some("expr") {
		if strings.TrimSpace(text) == "*" {
			hasStar = true
			continue
		}
		text, alias := cutAlias(text)
		item := selected{t.castToNumbers(parent, e.spark("expr", text)), alias}
		if alias == "" && item.Kind == syntax.Name {
			item.alias = item.Name
		} else if alias == "" {
			e.fail("expr", "%s needs a name, as in ... as total", text)
		}
		items, needsQuery = append(items, item), needsQuery || item.aggregate() != ""
	}
	for _, item := range items { // a derived column cannot take the name of one that is there
		uses := func(other selected) bool { return mentions(other.Node, item.alias) }
		needsQuery = needsQuery || !item.isColumn() && slices.ContainsFunc(items, uses)
	}
	switch {
	case hasStar && needsQuery:
		e.fail("expr", "* cannot go with an aggregate, or with a column that replaces another")
	case needsQuery || !hasStar && t.inspected[s.Name]:
		t.query(e, s, parent, items, groups)
	default:
		s.inherit(parent)
		for _, item := range items {
			if !item.isColumn() {
				s.Columns = append(s.Columns, derive(e, item.alias, item.Node))
			}
		}
		s.otherColumns = s.otherColumns || !hasStar || len(s.Columns) > 0
	}
}

func derive(e *entry, name string, n *syntax.Node) *job.Column {
	return &job.Column{Name: name, Value: e.template("expr", sparkWriter{e: e, key: "expr", name: syntax.QuoteName}.write(n))}
}

// query leaves only naming and aggregating to the engine's SQL. Expressions are columns of a feeder.
func (t *translation) query(e *entry, s *source, parent *source, items []selected, groups []string) {
	var derived []*job.Column
	column, alias := inSQL, ""
	if s.connection.engine == clickhouse { // there, an alias hides the column of its name from the other items
		column, alias = func(name string) string { return "t." + inSQL(name) }, " AS t"
	}
	groups = metrics.Map(groups, column)
	list := slices.Clone(groups)
	for _, item := range items {
		n, function := item.Node, item.aggregate()
		if function != "" {
			n = n.Args[0]
		}
		if function == "avg" && s.connection.engine == trino { // it rounds a mean of decimals, and Assay's / makes doubles of them
			n = &syntax.Node{Kind: syntax.Operator, Name: "/", Args: []*syntax.Node{n, {Value: metrics.IntValue(1)}}}
			n.Args[0].Bracketed = true
		}
		sql := "*"
		if n.Kind == syntax.Name && n.Qualifier == nil {
			sql = column(n.Name)
		} else if n.Kind != syntax.Star {
			derived = append(derived, derive(e, strings.ToLower(s.Name+"_"+item.alias), n))
			sql = inSQL(derived[len(derived)-1].Name)
		}
		if item.Distinct {
			sql = "DISTINCT " + sql
		}
		if function != "" {
			sql = function + "(" + sql + ")"
		} else if len(groups) > 0 {
			e.fail("expr", "%s is not one call of count, sum, avg, min or max", item.alias)
		}
		if sql != inSQL(item.alias) {
			sql += " AS " + inSQL(item.alias)
		}
		list = append(list, sql)
	}
	from := inQuery(parent.Name)
	if len(derived) > 0 {
		from = t.feed(s, job.Source{From: parent.Name, Columns: derived})
	}
	if s.Query = selectFrom(list, from+alias); len(groups) > 0 {
		s.Query += "\nGROUP BY " + strings.Join(groups, ", ")
	}
}

// joins has Spark's types of join. With columns to join by, its cross join is an inner one.
var joins = map[string]string{
	"inner": "JOIN", "cross": "JOIN", "left": "LEFT JOIN", "leftouter": "LEFT JOIN", "right": "RIGHT JOIN", "rightouter": "RIGHT JOIN",
	"outer": "FULL JOIN", "full": "FULL JOIN", "fullouter": "FULL JOIN",
	"semi": "EXISTS", "leftsemi": "EXISTS", "anti": "NOT EXISTS", "leftanti": "NOT EXISTS",
}

func join(e *entry, s, left, right *source) {
	how, keys := joins[strings.ToLower(e.constant("joinType"))], metrics.Map(e.names("joinBy"), inSQL)
	s.Query = "SELECT * FROM " + inQuery(left.Name) + " AS l\n"
	s.otherColumns = left.hasHelper || left.otherColumns || right.hasHelper || right.otherColumns
	switch {
	case how == "":
		e.fail("joinType", "%q is not a type of join", e.optional("joinType"))
	case left.connection != right.connection:
		e.fail("parentSources", "Assay joins within one engine, and %s and %s are on different connections", left.Name, right.Name)
	case left.connection.engine == clickhouse && strings.HasSuffix(how, " JOIN"):
		e.fail("joinType", "ClickHouse fills an outer join's gaps with 0 and '', not NULL; write it as a query with join_use_nulls")
	case strings.HasSuffix(how, "JOIN"):
		s.Query += how + " " + inQuery(right.Name) + " AS r USING (" + strings.Join(keys, ", ") + ")"
	default:
		equal := metrics.Map(keys, func(key string) string { return "r." + key + " = l." + key })
		s.Query += "WHERE " + how + " (SELECT 1 FROM " + inQuery(right.Name) + " AS r WHERE " + strings.Join(equal, " AND ") + ")"
	}
}
