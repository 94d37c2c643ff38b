package duckdb

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/assay-dq/assay/dialects"
)

// lenientRows is the FROM clause of a file that has mixed line ends, lines of spaces or an odd title, which DuckDB takes
// only in its lenient mode. That mode also hides ragged rows and open quotes, so the file is first shown to have neither.
func (t *csvTable) lenientRows(ctx context.Context, c *conn, file string, r reader, l layout) (string, error) {
	if r.quoting != standardQuoting || utf8.RuneCountInString(l.delimiter) != 1 {
		return "", fmt.Errorf("%s mixes kinds of line end, or has a stray quote above its rows; save it again with one kind of line end", file)
	}
	want, err := countRows(ctx, file, t.options.Encoding, l)
	if err != nil {
		return "", err
	}
	above := l.titles
	if l.header {
		above++
	}
	// In this mode skip miscounts, so OFFSET stands in for it, and a new_line that is detected as CRLF can eat a character.
	// No cell is read as NULL at first, so that a NULL marks a line of spaces, padded.
	from := fmt.Sprintf("(SELECT CASE WHEN NOT list_contains(%s, COLUMNS(*)) THEN COLUMNS(*) END FROM (FROM read_csv(%s, %s, %s, %s, header = false,"+
		" strict_mode = false, new_line = '\\n', null_padding = true, parallel = false, nullstr = chr(10), allow_quoted_nulls = false) OFFSET %d) WHERE COLUMNS(*) IS NOT NULL)",
		textList(t.options.Nulls), fileList([]string{file}), r.columns, r.framing, r.quoting, above)
	got, err := dialects.Names(ctx, c, "SELECT count(*) FROM "+from)
	if err == nil && got[0] != strconv.Itoa(want) {
		err = fmt.Errorf("%s could have %d rows or %s; save it again with one kind of line end, no empty lines, and nothing above the header", file, want, got[0])
	}
	return from, err
}

// countRows reads a file by the standard rules, and fails at the first row that is neither whole nor blank.
func countRows(ctx context.Context, path, encoding string, l layout) (rows int, err error) {
	text, file, err := openText(path, encoding)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if _, err := io.CopyN(io.Discard, text, int64(l.start)); err != nil {
		return 0, err
	}
	reader := strictReader(loneReturns{bufio.NewReader(text)}, l.delimiter)
	width, nextLine := len(l.names), 1
	// In a file of one column such a line is a missing cell, which the lenient mode would drop.
	emptyLine := fmt.Errorf("%s has one column, empty lines, and mixed line ends or a quoted title; save it again with one kind of line end", path)
	if l.header {
		rows--
	}
	for ctx.Err() == nil {
		before := reader.InputOffset()
		cells, err := reader.Read()
		switch malformed, isMalformed := errors.AsType[*csv.ParseError](err); {
		case isMalformed:
			return 0, fmt.Errorf("%s:%d: the row has a stray quote; double any quote inside a quoted cell or, if the line is a title, set csv.skip", path, l.skip+malformed.StartLine)
		case errors.Is(err, io.EOF) && width == 1 && reader.InputOffset() > before:
			return 0, emptyLine
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil:
			return 0, fmt.Errorf("%s: %w", path, err)
		}
		line, _ := reader.FieldPos(0)
		switch {
		case width == 1 && line > nextLine:
			return 0, emptyLine
		case len(cells) >= width && strings.Join(cells[width:], "") == "":
			rows, nextLine = rows+1, line+1+strings.Count(cells[0], "\n")
		case !isBlank(cells):
			return 0, fmt.Errorf("%s:%d: the row does not have as many cells as the header (%d wanted, found %d)", path, l.skip+line, width, len(cells))
		}
	}
	return 0, ctx.Err()
}

func strictReader(text io.Reader, delimiter string) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, _ = utf8.DecodeRuneInString(delimiter)
	reader.FieldsPerRecord, reader.ReuseRecord = -1, true
	return reader
}

// loneReturns turns a carriage return into a line feed unless one follows, as encoding/csv does not end a line there.
type loneReturns struct{ text *bufio.Reader }

func (r loneReturns) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	for i, b := range p[:n] {
		if b != '\r' {
			continue
		}
		next := p[i+1 : n]
		if len(next) == 0 {
			next, _ = r.text.Peek(1) // the next Read meets any error again
		}
		if len(next) == 0 || next[0] != '\n' {
			p[i] = '\n'
		}
	}
	return n, err
}
