package dialects

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

// Rule lowers one operation to SQL.
type Rule func(l *Lowerer, e *metrics.Expr) *sqltree.Expr

// Lowerer lowers the expressions of one SELECT. Equal expressions become one node.
type Lowerer struct {
	*Dialect
	generic   map[metrics.Op]Rule
	statement *statement
	done      map[metrics.Key]*sqltree.Expr
	sets      map[string]*sqltree.Expr
}

func (s *statement) lowerer() *Lowerer {
	return &Lowerer{Dialect: s.dialect, generic: genericRules(), statement: s, done: map[metrics.Key]*sqltree.Expr{}, sets: map[string]*sqltree.Expr{}}
}

// Lower returns the SQL of e.
func (l *Lowerer) Lower(e *metrics.Expr) *sqltree.Expr {
	if node, ok := l.done[e.Key()]; ok {
		return node
	}
	rule, ok := l.Rules[e.Op]
	if !ok || e.Op == metrics.OpKey && e.Args[0].Column != nil && e.Args[0].Column.AsStored {
		rule = Generic
	}
	node := rule(l, e)
	if !e.Aggregates() && len(e.Args) > 0 {
		node.Shareable, node.Cost = true, max(node.Cost, e.Cost())
	}
	l.done[e.Key()] = node
	return node
}

// Generic lowers e as most engines spell it. An engine's rule may fall back on it.
func Generic(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
	rule, ok := l.generic[e.Op]
	if !ok {
		panic(fmt.Sprintf("%s has no rule for operation %d", l.Name, e.Op))
	}
	return rule(l, e)
}

// Template is a rule that fills in a template as Lowerer.Fill does.
func Template(template string) Rule {
	return func(l *Lowerer, e *metrics.Expr) *sqltree.Expr { return l.Fill(template, e) }
}

// Fill puts e's operands into {0}, {1} and so on, its Text into {text}, its Text as a
// regular expression into {regex}, its N into {n}, and its type into {type}.
func (l *Lowerer) Fill(template string, e *metrics.Expr) *sqltree.Expr {
	args := l.Args(e)
	for place, sql := range map[string]func() string{
		"{text}":  func() string { return l.QuoteText(e.Text) },
		"{regex}": func() string { return l.QuoteText(l.Regex.Print(e.Text, e.Op == metrics.OpExtract)) },
		"{n}":     func() string { return strconv.Itoa(e.N) },
		"{type}":  func() string { return l.TypeName(e.Type) },
	} {
		if strings.Contains(template, place) {
			template = strings.ReplaceAll(template, place, "{"+strconv.Itoa(len(args))+"}")
			args = append(args, sqltree.Text(sql()))
		}
	}
	return sqltree.Format(template, args...)
}

// Args lowers e's operands.
func (l *Lowerer) Args(e *metrics.Expr) []*sqltree.Expr { return metrics.Map(e.Args, l.Lower) }

// Pattern is a regular expression, in RE2 syntax, as a literal in the engine's own.
func (l *Lowerer) Pattern(pattern string) *sqltree.Expr {
	return sqltree.Text(l.QuoteText(l.Regex.Print(pattern, false)))
}

// Cast converts x to type t.
func (l *Lowerer) Cast(x *sqltree.Expr, t metrics.Type) *sqltree.Expr {
	if l.Convert != nil {
		return l.Convert(x, t)
	}
	return sqltree.Format("CAST({0} AS "+l.TypeName(t)+")", x)
}

// Call is the aggregate function over args, on the rows that pass e's filter.
func (l *Lowerer) Call(function string, e *metrics.Expr, args ...*sqltree.Expr) *sqltree.Expr {
	var filter *sqltree.Expr
	if e.Filter != nil {
		filter = l.Lower(e.Filter)
	}
	if l.Aggregate != nil {
		return l.Aggregate(function, args, filter)
	}
	return StandardAggregate(function, args, filter)
}

// StandardAggregate is function(args) FILTER (WHERE filter). No args means *.
func StandardAggregate(function string, args []*sqltree.Expr, filter *sqltree.Expr) *sqltree.Expr {
	if len(args) == 0 {
		args = []*sqltree.Expr{sqltree.Text("*")}
	}
	call := sqltree.Join(function+"(", ", ", ")", args...)
	if filter == nil {
		return call
	}
	return sqltree.Format("{0} FILTER (WHERE {1})", call, filter)
}

// Aggregation is a rule that calls an aggregate function on the operands.
func Aggregation(function string) Rule {
	return func(l *Lowerer, e *metrics.Expr) *sqltree.Expr { return l.Call(function, e, l.Args(e)...) }
}

// ByOperandKind is a rule that picks a template by the kind of the first operand, and otherwise
// does as the generic rule does.
func ByOperandKind(templates map[metrics.Kind]string) Rule {
	return func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
		if template, ok := templates[e.Args[0].Type.Kind]; ok {
			return l.Fill(template, e)
		}
		return Generic(l, e)
	}
}

// OnBytes is a rule with a cheaper template for operands that are proven to be ASCII.
func OnBytes(ascii, general string) Rule {
	return func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
		if e.Bytes {
			return l.Fill(ascii, e)
		}
		return l.Fill(general, e)
	}
}

// Step marks a part of a rule's SQL that cannot fail, so that it is computed once if the rule repeats it.
func Step(cost int, x *sqltree.Expr) *sqltree.Expr {
	x.Shareable, x.Cost = true, cost
	return x
}

// OwnText is the rule of an OpOwnText, from the templates for binary and for the rest.
func OwnText(binary, other string) Rule {
	return func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
		return l.Fill(map[bool]string{false: other, true: binary}[e.Args[0].Type.Kind == metrics.Binary], e)
	}
}
