package metrics

import (
	"errors"
	"math"
	"slices"
)

var pairMetrics = []*Definition{
	{
		Name: "column_eq", takes: twoOrMore,
		Summary: "Rows whose cells are all present and equal: as numbers if all columns are numeric, else as text.",
		Example: "column_eq(fare, tip) = 0",
		reads: func(c *call, in Input) (*Expr, error) {
			if slices.ContainsFunc(c.Inputs, func(in Input) bool { return !in.Expr.Type.Kind.Numeric() }) {
				return AsText(in.Expr)
			}
			return in.Expr, nil
		},
		build: countRows(func(c *call) *Expr {
			return And(Map(c.cells[1:], func(x *Expr) *Expr { return Test(OpEq, c.cells[0], x) })...)
		}),
	},
	{
		Name: "levenshtein_distance", takes: twoColumns, reads: asTexts,
		Params: []Param{boundedParam("threshold", "a number of 0 or more", func(f float64) bool { return f >= 0 }), flagParam("normalize")},
		Summary: "Rows whose two texts, with a–z upper-cased, are at an edit distance below the threshold. " +
			"`normalize` divides the distance by the longer length.",
		Example: "levenshtein_distance(vendor, zip, threshold = 2) = 0",
		check: func(c *call) error {
			if c.flag("normalize") && c.value("threshold").Float() > 1 {
				return errors.New("with normalize, distances run from 0 to 1, so the threshold cannot be above 1")
			}
			return nil
		},
		build: countRows(withinEditDistance),
	},
	{
		Name: "co_moment", takes: twoColumns, reads: asFiniteNumbers,
		Summary: "Σ(x − x̄)(y − ȳ) over the rows that have both numbers.", Example: "co_moment(fare, tip) > 0",
		build: coMoment(func(s Spread) float64 { return s.M2 }),
	},
	{
		Name: "covariance", takes: twoColumns, reads: asFiniteNumbers,
		Summary: "`co_moment` ÷ n.", Example: "covariance(fare, tip) > 0",
		build: coMoment(func(s Spread) float64 { return s.perDegree(0) }),
	},
	{
		Name: "covariance_bessel", takes: twoColumns, reads: asFiniteNumbers,
		Summary: "`co_moment` ÷ (n − 1).", Example: "covariance_bessel(fare, tip) > 0",
		build: coMoment(func(s Spread) float64 { return s.perDegree(1) }),
	},
	{
		Name: "correlation", takes: twoColumns, reads: asFiniteNumbers,
		Summary: "Pearson's correlation; no value if either column is constant.", Example: "correlation(fare, tip) > 0.1",
		build: func(c *call) formula {
			pair := c.paired()
			xy, xx, yy := c.moments(CoMoments, pair...), c.moments(Moments, pair[0]), c.moments(Moments, pair[1])
			return floatFormula(func(s States) Value {
				scale := math.Sqrt(xx.In(s).M2) * math.Sqrt(yy.In(s).M2)
				if scale == 0 {
					return Value{}
				}
				return FloatValue(max(-1, min(xy.In(s).M2/scale, 1)))
			})
		},
	},
}

// paired returns the two cells, on the rows that have both.
func (c *call) paired() []*Expr {
	both := And(Has(c.cells[0]), Has(c.cells[1]))
	return Map(c.cells, func(x *Expr) *Expr { return Keep(both, x) })
}

func coMoment(finish func(Spread) float64) func(*call) formula {
	return func(c *call) formula {
		spread := c.moments(CoMoments, c.paired()...)
		return floatFormula(func(s States) Value {
			if spread.In(s).N == 0 {
				return Value{}
			}
			return FloatValue(finish(spread.In(s)))
		})
	}
}

// NoBound is the N of an OpEditDistance that must be exact however large it is.
const NoBound = math.MaxInt32

// EditDistance is the Levenshtein distance of two texts.
func EditDistance(a, b *Expr) *Expr {
	return New(Expr{Op: OpEditDistance, Type: IntegerType(10), Args: []*Expr{a, b}, N: NoBound})
}

func withinEditDistance(c *call) *Expr {
	texts := Map(c.cells, func(x *Expr) *Expr { return textOp(OpUpperASCII, x, "", 0) })
	distance := EditDistance(texts[0], texts[1])
	threshold := c.value("threshold").Float()
	if !c.flag("normalize") {
		return Test(OpLt, distance, Int(int64(min(math.Ceil(threshold), NoBound))))
	}
	longer := must(extreme(OpGe, []*Expr{Length(c.cells[0]), Length(c.cells[1]), Int(1)}))
	return Test(OpLt, Calc(OpDiv, distance, longer), Real(threshold))
}
