package profile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// approximateRows is the sample that estimates rest on. It puts a quantile within about 0.3% of its rank.
const approximateRows = 100_000

// chooseRows counts the rows, draws any sample, and places the columns on them.
func (p *profiler) chooseRows(ctx context.Context, schema metrics.Schema) error {
	count, err := p.session.Ask(ctx, p.all, "row_count")
	if err != nil {
		return err
	}
	p.Rows, p.some, p.scale = count.Int(), p.all, 1
	sampled := p.Rows
	if p.Sample > 0 || p.Approximate {
		if p.some, sampled, err = p.draw(ctx, schema, cmp.Or(p.Sample, approximateRows)); err != nil {
			return err
		}
	}
	if sampled < p.Rows && p.Sample > 0 {
		p.all, p.Rows, p.SampledFrom = p.some, sampled, p.Rows
		p.Notes = append(p.Notes, fmt.Sprintf("every figure is of a sample: %d of %d rows", sampled, p.SampledFrom))
	} else if sampled < p.Rows {
		p.scale = float64(p.Rows) / float64(sampled)
		p.Notes = append(p.Notes, fmt.Sprintf("figures marked ≈ are estimates, most from a sample of %d rows; unique values, duplicate rows and lists of extremes are left out", sampled))
	}
	some := p.spread(ctx, p.some, sampled)
	for i, c := range p.columns {
		if c.whole, c.sampled = some[i], some[i]; p.scale > 1 {
			c.whole = measure.Column{Subject: p.all, Expr: c.x}
		}
	}
	return nil
}

// draw picks rows by a hash of a few varied columns, profiled or not, so that every statement sees the same ones. Rows that
// agree in them are all in or all out. Where that shows, in copies or in the sample's size, it hashes all columns, or draws none.
func (p *profiler) draw(ctx context.Context, schema metrics.Schema, wanted int64) (sample measure.Subject, rows int64, err error) {
	const fewKeys, mostCopies = 3, 0.2
	if wanted >= p.Rows {
		return p.all, p.Rows, nil
	}
	keys, err := p.byVariety(ctx, schema)
	for _, n := range slices.Compact([]int{min(fewKeys, len(keys)), len(keys)}) {
		if err != nil || n == 0 {
			break
		}
		sample = p.all
		sample.Where = metrics.And(sample.Where, plan.Sample(keys[:n], float64(wanted)/float64(p.Rows)))
		var q measure.Questions
		count, copies := q.Ask(sample, "row_count", nil), q.Ask(sample, "duplicate_values", metrics.WholeRow(keys[:n]))
		err = p.session.Put(ctx, &q)
		miss := math.Abs(count.Float() - float64(wanted))
		if err == nil && count.Int() > 0 && copies.Float() <= mostCopies*count.Float() && miss <= 0.03*float64(wanted)+5*math.Sqrt(float64(wanted)) {
			return sample, count.Int(), nil
		}
	}
	p.Notes = append(p.Notes, "all rows were read, as they repeat too often for a fair sample")
	return p.all, p.Rows, err
}

// byVariety lists the columns that can be hashed, by how many values the first rows have in them.
func (p *profiler) byVariety(ctx context.Context, schema metrics.Schema) ([]*metrics.Expr, error) {
	cells := metrics.Map(schema, func(c metrics.Column) *metrics.Expr { return metrics.ColumnRef(&c) })
	keys := slices.DeleteFunc(cells, func(x *metrics.Expr) bool { return x.Type.Kind.Opaque() || x.Type.Kind == metrics.Null })
	if len(keys) == 0 {
		return nil, nil
	}
	head, cells := plan.Head(p.all.Table, p.all.Where, keys)
	var q measure.Questions
	variety := map[*metrics.Expr]*measure.Answer{}
	for i, c := range (measure.Subject{Source: p.all.Source, Table: head}).Stack(cells) {
		variety[keys[i]] = q.Ask(c.Subject, "distinct_values", []*metrics.Expr{c.Expr})
	}
	err := p.session.Put(ctx, &q)
	slices.SortStableFunc(keys, func(a, b *metrics.Expr) int { return variety[b].Compare(variety[a].Value) })
	return keys, err
}
