package syntax

import (
	"errors"
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"github.com/xwb1989/sqlparser"

	"github.com/assay-dq/assay/metrics"
)

// Parse reads an expression.
//
// sqlparser gives the grammar, but it reads MySQL's quotes, escapes and keywords. So it gets
// only the scanned tokens, in brackets, with a placeholder for each name and literal.
func Parse(text string, vars Variables) (*Node, error) {
	tokens, err := scan(text, vars)
	if err != nil {
		return nil, err
	}
	var sql strings.Builder
	sql.WriteString("select (")
	ends := make([]int, len(tokens))
	for i, t := range tokens {
		switch {
		case t.operand != nil:
			sql.WriteString(" p" + strconv.Itoa(i))
		case t.symbol == "||": // MySQL's | binds as standard SQL's || does
			sql.WriteString(" |")
		default:
			sql.WriteString(" " + t.symbol)
		}
		ends[i] = sql.Len()
	}
	statement, err := sqlparser.Parse(sql.String() + " )")
	if err != nil {
		at := len(tokens) - 1
		if place := errorPlace.FindStringSubmatch(err.Error()); place != nil {
			position, _ := strconv.Atoi(place[1])
			at = min(sort.SearchInts(ends, position-1), at)
		}
		return nil, unexpected(text, tokens[at].start, tokens[at].end, "")
	}
	p := parser{text: text, tokens: tokens}
	root := p.node(statement.(*sqlparser.Select).SelectExprs[0].(*sqlparser.AliasedExpr).Expr)
	root.Bracketed = false
	return root, p.err
}

var errorPlace = regexp.MustCompile(`at position (\d+)`)

// parser turns sqlparser's tree into Assay's.
type parser struct {
	text   string
	tokens []token
	err    error
	size   int // of the tree so far, as it prints
}

func (p *parser) index(placeholder sqlparser.ColIdent) int {
	i, _ := strconv.Atoi(placeholder.String()[1:]) // Parse wrote it
	return i
}

func (p *parser) operator(name string, args ...sqlparser.Expr) *Node {
	return &Node{Kind: Operator, Name: name, Args: metrics.Map(args, p.node)}
}

func (p *parser) node(expr sqlparser.Expr) *Node {
	switch p.size++; e := expr.(type) {
	case *sqlparser.ColName:
		operand := p.tokens[p.index(e.Name)].operand
		p.size += operand.size()
		return operand
	case *sqlparser.NullVal:
		return &Node{}
	case sqlparser.BoolVal:
		return &Node{Value: metrics.BoolValue(bool(e))}
	case *sqlparser.ParenExpr:
		inner := *p.node(e.Expr)
		inner.Bracketed = true
		return &inner
	case sqlparser.ValTuple:
		return &Node{Kind: List, Args: metrics.Map(e, p.node)}
	case *sqlparser.AndExpr:
		return p.operator("and", e.Left, e.Right)
	case *sqlparser.OrExpr:
		return p.operator("or", e.Left, e.Right)
	case *sqlparser.NotExpr:
		return p.operator("not", e.Expr)
	case *sqlparser.IsExpr:
		return p.operator(e.Operator, e.Expr)
	case *sqlparser.UnaryExpr:
		return p.operator(e.Operator, e.Expr)
	case *sqlparser.BinaryExpr:
		return p.operator(strings.Replace(e.Operator, "|", "||", 1), e.Left, e.Right)
	case *sqlparser.RangeCond:
		return p.operator(e.Operator, e.Left, e.From, e.To)
	case *sqlparser.ComparisonExpr:
		return p.comparison(e)
	case *sqlparser.CaseExpr:
		return p.conditional(e)
	case *sqlparser.FuncExpr:
		return p.call(e)
	}
	p.err = errors.New("the expression is not one of the language's; use sql('...') for the engine's own SQL")
	return &Node{}
}

func (p *parser) comparison(e *sqlparser.ComparisonExpr) *Node {
	if items, ok := e.Right.(sqlparser.ValTuple); ok && strings.HasSuffix(e.Operator, "in") {
		return p.operator(e.Operator, append([]sqlparser.Expr{e.Left}, items...)...)
	}
	if e.Escape != nil {
		return p.operator(e.Operator, e.Left, e.Right, e.Escape)
	}
	return p.operator(e.Operator, e.Left, e.Right)
}

func (p *parser) conditional(e *sqlparser.CaseExpr) *Node {
	n := p.operator("case")
	var subject *Node
	if e.Expr != nil {
		before := p.size
		subject = p.node(e.Expr)
		if p.size += (p.size - before) * (len(e.Whens) - 1); p.size > MaxLength {
			p.size, p.err = 0, fmt.Errorf("with the subject of each case in all its branches, the expression is longer than %d MB", MaxLength>>20)
		}
	}
	for _, when := range e.Whens {
		condition := p.node(when.Cond)
		if subject != nil {
			condition = &Node{Kind: Operator, Name: "=", Args: []*Node{subject, condition}}
		}
		n.Args = append(n.Args, condition, p.node(when.Val))
	}
	if e.Else != nil {
		n.Args = append(n.Args, p.node(e.Else))
	}
	return n
}

func (p *parser) call(e *sqlparser.FuncExpr) *Node {
	first := p.index(e.Name)
	n := *p.tokens[first].operand
	if n.Kind != Name {
		p.err = unexpected(p.text, p.tokens[first+1].start, p.tokens[first+1].end, fmt.Sprintf("; %s is not a function", &n))
	}
	last, depth := first+1, 1
	for depth > 0 {
		last++
		depth += map[string]int{"(": 1, ")": -1}[p.tokens[last].symbol]
	}
	n.Kind, n.Distinct, n.Text = Call, e.Distinct, n.Name+p.text[p.tokens[first].end:p.tokens[last].end]
	for _, arg := range e.Exprs {
		if aliased, ok := arg.(*sqlparser.AliasedExpr); ok {
			n.Args = append(n.Args, p.node(aliased.Expr))
		} else {
			n.Args = append(n.Args, &Node{Kind: Star})
		}
	}
	return &n
}
