// Package bind gives names their meaning and expressions their types. Inside a metric's call, names
// are the columns of a Source; outside, in a Formula, they are metrics.
package bind

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// binder binds the operators and functions that rows and formulas have in common.
type binder struct {
	// name binds a name, and call a call of anything but a scalar function.
	name, call func(*syntax.Node) (*metrics.Expr, error)
	onRows     bool
	zone       string
	// done spares binding the subject of a simple CASE once for each branch.
	done map[*syntax.Node]*metrics.Expr
}

func (b *binder) bind(n *syntax.Node) (e *metrics.Expr, err error) {
	if e, ok := b.done[n]; ok {
		return e, nil
	}
	switch n.Kind {
	case syntax.Literal:
		return metrics.Literal(n.Value), nil
	case syntax.Name:
		return b.name(n)
	case syntax.Call:
		e, err = b.function(n)
	case syntax.Operator:
		e, err = b.operator(n)
	case syntax.List:
		return nil, fmt.Errorf("the list %.60s can stand only after in, or as a parameter", n)
	default:
		return nil, errors.New("* can stand only as a metric's columns, as in null_values(*)")
	}
	if err != nil {
		return nil, err
	}
	// The user's own SQL may fail where a condition keeps it from running, so the two stay together.
	guards := n.IsOperator("case") || n.IsOperator("and") || n.IsOperator("or") || e.Op == metrics.OpCoalesce
	if guards && slices.ContainsFunc(metrics.Inputs(e), func(input *metrics.Expr) bool { return input.Op != metrics.OpColumn }) {
		e = metrics.Apply(metrics.OpSealed, e.Type, e)
	}
	b.done[n] = e
	return e, nil
}

// all binds each node, and reports all their mistakes.
func (b *binder) all(nodes []*syntax.Node) ([]*metrics.Expr, error) {
	var errs []error
	args := metrics.Map(nodes, func(n *syntax.Node) *metrics.Expr {
		e, err := b.bind(n)
		errs = append(errs, err)
		return e
	})
	return args, errors.Join(errs...)
}

func (b *binder) function(n *syntax.Node) (*metrics.Expr, error) {
	f := metrics.LookupFunction(n.Name)
	switch {
	case f == nil || n.Qualifier != nil || n.Distinct:
		return b.call(n)
	case f.RowsOnly && !b.onRows:
		return nil, fmt.Errorf("%s works on rows, so it goes inside a metric, as in %s", f.Name, f.Example)
	}
	args, err := b.all(n.Args)
	if err != nil {
		return nil, err
	}
	return f.Apply(args, b.zone)
}

var (
	arithmetic  = map[string]metrics.Op{"+": metrics.OpAdd, "-": metrics.OpSub, "*": metrics.OpMul, "/": metrics.OpDiv, "%": metrics.OpMod}
	comparisons = map[string]metrics.Op{
		"=": metrics.OpEq, "!=": metrics.OpNe, "<": metrics.OpLt, "<=": metrics.OpLe, ">": metrics.OpGt, ">=": metrics.OpGe,
	}
)

func (b *binder) operator(n *syntax.Node) (*metrics.Expr, error) {
	args, err := b.all(n.Args)
	if err != nil {
		return nil, err
	}
	operator := strings.Replace(n.Name, "not ", "", 1)
	e, err := apply(operator, args)
	if err == nil && operator != n.Name {
		e = metrics.Not(e)
	}
	return e, err
}

func apply(operator string, args []*metrics.Expr) (*metrics.Expr, error) {
	if op, ok := comparisons[operator]; ok {
		return metrics.Compare(op, args[0], args[1])
	}
	if op, ok := arithmetic[operator]; ok && len(args) == 2 {
		return metrics.Arithmetic(op, args[0], args[1])
	}
	switch operator {
	case "-":
		return metrics.Negate(args[0])
	case "+":
		return metrics.Arithmetic(metrics.OpAdd, metrics.Int(0), args[0])
	case "||":
		return metrics.LookupFunction("concat").Apply(args, "")
	case "in":
		return metrics.In(args[0], args[1:])
	case "case":
		return metrics.Case(args...)
	case "is null":
		return metrics.IsNull(args[0]), nil
	case "between":
		low, lowErr := metrics.Compare(metrics.OpGe, args[0], args[1])
		high, highErr := metrics.Compare(metrics.OpLe, args[0], args[2])
		if lowErr != nil {
			return nil, lowErr
		}
		return metrics.And(low, high), highErr
	case "like":
		return like(args)
	}
	return logic(operator, args)
}

func like(args []*metrics.Expr) (*metrics.Expr, error) {
	texts := []string{"", ""}
	for i, arg := range args[1:] {
		v, _ := arg.Constant()
		if v.Kind() != metrics.Text {
			return nil, errors.New("the pattern and the escape of like must be texts in quotes")
		}
		texts[i] = v.String()
	}
	return metrics.Like(args[0], texts[0], texts[1])
}

func logic(operator string, args []*metrics.Expr) (e *metrics.Expr, err error) {
	for i := range args {
		if args[i], err = metrics.Condition(args[i]); err != nil {
			return nil, err
		}
	}
	switch operator {
	case "and":
		return metrics.And(args...), nil
	case "or":
		return metrics.Or(args...), nil
	case "is true":
		return metrics.If(args[0], metrics.Bool(true), metrics.Bool(false)), nil
	case "is false":
		return metrics.If(metrics.Not(args[0]), metrics.Bool(true), metrics.Bool(false)), nil
	}
	return metrics.Not(args[0]), nil
}

// Formula binds an expression over metrics. name and call return fields that stand for metrics.
func Formula(n *syntax.Node, name, call func(*syntax.Node) (*metrics.Expr, error)) (*metrics.Expr, error) {
	b := &binder{name: name, call: call, done: map[*syntax.Node]*metrics.Expr{}}
	e, err := b.bind(n)
	if err == nil && !metrics.Evaluable(e) {
		return nil, errors.New("text can be joined, or read as a date, only on rows, inside a metric")
	}
	return e, err
}

// UnknownFunction is the error for a call of something that does not exist. others are the
// further names that the caller knows.
func UnknownFunction(n *syntax.Node, others ...string) error {
	known := slices.Concat(
		metrics.Map(metrics.Definitions(), func(d *metrics.Definition) string { return d.Name }),
		metrics.Map(metrics.Functions, func(f *metrics.Function) string { return f.Name }),
		[]string{"count", "sum", "avg", "min", "max", "sql"}, others)
	hint := spelling.Hint(n.Name, known)
	if hint == "" {
		hint = "; assay functions lists them"
	}
	return fmt.Errorf("there is no function %q%s", n.Name, hint)
}
