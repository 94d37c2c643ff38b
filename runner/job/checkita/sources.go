package checkita

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner/job"
)

type source struct {
	job.Source
	connection connection
	// feeder, if set, is a source of Assay's own that this one's query reads.
	feeder *job.Source
	// parent is the source that From names.
	parent *source
	// hasHelper says that it has a derived column that Checkita's has not, and
	// otherColumns that column_count() and * would not see what Checkita does.
	hasHelper, otherColumns bool
}

func (t *translation) source(e *entry) (*source, func()) {
	s := &source{Source: job.Source{Name: e.id, Description: shown(e.optional("description"))}}
	s.Key = append(s.Key, e.texts("keyFields")...) // nil if there are none
	s.Comment = shown(strings.Join(e.texts("metadata"), "\n"))
	e.needValue("keyFields", strings.Join(s.Key, " "))
	e.ignore("persist", "windowBy")
	if strings.ContainsAny(e.id, "{}") {
		e.fail("id", "its id has a brace")
	}
	addConnection := func() {}
	switch e.group {
	case "file":
		t.file(e, s)
	case "table", "greenplum":
		t.table(e, s)
	case "hive":
		s.connection, addConnection = t.hive()
		hiveTable(e, s)
	case "virtualSources":
		t.virtual(e, s)
	default:
		e.refuse("id", "Assay reads files, tables and Hive, not %s sources", e.group)
	}
	if len(e.texts("options")) > 0 {
		e.fail("options", "Spark's options have no equivalent")
	}
	return s, func() {
		if addConnection(); s.feeder != nil {
			t.job.Sources = append(t.job.Sources, s.feeder)
		}
		t.job.Sources = append(t.job.Sources, &s.Source)
	}
}

// feed gives a source a feeder, and returns how its query names that.
func (t *translation) feed(s *source, feeder job.Source) string {
	feeder.Name = s.Name + "_input"
	for t.sources.entries[feeder.Name] != nil {
		feeder.Name += "_"
	}
	s.feeder = &feeder
	return inQuery(feeder.Name)
}

var remotePath = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]+://`)

func (t *translation) file(e *entry, s *source) {
	path := e.template("path", strings.TrimPrefix(e.required("path"), "file://"))
	switch kind := e.kind(); kind {
	case "parquet":
		if s.File = path; e.has("schema") {
			e.fail("schema", "Parquet is read with its own schema")
		}
	case "delimited":
		t.delimited(e, s, path)
	case "fixed":
		t.fixedWidth(e, s, path)
	default:
		e.refuse("kind", "Assay reads Parquet and text files, not %s; read it as a table through Trino", kind)
	}
	if scheme := remotePath.FindString(path); scheme != "" && !e.refused {
		t.report(e.at("path"), "source %s needs another path: Assay reads local files, not %s", e.id, scheme)
	}
}

func (t *translation) delimited(e *entry, s *source, path string) {
	csv := dialects.CSV{Delimiter: cmp.Or(e.optional("delimiter"), ","), Header: new(e.flag("header")), Types: map[string]string{}}
	e.needValue("delimiter", csv.Delimiter)
	if quote := e.optional("quote"); quote != "" && quote != `"` {
		e.fail("quote", `Assay cannot be told of another quote than "`)
	}
	if !slices.Contains([]string{"", `\`, `"`}, e.optional("escape")) {
		e.fail("escape", `Assay knows only \ and " as escapes`)
	}
	if e.has("schema") == *csv.Header {
		e.fail("header", "it needs either header: true or a schema")
	}
	if *csv.Header {
		s.File, s.CSV = path, csv
		return
	}
	var items []string
	for i, c := range t.schemas.named(e, "schema").columns {
		cell := fmt.Sprint("column", i)
		csv.Types[cell], items = c.sql, append(items, cell+" AS "+inSQL(c.name))
	}
	s.Query = selectFrom(items, t.feed(s, job.Source{File: path, CSV: csv}))
}

// fixedWidth reads each line as one cell, and cuts it up. As in Checkita, a field that is cut short or does not fit its type is missing.
func (t *translation) fixedWidth(e *entry, s *source, path string) {
	var items []string
	end := 0
	for _, c := range t.schemas.named(e, "schema").columns {
		if c.width == 0 {
			e.fail("schema", "its schema gives no widths")
		}
		field := fmt.Sprintf("substring(column0, %d, %d)", end+1, c.width)
		if end += c.width; c.portable != "text" {
			field = "TRY_CAST(" + field + " AS " + c.sql + ")"
		}
		items = append(items, fmt.Sprintf("CASE WHEN length(column0) >= %d THEN %s END AS %s", end, field, inSQL(c.name)))
	}
	wholeLines := dialects.CSV{Delimiter: "\x1f", Header: new(false), Types: map[string]string{"column0": "text"}}
	s.Query = selectFrom(items, t.feed(s, job.Source{File: path, CSV: wholeLines}))
}

var sqlQuoted = regexp.MustCompile(`'[^']*'|"[^"]*"`)

func (t *translation) table(e *entry, s *source) {
	s.connection = *t.connections.named(e, "connection")
	s.Connection = s.connection.name
	table, query, key := e.optional("table"), e.optional("query"), "query"
	if (table == "") == (query == "") {
		e.fail("table", "it needs either a table or a query")
	}
	if strings.HasPrefix(table, "(") { // Spark puts it after FROM, so a subquery works
		table, query, key = "", "SELECT * FROM "+table, "table"
	}
	if table != "" && s.connection.schema != "" && !strings.Contains(table, ".") {
		table = s.connection.schema + "." + table
	}
	// The query was the engine's own SQL already. Outside quotes Checkita pastes a variable in, where Assay would make a literal of it.
	e.needValue(key, sqlQuoted.ReplaceAllString(query, ""))
	s.Table, s.Query = e.template("table", table), e.template(key, strings.TrimSpace(query))
}

func hiveTable(e *entry, s *source) {
	s.Connection, s.Table = s.connection.name, e.template("table", e.required("schema")+"."+e.required("table"))
	var parts []string
	var conditions []*syntax.Node
	for _, item := range e.items("partitions") {
		partition := e.part("partitions", item)
		name, values := partition.constant("name"), partition.texts("values")
		switch {
		case partition.has("expr") == (len(values) > 0):
			partition.fail("name", "a partition needs either expr or values")
		case len(values) > 0: // the column's type is not known
			parts = append(parts, "CAST("+sqlName(name)+" AS varchar) IN ("+strings.Join(metrics.Map(values, syntax.QuoteText), ", ")+")")
		default:
			conditions = append(conditions, partition.spark("expr", partition.required("expr")))
		}
	}
	if len(conditions) > 0 {
		parts = append(parts, s.filter(e, "partitions", conditions))
	}
	s.Where = e.template("partitions", strings.Join(parts, " AND "))
}
