package dialects

import (
	"encoding/binary"
	"fmt"

	"github.com/assay-dq/assay/dialects/sqltree"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/dateformat"
)

// WordSize is how many bytes of a text an engine can read as one big-endian integer, a word.
const WordSize = 8

// RangeTests tests a layout's ranges on as few words as it can. word reads the one at an offset, and
// the template takes two bytes out of word {0} after a shift of {1} bits.
func RangeTests(layout dateformat.Layout, word func(offset int) *sqltree.Expr, template string) (tests []*sqltree.Expr) {
	var current *sqltree.Expr
	end := 0
	for _, r := range layout.Ranges {
		if r.Start+2 > end {
			end = min(r.Start+WordSize, len(layout.Lowest))
			current = word(end - WordSize)
		}
		digits := sqltree.Format(template, current, sqltree.Text(fmt.Sprint(8*(end-r.Start-2))))
		low, high := binary.BigEndian.Uint16([]byte(r.Low)), binary.BigEndian.Uint16([]byte(r.High))
		tests = append(tests, sqltree.Format(fmt.Sprintf("{0} BETWEEN %d AND %d", low, high), digits))
	}
	return tests
}

// QuickDate is the rule of an OpIsDate that tries the cheap test of its layout first, where the planner allows that.
func QuickDate(test func(l *Lowerer, x *sqltree.Expr, layout dateformat.Layout) *sqltree.Expr) Rule {
	return func(l *Lowerer, e *metrics.Expr) *sqltree.Expr {
		format, _ := dateformat.Parse(e.Text) // checked when it was bound
		layout, _ := format.Layout()
		if !e.Bytes || len(layout.Lowest) < WordSize {
			return Generic(l, e)
		}
		return Case([]*sqltree.Expr{test(l, l.Lower(e.Args[0]), layout), sqltree.Text("true"), Generic(l, e)})
	}
}
