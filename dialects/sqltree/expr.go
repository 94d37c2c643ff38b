// Package sqltree is SQL as a tree, and the one place where it is printed.
package sqltree

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Expr is an SQL expression. One node may be an operand of many.
type Expr struct {
	form   *form
	args   []*Expr
	text   string // a leaf's SQL
	column bool   // the leaf names a column of the FROM clause
	union  []*Select
	rare   bool
	hidden bool

	// Cost is the work of this node alone, for each row.
	Cost int
	// Shareable says that the node cannot fail, so it may be computed once in a subquery.
	Shareable bool
	// Pinned says that the node must be computed whole, on the innermost FROM clause.
	Pinned bool
}

// Text is a leaf that is printed as it is. Its caller has quoted whatever it holds.
func Text(sql string) *Expr { return &Expr{text: sql} }

// Column is a leaf that names a column of the FROM clause.
func Column(quotedName string) *Expr { return &Expr{text: quotedName, column: true} }

// Subquery is a SELECT in brackets, or all the rows of several.
func Subquery(union ...*Select) *Expr { return &Expr{union: union} }

// Format is a template in which {0}, {1} and so on stand for the args. Templates are
// the program's own text: users' text goes in Text. Operands get the brackets that they need.
func Format(template string, args ...*Expr) *Expr {
	return &Expr{form: parseForm(template), args: args, Cost: 1}
}

// Rare marks x as computed for few rows, so that its uses are no reason to compute anything for all.
func Rare(x *Expr) *Expr {
	marked := Format("{0}", x)
	marked.rare = true
	return marked
}

// Hidden marks x to be computed in a subquery, so that the engine's planner does not see how.
func Hidden(x *Expr) *Expr {
	marked := Format("{0}", x)
	marked.hidden = true
	return marked
}

// Join puts the separator between the args, and before and after around them.
func Join(before, separator, after string, args ...*Expr) *Expr {
	return Format(before+Places(0, len(args), separator)+after, args...)
}

// Places returns the placeholders of n args from the first, with the separator between them.
func Places(first, n int, separator string) string {
	places := make([]string, n)
	for i := range places {
		places[i] = "{" + strconv.Itoa(first+i) + "}"
	}
	return strings.Join(places, separator)
}

// form is a parsed template: pieces of text with a slot between each two.
type form struct {
	pieces []string
	slots  []slot
	atomic bool // binds tighter than any operator
}

type slot struct {
	arg       int
	delimited bool // the text around it makes brackets needless
}

var (
	forms       sync.Map
	placeholder = regexp.MustCompile(`\{\d+\}`)
	opens       = regexp.MustCompile(`(?:\(|, |\b(?:WHEN|THEN|ELSE|WHERE|BY|DISTINCT) )$`)
	closes      = regexp.MustCompile(`^(?:\)|,| (?:WHEN|THEN|ELSE|END|AS|ORDER)\b)`)
	bracketed   = regexp.MustCompile(`\([^()]*\)`)
	atom        = regexp.MustCompile(`^(?:(?:[\w.]|\{\d+\})*#+|\{0\} (?:FILTER|OVER) #|(?:\{\d+\}|#|\w+#)(?:::\w+#?)+|CASE .* END)$`)
)

func parseForm(template string) *form {
	if cached, ok := forms.Load(template); ok {
		return cached.(*form)
	}
	f := &form{pieces: placeholder.Split(template, -1)}
	for i, place := range placeholder.FindAllString(template, -1) {
		arg, _ := strconv.Atoi(place[1 : len(place)-1])
		f.slots = append(f.slots, slot{arg, opens.MatchString(f.pieces[i]) && closes.MatchString(f.pieces[i+1])})
	}
	outline := template
	for bracketed.MatchString(outline) {
		outline = bracketed.ReplaceAllString(outline, "#")
	}
	f.atomic = atom.MatchString(outline) && strings.Count(outline, "CASE ") <= 1
	forms.Store(template, f)
	return f
}

// String prints the expression.
func (e *Expr) String() string {
	var p printer
	p.expr(e)
	return p.String()
}
