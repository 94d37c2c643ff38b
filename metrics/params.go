package metrics

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/metrics/dateformat"
	"github.com/assay-dq/assay/metrics/spelling"
)

// Param is a named parameter of a catalogue entry.
type Param struct {
	Name string
	// Default is missing for a parameter that must be given.
	Default Value
	List    bool
	// read checks one value, and returns it in the type that the entry uses.
	read func(Value) (Value, error)
}

func (p Param) orElse(v Value) Param {
	p.Default = v
	return p
}

func (p Param) list() Param {
	p.List = true
	return p
}

func textParam(name string) Param {
	return Param{Name: name, read: func(v Value) (Value, error) { return TextValue(v.String()), nil }}
}

func checkedText(name string, check func(string) error) Param {
	return Param{Name: name, read: func(v Value) (Value, error) { return TextValue(v.String()), check(v.String()) }}
}

func choiceParam(name string, choices ...string) Param {
	return Param{Name: name, read: func(v Value) (Value, error) {
		if choice := strings.ToLower(v.String()); slices.Contains(choices, choice) {
			return TextValue(choice), nil
		}
		return v, fmt.Errorf("'%s' is unknown; choose from %s", v, strings.Join(choices, ", "))
	}}
}

func flagParam(name string) Param {
	return Param{Name: name, Default: BoolValue(false), read: func(v Value) (Value, error) {
		if s := v.String(); s == "true" || s == "false" {
			return BoolValue(s == "true"), nil
		}
		return v, fmt.Errorf("%s, but true or false is needed", describe(Literal(v)))
	}}
}

func numberParam(name string) Param { return boundedParam(name, "a number", nil) }

func wholeParam(name string, least, most int64) Param {
	return boundedParam(name, fmt.Sprintf("a whole number from %d to %d", least, most), func(f float64) bool {
		return f >= float64(least) && f <= float64(most) && f == float64(int64(f))
	})
}

func shareParam(name string) Param {
	return boundedParam(name, "a number from 0 to 1", func(f float64) bool { return f >= 0 && f <= 1 })
}

func boundedParam(name, wanted string, fits func(float64) bool) Param {
	return Param{Name: name, read: func(v Value) (Value, error) {
		n, ok := NumberValue(v.String())
		if !ok || (fits != nil && !fits(n.Float())) {
			return v, fmt.Errorf("%s is needed, not %s", wanted, spell(v))
		}
		if fits != nil && n.kind == Float { // ranks and grids are worked out exactly
			n, _ = NumberValue(strconv.FormatFloat(n.Float(), 'f', -1, 64))
		}
		return n, nil
	}}
}

var formatParam = checkedText("format", func(format string) error {
	_, err := dateformat.Parse(format)
	return err
}).orElse(TextValue(""))

// spell writes a constant as the language does.
func spell(v Value) string {
	if v.kind == Text {
		return "'" + strings.ReplaceAll(v.String(), "'", "''") + "'"
	}
	return v.String()
}

// ParamNames lists the entry's named parameters.
func (d *Definition) ParamNames() []string {
	return Map(d.Params, func(p Param) string { return p.Name })
}

// CheckArguments reports what is wrong with the arguments that were given.
func (d *Definition) CheckArguments(arguments []Argument) error {
	return d.bindGiven(arguments, map[string][]Value{})
}

func (d *Definition) bindGiven(arguments []Argument, params map[string][]Value) error {
	if d.ArgumentsAreColumns {
		return nil
	}
	return errors.Join(Map(arguments, func(argument Argument) error { return d.bindParam(argument, params) })...)
}

// bindParams matches arguments to parameters, and fills in the defaults.
func (d *Definition) bindParams(arguments []Argument) (map[string][]Value, error) {
	params := map[string][]Value{}
	if err := d.bindGiven(arguments, params); err != nil {
		return nil, err
	}
	for _, p := range d.Params {
		if _, given := params[p.Name]; !given {
			if params[p.Name] = []Value{p.Default}; p.Default.Missing() {
				return nil, fmt.Errorf("%s needs the parameter %s, as in %s", d.Name, p.Name, d.Example)
			}
		}
	}
	return params, nil
}

func (d *Definition) bindParam(argument Argument, params map[string][]Value) error {
	i := slices.IndexFunc(d.Params, func(p Param) bool { return spelling.Fold(p.Name) == spelling.Fold(argument.Name) })
	if i < 0 {
		return fmt.Errorf("%s has no parameter %q%s", d.Name, argument.Name, spelling.Hint(argument.Name, d.ParamNames()))
	}
	p := d.Params[i]
	if _, twice := params[p.Name]; twice {
		return fmt.Errorf("%s is given twice", p.Name)
	}
	if len(argument.Values) != 1 && !p.List {
		return fmt.Errorf("%s takes one value, not a list", p.Name)
	}
	for _, v := range argument.Values {
		if v.Missing() {
			return fmt.Errorf("%s cannot be null; count missing cells with null_values", p.Name)
		}
		v, err := p.read(v)
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		params[p.Name] = append(params[p.Name], v)
	}
	return nil
}

func (c *call) value(name string) Value { return c.params[name][0] }

func (c *call) literal(name string) *Expr { return Literal(c.value(name)) }

func (c *call) text(name string) string { return c.value(name).String() }

func (c *call) flag(name string) bool { return c.value(name).True() }
