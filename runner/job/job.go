// Package job is the job file: its types, and the reader of its TOML form.
package job

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/compare"
	"github.com/assay-dq/assay/checks/diff"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/runner/notify"
)

// Job is what to measure and check. In a tag, "named" is a table of entries that keeps its order,
// and "short" is the key that a plain string stands for.
type Job struct {
	ID          string         `toml:"id"`
	Description string         `toml:"description"`
	Metadata    map[string]any `toml:"metadata"`
	Store       string         `toml:"store"`
	StoreRows   bool           `toml:"store_rows"`
	Samples     *int           `toml:"samples" range:"0,1000"`
	MaxSegments int            `toml:"max_segments" range:"1,1000000"`
	Vars        map[string]any `toml:"vars"`

	Connections []*Connection         `toml:"connections,named"`
	Sources     []*Source             `toml:"sources,named"`
	Checks      []*checks.Check       `toml:"checks"`
	Comparisons []*compare.Definition `toml:"comparisons"`
	Diffs       []*diff.Definition    `toml:"diffs"`
	Notify      []*notify.Target      `toml:"notify"`

	// Comment is what Write prints at the top. It is not a key, here or in a source or check.
	Comment string
	// Notes are what the job's maker has to point out in each result.
	Notes []result.Note
	// Dir is the folder that relative paths start from.
	Dir   string
	Place checks.Place
	// Mistakes is what is wrong with the file's keys. A job that has any is checked further, but not run.
	Mistakes error
}

// Connection is a way to an engine.
type Connection struct {
	Name       string
	URL        string            `toml:"url,short,required"`
	Password   string            `toml:"password"`
	Settings   map[string]string `toml:"settings"`
	MaxQueries int               `toml:"max_queries" range:"1,256"`
	Timeout    time.Duration     `toml:"timeout"`
	Place      checks.Place
}

// Source is rows to measure. It has one of Table, Tables, Query, File and From.
type Source struct {
	Name            string
	Description     string       `toml:"description"`
	Connection      string       `toml:"connection"`
	Table           string       `toml:"table"`
	Tables          []string     `toml:"tables"`
	Exclude         []string     `toml:"exclude"`
	IfMissingColumn string       `toml:"if_missing_column" choices:"error,omit"`
	Unmerged        bool         `toml:"unmerged"`
	Query           string       `toml:"query"`
	File            string       `toml:"file"`
	From            string       `toml:"from"`
	CSV             dialects.CSV `toml:"csv"`
	Where           string       `toml:"where"`
	Key             []string     `toml:"key"`
	Timezone        string       `toml:"timezone"`
	Samples         *int         `toml:"samples" range:"0,1000"`
	MaxSegments     int          `toml:"max_segments" range:"1,1000000"`

	Columns []*Column        `toml:"columns,named"`
	Metrics []*checks.Metric `toml:"metrics,named"`
	Checks  []*checks.Check  `toml:"checks"`
	// Expressions come from the command line: each is a check if it is a condition, and otherwise a metric.
	Expressions []*checks.Check
	Comment     string
	Place       checks.Place
}

// Column is a derived column.
type Column struct {
	Name  string
	Value string `toml:"value,short,required"`
	Place checks.Place
}

// Defaults.
const (
	DefaultMaxSegments = 10_000
	DefaultMaxQueries  = 4
	DefaultStore       = ".assay/results.db"
	NoStore            = "none"
)

// Load reads a job file. It fails only if the file is not TOML, or is past a limit: see Job.Mistakes.
func Load(path string) (*Job, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil, fmt.Errorf("there is no job file %s", path)
	case err == nil && info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name a job file, such as %s", path, filepath.Join(path, "job.toml"))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1)) // a pipe has no size
	if err != nil {
		return nil, err
	}
	return Parse(path, string(text))
}

// Parse reads a job from text, as if from a file at that path.
func Parse(path, text string) (*Job, error) {
	if len(text) > MaxFileSize {
		return nil, tooLarge(path)
	}
	text = strings.TrimPrefix(text, "\ufeff")
	spots, tooDeep := locate(text)
	if tooDeep > 0 {
		return nil, checks.Place{File: path, Line: tooDeep}.Errorf("tables and lists are nested more than %d deep", maxDepth)
	}
	var tree map[string]any
	if _, err := toml.Decode(text, &tree); err != nil {
		return nil, syntaxError(path, err)
	}
	j := &Job{Dir: filepath.Dir(path)}
	d := decoder{file: path}
	d.decode(tree, reflect.ValueOf(j).Elem(), spots, field{name: "the job"})
	j.ID = cmp.Or(j.ID, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	j.Mistakes = errors.Join(d.mistakes...)
	if err := j.checkSize(); err != nil {
		return nil, err
	}
	return j, nil
}

func syntaxError(path string, err error) error {
	parseErr, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return fmt.Errorf("%s: %w", path, err)
	}
	message := parseErr.Message
	switch key := parseErr.LastKey; {
	case strings.HasPrefix(key, "connections"), key == "store", strings.HasPrefix(key, "notify"):
		// The parser quotes what it found, which may be part of a password.
		message = "the value of " + key + " is not valid TOML; put it in 'single quotes', and give each key once"
	case strings.Contains(message, "escape"):
		message += "; to keep backslashes, put the text in '''three single quotes'''"
	}
	return checks.Place{File: path, Line: parseErr.Position.Line}.Errorf("%s", message)
}
