package dialects

import (
	"maps"
	"slices"

	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

// Hashes has the template of each hash, from bytes to a number. That of metrics.OwnHash takes the cells' OpFingerprint.
type Hashes map[metrics.Hash]string

// List is for Capabilities.
func (h Hashes) List() []metrics.Hash { return slices.Sorted(maps.Keys(h)) }

// Digest is the rule of an OpDigest.
func Digest(bytes func(doubles, texts []*sqltree.Expr) *sqltree.Expr, hashes Hashes) Rule {
	return func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
		if metrics.Hash(e.N) == metrics.OwnHash {
			return sqltree.Format(hashes[metrics.OwnHash], l.Lower(metrics.Fingerprint(e.Args)))
		}
		return sqltree.Format(hashes[metrics.Hash(e.N)], bytes(l.Digested(e)))
	}
}

// Digested lowers the operands of an OpDigest.
func (l *Lowerer) Digested(e *metrics.Expr) (doubles, texts []*sqltree.Expr) {
	for _, x := range e.Args {
		if x.Type.Kind == metrics.Float {
			doubles = append(doubles, l.Lower(x))
		} else {
			texts = append(texts, l.Lower(x))
		}
	}
	return doubles, texts
}

// Each fills in a template with each of the args.
func Each(template string, args []*sqltree.Expr) []*sqltree.Expr {
	return metrics.Map(args, func(x *sqltree.Expr) *sqltree.Expr { return sqltree.Format(template, x) })
}

// JoinInRuns is sqltree.Join for an operation that may be applied to its own results, as engines limit
// a function's arguments and the depth of an expression.
func JoinInRuns(before, separator, after string, parts []*sqltree.Expr) *sqltree.Expr {
	const mostJoined = 50
	for len(parts) > 1 {
		parts = metrics.Map(slices.Collect(slices.Chunk(parts, mostJoined)), func(run []*sqltree.Expr) *sqltree.Expr {
			if len(run) == 1 {
				return run[0]
			}
			return sqltree.Join(before, separator, after, run...)
		})
	}
	return parts[0]
}
