package duckdb

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// layout is where a CSV file's table starts, and what it is called. DuckDB's sniffer is not asked:
// around one malformed row it silently skips the rows before, or reads the file as one column.
type layout struct {
	delimiter string
	skip      int  // lines above the header
	titles    int  // the records among them
	start     int  // their length in bytes, as UTF-8
	oddTop    bool // see inspectTop
	header    bool
	padded    bool // a space follows each delimiter
	names     []string
	sample    [][]string
}

type record struct {
	line  int
	cells []string
}

func (r record) filled() int {
	return len(slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return strings.TrimSpace(cell) == "" }))
}

// isBlank reports whether a record is a line of spaces.
func isBlank(cells []string) bool { return len(cells) == 1 && strings.TrimSpace(cells[0]) == "" }

const (
	headSize    = 256 << 10
	mostColumns = 5000 // DuckDB takes about 200 kB of memory for each
)

// openText returns a file's text, and the file for the caller to close.
func openText(path, encoding string) (io.Reader, io.Closer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	var reader io.Reader = file
	if isGzip(path) {
		if reader, err = gzip.NewReader(file); err != nil {
			return nil, nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
		}
	}
	charset, _ := ianaindex.IANA.Encoding(encodings[encoding]) // the names are fixed
	return transform.NewReader(reader, unicode.BOMOverride(charset.NewDecoder())), file, nil
}

// head returns the first whole lines of a file.
func head(path, encoding string) (string, error) {
	reader, file, err := openText(path, encoding)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(reader, headSize))
	if end := bytes.LastIndexAny(text, "\r\n"); len(text) == headSize && end > 0 {
		text = text[:end]
	}
	return string(text), err
}

// encodings maps the ones that DuckDB reads to their IANA names.
var encodings = map[string]string{"utf-8": "UTF-8", "latin-1": "ISO-8859-1", "utf-16": "UTF-16LE"}

func isGzip(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".gz") }

func records(text, delimiter string) (all []record) {
	const stand = '\x1f' // encoding/csv takes one character
	reader := csv.NewReader(strings.NewReader(strings.ReplaceAll(text, delimiter, string(stand))))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = stand, -1, true
	for {
		cells, err := reader.Read()
		if err != nil {
			return all // DuckDB reports a malformed row, with its line
		}
		if isBlank(cells) {
			continue
		}
		line, _ := reader.FieldPos(0)
		all = append(all, record{line, metrics.Map(cells, func(cell string) string { return strings.ReplaceAll(cell, string(stand), delimiter) })})
	}
}

// commonestDelimiter picks the one that cuts the most rows into the same number of cells.
func commonestDelimiter(text string) string {
	best, bestRows, bestWidth := ",", 0, 0
	for _, delimiter := range []string{",", ";", "\t", "|"} {
		all, rowsOfWidth := records(text, delimiter), map[int]int{}
		for _, r := range all {
			width := len(r.cells)
			rowsOfWidth[width]++
			rows := rowsOfWidth[width]
			if width > 1 && (2*rows > len(all) || width == len(all[0].cells)) && cmp.Or(rows-bestRows, width-bestWidth) > 0 {
				best, bestRows, bestWidth = delimiter, rows, width
			}
		}
	}
	return best
}

// titleRecords counts the records above the header: lone cells in the first column or,
// before an empty row, label and value pairs.
func titleRecords(all []record) int {
	onlyTitles, widest := true, 0
	for i, r := range all {
		filled := r.filled()
		afterGap := i > 0 && (all[i-1].filled() == 0 || r.line > all[i-1].line+1)
		if filled > max(widest, 1) && (onlyTitles || afterGap) && (filled > 2 || widest > 0 || i+1 == len(all) || all[i+1].filled() <= 2) {
			return i
		}
		if filled > 2 {
			break
		}
		onlyTitles = onlyTitles && (filled == 0 || (filled == 1 && strings.TrimSpace(r.cells[0]) != ""))
		widest = max(widest, filled)
	}
	return 0
}

