package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// selection is the points of some series in a span of time. Each part is a search of the primary key.
type selection struct {
	series string // a condition on assay_series s
	depth  checks.Depth
	from   time.Time // the zero time for no bound
}

// sql takes the end of the span as $1. It gives a row for each point, and one that describes each series.
func (s *Store) sql(sel selection) string {
	const known = "(value IS NOT NULL OR status IS NOT NULL) AND reference_time < $1"
	start := "'" + instant(sel.depth.Since) + "'"
	if sel.depth.Runs > 0 {
		since := ""
		if !sel.depth.Since.IsZero() {
			since = fmt.Sprintf("CASE WHEN reference_time > %[1]s THEN %[1]s ELSE reference_time END", start)
		}
		start = fmt.Sprintf("coalesce((SELECT %s FROM assay_values WHERE series_id = s.series_id AND %s AND reference_time >= '%s' ORDER BY assay_values.reference_time DESC LIMIT 1 OFFSET %d), '%[3]s')",
			cmp.Or(since, "reference_time"), known, instant(sel.from), sel.depth.Runs-1)
	}
	points := fmt.Sprintf(s.lookUp, "v.series_id = s.series_id AND "+known+" AND v.reference_time >= "+start)
	return fmt.Sprintf(`SELECT s.series_id, v.reference_time, v.type, v.value, v.status, NULL, NULL, NULL, NULL, NULL, NULL, CAST(NULL AS BIGINT)
FROM assay_series s CROSS JOIN %s WHERE %s
UNION ALL SELECT series_id, NULL, NULL, NULL, NULL, kind, source, name, condition, segment, segment_types, family_id FROM assay_series s WHERE %[2]s`, points, sel.series)
}

type found struct {
	result.Series
	family int64
}

// read runs one query, and returns the series that have points, each with its latest point first.
func (s *Store) read(ctx context.Context, selections []selection, before time.Time, args ...any) (all []*found, err error) {
	byID := map[int64]*found{}
	err = s.use(ctx, "read", false, func() error {
		rows, err := s.db.QueryContext(ctx, strings.Join(metrics.Map(selections, s.sql), "\nUNION ALL "), append([]any{instant(before)}, args...)...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			if err := scan(rows, byID); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	for _, series := range byID {
		if slices.SortFunc(series.Points, func(a, b result.Point) int { return b.Time.Compare(a.Time) }); len(series.Points) > 0 {
			all = append(all, series)
		}
	}
	return all, err
}

func scan(rows *sql.Rows, byID map[int64]*found) error {
	var id int64
	var at any
	var family sql.NullInt64
	var typ, value, status, kind, source, name, where, segment, segmentTypes sql.NullString
	err := rows.Scan(&id, &at, &typ, &value, &status, &kind, &source, &name, &where, &segment, &segmentTypes, &family)
	if err != nil {
		return err
	}
	if byID[id] == nil {
		byID[id] = &found{}
	}
	series := byID[id]
	if family.Valid {
		series.family, series.Kind, series.Source, series.ID, series.Where = family.Int64, kind.String, source.String, name.String, where.String
		series.Segment, err = decodeSegment(segment.String, segmentTypes.String)
		return err
	}
	t, timeErr := readInstant(at)
	v, err := metrics.DecodeValue(typ.String, value.String)
	series.Points = append(series.Points, result.Point{Time: t, Value: v, Status: result.Status(status.String)})
	return errors.Join(timeErr, err)
}

// Read implements checks.History.
func (s *Store) Read(ctx context.Context, before time.Time, wanted map[checks.SeriesID]checks.Depth) (map[checks.SeriesID][]checks.Past, error) {
	families, ids := map[checks.Depth][]int64{}, map[int64]checks.SeriesID{}
	for series, depth := range wanted {
		families[depth], ids[s.family(series)] = append(families[depth], s.family(series)), series
	}
	var selections []selection
	for depth, list := range families {
		selections = append(selections, selection{series: "s.family_id IN (" + idList(list) + ")", depth: depth})
	}
	all, err := s.read(ctx, selections, before)
	pasts := map[checks.SeriesID][]checks.Past{}
	for _, series := range all {
		pasts[ids[series.family]] = append(pasts[ids[series.family]], checks.Past{Segment: series.Segment, Points: series.Points})
	}
	return pasts, err
}

// List returns the job's metrics and checks, each with its last points in a span of time, oldest first.
func (s *Store) List(ctx context.Context, from, before time.Time, last int) ([]result.Series, error) {
	all, err := s.read(ctx, []selection{{
		series: "s.job = $2 AND s.variables = $3 AND s.kind IN ('metric', 'check')", depth: checks.Depth{Runs: last}, from: from,
	}}, before, s.job, s.variables)
	listed := metrics.Map(all, func(f *found) result.Series {
		slices.Reverse(f.Points)
		return f.Series
	})
	slices.SortFunc(listed, func(a, b result.Series) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Source, b.Source), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Where, b.Where),
			a.Segment.Compare(b.Segment))
	})
	return listed, err
}

// LastStatus returns that of the latest run about a time up to this one; "" if there is none.
func (s *Store) LastStatus(ctx context.Context, upTo time.Time) (status result.Status, err error) {
	err = s.use(ctx, "read", false, func() error {
		return s.db.QueryRowContext(ctx, `SELECT coalesce((SELECT status FROM assay_runs WHERE job = $1 AND variables = $2 AND reference_time <= $3
ORDER BY reference_time DESC, saved_at DESC LIMIT 1), '')`, s.job, s.variables, instant(upTo)).Scan(&status)
	})
	return status, err
}
