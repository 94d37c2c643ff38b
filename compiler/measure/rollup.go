package measure

import (
	"context"
	"slices"
	"sync"

	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/metrics"
)

// rollUps returns the batches that each do, in one scan, the mergeable work of several that differ only in their segments.
func (s *Session) rollUps(ctx context.Context, batches []*batch) (joint []*batch) {
	for len(batches) > 0 {
		first := batches[0].requests[0]
		differs := func(b *batch) bool {
			return b.requests[0].Table != first.Table || b.requests[0].Where.Key() != first.Where.Key()
		}
		alike := slices.DeleteFunc(slices.Clone(batches), differs)
		batches = slices.DeleteFunc(slices.Clone(batches), func(b *batch) bool { return !differs(b) })
		segmentings := metrics.Map(alike, func(b *batch) []*metrics.Expr { return b.requests[0].By })
		options := plan.Options{Rules: s.Rules}
		switch on, forced := s.Rules[plan.RollUp]; {
		case forced && !on, !forced && (len(alike) < 3 || !first.Table.MayBeStored()):
			continue
		case !forced:
			if options.Evidence = alike[0].evidence(ctx, plan.ProbeOf(first.Table, first.Where, segmentings)); options.Evidence.Small() {
				continue
			}
		}
		for _, pack := range plan.Pack(segmentings, options) {
			joint = append(joint, s.joint(metrics.Map(pack, func(i int) *batch { return alike[i] })))
		}
	}
	return joint
}

// joint has a request for the mergeable part of each of its members'.
func (s *Session) joint(members []*batch) *batch {
	by := metrics.Union(metrics.Map(members, func(member *batch) []*metrics.Expr { return member.requests[0].By })...)
	joint := s.newBatch()
	joint.members = members
	for _, member := range members {
		for _, w := range member.wants() {
			part := *w.request
			part.By, part.MaxSegments, part.Metric = by, plan.MostRolledUp, &metrics.Metric{}
			for _, need := range w.needs {
				if need.Mergeable() {
					part.Metric.Aggregates, member.covered[need.Key()] = append(part.Metric.Aggregates, need.Aggregate), true
				}
			}
			joint.requests = append(joint.requests, &part)
		}
	}
	return joint
}

// rollUp measures a joint batch, and merges its outcomes into its members. If it fails, they do their own work.
func (b *batch) rollUp(ctx context.Context) {
	wants := b.wants()
	b.run(ctx, wants, b.options(ctx, wants), "")
	var wg sync.WaitGroup
	defer wg.Wait()
	for _, member := range b.members {
		wg.Go(func() {
			if len(b.failures) > 0 || !member.mergeFrom(b) {
				clear(member.covered)
				clear(member.outcomes)
			}
		})
	}
}

// mergeFrom reports whether the segments were few enough.
func (b *batch) mergeFrom(joint *batch) bool {
	r := b.requests[0]
	places := metrics.Map(r.By, func(e *metrics.Expr) int { return metrics.Position(joint.requests[0].By, e) })
	own := map[string]string{} // the identity of each joint segment's
	project := func(segment []metrics.Value) []metrics.Value {
		return metrics.Map(places, func(i int) metrics.Value { return segment[i] })
	}
	for _, need := range b.of(b.allWants()).Needs {
		if !need.Mergeable() || b.outcomes[need.Key()] != nil {
			continue
		}
		merged := map[string]plan.Outcome{}
		for jointID, part := range joint.outcomes[need.Key()] {
			id, known := own[jointID]
			if !known {
				id = plan.SegmentID(project(part.Segment))
				own[jointID] = id
			}
			outcome, started := merged[id]
			if !started {
				outcome.Segment = project(part.Segment)
			}
			merged[id] = plan.Outcome{Segment: outcome.Segment, State: need.Merge(outcome.State, part.State)}
		}
		if b.outcomes[need.Key()], b.sql[need.Key()] = merged, joint.sql[need.Key()]; len(merged) > max(r.MaxSegments, 1) {
			return false
		}
	}
	return true
}
