package sqltree

import "slices"

// The least costs at which to share an expression.
const (
	// Worthwhile is where a subquery column is cheaper than computing twice.
	Worthwhile = 8
	// Necessary is where writing it out at each use could outgrow an engine's limits.
	Necessary = 100
)

// Share moves each expression of the least cost that the items use more than once into a subquery, so that it
// is written and computed once. newName names the columns and subqueries that this adds, and the
// fence ends each such subquery. The WHERE clause stays on the innermost FROM clause.
func (s *Select) Share(leastCost int, newName func() string, fence string) {
	sh := sharing{listed: map[*Expr]bool{}, uses: map[*Expr]int{}, names: map[*Expr]*Expr{}, replaced: map[*Expr]*Expr{}}
	for _, item := range s.Items {
		sh.count(item.Expr)
		sh.list(item.Expr)
	}
	layers := sh.choose(leastCost)
	for _, layer := range layers {
		for _, e := range layer {
			sh.names[e] = Column(newName())
		}
	}
	above := s
	for i, item := range s.Items {
		s.Items[i].Expr = sh.reference(item.Expr)
	}
	for _, layer := range slices.Backward(layers) {
		below := &Select{From: above.From, Alias: above.Alias, Where: above.Where, Suffix: fence}
		var computed []Item
		for _, e := range layer {
			computed = append(computed, Item{sh.definition(e), sh.names[e].text})
		}
		below.Items = append(passedThrough(above.Items, computed), computed...)
		above.From, above.Alias, above.Where = Subquery(below), newName(), nil
		above = below
	}
}

type sharing struct {
	order    []*Expr // operands before their users
	listed   map[*Expr]bool
	uses     map[*Expr]int
	names    map[*Expr]*Expr
	replaced map[*Expr]*Expr
}

// operands lists a node's args, once for each time that it prints them.
func (e *Expr) operands() []*Expr {
	if e.form == nil || e.Pinned {
		return nil
	}
	operands := make([]*Expr, len(e.form.slots))
	for i, slot := range e.form.slots {
		operands[i] = e.args[slot.arg]
	}
	return operands
}

func (sh *sharing) count(e *Expr) {
	if sh.uses[e]++; sh.uses[e] == 1 && !e.rare {
		for _, operand := range e.operands() {
			sh.count(operand)
		}
	}
}

func (sh *sharing) list(e *Expr) {
	if !sh.listed[e] {
		sh.listed[e] = true
		for _, operand := range e.operands() {
			sh.list(operand)
		}
		sh.order = append(sh.order, e)
	}
}

// choose picks what to share, in layers that each use only the ones before.
func (sh *sharing) choose(leastCost int) (layers [][]*Expr) {
	cost, depth := map[*Expr]int{}, map[*Expr]int{}
	worthwhile := false
	for _, e := range sh.order {
		cost[e] = e.Cost
		for _, operand := range e.operands() {
			cost[e] += cost[operand]
			depth[e] = max(depth[e], depth[operand])
		}
		moved := e.Shareable && sh.uses[e] > 1 && cost[e] >= leastCost || e.hidden
		if moved || e.Pinned {
			if depth[e] == len(layers) {
				layers = append(layers, nil)
			}
			layers[depth[e]] = append(layers[depth[e]], e)
			cost[e], depth[e] = 0, depth[e]+1
			worthwhile = worthwhile || moved
		}
	}
	if !worthwhile {
		return nil
	}
	return layers
}

// reference is how a user of e writes it.
func (sh *sharing) reference(e *Expr) *Expr {
	if name, ok := sh.names[e]; ok {
		return name
	}
	if _, ok := sh.replaced[e]; !ok {
		sh.replaced[e] = sh.definition(e)
	}
	return sh.replaced[e]
}

func (sh *sharing) definition(e *Expr) *Expr {
	if e.operands() == nil {
		return e
	}
	rebuilt := *e
	rebuilt.args = make([]*Expr, len(e.args))
	for i, arg := range e.args {
		rebuilt.args[i] = sh.reference(arg)
	}
	return &rebuilt
}

// passedThrough lists the columns that the items read, other than those just computed.
func passedThrough(items, computed []Item) (columns []Item) {
	named, seen := map[string]bool{}, map[*Expr]bool{}
	for _, item := range computed {
		named[item.Alias] = true
	}
	var visit func(*Expr)
	visit = func(e *Expr) {
		if seen[e] {
			return
		}
		seen[e] = true
		if e.column && !named[e.text] {
			named[e.text] = true
			columns = append(columns, Item{Expr: e})
		}
		for _, operand := range e.operands() {
			visit(operand)
		}
	}
	for _, item := range items {
		visit(item.Expr)
	}
	return columns
}
