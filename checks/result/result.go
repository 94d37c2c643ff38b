// Package result is what a run found. Its JSON form is the contract that every command prints.
package result

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/assay-dq/assay/metrics"
)

// Format is the version of the JSON form.
const Format = 1

// Status is a verdict.
type Status string

// The verdicts.
const (
	Pass  Status = "pass"
	Skip  Status = "skip" // too little history yet
	Warn  Status = "warn"
	Fail  Status = "fail"
	Error Status = "error" // it could not be run
)

// Statuses lists the verdicts, the worst first.
var Statuses = []Status{Error, Fail, Warn, Skip, Pass}

// Job is the result of one job.
type Job struct {
	Format        int       `json:"format"`
	Job           string    `json:"job"`
	ReferenceTime time.Time `json:"reference_time"`
	Status        Status    `json:"status"`
	Seconds       float64   `json:"seconds"`
	// Errors are the problems that belong to no one metric or check.
	Errors      []string     `json:"errors,omitempty"`
	Notes       []Note       `json:"notes,omitempty"`
	Metrics     []Metric     `json:"metrics,omitempty"`
	Checks      []Check      `json:"checks,omitempty"`
	Comparisons []Comparison `json:"comparisons,omitempty"`
	Diffs       []Diff       `json:"diffs,omitempty"`
	Profiles    []*Profile   `json:"profiles,omitempty"`
	Queries     []Query      `json:"queries,omitempty"`
	// RowData lists the parts of messages that may quote a cell.
	RowData []string `json:"-"`
}

// Note points out something that fails no check, such as an empty source.
type Note struct {
	Source  string `json:"source"`
	Message string `json:"message"`
}

// Metric is one value of a metric.
type Metric struct {
	Source      string        `json:"source"`
	ID          string        `json:"id"`
	Segment     Segment       `json:"segment"`
	Value       metrics.Value `json:"value"`
	Approximate bool          `json:"approximate"`
	// Skipped counts the present cells that the metric could not use.
	Skipped int64   `json:"skipped"`
	Error   *string `json:"error"`
	// Inline says that it was written inside a check or another metric.
	Inline      bool           `json:"inline,omitempty"`
	Where       string         `json:"where,omitempty"`
	Description string         `json:"description,omitempty"`
	Metadata    map[string]any `json:"metadata,omitempty"`
}

// Check is one verdict.
type Check struct {
	Source  string  `json:"source"`
	ID      string  `json:"id"`
	Segment Segment `json:"segment"`
	Status  Status  `json:"status"`
	Message string  `json:"message"`
	// Expect is the check as it was written.
	Expect string `json:"expect"`
	// Subject is what was judged and Value its value. Expected is the rest of a comparison, such as "> 0".
	Subject     string        `json:"subject,omitempty"`
	Value       metrics.Value `json:"value"`
	Expected    string        `json:"expected,omitempty"`
	Approximate bool          `json:"approximate,omitempty"`
	// Details say what the value alone does not. Message includes them.
	Details     []string  `json:"details,omitempty"`
	FailingRows []Segment `json:"failing_rows,omitempty"`
	// SQL is the statements that it rests on, which are among the job's Queries.
	SQL []string `json:"-"`
	// RowsFile is where all its failing rows were written, if that was asked for.
	RowsFile string `json:"rows_file,omitempty"`
	// History is the verdicts of earlier runs, oldest first, if they were asked for.
	History     []Point        `json:"history,omitempty"`
	Where       string         `json:"where,omitempty"`
	Description string         `json:"description,omitempty"`
	Metadata    map[string]any `json:"metadata,omitempty"`
}

// Point is a value, or a verdict with its value, in an earlier run.
type Point struct {
	Time   time.Time     `json:"reference_time"`
	Value  metrics.Value `json:"value"`
	Status Status        `json:"status,omitempty"`
}

// Series is the stored values of a metric, or verdicts of a check, in one segment.
type Series struct {
	Kind    string  `json:"kind"`
	Source  string  `json:"source"`
	ID      string  `json:"id"`
	Where   string  `json:"where,omitempty"`
	Segment Segment `json:"segment"`
	Points  []Point `json:"points"`
}

// Query is a statement that was sent to a source or, in a plan, would be.
type Query struct {
	Source  string  `json:"source"`
	Purpose string  `json:"purpose"`
	SQL     string  `json:"sql"`
	Seconds float64 `json:"seconds"`
	// A plan's statements also say what they serve, how, and how often they read the source.
	Metrics []string `json:"metrics,omitempty"`
	Choices []string `json:"choices,omitempty"`
	Scans   int      `json:"scans,omitempty"`
}

// Segment is the values of a metric's `by` columns, or of a row's, in their order. In JSON it is an object.
type Segment []Cell

// Cell is a named value.
type Cell struct {
	Name  string
	Value metrics.Value
}

// MarshalJSON keeps the order of the cells.
func (s Segment) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, cell := range s {
		name, _ := json.Marshal(cell.Name) // text always encodes
		value, err := cell.Value.MarshalJSON()
		if err != nil {
			return nil, err
		}
		members = append(members, slices.Concat(name, []byte(":"), value))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// Names lists the cells' names.
func (s Segment) Names() []string { return metrics.Map(s, func(c Cell) string { return c.Name }) }

// Compare orders segments by their values.
func (s Segment) Compare(other Segment) int {
	return slices.CompareFunc(s, other, func(a, b Cell) int { return a.Value.Compare(b.Value) })
}

// String writes the cells as name=value.
func (s Segment) String() string {
	return strings.Join(metrics.Map(s, func(cell Cell) string { return cell.Name + "=" + Label(cell.Value) }), ", ")
}

// Verdicts lists the checks, and each comparison and diff as one more.
func (j *Job) Verdicts() []Check {
	if len(j.Comparisons)+len(j.Diffs) == 0 {
		return j.Checks
	}
	return slices.Concat(j.Checks, metrics.Map(j.Comparisons, Comparison.Verdict), metrics.Map(j.Diffs, Diff.Verdict))
}

// Count returns how many verdicts have that status.
func (j *Job) Count(status Status) (n int) {
	for _, check := range j.Verdicts() {
		if check.Status == status {
			n++
		}
	}
	return n
}

// Conclude sets the job's status to the worst of its parts'. Skipped checks leave it a pass.
func (j *Job) Conclude() {
	j.Status = Pass
	for _, status := range []Status{Warn, Fail, Error} {
		if j.Count(status) > 0 {
			j.Status = status
		}
	}
	if len(j.Errors) > 0 || slices.ContainsFunc(j.Metrics, func(m Metric) bool { return m.Error != nil }) {
		j.Status = Error
	}
}
