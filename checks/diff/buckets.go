package diff

import (
	"cmp"
	"context"
	"slices"

	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// bucket is the rows whose key, or else whose whole row, has one remainder.
type bucket struct {
	number int64
	rows   [2]int64
	sums   [2]metrics.Value
}

func (b bucket) size() int64 { return max(b.rows[0], b.rows[1]) }

// mostListed keeps a statement that lists buckets twice within ClickHouse's default size.
const mostListed = 15_000

// hash picks the cheapest that both sides have.
func (d *differ) hash(usable func(metrics.Hash) bool) metrics.Hash {
	hashes := d.dialect().Hashes
	return hashes[slices.IndexFunc(hashes, func(h metrics.Hash) bool {
		return usable(h) && (h != metrics.OwnHash || d.oneConnection()) && slices.Contains(d.sides[1].session.Dialect().Hashes, h)
	})]
}

// digest tells apart the rows that differ in those of a side's hashed cells.
func (d *differ) digest(hashed []*metrics.Expr) *metrics.Expr {
	return metrics.Digest(d.hash(func(h metrics.Hash) bool { return h != metrics.CRC32 }), hashed)
}

func (d *differ) bucketOf(s *side, buckets int64) *metrics.Expr {
	if d.keys == 0 {
		return metrics.Bucket(d.digest(s.hashed), buckets)
	}
	hash := d.hash(func(metrics.Hash) bool { return true })
	if hash == metrics.OwnHash { // spreading rows takes no strong hash
		return metrics.Bucket(metrics.Fingerprint(s.hashed[:d.keys]), buckets)
	}
	return metrics.Bucket(metrics.Digest(hash, s.hashed[:d.keys]), buckets)
}

func listable(buckets []bucket) bool { return len(buckets) > 0 && len(buckets) <= mostListed }

func rowsOf(buckets []bucket) (rows int64) {
	for _, b := range buckets {
		rows += b.size()
	}
	return rows
}

// rowsIn asks for a side's rows in some buckets, or with none or too many to list, in all.
func (d *differ) rowsIn(s *side, buckets []bucket) plan.Rows {
	var wanted *metrics.Expr
	if listable(buckets) {
		wanted, _ = metrics.In(d.bucketOf(s, d.buckets), metrics.Map(buckets, func(b bucket) *metrics.Expr { return metrics.Int(b.number) })) // all are integers
	}
	return plan.Rows{Table: s.rows.Table, Where: metrics.And(s.rows.Where, wanted), Columns: s.cells}
}

// size is about how many rows a side has.
func (s *side) size(ctx context.Context) (int64, error) {
	const guess = 1 << 20
	switch storage := s.session.Storage(ctx, s.rows.Name, s.rows.Table); {
	case !storage.Stored: // counting may cost as much as the checksums
		return guess, nil
	case storage.Rows > 0 && s.rows.Where == nil:
		return storage.Rows, nil
	}
	rows, err := s.session.Ask(ctx, s.subject(), "row_count")
	return rows.Int(), err
}

// differingBuckets also counts each side's rows. Small buckets keep down what a difference makes us read, and
// few keep down the checksums, so where much would be fetched, the buckets that differ are cut finer.
func (d *differ) differingBuckets(ctx context.Context) ([]bucket, error) {
	const fewest, most, finer, fetchedInAScan = 256, 1 << 19, 16, 0.025
	rowsInBucket := int64(64)
	if d.sides[0].session.Dialect().SlowLargeGroups || d.sides[1].session.Dialect().SlowLargeGroups {
		rowsInBucket = 512
	}
	rows, err := d.quick.size(ctx)
	if err != nil {
		return nil, err
	}
	differing, err := d.checksums(ctx, nil, min(max(rows/rowsInBucket, fewest), most), rows)
	toFetch := rowsOf(differing)
	if err != nil || d.oneConnection() || toFetch < plan.SampleRows || float64(toFetch) < fetchedInAScan*float64(d.quick.count) || d.buckets*finer > 2*most {
		return differing, err
	}
	if len(differing) == int(d.buckets) { // nearly all rows may differ, and then no bucket is small enough
		return differing, nil
	}
	return d.checksums(ctx, differing, d.buckets*finer, toFetch)
}

// checksumsCountCopies reports whether the quick side's checksums count its duplicates, which saves reading all its columns again.
// A row store saves little by that, and loses its parallel workers.
func (d *differ) checksumsCountCopies() bool {
	engine := d.quick.session.Dialect()
	return engine.QuickDistinct || d.keys > 0 && !engine.RowStore
}

// checksums cuts some buckets, or with nil all rows, so that the whole would have that many, and returns those that differ.
func (d *differ) checksums(ctx context.Context, within []bucket, buckets, rows int64) (differing []bucket, err error) {
	wanted := [2]*metrics.Expr{d.rowsIn(d.sides[0], within).Where, d.rowsIn(d.sides[1], within).Where}
	all := make([]bucket, buckets)
	d.buckets = buckets
	err = d.onBoth(ctx, func(ctx context.Context, i int, s *side) error {
		checksums := plan.Checksums{Table: s.rows.Table, Where: wanted[i], Bucket: d.bucketOf(s, buckets), Digest: d.digest(s.hashed), Rows: rows}
		if checksums.Distinct = within == nil && s == d.quick && d.checksumsCountCopies(); !s.session.Dialect().QuickDistinct {
			checksums.Sieve = s.cells[:d.keys]
		}
		return s.session.Checksums(ctx, s.rows.Name, checksums, func(c measure.Checksum) {
			if all[c.Bucket].rows[i], all[c.Bucket].sums[i] = c.Rows, c.Sum; within == nil {
				s.count += c.Rows
			}
			if checksums.Distinct {
				s.surplus += c.Surplus
			}
		})
	})
	for number, b := range all {
		if b.number = int64(number); b.rows[0] != b.rows[1] || !b.sums[0].Same(b.sums[1]) {
			differing = append(differing, b)
		}
	}
	return differing, err
}

func (d *differ) maxRows() int64 { return int64(cmp.Or(d.MaxRows, DefaultMaxRows)) }
