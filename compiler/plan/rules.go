package plan

import (
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/assay-dq/assay/metrics"
)

// The rules that shape statements.
const (
	Weigh  = "weigh"  // compute once for each distinct value
	Ride   = "ride"   // compute the row pass on value counts that are needed anyway
	Sketch = "sketch" // use a sketch where accuracy_error allows one
	Share  = "share"  // compute a repeated subexpression once
)

// rewrite is a rule that replaces an expression with a cheaper one of the same value.
type rewrite struct {
	name, reason string
	// apply returns nil where the rule does not apply.
	apply func(p *planner, e *metrics.Expr) *metrics.Expr
	// counted marks a rule for the conditions of counts, where NULL and false are alike.
	counted bool
}

var rewrites = []rewrite{
	{name: "literal-regex", reason: "the pattern is an equality or LIKE test", apply: literalRegex},
	{name: "numbers-have-no-case", reason: "numbers as text need no upper-casing", apply: numbersHaveNoCase},
	{name: "bounded-edit-distance", reason: "the distance matters only up to the threshold", apply: boundedEditDistance},
	{name: "ascii-bytes", reason: "the text is ASCII, so functions on bytes serve", apply: asciiBytes},
	{name: "late-nan-test", reason: "NaN is tested beside the condition, or not at all where it cannot meet it", apply: lateNaNTest, counted: true},
}

// RuleNames lists every rule that Options can force.
func RuleNames() []string {
	return append([]string{Weigh, Ride, Sketch, Share}, metrics.Map(rewrites, func(r rewrite) string { return r.name })...)
}

func (p *planner) rewrite() {
	for _, r := range rewrites {
		if !p.options.allows(r.name) {
			continue
		}
		step := func(e *metrics.Expr) *metrics.Expr {
			if better := r.apply(p, e); better != nil {
				return better
			}
			return e
		}
		rewrite := metrics.Rewriter{Done: map[metrics.Key]*metrics.Expr{}, Step: step}.Rewrite
		if r.counted {
			rewrite = step
		}
		for _, t := range p.tasks {
			if r.counted && t.kind() != metrics.Count {
				continue
			}
			args := metrics.Map(t.args, rewrite)
			if !slices.EqualFunc(args, t.args, func(a, b *metrics.Expr) bool { return a.Key() == b.Key() }) {
				t.args, t.rules = args, append(t.rules, r.name)
			}
		}
	}
}

