package metrics

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/assay-dq/assay/metrics/spelling"
)

// Function is a scalar function of the expression language.
type Function struct {
	Name, Args, Summary, Example string
	// RowsOnly marks a function that works inside a metric's call, but not on metrics.
	RowsOnly bool

	least, most int
	build       func(a *arguments) *Expr
}

// Functions is every scalar function.
var Functions = []*Function{
	ofNumber("abs", "Size of a number.", Abs),
	{
		Name: "round", Args: "x, [decimals]", least: 1, most: 2,
		Summary: "Nearest number with that many decimals; halves go away from zero.", Example: "round(avg_number(fare), 2)",
		build: func(a *arguments) *Expr { return Round(a.number(0), a.whole(1, -22, 22)) },
	},
	ofNumber("floor", "Largest whole number that is not above x.", func(x *Expr) *Expr { return Whole(OpFloor, x) }),
	ofNumber("ceil", "Smallest whole number that is not below x.", func(x *Expr) *Expr { return Whole(OpCeil, x) }),
	ofNumber("sqrt", "Square root; no value below 0.", func(x *Expr) *Expr { return within(OpSqrt, x, OpGe, 0) }),
	ofNumber("ln", "Natural logarithm; no value at or below 0.", func(x *Expr) *Expr { return within(OpLn, x, OpGt, 0) }),
	ofNumber("log10", "Logarithm to base 10; no value at or below 0.", func(x *Expr) *Expr { return within(OpLog10, x, OpGt, 0) }),
	ofNumber("exp", "e to the power of x.", exp),
	{
		Name: "power", Args: "x, y", least: 2, most: 2,
		Summary: "x to the power of y; no value where that is not a real number.", Example: "power(std_number(fare), 2)",
		build: func(a *arguments) *Expr { return power(a.number(0), a.number(1)) },
	},
	{
		Name: "least", Args: "x, y, ...", least: 2, most: mostArguments,
		Summary: "Smallest argument; no value if any is missing.", Example: "least(min_number(fare), 0)",
		build: func(a *arguments) *Expr { return a.check(extreme(OpLe, a.args)) },
	},
	{
		Name: "greatest", Args: "x, y, ...", least: 2, most: mostArguments,
		Summary: "Largest argument; no value if any is missing.", Example: "greatest(max_number(fare), 100)",
		build: func(a *arguments) *Expr { return a.check(extreme(OpGe, a.args)) },
	},
	{
		Name: "coalesce", Args: "x, y, ...", least: 2, most: mostArguments,
		Summary: "First argument that is not missing.", Example: "coalesce(sum_number(tip), 0)",
		build: func(a *arguments) *Expr {
			args, t, err := unify(a.args)
			return a.check(Apply(OpCoalesce, t, args...), err)
		},
	},
	{
		Name: "nullif", Args: "x, y", least: 2, most: 2,
		Summary: "No value if x equals y, else x.", Example: "avg_number(nullif(tip, 0))",
		build: func(a *arguments) *Expr {
			x := Present(a.args[0])
			equal := a.check(Compare(OpEq, x, a.args[1]))
			return Keep(Not(Apply(OpCoalesce, BooleanType, equal, Bool(false))), x)
		},
	},
	{
		Name: "relative_difference", Args: "a, b", least: 2, most: 2,
		Summary: "abs(a − b) ÷ abs(b); 0 when both are 0, infinite when only b is.",
		Example: "relative_difference(avg_number(fare), 10) < 0.5",
		build: func(a *arguments) *Expr {
			x, y := a.number(0), a.number(1)
			return must(Case(
				Test(OpEq, x, y), Real(0),
				And(Test(OpEq, y, Int(0)), Test(OpNe, x, y)), Real(math.Inf(1)),
				Calc(OpDiv, Abs(Calc(OpSub, x, y)), Abs(y)),
			))
		},
	},
	duration("minutes", 60), duration("hours", 60*60), duration("days", secondsPerDay),
	{
		Name: "days_between", Args: "from, to", least: 2, most: 2,
		Summary: "Calendar days, in UTC, from one date or timestamp to another.", Example: "days_between(min_time(pickup), max_time(pickup))",
		build: func(a *arguments) *Expr {
			return Apply(OpDaysBetween, IntegerType(9), a.time(0, Date), a.time(1, Date))
		},
	},
	{
		Name: "seconds_between", Args: "from, to", least: 2, most: 2,
		Summary: "Seconds from one date or timestamp to another.", Example: "max_number(seconds_between(pickup, dropoff)) < hours(5)",
		build: func(a *arguments) *Expr {
			return Calc(OpDiv, Apply(OpMicrosBetween, CountType, a.time(0, Timestamp), a.time(1, Timestamp)), Real(1e6))
		},
	},
	ofText("lower", "Text in lower case, one character for one.", func(x *Expr) *Expr { return textOp(OpLower, x, "", 0) }),
	ofText("upper", "Text in upper case, one character for one, so ß stays.", func(x *Expr) *Expr { return textOp(OpUpper, x, "", 0) }),
	ofText("trim", "Text without spaces at its ends.", trim),
	ofText("shape", "Text with each of A–Z as A, of a–z as a and of 0–9 as 9, so that 'NY-107' is 'AA-999'.", func(x *Expr) *Expr { return textOp(OpShape, x, "", 0) }),
	ofText("length", "Code points in the text.", Length),
	{
		Name: "substring", Args: "x, start, [length]", least: 2, most: 3, RowsOnly: true,
		Summary: "Part of a text. Positions count from 1; no value for a start below 1 or a length below 0.",
		Example: "distinct_values(substring(zip, 1, 2))",
		build: func(a *arguments) *Expr {
			length := Int(longestText)
			if len(a.args) == 3 {
				length = a.position(2, 0)
			}
			text := a.text(0)
			return Apply(OpSubstring, text.Type, text, a.position(1, 1), length)
		},
	},
	{
		Name: "concat", Args: "x, y, ...", least: 2, most: mostArguments, RowsOnly: true,
		Summary: "Texts joined; no value if any is missing. Also written `x || y`.", Example: "distinct_values(concat(vendor, '-', zip))",
		build: func(a *arguments) *Expr {
			return concat(Map(a.args, func(x *Expr) *Expr { return a.check(AsText(x)) })...)
		},
	},
	{
		Name: "split_part", Args: "x, separator, n", least: 3, most: 3, RowsOnly: true,
		Summary: "Part n, from 1, of a text cut at each separator; '' beyond the last.", Example: "casted_number(split_part(zip, '-', 1))",
		build: func(a *arguments) *Expr {
			separator := a.constantText(1)
			if separator == "" {
				a.fail("the separator cannot be empty")
			}
			return splitPart(a.text(0), separator, a.whole(2, 1, longestText))
		},
	},
	{
		Name: "date_trunc", Args: "unit, t", least: 2, most: 2, RowsOnly: true,
		Summary: "Start, in UTC, of the 'year', 'quarter', 'month', 'week' (Monday), 'day', 'hour', 'minute' or 'second'.",
		Example: "distinct_values(date_trunc('day', pickup))",
		build:   truncateTime,
	},
	{
		Name: "to_number", Args: "x", least: 1, most: 1, RowsOnly: true,
		Summary: "Text or a boolean as a number. Cells that are none are reported as skipped.", Example: "count_if(to_number(zip) < 500)",
		build: func(a *arguments) *Expr { return a.check(AsNumber(a.args[0])) },
	},
	ofText("to_text", "Any value as text.", func(x *Expr) *Expr { return x }),
	toTime("to_date", Date), toTime("to_timestamp", Timestamp),
}

