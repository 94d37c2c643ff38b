// Package diff finds the rows and columns in which two sources differ. Each side sums its rows' digests
// by bucket, in one scan. The buckets whose sums differ are compared by the engine or, across engines, fetched.
package diff

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/bind"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// Definition is a job's [[diffs]].
type Definition struct {
	checks.Pairing
	Key     []string `toml:"key"`
	Columns []string `toml:"columns"`
	Exclude []string `toml:"exclude"`
	// Tolerance gives a column an amount, or a percentage of the baseline's value, by which paired rows may differ.
	Tolerance          map[string]string `toml:"tolerance"`
	TimestampPrecision string            `toml:"timestamp_precision" choices:"millisecond,second,minute,hour,day"`
	MaxDifferenceShare float64           `toml:"max_difference_share"`
	MaxRows            int               `toml:"max_rows" range:"1,1000000000000"`
	Samples            *int              `toml:"samples" range:"0,1000"`
}

// Precisions lists the units of TimestampPrecision.
func Precisions() []string {
	field, _ := reflect.TypeFor[Definition]().FieldByName("TimestampPrecision")
	return strings.Split(field.Tag.Get("choices"), ",")
}

// DefaultMaxRows is how many rows of a side are fetched before the rest is estimated.
const DefaultMaxRows = 1_000_000

// Sink takes each differing row, as its side, its copies and its cells.
type Sink func(columns []string) (checks.RowWriter, error)

type side struct {
	name    string
	rows    *bind.Source
	session *measure.Session
	// cells are the compared columns, the key's first, and hashed the same as digests take them.
	cells, hashed []*metrics.Expr
	// count is its rows, and surplus their copies beyond each one's first.
	count, surplus int64
}

type differ struct {
	Definition
	sides [2]*side
	// quick is the side that does the counting that either could.
	quick   *side
	buckets int64
	// columns names the cells, of which the first keys are the key.
	columns []column
	keys    int
	// unpaired says that a column is on one side only. Another type is no difference by itself, as values are compared.
	unpaired bool
	found    result.Diff
}

// Run diffs two sources. The sink may be nil.
func Run(ctx context.Context, definition Definition, baseline, candidate *checks.Source, sink Sink) result.Diff {
	d := &differ{Definition: definition}
	err := d.open(ctx, baseline, candidate)
	if err == nil {
		err = d.run(ctx, sink)
	}
	if err != nil {
		return result.Diff{Pair: result.Pair{Status: result.Error, Message: checks.Message(d.Place.Wrap(err))}}
	}
	d.conclude()
	return d.found
}

func (d *differ) open(ctx context.Context, sources ...*checks.Source) error {
	var errs []error
	for i, source := range sources {
		rows, session, err := d.OpenSide(i, source)
		d.sides[i], errs = &side{name: result.Sides[i], rows: rows, session: session}, append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return d.pairColumns(ctx)
}

// onBoth does something on the two sides at once.
func (d *differ) onBoth(ctx context.Context, do func(ctx context.Context, i int, s *side) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range d.sides {
		group.Go(func() error { return do(ctx, i, s) })
	}
	return group.Wait()
}

func (d *differ) oneConnection() bool { return d.sides[0].session == d.sides[1].session }

// dialect is the baseline's, and on one connection the candidate's too.
func (d *differ) dialect() *dialects.Dialect { return d.sides[0].session.Dialect() }

func (s *side) subject() measure.Subject {
	return measure.Subject{Source: s.rows.Name, Table: s.rows.Table, Where: s.rows.Where}
}

// countSurplus counts the copies of rows beyond their first.
func (s *side) countSurplus(ctx context.Context) error {
	surplus, err := s.session.Ask(ctx, s.subject(), "duplicate_values", metrics.WholeRow(s.cells)...)
	s.surplus = surplus.Int()
	return err
}

func (d *differ) run(ctx context.Context, sink Sink) (err error) {
	quick := 0
	if d.sides[1].session.Dialect().Costs.Scan < d.sides[0].session.Dialect().Costs.Scan {
		quick = 1
	}
	d.quick = d.sides[quick]
	var differing []bucket
	group, running := errgroup.WithContext(ctx)
	if !d.checksumsCountCopies() {
		group.Go(func() error { return d.quick.countSurplus(running) })
	}
	group.Go(func() (err error) {
		differing, err = d.differingBuckets(running)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	t, seen := newTally(d), len(differing)
	if sink != nil {
		if t.writer, err = sink(append([]string{sideColumn, copiesColumn}, metrics.Map(d.columns, func(c column) string { return c.name })...)); err != nil {
			return err
		}
		defer func() { err = t.writer.Close(err) }()
	}
	if d.oneConnection() {
		err = t.within(ctx, differing)
	} else {
		seen, err = t.across(ctx, differing)
	}
	f, slow := &d.found, d.sides[1-quick]
	// Where all differences were seen, one side's duplicates give the other's.
	slow.surplus = d.quick.surplus - t.surplus[quick] + t.surplus[1-quick]
	if f.Complete = seen == len(differing); err == nil && !f.Complete {
		err = slow.countSurplus(ctx)
	}
	f.BaselineRows, f.CandidateRows = d.sides[0].count, d.sides[1].count
	f.BaselineDistinct, f.CandidateDistinct = f.BaselineRows-d.sides[0].surplus, f.CandidateRows-d.sides[1].surplus
	t.report(f, seen, len(differing))
	return err
}

func (d *differ) conclude() {
	f := &d.found
	if distinct := f.BaselineDistinct + f.CandidateDistinct; distinct > 0 {
		f.DifferingRows = min(f.DifferingRows, distinct)
		f.DifferenceShare = float64(f.DifferingRows) / float64(distinct)
	} else {
		f.Notes = append(f.Notes, "neither side has any rows")
	}
	about := map[bool]string{false: "about "}[f.Complete]
	parts := []string{fmt.Sprintf("%s%d of %d distinct rows differ (%s)", about, f.DifferingRows, f.BaselineDistinct+f.CandidateDistinct, result.Percent(f.DifferenceShare))}
	if f.Status = result.Pass; f.DifferingRows == 0 && f.Complete {
		parts[0] = "all " + result.Plural(f.BaselineRows, "row") + " agree"
	} else if f.Keyed != nil {
		parts = append(parts, fmt.Sprintf("keys: %s%d changed, %d only in the baseline, %d only in the candidate", about, f.Changed, f.OnlyInBaseline, f.OnlyInCandidate))
	}
	if len(f.Schema) > 0 {
		parts = append(parts, result.Plural(len(f.Schema), "schema difference"))
	}
	if !f.Complete {
		f.Notes = append(f.Notes, fmt.Sprintf("the differences are estimated from a random part, as more than %d rows would have to be fetched; raise max_rows to count them",
			d.maxRows()))
	}
	if f.Keyed != nil && f.SharedKeys > 0 {
		f.Notes = append(f.Notes, "different rows share "+result.Plural(f.SharedKeys, "key")+", so they are not paired; add columns to the key")
	}
	// An estimate never passes.
	if f.DifferenceShare > d.MaxDifferenceShare || d.unpaired || !f.Complete {
		f.Status = result.Fail
	}
	f.Message = strings.Join(parts, "; ")
}
