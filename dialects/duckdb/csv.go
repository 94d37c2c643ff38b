package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// csvTable is a set of CSV files on its way to becoming a table. All cells are read as text, and
// a column gets a type only once every cell is known to fit it, so no cell is rounded or lost.
type csvTable struct {
	options dialects.CSV
	columns []*csvColumn
	from    string // the files, as text columns
	notes   []string
}

type csvColumn struct {
	name       string
	field      string // its name among the text columns
	unnamed    bool
	sample     []string
	candidates []candidate
	declared   bool // the user gave its type
	empty      bool
}

func (c *conn) csv(ctx context.Context, files []string, options dialects.CSV) (*dialects.Table, error) {
	t := &csvTable{options: options}
	if err := t.checkOptions(); err != nil {
		return nil, err
	}
	if err := t.readLayouts(ctx, c, files); err != nil {
		return nil, err
	}
	if err := t.nominateTypes(); err != nil {
		return nil, err
	}
	if err := t.verify(ctx, c); err != nil {
		return nil, err
	}
	return t.table(ctx, c)
}

func (t *csvTable) checkOptions() error {
	o := &t.options
	o.Delimiter = strings.ReplaceAll(o.Delimiter, `\t`, "\t")
	o.Decimal, o.EmptyRows = cmp.Or(o.Decimal, "."), cmp.Or(o.EmptyRows, "keep")
	spelt := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(cmp.Or(o.Encoding, "utf-8")))
	encoding, known := map[string]string{"utf8": "utf-8", "latin1": "latin-1", "iso88591": "latin-1", "utf16": "utf-16"}[spelt]
	switch {
	case !known:
		return fmt.Errorf("csv.encoding %q is not supported; choose from utf-8, latin-1, utf-16", o.Encoding)
	case o.Decimal != "." && o.Decimal != ",":
		return fmt.Errorf(`csv.decimal must be "." or ",", not %q`, o.Decimal)
	case o.EmptyRows != "keep" && o.EmptyRows != "skip":
		return fmt.Errorf(`csv.empty_rows must be "keep" or "skip", not %q`, o.EmptyRows)
	case o.Skip != nil && *o.Skip < 0:
		return fmt.Errorf("csv.skip must be 0 or more, not %d", *o.Skip)
	}
	if o.Encoding = encoding; o.Nulls == nil {
		o.Nulls = []string{""}
	}
	return nil
}

// readLayouts finds each file's header, and reads files with the same one together.
func (t *csvTable) readLayouts(ctx context.Context, c *conn, files []string) error {
	var readers []reader
	filesOf := map[reader][]string{}
	for _, file := range files {
		l, err := detectLayout(file, t.options)
		if err != nil {
			return err
		}
		quoting, err := t.quoting(ctx, c, file, l)
		if err != nil {
			return err
		}
		reader := t.reader(l, isGzip(file))
		reader.options += quoting
		if filesOf[reader] == nil {
			readers = append(readers, reader)
			if l.skip > 0 && t.options.Skip == nil {
				t.notes = append(t.notes, fmt.Sprintf("%s: the header is on line %d, and the lines above it are left out", file, l.skip+1))
			}
		}
		filesOf[reader] = append(filesOf[reader], file)
	}
	t.from = "(" + strings.Join(metrics.Map(readers, func(r reader) string {
		return "SELECT " + r.selected + " FROM read_csv(" + fileList(filesOf[r]) + ", " + r.options + ")"
	}), " UNION ALL BY NAME ") + ")"
	return nil
}

// reader is the select list and the read_csv options of a file.
type reader struct{ selected, options string }

