package plan

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/assay-dq/assay/metrics"
)

var likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

func literalRegex(_ *planner, e *metrics.Expr) *metrics.Expr {
	if e.Op != metrics.OpMatch {
		return nil
	}
	tree, _ := syntax.Parse(e.Text, syntax.Perl) // checked when it was bound
	parts, x := []*syntax.Regexp{tree}, e.Args[0]
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	anyCharacter := func(re *syntax.Regexp) bool {
		return re.Op == syntax.OpAnyChar || (re.Op == syntax.OpAnyCharNotNL && x.Type.Plain)
	}
	before, after := "%", "%"
	if parts[0].Op == syntax.OpBeginText {
		before, parts = "", parts[1:]
	}
	if n := len(parts); n > 0 && parts[n-1].Op == syntax.OpEndText {
		after, parts = "", parts[:n-1]
	}
	pattern, text, wild := before, "", before+after != ""
	for _, part := range parts {
		switch {
		case part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && !slices.Contains(part.Rune, 0):
			pattern, text = pattern+likeEscaper.Replace(string(part.Rune)), text+string(part.Rune)
		case anyCharacter(part):
			pattern, wild = pattern+"_", true
		case part.Op == syntax.OpStar && anyCharacter(part.Sub[0]):
			pattern, wild = pattern+"%", true
		case part.Op == syntax.OpPlus && anyCharacter(part.Sub[0]):
			pattern, wild = pattern+"_%", true
		default:
			return nil
		}
	}
	if !wild {
		return metrics.Test(metrics.OpEq, x, metrics.String(text))
	}
	return with(e, func(e *metrics.Expr) { e.Op, e.Text = metrics.OpLike, pattern+after })
}

// numbersHaveNoCase holds because an engine spells the letters of all its numbers alike.
func numbersHaveNoCase(_ *planner, e *metrics.Expr) *metrics.Expr {
	hasCase := func(x *metrics.Expr) bool {
		if x.Op != metrics.OpUpperASCII {
			return true
		}
		_, text := metrics.Kept(x.Args[0])
		return text.Op != metrics.OpText || !text.Args[0].Type.Kind.Numeric()
	}
	if e.Op != metrics.OpEditDistance || slices.ContainsFunc(e.Args, hasCase) {
		return nil
	}
	return with(e, func(e *metrics.Expr) {
		e.Args = metrics.Map(e.Args, func(x *metrics.Expr) *metrics.Expr { return x.Args[0] })
	})
}

func boundedEditDistance(_ *planner, e *metrics.Expr) *metrics.Expr {
	if e.Op != metrics.OpLt || e.Args[0].Op != metrics.OpEditDistance {
		return nil
	}
	threshold, _ := e.Args[1].Constant()
	distance := with(e.Args[0], func(distance *metrics.Expr) { distance.N = int(max(threshold.Int()-1, 0)) })
	return metrics.Apply(metrics.OpLt, e.Type, distance, e.Args[1])
}

func asciiBytes(_ *planner, e *metrics.Expr) *metrics.Expr {
	countsCharacters := []metrics.Op{metrics.OpLength, metrics.OpLower, metrics.OpUpper, metrics.OpUpperASCII, metrics.OpSubstring, metrics.OpEditDistance}
	mayBeWide := func(x *metrics.Expr) bool { return x.Type.Kind == metrics.Text && !x.Type.Plain }
	if !slices.Contains(countsCharacters, e.Op) || slices.ContainsFunc(e.Args, mayBeWide) {
		return nil
	}
	return with(e, func(e *metrics.Expr) { e.Bytes = true })
}

var wholePart = regexp.MustCompile(`^(-?)([1-9][0-9]{0,6})\.%+$`)

// numberPrefix reads "starts with 40." as a range. One digit could also start a float with an exponent.
func numberPrefix(_ *planner, e *metrics.Expr) *metrics.Expr {
	if e.Op != metrics.OpLike {
		return nil
	}
	kept, text := metrics.Kept(e.Args[0])
	prefix := wholePart.FindStringSubmatch(e.Text)
	if text.Op != metrics.OpText || prefix == nil {
		return nil
	}
	x := text.Args[0]
	if x.Type.Scale <= 0 && (x.Type.Kind != metrics.Float || len(prefix[2]) == 1) {
		return nil
	}
	whole, _ := metrics.NumberValue(prefix[1] + prefix[2])
	from, before, step := metrics.OpGe, metrics.OpLt, int64(1)
	if prefix[1] == "-" {
		from, before, step = metrics.OpLe, metrics.OpGt, -1
	}
	bound := func(op metrics.Op, n int64) *metrics.Expr {
		return metrics.Apply(op, metrics.BooleanType, x, metrics.Literal(metrics.IntValue(n).As(x.Type)))
	}
	inRange := metrics.And(bound(from, whole.Int()), bound(before, whole.Int()+step))
	if kept == nil {
		return inRange
	}
	return metrics.Keep(kept, inRange)
}

// digitsFirst leaves alone a text that is parsed anyway.
func digitsFirst(p *planner, e *metrics.Expr) *metrics.Expr {
	if e.Op != metrics.OpIsNumber || p.parses(e.Args[0]) {
		return nil
	}
	digits := metrics.Apply(metrics.OpIsDigits, metrics.BooleanType, e.Args[0])
	return metrics.Apply(metrics.OpFirst, metrics.BooleanType, digits, e)
}
