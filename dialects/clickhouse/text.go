package clickhouse

import (
	"fmt"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
)

func text(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	x := l.Lower(e.Args[0])
	switch t := e.Args[0].Type; t.Kind {
	case metrics.Float: // toString gives 10, -0 and inf, and has an exponent from 1e21
		return sqltree.Format("if({0} != trunc({0}), toString({0}), if(abs({0}) < 1e21, concat(toString({1}), '.0'), replaceOne(toString({0}), 'inf', 'Infinity')))",
			x, l.Lower(metrics.Apply(metrics.OpKey, t, e.Args[0])))
	case metrics.Decimal: // toString drops trailing zeros
		return sqltree.Format(fmt.Sprintf("toDecimalString({0}, %d)", t.Scale), x)
	case metrics.Date:
		return dateText(x)
	case metrics.Timestamp:
		seconds := sqltree.Format("toInt64(floor({0}))", x)
		return sqltree.Format("concat({0}, substring(toString(toDateTime(positiveModulo({1}, 86400), 'UTC')), 11), substring(toString(toDecimal128({2}, 9) - {1}), 2))",
			dateText(wholeUnits(x, secondsPerDay)), seconds, x)
	}
	return dialects.Generic(l, e)
}

// number checks the shape first, as the parser also takes inf and nan.
func number(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	x := l.Lower(e.Args[0])
	parsed := dialects.Step(10, sqltree.Format("toFloat64OrNull(trimBoth({0}))", x))
	return sqltree.Format("if(match({0}, {1}) AND isFinite({2}), {2}, NULL)", x, l.Pattern(metrics.NumberPattern), parsed)
}

// changeCase maps each character alone and keeps any that would become several, as ß does.
// Of those, the ones in from have a one-character form, in to.
func changeCase(function, from, to string) string {
	each := fmt.Sprintf("arrayMap(c -> if(lengthUTF8(%[1]s(c)) = 1, %[1]s(c), c), ngrams(translateUTF8(assumeNotNull({0}), '%s', '%s'), 1))", function, from, to)
	return fmt.Sprintf("if(length({0}) != lengthUTF8({0}), arrayStringConcat(%s), %s({0}))", each, function[:len("lower")])
}

func splitPart(l *dialects.Lowerer, e *metrics.Expr) *sqltree.Expr {
	if e.N == 1 && len(e.Text) == 1 { // spares the array
		return l.Fill("substringIndex({0}, {text}, 1)", e)
	}
	// An array cannot be NULL.
	return l.Fill("if({0} IS NULL, NULL, arrayElement(splitByString({text}, assumeNotNull({0})), {n}))", e)
}
