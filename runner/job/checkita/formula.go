package checkita

import (
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
)

var (
	formulaToken = regexp.MustCompile(`\{\{\{?[^{}]*\}\}\}?|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[a-zA-Z]+|&&|\|\||==|<>|[<>]=|\S`)
	// formulaOperators goes from the loosest to the tightest, in Checkita's grammar and in Assay's.
	formulaOperators = [][]string{{"||"}, {"&&"}, {"==", "=", "<>", ">=", "<=", ">", "<"}, {"+", "-"}, {"*", "/"}, {"^"}}
	respeltOperators = map[string]string{"||": "or", "&&": "and", "==": "="}
	// formulaFunctions has each one's start and end. Java's round takes halves upwards, below zero too.
	formulaFunctions = map[string][2]string{
		"abs": {"abs(", ")"}, "sqrt": {"sqrt(", ")"}, "floor": {"floor(", ")"}, "ceil": {"ceil(", ")"}, "exp": {"exp(", ")"},
		"ln": {"ln(", ")"}, "lg": {"log10(", ")"}, "round": {"floor(", " + 0.5)"}, "max": {"greatest(", ")"}, "min": {"least(", ")"},
		"not": {"not (", ")"},
	}
)

// Positions in formulaOperators.
const comparisonLevel, sumLevel = 2, 3

// formula translates that of a composed metric or an expression check.
type formula struct {
	e      *entry
	tokens []string
	// owner is the source of the first metric in it.
	owner *source
}

func (e *entry) formula() (string, *source) {
	text := e.constant("formula")
	f := &formula{e: e, tokens: formulaToken.FindAllString(text, -1)}
	if len(f.tokens) > syntax.MaxOperators {
		e.fail("formula", "its formula has more than %d parts", syntax.MaxOperators)
		return "", &source{}
	}
	result := f.level(0)
	if len(f.tokens) > 0 {
		f.unexpected()
	}
	if f.owner == nil {
		e.fail("formula", "its formula names no metric")
		return "", &source{}
	}
	return result, f.owner
}

func (f *formula) unexpected() {
	if len(f.tokens) == 0 {
		f.e.fail("formula", "its formula ends too soon")
	} else {
		f.e.fail("formula", "its formula has an unexpected %q", f.tokens[0])
	}
	f.tokens = nil
}

// accept takes the next token if it is one of those, and returns it in lower case.
func (f *formula) accept(wanted ...string) string {
	if len(f.tokens) == 0 || !slices.Contains(wanted, strings.ToLower(f.tokens[0])) {
		return ""
	}
	token := f.tokens[0]
	f.tokens = f.tokens[1:]
	return strings.ToLower(token)
}

func (f *formula) expect(token string) {
	if f.accept(token) == "" {
		f.unexpected()
	}
}

func (f *formula) level(level int) string {
	if level == len(formulaOperators) {
		return f.operand()
	}
	text := ""
	if level == sumLevel { // a leading sign applies to the whole term, so -2 ^ 2 is -4
		text = strings.TrimPrefix(f.accept("+", "-"), "+")
	}
	text += f.level(level + 1)
	for {
		switch operator := f.accept(formulaOperators[level]...); {
		case operator == "":
			return text
		case operator == "^":
			text = "power(" + text + ", " + f.level(level+1) + ")"
		case respeltOperators[operator] != "":
			text += " " + respeltOperators[operator] + " " + f.level(level+1)
		default:
			text += " " + operator + " " + f.level(level+1)
		}
	}
}

func (f *formula) operand() string {
	if len(f.tokens) == 0 {
		f.unexpected()
		return ""
	}
	token := f.tokens[0]
	word := strings.ToLower(token)
	function, isFunction := formulaFunctions[word]
	isNumber := token != "." && strings.ContainsAny(token[:1], "0123456789.")
	if !isFunction && !isNumber && !strings.HasPrefix(token, "{{") && !slices.Contains([]string{"(", "-", "if", "case", "true", "false"}, word) {
		f.unexpected()
		return ""
	}
	switch f.tokens = f.tokens[1:]; {
	case strings.HasPrefix(token, "{{"):
		m := f.e.t.metrics.use(f.e, "formula", strings.Trim(token, "{} \t\n"))
		if f.owner == nil {
			f.owner = m.owner
		}
		return m.number(f.e, "formula", f.owner)
	case word == "(":
		defer f.expect(")")
		return "(" + f.level(0) + ")"
	case word == "-":
		return "(-" + f.operand() + ")"
	case word == "if":
		text := "case when " + f.condition() + " then " + f.level(sumLevel)
		f.expect("else")
		return text + " else " + f.level(sumLevel) + " end"
	case word == "case":
		return f.cases()
	case isFunction:
		f.expect("(")
		defer f.expect(")")
		arguments := f.level(0)
		if word == "max" || word == "min" {
			f.expect(",")
			arguments += ", " + f.level(0)
		}
		return function[0] + arguments + function[1]
	}
	return word
}

// condition reads that of an if. No word ends it, so in `if (a > b) -1 else 1` the minus starts the result.
func (f *formula) condition() string {
	depth, compares := 0, false
	for i, token := range f.tokens {
		compares = compares || slices.Contains(formulaOperators[comparisonLevel], token)
		if depth += map[string]int{"(": 1, ")": -1}[token]; depth <= 0 {
			if compares && i+1 < len(f.tokens) && f.tokens[i+1] == "-" {
				return f.operand()
			}
			break
		}
	}
	return f.level(0)
}

func (f *formula) cases() string {
	text := "case"
	for f.accept("when") != "" {
		text += " when " + f.level(0)
		f.expect("then")
		text += " then " + f.level(sumLevel)
	}
	otherwise := "0"
	if f.accept("else") != "" {
		otherwise = f.level(sumLevel)
	}
	f.expect("end")
	return text + " else " + otherwise + " end"
}