const (
	mostArguments = 100
	longestText   = 1 << 30
)

// LookupFunction finds a scalar function as Lookup finds a metric.
func LookupFunction(name string) *Function {
	if i := slices.IndexFunc(Functions, func(f *Function) bool { return spelling.Fold(f.Name) == spelling.Fold(name) }); i >= 0 {
		return Functions[i]
	}
	return nil
}

// Signature shows how the function is called.
func (f *Function) Signature() string { return f.Name + "(" + f.Args + ")" }

// Apply checks the arguments and returns the call. Text without an offset is read in the zone.
func (f *Function) Apply(args []*Expr, zone string) (*Expr, error) {
	if len(args) < f.least || len(args) > f.most {
		return nil, fmt.Errorf("%s does not take %d arguments; write %s", f.Name, len(args), f.Signature())
	}
	a := &arguments{args: args, zone: zone}
	result := f.build(a)
	if a.err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, a.err)
	}
	return result, nil
}

// Invoke is a call of a function, in UTC, on arguments that are known to suit it.
func Invoke(name string, args ...*Expr) *Expr { return must(LookupFunction(name).Apply(args, "")) }

func ofNumber(name, summary string, build func(*Expr) *Expr) *Function {
	return &Function{
		Name: name, Args: "x", least: 1, most: 1, Summary: summary, Example: name + "(avg_number(fare))",
		build: func(a *arguments) *Expr { return build(a.number(0)) },
	}
}

func ofText(name, summary string, build func(*Expr) *Expr) *Function {
	return &Function{
		Name: name, Args: "x", least: 1, most: 1, RowsOnly: true, Summary: summary, Example: "distinct_values(" + name + "(vendor))",
		build: func(a *arguments) *Expr { return build(a.text(0)) },
	}
}

func duration(unit string, seconds int64) *Function {
	f := ofNumber(unit, "That many "+unit+", in seconds.", func(x *Expr) *Expr { return Calc(OpMul, x, Int(seconds)) })
	f.Example = "freshness(pickup) < " + unit + "(2)"
	return f
}

func toTime(name string, kind Kind) *Function {
	return &Function{
		Name: name, Args: "x, [format]", least: 1, most: 2, RowsOnly: true,
		Summary: "Text (default format: ISO 8601) or a time as " + withArticle(kind) + ". Cells that do not fit are reported as skipped.",
		Example: "count_if(" + name + "(pickup) < '2009-01-01')",
		build:   func(a *arguments) *Expr { return a.check(AsTime(a.args[0], kind, a.constantText(1), a.zone)) },
	}
}

func truncateTime(a *arguments) *Expr {
	dateUnits, clockUnits := []string{"year", "quarter", "month", "week", "day"}, []string{"hour", "minute", "second"}
	unit := strings.ToLower(a.constantText(0))
	kind := Timestamp
	if a.args[1].Type.Kind == Date {
		kind = Date
	}
	switch {
	case unit == "day", slices.Contains(clockUnits, unit) && kind == Date:
		return cast(a.time(1, Date), Type{Kind: kind})
	case slices.Contains(dateUnits, unit):
		return cast(textOp(OpTruncateTime, a.time(1, Date), unit, 0), Type{Kind: kind})
	case !slices.Contains(clockUnits, unit):
		a.fail("the unit '%s' is unknown%s", unit, spelling.Hint(unit, slices.Concat(dateUnits, clockUnits)))
	}
	return textOp(OpTruncateTime, a.time(1, Timestamp), unit, 0)
}
