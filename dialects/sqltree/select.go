package sqltree

import (
	"strconv"
	"strings"
)

// Select is one SELECT statement.
type Select struct {
	Items []Item
	// From is a table, or a Subquery with its Alias.
	From    *Expr
	Alias   string
	Join    string // follows the alias
	Where   *Expr
	GroupBy []*Expr
	OrderBy []*Expr
	Limit   int // 0 for none
	// Suffix ends the statement, as with a clause that keeps the engine from merging it into its parent.
	Suffix string
}

// Item is one column of a result. An empty Alias keeps a column's own name.
type Item struct {
	Expr  *Expr
	Alias string
}

// String prints the statement, with one item on each line.
func (s *Select) String() string {
	var p printer
	p.statement(s)
	return p.String()
}

type printer struct {
	strings.Builder
	depth int
}

func (p *printer) line(text string) {
	p.WriteString("\n" + strings.Repeat("  ", p.depth) + text)
}

func (p *printer) expr(e *Expr) {
	switch {
	case e.union != nil:
		p.WriteString("(")
		p.depth++
		for i, query := range e.union {
			if i > 0 {
				p.line("UNION ALL")
			}
			p.line("")
			p.statement(query)
		}
		p.depth--
		p.line(")")
	case e.form == nil:
		p.WriteString(e.text)
	default:
		for i, slot := range e.form.slots {
			p.WriteString(e.form.pieces[i])
			p.operand(e.args[slot.arg], slot.delimited)
		}
		p.WriteString(e.form.pieces[len(e.form.slots)])
	}
}

func (p *printer) operand(e *Expr, delimited bool) {
	// A bare negative number after a minus sign would start a comment.
	if delimited || (e.form != nil && e.form.atomic) || (e.form == nil && !strings.HasPrefix(e.text, "-")) {
		p.expr(e)
		return
	}
	p.WriteString("(")
	p.expr(e)
	p.WriteString(")")
}

func (p *printer) statement(s *Select) {
	p.WriteString("SELECT")
	for i, item := range s.Items {
		if i > 0 {
			p.WriteString(",")
		}
		if item.Alias == "" && (i == 0 || s.Items[i-1].Alias == "") {
			p.WriteString(" ")
		} else {
			p.line("  ")
		}
		p.expr(item.Expr)
		if item.Alias != "" {
			p.WriteString(" AS " + item.Alias)
		}
	}
	p.clause("FROM ", s.From)
	if s.Alias != "" {
		p.WriteString(" AS " + s.Alias)
	}
	if s.Join != "" {
		p.line(s.Join)
	}
	if s.Where != nil {
		p.clause("WHERE ", s.Where)
	}
	p.clause("GROUP BY ", s.GroupBy...)
	p.clause("ORDER BY ", s.OrderBy...)
	if s.Limit > 0 {
		p.line("LIMIT " + strconv.Itoa(s.Limit))
	}
	if s.Suffix != "" {
		p.line(s.Suffix)
	}
}

func (p *printer) clause(keyword string, list ...*Expr) {
	for i, e := range list {
		if i == 0 {
			p.line(keyword)
		} else {
			p.WriteString(", ")
		}
		p.expr(e)
	}
}
