package metrics

import "time"

var timeMetrics = []*Definition{
	{
		Name: "formatted_date", takes: anyColumns, Params: []Param{formatParam},
		Summary: "Cells that are a real date in exactly that format (default: ISO 8601). Date and timestamp cells always are.",
		Example: "formatted_date(pickup, format = 'yyyy-MM-dd HH:mm:ss') = row_count()",
		reads: func(_ *call, in Input) (*Expr, error) {
			if in.Expr.Type.Kind.Temporal() {
				return in.Expr, nil
			}
			return AsText(in.Expr)
		},
		build: countCells(func(c *call, x *Expr) *Expr {
			if x.Type.Kind.Temporal() {
				return Has(x)
			}
			return IsDate(x, c.text("format"))
		}),
	},
	{
		Name: "day_distance", takes: twoColumns, reads: asTimes(Date), Params: []Param{numberParam("threshold"), formatParam},
		Summary: "Rows whose two calendar dates, in UTC, are fewer than that many days apart, either way.",
		Example: "day_distance(pickup, dropoff, threshold = 2) = row_count()",
		build: countRows(func(c *call) *Expr {
			return Test(OpLt, Abs(Apply(OpDaysBetween, IntegerType(9), c.cells...)), c.literal("threshold"))
		}),
	},
	{
		Name: "min_time", takes: anyColumns, reads: asTimes(Timestamp), Params: []Param{formatParam},
		Summary: "Earliest date or timestamp.", Example: "min_time(pickup) >= '2009-01-01'",
		build: extremeOf(Min),
	},
	{
		Name: "max_time", takes: anyColumns, reads: asTimes(Timestamp), Params: []Param{formatParam},
		Summary: "Latest date or timestamp.", Example: "max_time(pickup) <= ${reference_time}",
		build: extremeOf(Max),
	},
	{
		Name: "freshness", takes: anyColumns, reads: asTimes(Timestamp), Params: []Param{formatParam},
		Summary: "Seconds from the latest time to the reference time; with `--reference-date`, to the end of that day.",
		Example: "freshness(pickup) < hours(6)",
		build: func(c *call) formula {
			latest := pooled(Max)(c)
			return floatFormula(func(s States) Value {
				if t := latest.value(s); !t.Missing() {
					return FloatValue(float64(c.Now.UnixMicro()-t.Time().UnixMicro()) / float64(time.Second/time.Microsecond))
				}
				return Value{}
			})
		},
	},
}
