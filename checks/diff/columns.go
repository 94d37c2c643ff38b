package diff

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/compiler/bind"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// column is a compared column.
type column struct {
	name string
	kind metrics.Kind
	// Paired values may differ by this amount, or by this share of the baseline's.
	absolute, relative float64
}

func (c column) tolerant() bool { return c.absolute > 0 || c.relative > 0 }

const onlyIn = " is only in the "

func among(names []string, name string) bool { return len(spelling.Find(name, false, names)) > 0 }

// key is the given one, or a source's, or a table's primary key.
func (d *differ) key(ctx context.Context) ([]string, error) {
	if d.Key != nil {
		return d.Key, nil
	}
	for _, s := range d.sides {
		if len(s.rows.Key) > 0 {
			return metrics.Map(s.rows.Key, func(in metrics.Input) string { return in.Name }), nil
		}
	}
	for _, s := range d.sides {
		key, err := s.session.PrimaryKey(ctx, s.rows.Name, s.rows.Table)
		usable := !slices.ContainsFunc(key, func(name string) bool {
			return among(d.Exclude, name) || !among(d.sides[0].rows.ColumnNames(), name) || !among(d.sides[1].rows.ColumnNames(), name)
		})
		if err != nil || len(key) > 0 && usable {
			return key, err
		}
	}
	return nil, nil
}

// pairColumns decides what is compared, and reports how the schemas differ.
func (d *differ) pairColumns(ctx context.Context) error {
	key, err := d.key(ctx)
	errs := []error{err}
	baseline, candidate := d.sides[0].rows.ColumnNames(), d.sides[1].rows.ColumnNames()
	all := slices.Concat(baseline, slices.DeleteFunc(slices.Clone(candidate), func(name string) bool {
		return among(baseline, name) || among(slices.Collect(maps.Values(d.Rename)), name)
	}))
	for _, name := range slices.Concat(key, d.Columns, slices.Sorted(maps.Keys(d.Tolerance))) {
		if !among(all, name) {
			errs = append(errs, fmt.Errorf("there is %w %q%s", bind.ErrNoColumn, name, spelling.Hint(name, all)))
		}
	}
	for _, isKey := range []bool{true, false} {
		for _, name := range all {
			excluded := slices.ContainsFunc(d.Exclude, func(pattern string) bool { return spelling.Fits(name, pattern) })
			if among(key, name) == isKey && (isKey || !excluded && (d.Columns == nil || among(d.Columns, name))) {
				errs = append(errs, d.pair(name, isKey))
			}
		}
	}
	switch err := errors.Join(errs...); {
	case err != nil:
		return err
	case len(d.columns) == 0:
		return errors.New("the two sides have no column in common; pair them with rename")
	case len(d.Tolerance) > 0 && d.keys == 0:
		return errors.New("a tolerance needs a key, to pair the rows")
	}
	d.found.Key = metrics.Map(d.columns[:d.keys], func(c column) string { return c.name })
	return nil
}

func (d *differ) pair(name string, isKey bool) error {
	var pair [2]*metrics.Expr
	for i, s := range d.sides {
		if !among(s.rows.ColumnNames(), name) {
			if isKey {
				return fmt.Errorf("the key's column %s%s%s", name, onlyIn, d.sides[1-i].name)
			}
			d.found.Schema, d.unpaired = append(d.found.Schema, "column "+name+onlyIn+d.sides[1-i].name), true
			return nil
		}
		var err error
		if pair[i], _, err = s.rows.Column(name); err != nil {
			return err
		}
	}
	if a, b := pair[0].Type.Kind, pair[1].Type.Kind; a != b && a != metrics.Null && b != metrics.Null {
		d.found.Schema = append(d.found.Schema, fmt.Sprintf("column %s is %s in the baseline and %s in the candidate, and is compared by value", name, a, b))
	}
	pair[0], pair[1] = metrics.Alike(pair[0], pair[1])
	pair[0], pair[1] = d.truncated(pair[0]), d.truncated(pair[1])
	asStored := d.oneConnection() && d.dialect().StrongOwnHash && metrics.SameBits(pair[0], pair[1])
	for i, s := range d.sides {
		x := pair[i]
		if s.cells = append(s.cells, x); !asStored {
			x = metrics.Digestible(x)
		}
		s.hashed = append(s.hashed, x)
	}
	c := column{name: name, kind: pair[0].Type.Kind}
	for given, text := range d.Tolerance {
		if !among([]string{name}, given) {
			continue
		}
		number, isShare := strings.CutSuffix(text, "%")
		amount, err := strconv.ParseFloat(number, 64)
		switch {
		case err != nil || amount < 0:
			return fmt.Errorf("the tolerance of %s must be an amount such as 0.01, or a percentage such as 1%%", name)
		case isKey || !c.kind.Numeric() && (isShare || !c.kind.Temporal()):
			return fmt.Errorf("%s cannot have that tolerance: it is for numbers and times outside the key, and a percentage only for numbers", name)
		case isShare:
			c.relative = amount / 100
		default:
			c.absolute = amount
		}
	}
	if d.columns = append(d.columns, c); isKey {
		d.keys++
	}
	return nil
}

func (d *differ) truncated(x *metrics.Expr) *metrics.Expr {
	switch {
	case x.Type.Kind != metrics.Timestamp || d.TimestampPrecision == "":
	case d.TimestampPrecision == "millisecond":
		text, _ := metrics.AsText(x) // none of these fails on a timestamp
		x, _ = metrics.AsTime(metrics.Substring(text, 1, len("2009-01-31 10:00:00.000")), metrics.Timestamp, "", "")
	default:
		x, _ = metrics.LookupFunction("date_trunc").Apply([]*metrics.Expr{metrics.String(d.TimestampPrecision), x}, "")
	}
	return x
}
