package bind

import (
	"errors"
	"fmt"
	"slices"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// sqlNames maps SQL's aggregates to the metrics that they mean.
var sqlNames = map[string]string{
	"count": "present_values", "sum": "sum_number", "avg": "avg_number", "min": "min_number", "max": "max_number",
}

// IsMetric reports whether a call is of a catalogue metric.
func IsMetric(n *syntax.Node) bool {
	return metrics.Lookup(n.Name) != nil || sqlNames[spelling.Fold(n.Name)] != ""
}

// Metric binds a call of a catalogue metric. sourceOf finds the source of a column that it references.
func (s *Source) Metric(n *syntax.Node, sourceOf func(*syntax.Node) (*Source, error)) (*metrics.Metric, error) {
	name, args := spelling.Fold(n.Name), n.Args
	switch {
	case n.Distinct && name != "count":
		return nil, fmt.Errorf("distinct works only in count; %s does not take it", n.Name)
	case n.Distinct:
		name = "distinct_values"
	case name == "count" && len(args) == 1 && args[0].Kind == syntax.Star, name == "count" && len(args) == 0:
		name, args = "row_count", nil
	case sqlNames[name] != "":
		name = sqlNames[name]
	}
	definition := metrics.Lookup(name)
	call := metrics.Call{Schema: s.Table.Schema, Zone: s.Zone, Now: s.Now}
	var errs []error
	for i, arg := range args {
		// A metric's first arguments are its inputs even if they look like parameters, as in count_if(x = 1).
		isParameter := arg.IsParameter() && (i > 0 || definition.TakesNoInput())
		switch {
		case isParameter && definition.TakesReferences && spelling.Fold(arg.Args[0].Name) == metrics.ReferencesParam:
			errs = append(errs, addReference(&call, arg.Args[1], sourceOf))
		case isParameter:
			errs = append(errs, s.addArgument(&call, definition, arg))
		case len(call.Arguments) > 0:
			errs = append(errs, fmt.Errorf("%.60s follows a parameter; columns go first, and a list goes in brackets", arg))
		case i > 0 && len(definition.Params) > 0 && (arg.Kind == syntax.Literal || arg.Kind == syntax.List):
			errs = append(errs, fmt.Errorf("%.60s needs its parameter's name, as in %s", arg, definition.Example))
		default:
			errs = append(errs, s.addInput(&call, definition, arg))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, errors.Join(err, definition.CheckArguments(call.Arguments))
	}
	isTime := func(in metrics.Input) bool { return in.Expr.Type.Kind.Temporal() }
	if extreme := spelling.Fold(n.Name); (extreme == "min" || extreme == "max") && slices.ContainsFunc(call.Inputs, isTime) {
		definition = metrics.Lookup(extreme + "_time")
	}
	return definition.Instantiate(call)
}

func (s *Source) addInput(call *metrics.Call, definition *metrics.Definition, arg *syntax.Node) error {
	switch {
	case definition.InputsAreNames:
		return s.addName(call, arg)
	case arg.Kind == syntax.Star:
		call.Wildcard = true
		for i, column := range s.Table.Schema {
			e, _ := s.columnAt(i) // only derived columns can fail
			call.Inputs = append(call.Inputs, metrics.Input{Name: column.Name, Expr: e, Named: true})
		}
		return nil
	case arg.Kind == syntax.Literal && arg.Value.Kind() == metrics.Text: // it would pass any check, whatever the data
		return fmt.Errorf("%s is a text, not a column; write %s", arg, syntax.QuoteName(arg.Value.String()))
	}
	e, err := s.binder().bind(arg)
	input := metrics.Input{Name: arg.String(), Expr: e}
	if i, _ := s.find(arg); arg.Kind == syntax.Name && i >= 0 {
		input.Name, input.Named = s.names[i], true
	}
	call.Inputs = append(call.Inputs, input)
	return err
}

func addReference(call *metrics.Call, given *syntax.Node, sourceOf func(*syntax.Node) (*Source, error)) error {
	var parent *Source
	for _, item := range given.Items() {
		if item.Kind != syntax.Name {
			return fmt.Errorf("references takes columns of a source, as in zones.zone_id, not %s", item)
		}
		source, err := sourceOf(item)
		switch {
		case err != nil:
			return err
		case parent == nil:
			parent, call.Reference = source, &metrics.Reference{Table: source.Table, Where: source.Where}
		case parent != source:
			return errors.New("references must all be columns of one source")
		}
		key, err := source.column(&syntax.Node{Kind: syntax.Name, Name: item.Name, Quoted: item.Quoted})
		if err != nil {
			return errors.New(err.Error()) // it is not this source's column that is missing
		}
		call.Reference.Keys = append(call.Reference.Keys, key)
	}
	return nil
}

// addName adds a column that need not exist.
func (s *Source) addName(call *metrics.Call, arg *syntax.Node) error {
	if arg.Kind == syntax.Literal && arg.Value.Kind() == metrics.Text {
		arg = &syntax.Node{Kind: syntax.Name, Name: arg.Value.String()}
	}
	if arg.Kind != syntax.Name {
		return fmt.Errorf("%s is not a column's name", arg)
	}
	input := metrics.Input{Name: arg.Name}
	i, err := s.find(arg)
	if i >= 0 {
		input.Expr, err = s.columnAt(i)
	}
	call.Inputs = append(call.Inputs, input)
	return err
}

func (s *Source) addArgument(call *metrics.Call, definition *metrics.Definition, parameter *syntax.Node) error {
	argument, err := Argument(parameter)
	if i, _ := s.find(parameter.Args[0]); i >= 0 && definition.ArgumentsAreColumns {
		argument.Name = s.names[i]
	}
	if err == nil {
		call.Arguments = append(call.Arguments, argument)
	}
	return err
}

// Argument works out the constants of a name = value parameter.
func Argument(parameter *syntax.Node) (metrics.Argument, error) {
	name := parameter.Args[0]
	argument := metrics.Argument{Name: name.Name}
	notConstant := func(n *syntax.Node) (*metrics.Expr, error) {
		return nil, fmt.Errorf("%s must be a constant, and %s is not one; text goes in 'single quotes'", name.Name, n)
	}
	for _, item := range parameter.Args[1].Items() {
		value := item.Value
		if item.Kind != syntax.Literal {
			e, err := Formula(item, notConstant, notConstant)
			if err != nil {
				return argument, err
			}
			value = metrics.Evaluate(e, nil)
		}
		argument.Values = append(argument.Values, value)
	}
	return argument, nil
}
