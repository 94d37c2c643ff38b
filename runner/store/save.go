package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
)

// Run is what to save of one run.
type Run struct {
	Result   *result.Job
	Records  []checks.Record
	Metadata map[string]any
	// WithRows also keeps the samples of failing rows.
	WithRows bool
}

// Save adds a run in one transaction. Its records replace those of the same reference time, and no others.
func (s *Store) Save(ctx context.Context, run Run) error {
	runID, at := rand.Int64(), instant(run.Result.ReferenceTime)
	var families []int64
	var series, values [][]any
	seen, scrub := map[int64]bool{}, run.Result.Scrubber()
	if run.WithRows {
		scrub = strings.Clone
	}
	for _, record := range run.Records {
		family := s.family(record.SeriesID)
		if seen[family] { // two spellings of one metric
			continue
		}
		seen[family], families = true, append(families, family)
		for _, entry := range record.Entries {
			seriesID := id(fmt.Sprint(family), checks.SegmentKey(entry.Segment))
			segment, types := encodeSegment(entry.Segment)
			if entry.Message = scrub(entry.Message); !run.WithRows {
				entry.FailingRows = nil
			}
			series = append(series, []any{seriesID, family, text(s.job), s.variables, record.Kind, text(record.Source), text(record.Name), textOrNull(record.Where), segment, types})
			values = append(values, append([]any{seriesID, at, runID}, valueCells(record, entry)...))
		}
	}
	problems := run.Result.Problems()
	return s.use(ctx, "save to", true, func() error {
		return s.write(ctx, s.job, func(tx *sql.Tx) error {
			if _, err := tx.ExecContext(ctx, "DELETE FROM assay_values WHERE reference_time = $1 AND series_id IN "+
				"(SELECT series_id FROM assay_series WHERE family_id IN ("+idList(append(families, -1))+"))", at); err != nil {
				return err
			}
			messages := make([]string, len(problems))
			for i, problem := range problems {
				messages[i] = scrub(problem.Message)
			}
			return s.insert(ctx, tx, map[string][][]any{
				"assay_series VALUES %s ON CONFLICT DO NOTHING": series,
				"assay_values VALUES %s":                        values,
				"assay_runs VALUES %s": {{
					runID, text(s.job), s.variables, at, instant(time.Now()), run.Result.Seconds, string(run.Result.Status),
					jsonOrNull(messages, len(messages)), jsonOrNull(run.Metadata, len(run.Metadata)),
				}},
			})
		})
	})
}

func valueCells(record checks.Record, entry checks.Entry) []any {
	var kind, value, number any
	if !entry.Value.Missing() {
		k, v := entry.Value.Encode()
		kind, value = k, text(v)
	}
	if f := entry.Value.Float(); !math.IsNaN(f) {
		number = f
	}
	return []any{
		kind, value, number, entry.Approximate, entry.Skipped, textOrNull(string(entry.Status)), textOrNull(entry.Message),
		jsonOrNull(entry.FailingRows, len(entry.FailingRows)), textOrNull(record.Description), jsonOrNull(record.Metadata, len(record.Metadata)),
	}
}

// insert writes the rows of each statement, which start with their id. In that order they fill an index one page at a time.
func (s *Store) insert(ctx context.Context, tx *sql.Tx, statements map[string][][]any) error {
	const batchRows = 200
	for statement, rows := range statements {
		slices.SortFunc(rows, func(a, b []any) int { return cmp.Compare(a[0].(int64), b[0].(int64)) })
		for batch := range slices.Chunk(rows, batchRows) {
			var places []string
			for i, row := range batch {
				cells := make([]string, len(row))
				for j := range row {
					cells[j] = s.parameter(i*len(row) + j + 1)
				}
				places = append(places, "("+strings.Join(cells, ", ")+")")
			}
			if _, err := tx.ExecContext(ctx, "INSERT INTO "+fmt.Sprintf(statement, strings.Join(places, ", ")), slices.Concat(batch...)...); err != nil {
				return err
			}
		}
	}
	return nil
}

// Prune drops the job's runs about times before one, whatever their variables, and says how many.
func (s *Store) Prune(ctx context.Context, before time.Time) (runs int64, err error) {
	err = s.use(ctx, "prune", false, func() error {
		return s.write(ctx, s.job, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, "DELETE FROM assay_values WHERE reference_time < $2 AND series_id IN (SELECT series_id FROM assay_series WHERE job = $1)", s.job, instant(before))
			if err == nil {
				_, err = tx.ExecContext(ctx, "DELETE FROM assay_series WHERE job = $1 AND NOT EXISTS (SELECT 1 FROM assay_values v WHERE v.series_id = assay_series.series_id)", s.job)
			}
			if err != nil {
				return err
			}
			dropped, err := tx.ExecContext(ctx, "DELETE FROM assay_runs WHERE job = $1 AND reference_time < $2", s.job, instant(before))
			if err == nil {
				runs, err = dropped.RowsAffected()
			}
			return err
		})
	})
	return runs, err
}