// with returns e after a change to a copy of it.
func with(e *metrics.Expr, change func(*metrics.Expr)) *metrics.Expr {
	changed := *e
	change(&changed)
	return metrics.New(changed)
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

func literalRegex(_ *planner, e *metrics.Expr) *metrics.Expr {
	if e.Op != metrics.OpMatch {
		return nil
	}
	tree, _ := syntax.Parse(e.Text, syntax.Perl) // checked when it was bound
	parts, x := []*syntax.Regexp{tree}, e.Args[0]
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	anyCharacter := func(re *syntax.Regexp) bool {
		return re.Op == syntax.OpAnyChar || (re.Op == syntax.OpAnyCharNotNL && x.Type.Plain)
	}
	before, after := "%", "%"
	if parts[0].Op == syntax.OpBeginText {
		before, parts = "", parts[1:]
	}
	if n := len(parts); n > 0 && parts[n-1].Op == syntax.OpEndText {
		after, parts = "", parts[:n-1]
	}
	pattern, text, wild := before, "", before+after != ""
	for _, part := range parts {
		switch {
		case part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && !slices.Contains(part.Rune, 0):
			pattern, text = pattern+likeEscaper.Replace(string(part.Rune)), text+string(part.Rune)
		case anyCharacter(part):
			pattern, wild = pattern+"_", true
		case part.Op == syntax.OpStar && anyCharacter(part.Sub[0]):
			pattern, wild = pattern+"%", true
		case part.Op == syntax.OpPlus && anyCharacter(part.Sub[0]):
			pattern, wild = pattern+"_%", true
		default:
			return nil
		}
	}
	if !wild {
		return metrics.Test(metrics.OpEq, x, metrics.String(text))
	}
	return with(e, func(e *metrics.Expr) { e.Op, e.Text = metrics.OpLike, pattern+after })
}

// numbersHaveNoCase holds because an engine spells the letters of all its numbers alike.
func numbersHaveNoCase(_ *planner, e *metrics.Expr) *metrics.Expr {
	hasCase := func(x *metrics.Expr) bool {
		if x.Op != metrics.OpUpperASCII {
			return true
		}
		_, text := metrics.Kept(x.Args[0])
		return text.Op != metrics.OpText || !text.Args[0].Type.Kind.Numeric()
	}
	if e.Op != metrics.OpEditDistance || slices.ContainsFunc(e.Args, hasCase) {
		return nil
	}
	return with(e, func(e *metrics.Expr) {
		e.Args = metrics.Map(e.Args, func(x *metrics.Expr) *metrics.Expr { return x.Args[0] })
	})
}

func boundedEditDistance(_ *planner, e *metrics.Expr) *metrics.Expr {
	if e.Op != metrics.OpLt || e.Args[0].Op != metrics.OpEditDistance {
		return nil
	}
	threshold, _ := e.Args[1].Constant()
	distance := with(e.Args[0], func(distance *metrics.Expr) { distance.N = int(max(threshold.Int()-1, 0)) })
	return metrics.Apply(metrics.OpLt, e.Type, distance, e.Args[1])
}

func asciiBytes(_ *planner, e *metrics.Expr) *metrics.Expr {
	countsCharacters := []metrics.Op{metrics.OpLength, metrics.OpLower, metrics.OpUpper, metrics.OpUpperASCII, metrics.OpSubstring, metrics.OpEditDistance}
	mayBeWide := func(x *metrics.Expr) bool { return x.Type.Kind == metrics.Text && !x.Type.Plain }
	if !slices.Contains(countsCharacters, e.Op) || slices.ContainsFunc(e.Args, mayBeWide) {
		return nil
	}
	return with(e, func(e *metrics.Expr) { e.Bytes = true })
}

// lateNaNTest turns f(x unless NaN) into f(x) and x is not NaN, which spares the engine a column of NULLs.
func lateNaNTest(p *planner, e *metrics.Expr) *metrics.Expr {
	recurse := func(e *metrics.Expr) *metrics.Expr { return lateNaNTest(p, e) }
	switch e.Op {
	case metrics.OpAnd:
		return metrics.And(metrics.Map(e.Args, recurse)...)
	case metrics.OpOr:
		return metrics.Or(metrics.Map(e.Args, recurse)...)
	}
	var tests []*metrics.Expr
	bare := withoutNaNTests(e, &tests)
	return metrics.And(append(slices.DeleteFunc(tests, func(test *metrics.Expr) bool { return p.excludesNaN(bare, test.Args[0]) }), bare)...)
}

// withoutNaNTests strips the tests from the operands that make e NULL when they are, and collects them.
func withoutNaNTests(e *metrics.Expr, tests *[]*metrics.Expr) *metrics.Expr {
	switch {
	case e.Op == metrics.OpCase && len(e.Args) == 2 && e.Args[0].Op == metrics.OpNotNaN:
		*tests = append(*tests, e.Args[0])
		return e.Args[1]
	case e.Op >= metrics.OpEq && e.Op <= metrics.OpIn,
		slices.Contains([]metrics.Op{metrics.OpNot, metrics.OpLike, metrics.OpMatch, metrics.OpEditDistance, metrics.OpIsFinite}, e.Op):
		return with(e, func(e *metrics.Expr) {
			e.Args = metrics.Map(e.Args, func(x *metrics.Expr) *metrics.Expr { return withoutNaNTests(x, tests) })
		})
	}
	return e
}

// excludesNaN reports whether the condition is false wherever x is NaN.
func (p *planner) excludesNaN(condition, x *metrics.Expr) bool {
	side := slices.IndexFunc(condition.Args, func(arg *metrics.Expr) bool { return arg.Key() == x.Key() })
	switch op := condition.Op; {
	case side < 0:
		return false
	case op == metrics.OpIn:
		return true
	case op < metrics.OpEq || op > metrics.OpGe || op == metrics.OpNe:
		return false
	case !p.engine.NaNIsLargest:
		return true
	default:
		smaller := (op == metrics.OpLt || op == metrics.OpLe) == (side == 0)
		return condition.Args[1-side].Op == metrics.OpLiteral && (op == metrics.OpEq || smaller)
	}
}
