package plan

import (
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// Checksums asks for the sum of the rows' digests in each bucket.
type Checksums struct {
	Table                 *dialects.Table
	Where, Bucket, Digest *metrics.Expr
	// Distinct also asks how many different digests each has.
	Distinct bool
	// Sieve, if set, is cells that few of about that many Rows share. Only the digests of those rows are told apart.
	Sieve []*metrics.Expr
	Rows  int64
}

// Query returns each bucket, its rows, its sum, and if they were asked for, its different digests.
func (c Checksums) Query() *dialects.Query {
	q := &dialects.Query{Table: c.Table, Where: c.Where, FewGroups: true}
	bucket := q.Add("bucket", c.Bucket)
	var suspect *metrics.Expr
	if c.Distinct && c.Sieve != nil {
		suspect = q.Add("suspect", metrics.Keep(mayRepeat(q, c.Sieve, &Evidence{Rows: c.Rows}), c.Digest))
	}
	q.GroupBy = len(q.Select)
	rows := q.Add("rows", aggregate(metrics.OpCount, metrics.CountType, nil))
	sum := q.Add("sum", aggregate(metrics.OpSum, metrics.SumType(c.Digest.Type), nil, c.Digest))
	switch {
	case suspect != nil:
		q = &dialects.Query{From: q, GroupBy: 1}
		q.Add(bucket.Text, bucket)
		q.Add("all_rows", aggregate(metrics.OpSum, metrics.CountType, nil, rows))
		q.Add("whole_sum", aggregate(metrics.OpSum, sum.Type, nil, sum))
		q.Add("different", aggregate(metrics.OpSum, metrics.CountType, nil, metrics.If(metrics.IsNull(suspect), rows, metrics.Int(1))))
	case c.Distinct:
		q.Add("different", aggregate(metrics.OpCountDistinct, metrics.CountType, nil, c.Digest))
	}
	return q
}

// unequalBuckets returns the buckets whose sums differ between two tables of one engine.
func unequalBuckets(sides []Checksums) *dialects.Query {
	q := &dialects.Query{GroupBy: 1}
	var bucket, signed *metrics.Expr
	for i, c := range sides {
		branch := &dialects.Query{Table: c.Table, Where: c.Where}
		bucket, signed = branch.Add("bucket", c.Bucket), branch.Add("signed", metrics.Calc(metrics.OpMul, c.Digest, metrics.Int(int64(1-2*i))))
		q.Union = append(q.Union, branch)
	}
	q.Add(bucket.Text, bucket)
	balance := q.Add("balance", aggregate(metrics.OpSum, metrics.SumType(signed.Type), nil, signed))
	return filtered(q, metrics.Test(metrics.OpNe, balance, metrics.Int(0)), []*metrics.Expr{bucket})
}