func (t *csvTable) reader(l layout, gzipped bool) reader {
	var selected, declared []string
	taken := map[string]bool{}
	for i, name := range l.names {
		column := t.column(name, i, taken)
		for _, row := range l.sample {
			if i < len(row) && len(column.sample) < 100 && strings.TrimSpace(row[i]) != "" && !slices.Contains(t.options.Nulls, row[i]) {
				column.sample = append(column.sample, row[i])
			}
		}
		cell := column.field
		if l.padded && i > 0 {
			cell = "nullif(ltrim(" + cell + ", ' '), '') AS " + cell
		}
		selected, declared = append(selected, cell), append(declared, "'"+column.field+"': 'VARCHAR'")
	}
	return reader{strings.Join(selected, ", "), fmt.Sprintf("auto_detect = false, hive_partitioning = false, columns = {%s}, nullstr = %s, header = %t, %s",
		strings.Join(declared, ", "), textList(t.options.Nulls), l.header, t.framing(l, gzipped))}
}

func (t *csvTable) framing(l layout, gzipped bool) string {
	return fmt.Sprintf("delim = %s, skip = %d, comment = '', encoding = '%s', compression = '%s'",
		dialect.QuoteText(l.delimiter), l.skip, t.options.Encoding, map[bool]string{true: "gzip", false: "none"}[gzipped])
}

// column finds or adds the column of that name, which a file has at that position.
func (t *csvTable) column(name string, position int, taken map[string]bool) *csvColumn {
	base := cmp.Or(name, "column"+strconv.Itoa(position))
	unique := base
	for n := 1; taken[unique]; n++ {
		unique = base + "_" + strconv.Itoa(n)
	}
	taken[unique] = true
	// Another file may spell the name in another case.
	for _, equal := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, column := range t.columns {
			if equal(column.name, unique) && (column.name == unique || !taken[column.name]) {
				return column
			}
		}
	}
	t.columns = append(t.columns, &csvColumn{name: unique, field: "c" + strconv.Itoa(len(t.columns)), unnamed: name == ""})
	return t.columns[len(t.columns)-1]
}

// quoting asks DuckDB's sniffer only where the file shows signs of quoting other than the standard one.
func (t *csvTable) quoting(ctx context.Context, c *conn, file string, l layout) (string, error) {
	quote, escape := `"`, `"`
	unusual := func(cell string) bool { return strings.Contains(cell, `\"`) || strings.HasPrefix(cell, "'") }
	if slices.ContainsFunc(l.sample, func(row []string) bool { return slices.ContainsFunc(row, unusual) }) {
		sniffed, err := dialects.Texts(ctx, c, "SELECT Quote, Escape FROM sniff_csv("+dialect.QuoteText(file)+", ignore_errors = true, "+t.framing(l, isGzip(file))+")")
		if err != nil {
			return "", err
		}
		if found := sniffed[0]; len(found[0]) == 1 {
			if quote, escape = found[0], found[1]; len(escape) != 1 {
				escape = quote
			}
		}
	}
	return ", quote = " + dialect.QuoteText(quote) + ", escape = " + dialect.QuoteText(escape), nil
}

func (t *csvTable) table(ctx context.Context, c *conn) (*dialects.Table, error) {
	if last := t.columns[len(t.columns)-1]; last.unnamed && last.empty && len(t.columns) > 1 { // each row ends in a delimiter
		t.columns = t.columns[:len(t.columns)-1]
	}
	items := metrics.Map(t.columns, func(column *csvColumn) string { return t.value(column) + " AS " + dialect.QuoteName(column.name) })
	from := "SELECT " + strings.Join(items, ", ") + " FROM " + t.from + " AS cells"
	if t.options.EmptyRows == "skip" {
		from += " WHERE coalesce(" + strings.Join(metrics.Map(t.columns, func(c *csvColumn) string { return "cells." + c.field }), ", ") + ", NULL) IS NOT NULL"
	}
	table, err := dialects.Select(ctx, c, "("+from+") AS "+dialect.QuoteName(fileAlias), fileAlias)
	if err != nil {
		return nil, err
	}
	for i, column := range t.columns {
		described := &table.Schema[i]
		if described.Name, described.Field = column.name, described.Name; column.empty {
			described.Type = metrics.Type{Kind: metrics.Null}
		}
	}
	table.Notes, table.Nulls = t.notes, t.options.Nulls
	return table, nil
}
