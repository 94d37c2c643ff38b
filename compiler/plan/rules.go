package plan

import (
	"slices"

	"github.com/assay-dq/assay/metrics"
)

// The rules that shape statements.
const (
	Weigh        = "weigh"         // compute once for each distinct value
	Ride         = "ride"          // compute the row pass on value counts that are needed anyway
	Sketch       = "sketch"        // use a sketch where accuracy_error allows one
	Sift         = "sift"          // group only the rows whose fingerprint repeats
	Bracket      = "bracket"       // sort only the values near a quantile
	Dense        = "dense"         // count an integer key's values as bits
	AssumeFinite = "assume-finite" // look for NaN and infinity once for each column
	AssumeNone   = "assume-none"   // show that there is nothing to count, where a check expects that
	RollUp       = "roll-up"       // segment by several `by` at once, and merge
	Share        = "share"         // compute a repeated subexpression once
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
	{name: "number-prefix", reason: "the numbers that start so are a range", apply: numberPrefix},
	{name: "integer-range", reason: "the list has no gaps, so it is a range", apply: integerRange},
	{name: "digits-first", reason: "plain digits are a number without being parsed", apply: digitsFirst},
	{name: "fixed-date-layout", reason: "most dates are proven by cheap tests on their bytes", apply: fixedDateLayout},
	{name: "same-day", reason: "dates that are the same text need no parsing", apply: sameDay, counted: true},
	{name: "numbers-have-no-case", reason: "numbers as text need no upper-casing", apply: numbersHaveNoCase},
	{name: "bounded-edit-distance", reason: "the distance matters only up to the threshold", apply: boundedEditDistance},
	{name: "ascii-bytes", reason: "the text is ASCII, so functions on bytes serve", apply: asciiBytes},
	{name: "late-nan-test", reason: "NaN is tested beside the condition, or not at all where it cannot meet it", apply: lateNaNTest, counted: true},
}

// RuleNames lists every rule that Options can force.
func RuleNames() []string {
	return append([]string{Weigh, Ride, Sketch, Sift, Bracket, Dense, AssumeFinite, AssumeNone, RollUp, Share}, metrics.Map(rewrites, func(r rewrite) string { return r.name })...)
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

// parses reports whether some task reads the text as a number.
func (p *planner) parses(text *metrics.Expr) bool {
	if p.parsed == nil {
		p.parsed = map[metrics.Key]bool{}
		metrics.Walk(func(e *metrics.Expr) bool {
			if e.Op == metrics.OpNumber {
				p.parsed[e.Args[0].Key()] = true
			}
			return true
		}, slices.Concat(metrics.Map(p.tasks, func(t *task) []*metrics.Expr { return t.args })...)...)
	}
	return p.parsed[text.Key()]
}

// with returns e after a change to a copy of it.
func with(e *metrics.Expr, change func(*metrics.Expr)) *metrics.Expr {
	changed := *e
	change(&changed)
	return metrics.New(changed)
}
