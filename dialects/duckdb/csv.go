package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// csvTable is a set of CSV files on its way to becoming a table.
type csvTable struct {
	textTable
	options dialects.CSV
	refused bool // DuckDB has refused one of the files, so each is tried alone
}

func (c *conn) csv(ctx context.Context, files []string, options dialects.CSV) (*dialects.Table, error) {
	t := &csvTable{options: options}
	if err := t.checkOptions(); err != nil {
		return nil, err
	}
	err := t.read(ctx, c, files)
	if _, refused := errors.AsType[*dialects.Rejection](err); refused {
		t = &csvTable{options: t.options, refused: true}
		err = t.read(ctx, c, files)
	}
	if err != nil {
		return nil, err
	}
	return t.table(ctx, c)
}

func (t *csvTable) read(ctx context.Context, c *conn, files []string) error {
	t.decimal = t.options.Decimal
	if err := t.readLayouts(ctx, c, files); err != nil {
		return err
	}
	if err := t.nominateTypes(); err != nil {
		return err
	}
	return t.verify(ctx, c)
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
		r := t.reader(l, isGzip(file))
		if r.quoting, err = sniffQuoting(ctx, c, file, r, l); err != nil {
			return err
		}
		if r.lenient, err = t.lenientIfNeeded(ctx, c, file, r, l); err != nil {
			return err
		}
		if filesOf[r] == nil {
			readers = append(readers, r)
			if l.skip > 0 && t.options.Skip == nil {
				t.notes = append(t.notes, fmt.Sprintf("%s: the header is on line %d, and the lines above it are left out", file, l.skip+1))
			}
		}
		filesOf[r] = append(filesOf[r], file)
	}
	t.from = "(" + strings.Join(metrics.Map(readers, func(r reader) string {
		return "SELECT " + r.selected + " FROM " + cmp.Or(r.lenient, t.strictRows(filesOf[r], r))
	}), " UNION ALL BY NAME ") + ")"
	return nil
}

// reader is the select list and the read_csv options of a file.
type reader struct {
	selected                  string
	columns, framing, quoting string
	skip                      int
	header                    bool
	lenient                   string // if set, the FROM clause of its one file
}

func (t *csvTable) strictRows(files []string, r reader) string {
	return fmt.Sprintf("read_csv(%s, %s, nullstr = %s, header = %t, skip = %d, %s, %s)",
		fileList(files), r.columns, textList(t.options.Nulls), r.header, r.skip, r.framing, r.quoting)
}

// lenientIfNeeded returns "" for a file that DuckDB reads rightly in its strict mode.
func (t *csvTable) lenientIfNeeded(ctx context.Context, c *conn, file string, r reader, l layout) (string, error) {
	if l.oddTop {
		return t.lenientRows(ctx, c, file, r, l)
	}
	if !t.refused {
		return "", nil
	}
	_, refusal := dialects.Names(ctx, c, "SELECT count(*) FROM "+t.strictRows([]string{file}, r))
	if refusal == nil {
		return "", nil
	}
	if from, err := t.lenientRows(ctx, c, file, r, l); err == nil {
		return from, nil
	}
	return "", cmp.Or(ctx.Err(), refusal)
}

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
	return reader{
		selected: strings.Join(selected, ", "), skip: l.skip, header: l.header,
		columns: "auto_detect = false, hive_partitioning = false, columns = {" + strings.Join(declared, ", ") + "}",
		framing: fmt.Sprintf("delim = %s, comment = '', encoding = '%s', compression = '%s'",
			dialect.QuoteText(l.delimiter), t.options.Encoding, map[bool]string{true: "gzip", false: "none"}[gzipped]),
	}
}

// column finds or adds the column of that name, which a file has at that position.
func (t *csvTable) column(name string, position int, taken map[string]bool) *textColumn {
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
	t.columns = append(t.columns, &textColumn{name: unique, field: "c" + strconv.Itoa(len(t.columns)), unnamed: name == ""})
	return t.columns[len(t.columns)-1]
}

const standardQuoting = `quote = '"', escape = '"'`

// sniffQuoting asks DuckDB's sniffer only where the file shows signs of quoting other than the standard one.
func sniffQuoting(ctx context.Context, c *conn, file string, r reader, l layout) (string, error) {
	unusual := func(cell string) bool { return strings.Contains(cell, `\"`) || strings.HasPrefix(cell, "'") }
	if !slices.ContainsFunc(l.sample, func(row []string) bool { return slices.ContainsFunc(row, unusual) }) {
		return standardQuoting, nil
	}
	sniffed, err := dialects.Texts(ctx, c, fmt.Sprintf("SELECT Quote, Escape FROM sniff_csv(%s, ignore_errors = true, skip = %d, %s)", dialect.QuoteText(file), r.skip, r.framing))
	if err != nil || len(sniffed[0][0]) != 1 {
		return standardQuoting, err
	}
	quote, escape := sniffed[0][0], sniffed[0][1]
	if len(escape) != 1 {
		escape = quote
	}
	return "quote = " + dialect.QuoteText(quote) + ", escape = " + dialect.QuoteText(escape), nil
}

func (t *csvTable) table(ctx context.Context, c *conn) (*dialects.Table, error) {
	if last := t.columns[len(t.columns)-1]; last.unnamed && last.empty && len(t.columns) > 1 { // each row ends in a delimiter
		t.columns = t.columns[:len(t.columns)-1]
	}
	items := metrics.Map(t.columns, func(column *textColumn) string { return t.value(column) + " AS " + dialect.QuoteName(column.name) })
	from := "SELECT " + strings.Join(items, ", ") + " FROM " + t.from + " AS cells"
	if t.options.EmptyRows == "skip" {
		from += " WHERE coalesce(" + strings.Join(metrics.Map(t.columns, func(c *textColumn) string { return "cells." + c.field }), ", ") + ", NULL) IS NOT NULL"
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
