// Package syntax reads text: the expression language, variables, table names, and just enough of
// an engine's own SQL to keep it inside its brackets.
package syntax

import (
	"regexp"
	"strings"

	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// Kind is the kind of a Node.
type Kind uint8

// The kinds of node.
const (
	Literal  Kind = iota // Value
	Name                 // Name, with an optional Qualifier
	Star                 // * as an argument
	Call                 // Name(Args), with an optional Qualifier
	List                 // (Args), of two or more
	Operator             // Name is the operator in lower case, such as + or "not between"
	SQL                  // the argument of sql(), in Name, with its variables not yet filled in
)

// Node is a part of an expression.
type Node struct {
	Kind      Kind
	Name      string
	Quoted    bool
	Qualifier *Node
	Value     metrics.Value
	// Args of "case" are condition, result, ..., and an optional last result.
	Args []*Node
	// Distinct marks count(distinct x).
	Distinct bool
	// Text is a call as it was written, without its Qualifier, or a literal that has a variable in it.
	Text string
	// Bracketed says that the node was written in brackets of its own.
	Bracketed bool
}

// size is about the length of a name or a literal.
func (n *Node) size() int {
	if n.Kind == Literal {
		return len(n.Value.String())
	}
	return len(n.Name)
}

// IsOperator reports whether the node applies that operator.
func (n *Node) IsOperator(operator string) bool { return n.Kind == Operator && n.Name == operator }

// IsParameter reports whether the node has the form name = value.
func (n *Node) IsParameter() bool { return n.IsOperator("=") && !n.Bracketed && n.Args[0].Kind == Name }

// Items returns those of a list, or else the node alone.
func (n *Node) Items() []*Node {
	if n.Kind == List {
		return n.Args
	}
	return []*Node{n}
}

// String prints the node for people: calls as they were written, and variables as their values.
func (n *Node) String() string { return n.print(false) }

// Normalised prints the node so that spacing, brackets, the spelling of functions and the values of variables make no difference.
func (n *Node) Normalised() string { return n.print(true) }

var plainName = regexp.MustCompile(`^[\pL_][\pL\pM\pN_]*$`)

// QuoteName writes a name so that the language reads it back.
func QuoteName(name string) string {
	if plainName.MatchString(name) && !operandWords[strings.ToLower(name)] {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteText writes a text literal.
func QuoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (n *Node) print(normalise bool) string {
	qualifier := ""
	if n.Qualifier != nil {
		qualifier = QuoteName(n.Qualifier.Name) + "."
	}
	if n.Kind == Call && !normalise {
		return qualifier + n.Text
	}
	args := metrics.Map(n.Args, func(arg *Node) string {
		if arg.Kind == Operator && (arg.Bracketed && !normalise || normalise && n.Kind == Operator) {
			return "(" + arg.print(normalise) + ")"
		}
		return arg.print(normalise)
	})
	switch n.Kind {
	case Literal:
		if normalise && n.Text != "" {
			return n.Text
		}
		if kind := n.Value.Kind(); kind == metrics.Text || kind.Temporal() {
			return QuoteText(n.Value.String())
		}
		return n.Value.String()
	case Name:
		return qualifier + QuoteName(n.Name)
	case Star:
		return "*"
	case SQL:
		return QuoteText(n.Name)
	case List:
		return "(" + strings.Join(args, ", ") + ")"
	case Call:
		for i, arg := range n.Args[min(len(n.Args), 1):] {
			if arg.IsParameter() {
				args[i+1] = spelling.Fold(arg.Args[0].Name) + " = " + arg.Args[1].print(true)
			}
		}
		if n.Distinct {
			args[0] = "distinct " + args[0]
		}
		return qualifier + spelling.Fold(n.Name) + "(" + strings.Join(args, ", ") + ")"
	}
	return printOperator(n.Name, args)
}

func printOperator(operator string, args []string) string {
	switch {
	case operator == "case":
		text := "case"
		for ; len(args) >= 2; args = args[2:] {
			text += " when " + args[0] + " then " + args[1]
		}
		return strings.Join(append([]string{text}, args...), " else ") + " end"
	case operator == "not":
		return "not " + args[0]
	case strings.HasPrefix(operator, "is "):
		return args[0] + " " + operator
	case len(args) == 1:
		return operator + args[0]
	case strings.HasSuffix(operator, "between"):
		return args[0] + " " + operator + " " + args[1] + " and " + args[2]
	case strings.HasSuffix(operator, "in"):
		return args[0] + " " + operator + " (" + strings.Join(args[1:], ", ") + ")"
	}
	return args[0] + " " + operator + " " + strings.Join(args[1:], " escape ")
}
