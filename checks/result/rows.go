package result

import (
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/metrics"
)

var quoted = regexp.MustCompile(`"[^"]*"|'[^']*'`)

// NoteEngineError marks what an engine's error quotes as row data, since it may be the cell at fault.
func (j *Job) NoteEngineError(err error) {
	if err != nil {
		j.RowData = append(j.RowData, quoted.FindAllString(err.Error(), -1)...)
	}
}

// Scrubber returns what takes row data out of a message.
func (j *Job) Scrubber() func(string) string {
	var pairs []string
	for _, text := range slices.Compact(slices.Sorted(slices.Values(j.RowData))) {
		if quoted.MatchString(text) {
			pairs = append(pairs, text, text[:strings.IndexAny(text, `"'`)]+"…")
		}
	}
	return strings.NewReplacer(pairs...).Replace
}

// WithoutRows returns a copy that holds aggregates and segments, but no row's cells.
func (j *Job) WithoutRows() *Job {
	bare, scrub := *j, j.Scrubber()
	scrubbed := func(message *string) *string {
		if message == nil {
			return nil
		}
		return new(scrub(*message))
	}
	bare.RowData, bare.Errors = nil, metrics.Map(j.Errors, scrub)
	bare.Metrics = metrics.Map(j.Metrics, func(m Metric) Metric {
		m.Error = scrubbed(m.Error)
		return m
	})
	bare.Checks = metrics.Map(j.Checks, func(c Check) Check {
		c.FailingRows, c.Message, c.Details = nil, scrub(c.Message), metrics.Map(c.Details, scrub)
		return c
	})
	bare.Comparisons = metrics.Map(j.Comparisons, func(c Comparison) Comparison {
		c.Message = scrub(c.Message)
		return c
	})
	bare.Diffs = metrics.Map(j.Diffs, func(d Diff) Diff {
		d.Samples, d.Message = nil, scrub(d.Message)
		return d
	})
	return &bare
}
