package plan

import (
	"fmt"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// Twins matches the rows of two tables of one engine. Their columns are pairwise metrics.Identical.
type Twins struct {
	Sides [2]Rows
	// Keys is how many of the first columns pair the rows that differ.
	Keys int
	// Finer, if set, has each side's checksums by many small buckets. Only the rows of those that differ are matched.
	Finer []Checksums
}

// distinctRows groups the union of the sides, which unlike a join needs no care for NULL, and never multiplies rows.
func (t Twins) distinctRows() (q *dialects.Query, cells []*metrics.Expr, copies [2]*metrics.Expr) {
	q = &dialects.Query{}
	var side, bucket *metrics.Expr
	for i, rows := range t.Sides {
		branch := &dialects.Query{Table: rows.Table, Where: rows.Where}
		cells = addAll(branch, "cell", rows.Columns)
		side, q.Union = branch.Add("side", metrics.Int(int64(i))), append(q.Union, branch)
		if t.Finer != nil {
			bucket = branch.Add("bucket", t.Finer[i].Bucket)
		}
	}
	if bucket != nil {
		q.Where = among(q, "unequal", dialects.Set{Query: unequalBuckets(t.Finer)}, bucket)
	}
	cells, q.GroupBy = addAll(q, "value", cells), len(cells)
	for i := range copies {
		copies[i] = q.Add(fmt.Sprint("copies", i), aggregate(metrics.OpCount, metrics.CountType, metrics.Test(metrics.OpEq, side, metrics.Int(int64(i)))))
	}
	return q, cells, copies
}

// Differing returns the distinct rows of each key that has a row with no twin, in order: their cells, then their copies on each side.
func (t Twins) Differing() *dialects.Query {
	rows, cells, copies := t.distinctRows()
	differs := metrics.Test(metrics.OpNe, copies[0], copies[1])
	if t.Keys > 0 {
		differs = metrics.Test(metrics.OpGt, over(aggregate(metrics.OpCount, metrics.CountType, differs), nil, cells[:t.Keys]), metrics.Int(0))
	}
	q := filtered(rows, differs, append(cells, copies[:]...))
	q.OrderBy = len(cells)
	return q
}

// KeySide is what one side has of a key.
type KeySide struct {
	// Rows counts its distinct rows, Odd those with no twin, and Copies all of them.
	Rows, Odd, Copies *metrics.Expr
	// Cells are those of its row, if it has just one, after the key's. A boolean or UUID is its text.
	Cells []*metrics.Expr
}

// ByKey returns a table with a row for each key or, with no key, for each distinct row.
func (t Twins) ByKey() (*dialects.Table, [2]KeySide) {
	rows, cells, copies := t.distinctRows()
	q := &dialects.Query{From: rows, GroupBy: t.Keys}
	addAll(q, "key", cells[:t.Keys])
	total := func(condition, x *metrics.Expr) *metrics.Expr {
		if x = metrics.If(condition, x, metrics.Int(0)); t.Keys > 0 {
			x = aggregate(metrics.OpSum, metrics.CountType, nil, x)
		}
		return q.Add(fmt.Sprint("total", len(q.Select)), x)
	}
	var sides [2]KeySide
	for i := range sides {
		one, present := metrics.Int(1), metrics.Test(metrics.OpGt, copies[i], metrics.Int(0))
		sides[i] = KeySide{Rows: total(present, one), Odd: total(metrics.And(present, metrics.Test(metrics.OpNe, copies[0], copies[1])), one), Copies: total(present, copies[i])}
		for j := t.Keys; t.Keys > 0 && j < len(cells); j++ {
			x := cells[j]
			if x.Type.Kind == metrics.Boolean || x.Type.Kind == metrics.UUID { // not every engine has their maximum
				x, _ = metrics.AsText(x)
			}
			sides[i].Cells = append(sides[i].Cells, q.Add(fmt.Sprint("own", len(q.Select)), aggregate(metrics.OpMax, x.Type, present, x)))
		}
	}
	table, read := dialects.Derived(q)
	for i, s := range sides {
		sides[i] = KeySide{read(s.Rows), read(s.Odd), read(s.Copies), metrics.Map(s.Cells, read)}
	}
	return table, sides
}
