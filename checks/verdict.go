package checks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
)

// check is a compiled Check.
type check struct {
	*Check
	*series
	// must is Expect, and should is WarnUnless, if there is one.
	must, should *condition

	pasts  map[string][]result.Point // its earlier verdicts, by SegmentKey
	judged []result.Check
}

// condition is a check's condition, taken apart for its messages.
type condition struct {
	whole *metrics.Expr
	// subject is the left side of a comparison, or else the whole condition.
	subject part
	// expected is the rest of a comparison, and bounds its sides that are not constants.
	expected string
	bounds   []part
}

// part is a piece of a check's condition.
type part struct {
	text    string
	formula *metrics.Expr
}

var mirrored = map[string]string{"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func isComparison(n *syntax.Node) bool {
	operator := strings.TrimPrefix(n.Name, "not ")
	return n.Kind == syntax.Operator && (mirrored[operator] != "" || operator == "between" || operator == "in")
}

func (s *Suite) check(owner *Source, definition *Check) *check {
	scope := definition.Scope
	scope.Place = scope.Place.At("expect")
	c := &check{Check: definition, series: &series{scope: scope}, must: &condition{}}
	if c.err = definition.Place.Wrap(definition.Refused); c.err == nil {
		c.err = c.compile(formula{c.series, s, owner})
	}
	if c.id = cmp.Or(definition.ID, definition.Expect); owner != nil {
		c.source = owner.Name
	}
	return c
}

// compile binds all the check's expressions into one series, so that they share their operands and segments.
func (c *check) compile(f formula) (err error) {
	if c.must, err = f.condition(c.Expect); err != nil {
		return c.scope.Place.Wrap(err)
	}
	c.formula, c.typ = c.must.whole, metrics.BooleanType
	if c.WarnUnless != "" {
		if c.should, err = f.condition(c.WarnUnless); err != nil {
			return c.Place.WrapKey("warn_unless", err)
		}
	}
	if c.Value != "" {
		shown, _, err := f.part(c.Value)
		if err != nil {
			return c.Place.WrapKey("value", err)
		}
		c.must.show(shown)
		c.should.show(shown)
	}
	c.expectZeros(c.must)
	c.expectZeros(c.should)
	c.by, err = grain(c.operands)
	return c.scope.Place.Wrap(err)
}

// expectZeros tells the planner of a metric that a condition wants to be 0.
func (c *check) expectZeros(wanted *condition) {
	if wanted == nil || wanted.whole.Op != metrics.OpEq {
		return
	}
	if bound, _ := wanted.whole.Args[1].Constant(); bound.Kind().Numeric() && bound.Float() == 0 {
		c.measured(func(m *series) { m.request.ExpectsZero = m.request.ExpectsZero || c.isJust(wanted.whole.Args[0], m) })
	}
}

func (f formula) part(text string) (part, *syntax.Node, error) {
	root, err := syntax.Parse(text, f.suite.vars)
	if err != nil {
		return part{}, nil, err
	}
	e, err := f.bind(root)
	return part{root.String(), e}, root, err
}

// condition finds what a condition judges and what it expects. Even with an error, the result is not nil.
func (f formula) condition(text string) (*condition, error) {
	whole, root, err := f.part(text)
	switch {
	case err != nil:
		return &condition{}, err
	case whole.formula.Type.Kind != metrics.Boolean:
		return &condition{}, fmt.Errorf("a check must be true or false, but this is %s; compare it, as in %s > 0", whole.formula.Type, root)
	}
	c := &condition{whole: whole.formula, subject: whole}
	if !isComparison(root) {
		return c, nil
	}
	if root.Args[0].Kind == syntax.Literal && mirrored[root.Name] != "" {
		root = &syntax.Node{Kind: syntax.Operator, Name: mirrored[root.Name], Args: []*syntax.Node{root.Args[1], root.Args[0]}}
	}
	var errs []error
	for i, side := range root.Args {
		e, err := f.bind(side)
		if errs = append(errs, err); i == 0 {
			c.subject = part{side.String(), e}
		} else if err == nil && e.Op != metrics.OpLiteral {
			c.bounds = append(c.bounds, part{side.String(), e})
		}
	}
	rest := *root
	rest.Args = append([]*syntax.Node{{Kind: syntax.Star}}, root.Args[1:]...)
	c.expected = strings.TrimPrefix(rest.String(), "* ")
	return c, errors.Join(errs...)
}

// show puts another value in the subject's place. What was expected of the subject does not apply to it.
func (c *condition) show(value part) {
	if c != nil && c.subject.text != value.text {
		c.subject, c.expected = value, ""
	}
}

