package report

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/xuri/excelize/v2"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// Excel writes a workbook: a summary, then a sheet for each table.
func Excel(w io.Writer, jobs []*result.Job) error {
	b := &workbook{File: excelize.NewFile(), styles: map[look]int{}, taken: map[string]bool{}}
	defer b.Close()
	var errs []error
	for i, g := range append([]grid{summaryGrid(jobs)}, slices.Concat(metrics.Map(jobs, sheets)...)...) {
		if len(g.Rows) > 0 {
			errs = append(errs, b.add(g, i == 0))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return b.Write(w)
}

func summaryGrid(jobs []*result.Job) grid {
	g := grid{Title: "Summary", Columns: []string{"Status", "Subject", "Result"}}
	for _, j := range jobs {
		add := func(status result.Status, subject, text string) {
			g.Rows = append(g.Rows, []datum{statusDatum(status), word(subject), word(text)})
		}
		add(j.Status, j.Job, Tally(j)+", for "+when(j.ReferenceTime)+" UTC")
		for _, c := range withErrors(j) {
			if needsAttention(c.Status) && (c.Expect != "" || c.Source == "") {
				add(c.Status, strings.TrimSpace(c.Source+" "+withSegment(c.ID, c.Segment)), c.Message)
			}
		}
		for _, p := range parts(j) {
			add(p.Status, p.ID, p.Message)
			for _, line := range slices.Concat(p.Lines, p.Notes) {
				add("", "", line)
			}
		}
		for i, p := range j.Profiles {
			add("", []string{"Profile of", "The other"}[i], p.Source)
		}
		for _, note := range allNotes(j) {
			add("", note.Source, note.Message)
		}
	}
	return g
}

func sheets(j *result.Job) []grid {
	var rows []result.Segment
	for _, c := range sortedChecks(j.Checks) {
		for _, row := range c.FailingRows {
			name := metrics.TextValue(strings.TrimSpace(c.Source + " " + withSegment(c.ID, c.Segment)))
			rows = append(rows, append(result.Segment{{Name: "Failed check", Value: name}}, row...))
		}
	}
	failing := rowGrid(rows)
	failing.Title = "Failing rows"
	all, found := []grid{checkGrid(j.Checks), failing, metricGrid(shownMetrics(j))}, parts(j)
	for _, p := range found {
		for _, g := range p.Grids {
			if len(found) > 1 { // hundreds of tables that agree need no sheets
				g.Title = strings.TrimPrefix(g.Title, "By ") + " · " + p.ID
			}
			if len(found) <= 10 || p.Status != result.Pass {
				all = append(all, g)
			}
		}
	}
	return append(all, profileGrids(j)...)
}

type workbook struct {
	*excelize.File
	styles map[look]int
	taken  map[string]bool
}

// look is all that decides a cell's style.
type look struct {
	status        result.Status
	format        string
	header, right bool
}

var fills = map[result.Status][2]string{
	result.Fail: {"FDE3E1", "A61B12"}, result.Error: {"F1E4FB", "6B21A8"}, result.Warn: {"FEF1CC", "805400"},
}

func (b *workbook) style(l look) int {
	if _, known := b.styles[l]; !known {
		style := &excelize.Style{Alignment: &excelize.Alignment{Vertical: "top", Horizontal: "left", Indent: 1, WrapText: l.format == "@"}, CustomNumFmt: &l.format}
		if l.right {
			style.Alignment.Horizontal = "right"
		}
		colours, highlighted := fills[l.status]
		if l.header {
			colours, highlighted = [2]string{"1F2937", "FFFFFF"}, true
		}
		if highlighted {
			style.Fill, style.Font = excelize.Fill{Type: "pattern", Pattern: 1, Color: colours[:1]}, &excelize.Font{Family: "Calibri", Size: 11, Color: colours[1], Bold: true}
		}
		b.styles[l], _ = b.NewStyle(style) // the styles are fixed
	}
	return b.styles[l]
}

// cell gives a datum its type. What Excel would round or cannot hold is text.
func (b *workbook) cell(d datum) excelize.Cell {
	const excelDigits = 15
	l, t := look{status: d.Status, format: "General", right: d.Numeric()}, d.Type()
	var value any
	switch {
	case d.Blank || d.Missing():
	case d.Numeric() && !t.Infinite && (t.Kind == metrics.Float || len(strings.Trim(strings.NewReplacer(".", "", "-", "").Replace(d.String()), "0")) <= excelDigits):
		if value = d.Float(); d.Percent {
			l.format = map[bool]string{false: "0.00%", true: "0.00E+00"}[d.Float() != 0 && math.Abs(d.Float()) < 1e-4]
		} else if t.Kind.Exact() {
			l.format = strings.TrimSuffix("0."+strings.Repeat("0", min(t.Scale, excelDigits)), ".")
		}
	case t.Kind == metrics.Boolean:
		value = d.True()
	case t.Kind.Temporal() && d.Time().Year() > 1900:
		value, l.format = d.Time(), map[metrics.Kind]string{metrics.Date: "yyyy-mm-dd", metrics.Timestamp: "yyyy-mm-dd hh:mm:ss"}[t.Kind]
	default:
		value, l.format = Printable(d.String()), "@"
	}
	return excelize.Cell{StyleID: b.style(l), Value: value}
}

var notInSheetName = regexp.MustCompile(`[\[\]:*?/\\'\pC\x{10000}-\x{10FFFF}]`)

func (b *workbook) sheetName(title string) string {
	base := []rune(notInSheetName.ReplaceAllString(title, "_"))
	name := string(base[:min(len(base), excelize.MaxSheetNameLength)])
	for n := 2; b.taken[strings.ToLower(name)]; n++ {
		name = string(base[:min(len(base), excelize.MaxSheetNameLength-6)]) + " " + strconv.Itoa(n)
	}
	b.taken[strings.ToLower(name)] = true
	return name
}

func (b *workbook) add(g grid, first bool) error {
	if len(g.Rows) >= excelize.TotalRows {
		return fmt.Errorf("%s has more rows than a sheet holds; use .csv or .json", g.Title)
	}
	name := b.sheetName(g.Title)
	var err error
	if first {
		err = b.SetSheetName(b.GetSheetName(0), name)
	} else {
		_, err = b.NewSheet(name)
	}
	if err == nil {
		err = b.SetPageLayout(name, &excelize.PageLayoutOptions{Orientation: new("landscape"), FitToHeight: new(0)})
	}
	if err = errors.Join(err, b.SetSheetProps(name, &excelize.SheetPropsOptions{FitToPage: new(true)})); err != nil {
		return err
	}
	sheet, err := b.NewStreamWriter(name)
	if err != nil {
		return err
	}
	errs := []error{sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"})}
	header := make([]any, len(g.Columns))
	for i, column := range g.Columns {
		width := runewidth.StringWidth(column)
		for _, row := range g.Head(500).Rows {
			width = max(width, runewidth.StringWidth(row[i].Text()))
		}
		errs = append(errs, sheet.SetColWidth(i+1, i+1, float64(min(width+5, max(60, 300/len(g.Columns)))))) // few columns leave room for a whole sentence
		header[i] = excelize.Cell{StyleID: b.style(look{header: true, format: "@", right: g.Numeric(i)}), Value: Printable(column)}
	}
	errs = append(errs, sheet.SetRow("A1", header))
	for i, row := range g.Rows {
		errs = append(errs, sheet.SetRow("A"+strconv.Itoa(i+2), metrics.Map(row, func(d datum) any { return b.cell(d) })))
	}
	return errors.Join(append(errs, sheet.Flush())...)
}
