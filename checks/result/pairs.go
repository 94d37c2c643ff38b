package result

import "github.com/assay-dq/assay/metrics"

// The sides of a comparison or diff.
const (
	Baseline  = "baseline"
	Candidate = "candidate"
)

// Sides lists them in order.
var Sides = [2]string{Baseline, Candidate}

// Pair is what a comparison and a diff have in common.
type Pair struct {
	ID        string `json:"id"`
	Baseline  string `json:"baseline_source,omitempty"`
	Candidate string `json:"candidate_source,omitempty"`
	Status    Status `json:"status"`
	// Message says what differs, or why it could not be run.
	Message string `json:"message"`
	// Only names the one side that has the table, if the other lacks it.
	Only        string   `json:"only_in,omitempty"`
	Notes       []string `json:"notes,omitempty"`
	Description string   `json:"description,omitempty"`
}

func (p Pair) verdict(kind string, value metrics.Value) Check {
	return Check{Source: kind, ID: p.ID, Status: p.Status, Message: p.Message, Details: []string{p.Message}, Value: value, Description: p.Description}
}

// Comparison is metrics on two sources, overall and by dimension.
type Comparison struct {
	Pair
	Dimensions [][]string `json:"dimensions,omitempty"`
	// Findings rank the metrics that differ, the most first.
	Findings []Finding  `json:"findings,omitempty"`
	Cells    []Compared `json:"cells,omitempty"`
}

// Compared is one metric in one segment, on both sides.
type Compared struct {
	Metric     string        `json:"metric"`
	Segment    Segment       `json:"segment"`
	Baseline   metrics.Value `json:"baseline"`
	Candidate  metrics.Value `json:"candidate"`
	Difference metrics.Value `json:"difference"`
	Relative   metrics.Value `json:"relative"`
	Status     Status        `json:"status"`
	// Only names the one side that has the segment, if the other lacks it.
	Only        string `json:"only_in,omitempty"`
	Approximate bool   `json:"approximate,omitempty"`
	Message     string `json:"message,omitempty"`
}

// Finding is a metric that differs, and the few segments that account for most of that.
type Finding struct {
	Overall Compared   `json:"overall"`
	Drivers []Compared `json:"drivers,omitempty"`
	// Share is the drivers' part of all the differences within their dimension.
	Share float64 `json:"share,omitempty"`
}

// Verdict has the number of cells that differ as its value.
func (c Comparison) Verdict() Check {
	var failed int64
	for _, cell := range c.Cells {
		if cell.Status == Fail {
			failed++
		}
	}
	return c.verdict("comparison", metrics.IntValue(failed))
}

// Diff is the rows and columns in which two sources differ.
type Diff struct {
	Pair
	Key    []string `json:"key,omitempty"`
	Schema []string `json:"schema_differences,omitempty"`

	BaselineRows      int64 `json:"baseline_rows"`
	CandidateRows     int64 `json:"candidate_rows"`
	BaselineDistinct  int64 `json:"baseline_distinct"`
	CandidateDistinct int64 `json:"candidate_distinct"`
	// DifferingRows counts the distinct rows, of both sides, that have no twin with as many copies on the other.
	DifferingRows   int64   `json:"differing_rows"`
	DifferenceShare float64 `json:"difference_share"`
	// Complete is false if the counts of differences are estimates.
	Complete bool `json:"complete"`
	*Keyed

	Samples []RowPair `json:"samples,omitempty"`
}

// Keyed is what a diff can tell only with a key.
type Keyed struct {
	OnlyInBaseline  int64 `json:"only_in_baseline"`
	OnlyInCandidate int64 `json:"only_in_candidate"`
	Changed         int64 `json:"changed"`
	// SharedKeys counts the differing keys that several different rows of one side have.
	SharedKeys int64           `json:"shared_keys"`
	Columns    []ColumnChanges `json:"columns"`
}

// ColumnChanges describes the changes of one column, over paired rows.
type ColumnChanges struct {
	Name        string `json:"name"`
	Changed     int64  `json:"changed"`
	ToMissing   int64  `json:"to_missing"`
	FromMissing int64  `json:"from_missing"`
	// Unit is that of the absolute differences below.
	Unit   string        `json:"unit,omitempty"`
	Min    metrics.Value `json:"min"`
	Q1     metrics.Value `json:"q1"`
	Median metrics.Value `json:"median"`
	Q3     metrics.Value `json:"q3"`
	Max    metrics.Value `json:"max"`
}

// RowPair is a differing row, with its counterpart if it has one.
type RowPair struct {
	Baseline        Segment `json:"baseline,omitempty"`
	Candidate       Segment `json:"candidate,omitempty"`
	BaselineCopies  int64   `json:"baseline_copies"`
	CandidateCopies int64   `json:"candidate_copies"`
}

// Verdict has the number of differing rows as its value.
func (d Diff) Verdict() Check { return d.verdict("diff", metrics.IntValue(d.DifferingRows)) }
