package diff

import (
	"cmp"
	"errors"
	"slices"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// row is a distinct row, with its copies on each side.
type row struct {
	cells  []metrics.Value
	copies [2]int64
}

// sameKey compares whole rows where there is no key.
func (d *differ) sameKey(a, b *row) bool {
	n := cmp.Or(d.keys, len(a.cells))
	return slices.EqualFunc(a.cells[:n], b.cells[:n], metrics.Value.Same)
}

// rowsInMemory is how many rows of a side to hold at once.
func (d *differ) rowsInMemory() int64 {
	const cells = 1_600_000
	return int64(cells / len(d.columns))
}

func (d *differ) checkHeld(rows int) error {
	if int64(rows) > 3*d.rowsInMemory() {
		return errors.New("a great many different rows share one key; add columns to the key, or give none")
	}
	return nil
}

// The columns that written rows start with.
const sideColumn, copiesColumn = "diff_side", "diff_copies"

func (d *differ) named(r *row) result.Segment {
	cells := make(result.Segment, len(r.cells))
	for i, v := range r.cells {
		cells[i] = result.Cell{Name: d.columns[i].name, Value: v}
	}
	return cells
}
