package report

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// inert keeps a spreadsheet from reading a CSV file's text as a formula.
func inert(text string) string {
	if text == "" || !strings.ContainsAny(text[:1], "=+-@\t\r") {
		return text
	}
	if _, isNumber := metrics.NumberValue(text); isNumber {
		return text
	}
	return "'" + text
}

func csvCell(v metrics.Value) string {
	if v.Missing() {
		return ""
	}
	return inert(v.String())
}

// RowFile is a CSV file of rows.
type RowFile struct {
	file    *File
	columns []string
}

// CreateRows starts a file with those columns.
func CreateRows(path string, columns []string) (*RowFile, error) {
	file, err := Create(path)
	if err != nil {
		return nil, err
	}
	f := &RowFile{file, columns}
	_ = f.line(metrics.Map(columns, metrics.TextValue)) // Close reports it
	return f, nil
}

// Write adds a row. The columns that it lacks are empty.
func (f *RowFile) Write(row result.Segment) error {
	cells := make([]metrics.Value, len(f.columns))
	for i, cell := range row {
		if i >= len(cells) || f.columns[i] != cell.Name {
			i = slices.Index(f.columns, cell.Name)
		}
		cells[i] = cell.Value
	}
	return f.line(cells)
}

// line quotes an empty text, to tell it from a missing value. encoding/csv cannot.
func (f *RowFile) line(cells []metrics.Value) error {
	_, err := f.file.WriteString(strings.Join(metrics.Map(cells, func(v metrics.Value) string {
		text := csvCell(v)
		if v.Kind() != metrics.Text || text != "" && !strings.ContainsAny(text, " ,\"\r\n") {
			return text
		}
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}), ",") + "\n")
	return err
}

// Close keeps the file, unless there was an error.
func (f *RowFile) Close(err error) error { return f.file.Close(err) }

// RowFolder holds a CSV file for each check. It is safe for concurrent use.
type RowFolder struct {
	dir   string
	taken sync.Map
}

// NewRowFolder makes the folder, and checks that it can be written.
func NewRowFolder(dir string) (*RowFolder, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	return &RowFolder{dir: dir}, Writable(filepath.Join(dir, "rows.csv"))
}

var notInFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// FileName makes any text a short part of a file's name.
func FileName(text string) string {
	const longest = 50
	text = strings.Trim(notInFileName.ReplaceAllString(text, "_"), "_-")
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

// Create starts a file that is named after the parts, and returns its path.
func (f *RowFolder) Create(parts, columns []string) (*RowFile, string, error) {
	base := strings.Join(slices.DeleteFunc(metrics.Map(parts, FileName), func(part string) bool { return part == "" }), ".")
	name := base
	for n := 2; ; n++ {
		if _, taken := f.taken.LoadOrStore(strings.ToLower(name), true); !taken {
			path := filepath.Join(f.dir, name+".csv")
			file, err := CreateRows(path, columns)
			return file, path, err
		}
		name = fmt.Sprint(base, "-", n)
	}
}
