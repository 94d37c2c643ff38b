package clickhouse

import (
	"fmt"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/dateformat"
)

const (
	julianEpoch   = "40587" // the modified Julian day of 1970-01-01
	secondsPerDay = 86400
)

// literal writes dates and timestamps as the numbers that stand for them.
func literal(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	switch v := e.Values[0]; {
	case v.Kind() == metrics.Date:
		return sqltree.Text(fmt.Sprintf("toInt32(%d)", v.Time().Unix()/secondsPerDay))
	case v.Kind() == metrics.Timestamp && v.Time().Nanosecond() == 0:
		return sqltree.Text(fmt.Sprintf("toDecimal64(%d, 0)", v.Time().Unix()))
	case v.Kind() == metrics.Timestamp:
		return sqltree.Text(fmt.Sprintf("plus(toDecimal128('0.%09d', 9), %d)", v.Time().Nanosecond(), v.Time().Unix()))
	}
	return dialects.Generic(l, e)
}

func cast(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	switch e.Type.Kind {
	case metrics.Date:
		return sqltree.Format("toInt32({0})", wholeUnits(l.Lower(e.Args[0]), secondsPerDay))
	case metrics.Timestamp:
		return l.Fill(fmt.Sprintf("toDecimal64(toInt64({0}) * %d, 0)", secondsPerDay), e)
	}
	return dialects.Generic(l, e)
}

// wholeUnits divides a timestamp, rounding down even before 1970.
func wholeUnits(seconds *sqltree.Expr, unit int) *sqltree.Expr {
	return sqltree.Format(fmt.Sprintf("toInt64(floor(toInt64(floor({0})) / %d))", unit), seconds)
}

func dateText(days *sqltree.Expr) *sqltree.Expr {
	return sqltree.Format("fromModifiedJulianDayOrNull(toInt32({0} + "+julianEpoch+"))", days)
}

func truncateTime(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	x := l.Lower(e.Args[0])
	if unit, ok := map[string]int{"second": 1, "minute": 60, "hour": 3600}[e.Text]; ok {
		return sqltree.Format(fmt.Sprintf("toDecimal64({0} * %d, 0)", unit), wholeUnits(x, unit))
	}
	if e.Text == "week" { // 1970 began on a Thursday
		return sqltree.Format("toInt32({0} - positiveModulo({0} + 3, 7))", x)
	}
	month := map[string]string{
		"year":    "'01'",
		"month":   "substring({0}, 6, 2)",
		"quarter": "multiIf(substring({0}, 6, 2) < '04', '01', substring({0}, 6, 2) < '07', '04', substring({0}, 6, 2) < '10', '07', '10')",
	}[e.Text]
	return sqltree.Format("toModifiedJulianDayOrNull(concat(substring({0}, 1, 5), "+month+", '-01')) - "+julianEpoch, dialects.Step(10, dateText(x)))
}

// fitsLayout uses a pattern simple enough for the server to compile, and no AND, which would
// copy the column to skip a few rows.
func fitsLayout(l *dialects.Lowerer, e *metrics.Expr, layout dateformat.Layout) *sqltree.Expr {
	test := sqltree.Format("match({0}, {1})", l.Lower(e.Args[0]), l.Pattern(layout.Shape))
	for _, word := range layout.Fields {
		bytes := l.Fill("assumeNotNull({0})", e)
		if word.Offset > 0 {
			bytes = sqltree.Format(fmt.Sprintf("substring({0}, %d, 8)", word.Offset+1), bytes)
		}
		test = sqltree.Format(fmt.Sprintf("bitAnd({0}, bitAnd(bitOr({1} - %d, %d - {1}), %d) = 0)", word.Low, word.High, int64(word.Signs)),
			test, sqltree.Format("byteSwap(reinterpretAsUInt64({0}))", bytes))
	}
	return test
}