// deciding returns the condition that a segment's verdict rests on: expect, unless only warn_unless does not hold.
func (c *check) deciding(segment result.Segment) *condition {
	holds := func(condition *condition) bool {
		p := c.evaluate(condition.whole, segment, nil)
		return p.value.True() && (len(p.skipped) == 0 || c.AllowSkipped)
	}
	if c.should != nil && holds(c.must) && !holds(c.should) {
		return c.should
	}
	return c.must
}

// verdicts judges each segment.
func (c *check) verdicts() []result.Check {
	c.settle()
	base := result.Check{
		Source: c.source, ID: c.id, Expect: c.Expect, Subject: c.must.subject.text, Expected: c.must.expected,
		Where: c.Where, Description: c.Description, Metadata: c.Metadata,
		Status: result.Status(cmp.Or(c.Severity, string(result.Fail))),
	}
	c.measured(func(m *series) {
		for _, sql := range m.sql {
			if !slices.Contains(base.SQL, sql) {
				base.SQL = append(base.SQL, sql)
			}
		}
	})
	switch {
	case c.err != nil:
		base.Status, base.Message = result.Error, Message(c.err)
		return []result.Check{base}
	case len(c.segments) == 0:
		base.Message = "no data: there are no rows, and so no segments by " + strings.Join(c.by, ", ")
		base.Details = []string{base.Message}
		return []result.Check{base}
	}
	return metrics.Map(c.segments, func(segment result.Segment) result.Check { return c.judge(base, segment) })
}

func (c *check) judge(v result.Check, segment result.Segment) result.Check {
	decider := c.deciding(segment)
	outcome, subject := c.evaluate(decider.whole, segment, nil), c.evaluate(decider.subject.formula, segment, nil)
	v.Subject, v.Expected = decider.subject.text, decider.expected
	v.Segment, v.Value, v.Approximate = segment, subject.value, outcome.approximate
	skips := len(outcome.skipped) > 0 && !c.AllowSkipped
	v.History = slices.Clone(c.pasts[SegmentKey(segment)])
	slices.Reverse(v.History)
	if decider == c.should {
		v.Status = result.Warn
	}
	switch {
	case skips:
	case outcome.value.True():
		v.Status = result.Pass
	case outcome.value.Missing() && outcome.short != "" && !outcome.void:
		v.Status, v.Message = result.Skip, "too little history yet: "+outcome.short
		v.Details = []string{v.Message}
		return v
	}
	// A failure shows every digit, as the last one may be its cause.
	show := result.Display
	if !outcome.value.True() {
		show = result.Exactly
	}
	state := func(text string, p point) string {
		switch {
		case p.value.Missing():
			return text + " has no value"
		case p.approximate:
			return text + " is about " + result.Display(p.value)
		}
		return text + " is " + show(p.value)
	}
	v.Message = state(decider.subject.text, subject)
	if decider.expected != "" && v.Status != result.Pass {
		v.Message += ", expected " + decider.expected
	}
	var parts []string
	stated := []string{decider.subject.text}
	for _, bound := range decider.bounds {
		parts, stated = append(parts, state(bound.text, c.evaluate(bound.formula, segment, nil))), append(stated, bound.text)
	}
	for operands := slices.Clone(c.operands); len(operands) > 0; operands = operands[1:] {
		o := operands[0]
		if !slices.Contains(stated, o.label) {
			parts, stated = append(parts, state(o.label, o.at(segment))), append(stated, o.label)
		}
		if o.trend != nil && o.trend.compares {
			operands = append(operands, o.operands...)
		}
	}
	if outcome.usual != "" {
		parts = append(parts, outcome.usual)
	}
	if len(parts) > 0 {
		v.Details = append(v.Details, strings.Join(parts, ", "))
	}
	v.Details = append(v.Details, c.causes(outcome, skips)...)
	v.Message = strings.Join(append([]string{v.Message}, v.Details...), "; ")
	if outcome.value.Missing() {
		v.Message = "no data: " + v.Message
	}
	return v
}

// causes says what the values alone do not.
func (c *check) causes(outcome point, skips bool) (causes []string) {
	c.walk(func(m *series) {
		if m.trend != nil {
			causes = append(causes, m.trend.changes...)
		} else if m.request != nil && m.request.Metric.Detail != "" {
			causes = append(causes, m.request.Metric.Detail)
		}
	})
	if outcome.absent {
		causes = append(causes, "this segment has no rows")
	}
	if skips {
		causes = append(causes, metrics.Map(outcome.skipped, describeSkipped)...)
	}
	return causes
}

func describeSkipped(skipped measure.Skipped) string {
	return fmt.Sprintf("skipped %s of %s: %s%s; %s, or set allow_skipped = true",
		result.Plural(skipped.Count, "cell"), skipped.Column, skipped.Problem, example(skipped), skipped.Remedy)
}

func example(skipped measure.Skipped) string {
	if skipped.Sample.Missing() {
		return ""
	}
	return ", such as " + syntax.QuoteText(skipped.Sample.String())
}