func isValue(cell string) bool {
	return len(candidatesFor([]string{cell}, ".")) > 0 && strings.TrimSpace(cell) != ""
}

func detectLayout(path string, options dialects.CSV) (layout, error) {
	raw, err := head(path, options.Encoding)
	if err != nil {
		return layout{}, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(raw)
	l := layout{delimiter: options.Delimiter}
	if options.Skip != nil {
		l.skip = *options.Skip
		lines := strings.SplitAfterN(text, "\n", l.skip+1)
		text = strings.Join(lines[min(l.skip, len(lines)):], "")
	}
	if l.delimiter == "" {
		l.delimiter = commonestDelimiter(text)
	}
	all := records(text, l.delimiter)
	if len(all) == 0 {
		return l, fmt.Errorf("%s is empty: it has no header and no rows", path)
	}
	titles := 0
	if options.Skip == nil && (options.Header == nil || *options.Header) {
		titles = titleRecords(all)
	}
	first := all[titles]
	if len(first.cells) > mostColumns {
		return l, fmt.Errorf("%s:%d: the row has more than %d cells, the most that Assay reads", path, l.skip+first.line, mostColumns)
	}
	if titles > 0 && slices.ContainsFunc(first.cells, isValue) {
		return l, fmt.Errorf("%s:%d: the row has more cells than those above it, but does not look like a header; set csv.skip or csv.delimiter", path, first.line)
	}
	l.skip += first.line - 1
	l.inspectTop(raw, first)
	l.sample = metrics.Map(all[titles:], func(r record) []string { return r.cells })
	if options.Header != nil {
		l.header = *options.Header
	} else {
		l.header = hasHeader(l.sample)
	}
	l.names = make([]string, len(first.cells))
	if l.header {
		l.sample = l.sample[1:]
		l.names = metrics.Map(first.cells, strings.TrimSpace)
		l.padded = len(first.cells) > 1 && !slices.ContainsFunc(first.cells[1:], func(name string) bool { return !strings.HasPrefix(name, " ") })
	}
	return l, nil
}

var wholeLine = regexp.MustCompile(`[^\r\n]*(\r\n?|\n|$)`)

// inspectTop looks at the lines down to the end of the first record. They are odd if their ends differ, or a quote in a title
// is stray or spans lines: DuckDB's strict mode then skips too much, even the whole file, with no error.
func (l *layout) inspectTop(raw string, first record) {
	height := 1 + strings.Count(strings.Join(first.cells, ""), "\n")
	lines := wholeLine.FindAllStringSubmatch(raw, l.skip+height)
	misquoted := func(text string) bool {
		_, err := strictReader(strings.NewReader(text), l.delimiter).Read()
		return errors.Is(err, csv.ErrQuote)
	}
	title := ""
	for i, line := range lines {
		l.oddTop = l.oddTop || line[1] != "" && line[1] != lines[0][1]
		if i >= l.skip {
			continue
		}
		l.start += len(line[0])
		title += strings.TrimRight(line[0], "\r\n")
		l.oddTop = l.oddTop || misquoted(title)
		if title != "" && (!misquoted(title) || misquoted(title+`"`)) { // else the quoted cell goes on
			l.titles, title = l.titles+1, ""
		}
	}
	l.oddTop = l.oddTop || height > 1 && misquoted(strings.ReplaceAll(raw[l.start:], "\r", "\n"))
}

// hasHeader is true unless the first row holds numbers or dates, and no column has a name above such values.
func hasHeader(rows [][]string) bool {
	if len(rows) < 2 || !slices.ContainsFunc(rows[0], isValue) {
		return true
	}
	for i, cell := range rows[0] {
		if i < len(rows[1]) && cell != "" && !isValue(cell) && isValue(rows[1][i]) {
			return true
		}
	}
	return false
}
