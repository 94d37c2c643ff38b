package checks

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/bind"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/syntax"
)

// Pairing is what a comparison and a diff have in common.
type Pairing struct {
	ID        string `toml:"id"`
	Baseline  string `toml:"baseline"`
	Candidate string `toml:"candidate,required"`
	// Rename gives the candidate's name for a column of the baseline.
	Rename      map[string]string `toml:"rename"`
	Description string            `toml:"description"`
	Place       Place
}

// OpenSide opens one of result.Sides. The candidate has its renamed columns also under the baseline's names.
func (p Pairing) OpenSide(side int, source *Source) (*bind.Source, *measure.Session, error) {
	rows, session, err := source.Open()
	if err == nil && result.Sides[side] == result.Candidate {
		rows, err = p.renamed(rows)
	}
	return rows, session, err
}

func (p Pairing) renamed(candidate *bind.Source) (*bind.Source, error) {
	candidate = candidate.Child(candidate.Name)
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(p.Rename)) {
		err := candidate.Derive(name, syntax.Escape(syntax.QuoteName(p.Rename[name])), p.Place.At("rename").Wrap)
		if err == nil {
			_, _, err = candidate.Column(name)
		}
		errs = append(errs, err)
	}
	candidate.ColumnNames() // from here on, it is only read
	return candidate, errors.Join(errs...)
}

// Values measures the sources' metrics, and judges nothing. One that failed has no entry.
func Values(ctx context.Context, sources []*Source, vars syntax.Variables) (map[*Metric][]result.Metric, error) {
	s := Compile(sources, nil, vars, false)
	s.measure(ctx).Wait()
	values := map[*Metric][]result.Metric{}
	var errs []error
	for _, source := range sources {
		for _, definition := range source.Metrics {
			m := s.named[definition]
			if m.settle(); m.err == nil {
				values[definition] = m.results()
			}
			errs = append(errs, m.err)
		}
	}
	return values, errors.Join(errs...)
}

// VerdictRecord is what to store of a comparison's or a diff's verdict.
func VerdictRecord(v result.Check) Record {
	return Record{SeriesID: Identify(KindCheck, v.Source, v.ID, nil), Name: v.ID, Description: v.Description, Entries: []Entry{{Value: v.Value, Status: v.Status, Message: v.Message}}}
}
