package job

import "fmt"

// Limits on a job, as docs/limits.md states them.
const (
	MaxFileSize = 16 << 20
	// maxDepth is of tables and lists. The TOML library takes memory by its square.
	maxDepth       = 32
	maxSources     = 10_000
	maxColumns     = 10_000 // derived ones, in a source
	maxDefinitions = 50_000
)

func tooLarge(path string) error {
	return fmt.Errorf("%s is larger than a job file may be, %d MB", path, MaxFileSize>>20)
}

// checkSize refuses a job before any work is spent on it.
func (j *Job) checkSize() error {
	definitions := len(j.Checks) + len(j.Comparisons) + len(j.Diffs)
	for _, s := range j.Sources {
		if definitions += len(s.Metrics) + len(s.Checks); len(s.Columns) > maxColumns {
			return s.Place.At("columns").Errorf("source %s has %d derived columns, and may have %d", s.Name, len(s.Columns), maxColumns)
		}
	}
	switch {
	case len(j.Sources) > maxSources:
		return j.Place.Errorf("the job has %d sources, and may have %d; split it", len(j.Sources), maxSources)
	case definitions > maxDefinitions:
		return j.Place.Errorf("the job has %d metrics and checks, and may have %d; split it", definitions, maxDefinitions)
	}
	return nil
}
