package checkita

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
)

var (
	// sparkSpelling matches what Spark SQL writes differently: texts, `names`, f(x)[1] and the end of a cast.
	sparkSpelling = regexp.MustCompile(`(?is)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?:\x60[^\x60]*\x60)+|\)\s*\[\s*\d+\s*\]|\sas\s+\w+\s*\)`)
	sparkEscape   = regexp.MustCompile(`(?s)\\(?:u[0-9A-Fa-f]{4}|[01][0-7]{2}|.)`)
	sparkAlias    = regexp.MustCompile(`(?is)^(.*\S)\s+as\s+([\pL\pN_]+|\x60[^\x60]+\x60)\s*$`)
)

// The calls that stand for an index and for the type of a cast, as a last argument.
const indexMark, typeMark = "[]", "as"

func cutAlias(text string) (expression, alias string) {
	if parts := sparkAlias.FindStringSubmatch(text); parts != nil {
		return parts[1], strings.Trim(parts[2], "`")
	}
	return text, ""
}

// spark reads an expression of Spark SQL, by respelling it for Assay's parser.
func (e *entry) spark(key, text string) *syntax.Node {
	e.needValue(key, sparkSpelling.ReplaceAllString(text, ""))
	respelt := sparkSpelling.ReplaceAllStringFunc(text, func(found string) string {
		switch inside := found[1 : len(found)-1]; found[0] {
		case '\'', '"':
			return " " + syntax.QuoteText(sparkEscape.ReplaceAllStringFunc(inside, unescape))
		case '`':
			return quoted(strings.ReplaceAll(inside, "``", "`"))
		case ')':
			return ", " + quoted(indexMark) + "(" + strings.Trim(inside, "[ \t\n") + "))"
		default:
			return ", " + quoted(typeMark) + "(" + syntax.QuoteText(strings.ToLower(strings.Fields(inside)[1])) + "))"
		}
	})
	n, err := syntax.Parse(syntax.Escape(respelt), syntax.Variables{})
	if err != nil {
		e.fail(key, "this Spark SQL cannot be translated: %.200s", strings.Join(strings.Fields(text), " "))
		return &syntax.Node{}
	}
	return n
}

func unescape(escape string) string {
	switch r, _, _, err := strconv.UnquoteChar(escape, 0); {
	case escape == `\%`, escape == `\_`: // Spark keeps these for like
		return escape
	case err == nil && !strings.ContainsAny(escape[1:2], "afv"): // Go's other escapes are Spark's too
		return string(r)
	}
	return escape[1:]
}

func mentions(n *syntax.Node, column string) bool {
	return n.Kind == syntax.Name && strings.EqualFold(n.Name, column) || slices.ContainsFunc(n.Args, func(arg *syntax.Node) bool { return mentions(arg, column) })
}

var plainOperators = []string{"and", "or", "not", "=", "!=", "<", "<=", ">", ">=", "in", "not in", "between", "not between", "like", "not like", "is null", "is not null"}

// isPlain reports whether an engine reads a condition as Spark does.
func isPlain(n *syntax.Node, engine string) bool {
	switch n.Kind {
	case syntax.Name: // Spark ignores case, as only DuckDB does in quotes
		return engine == "" || n.Name == strings.ToLower(n.Name)
	case syntax.Literal: // Trino compares no date with a text
		return n.Value.Kind() != metrics.Text || engine != trino && !strings.Contains(n.Value.String(), `\`)
	case syntax.Operator:
		isNegative := n.IsOperator("-") && len(n.Args) == 1
		return (isNegative || slices.Contains(plainOperators, n.Name)) && !slices.ContainsFunc(n.Args, func(arg *syntax.Node) bool { return !isPlain(arg, engine) })
	}
	return false
}

// sparkWriter writes Spark's expressions in Assay's language.
type sparkWriter struct {
	e    *entry
	key  string
	name func(string) string
	// inFilter says that numbers are only compared, so that their type does not show.
	inFilter bool
}

func (w sparkWriter) refuse(what string) string {
	w.e.fail(w.key, "Spark's %s cannot be translated", what)
	return ""
}

// operand writes what may stand beside any operator.
func (w sparkWriter) operand(n *syntax.Node) string {
	if n.Kind == syntax.Operator {
		return "(" + w.write(n) + ")"
	}
	return w.write(n)
}

func (w sparkWriter) write(n *syntax.Node) string {
	switch {
	case n.Qualifier != nil:
		return w.refuse("nested name " + n.String())
	case n.Kind == syntax.Name && !n.Quoted && sparkClock.MatchString(n.Name):
		return w.refuse(n.Name)
	case n.Kind == syntax.Name:
		return w.name(n.Name)
	case n.Kind == syntax.Literal && n.Value.Kind().Temporal():
		return strings.ToUpper(n.Value.Kind().String()) + " " + n.String()
	case n.Kind == syntax.Literal:
		return n.String()
	case n.Kind == syntax.Call:
		return w.call(n)
	case n.Kind != syntax.Operator:
		return w.refuse(n.String())
	}
	// A call is printed as its Text, so each operand goes in as one.
	printed := syntax.Node{Kind: syntax.Operator, Name: n.Name}
	for _, arg := range n.Args {
		write := w.write
		if arg.Bracketed || n.IsOperator("-") && len(n.Args) == 1 {
			write = w.operand
		}
		printed.Args = append(printed.Args, &syntax.Node{Kind: syntax.Call, Text: write(arg)})
	}
	if strings.HasSuffix(n.Name, "like") && len(n.Args) == 2 && (n.Args[1].Kind != syntax.Literal || strings.Contains(printed.Args[1].Text, `\`)) {
		return printed.String() + ` escape '\'` // Spark's default
	}
	return printed.String()
}

var sparkClock = regexp.MustCompile(`(?i)^current_(?:date|timestamp|user)$`)

// sparkFunctions gives the equivalent of a function with a number of arguments, or with any.
var sparkFunctions = map[string]string{
	"abs/1": "abs", "sqrt/1": "sqrt", "exp/1": "exp", "ln/1": "ln", "log/1": "ln", "log10/1": "log10", "pow/2": "power", "power/2": "power",
	"floor/1": "floor", "ceil/1": "ceil", "ceiling/1": "ceil", "round/1": "round", "round/2": "round",
	"coalesce": "coalesce", "nvl/2": "coalesce", "ifnull/2": "coalesce", "nullif/2": "nullif", "concat": "concat",
	"lower/1": "lower", "lcase/1": "lower", "upper/1": "upper", "ucase/1": "upper", "trim/1": "trim",
	"length/1": "length", "char_length/1": "length", "character_length/1": "length",
	"string/1": "to_text", "double/1": "to_number", "date/1": "to_date", "timestamp/1": "to_timestamp",
	"to_date/1": "to_date", "to_date/2": "to_date", "to_timestamp/1": "to_timestamp", "to_timestamp/2": "to_timestamp",

	"if/3": "case when %s then %s else %s end", "isnull/1": "(%s is null)", "isnotnull/1": "(%s is not null)",
	"datediff/2": "days_between(to_date(%[2]s), to_date(%[1]s))",
	// Spark passes over a missing argument.
	"least/2": "coalesce(least(%[1]s, %[2]s), %[1]s, %[2]s)", "greatest/2": "coalesce(greatest(%[1]s, %[2]s), %[1]s, %[2]s)",
}

// dateParts says where each is in a date's text.
var dateParts = map[string]string{"year/1": "1, 4", "month/1": "6, 2", "day/1": "9, 2", "dayofmonth/1": "9, 2"}

func (w sparkWriter) call(n *syntax.Node) string {
	name := strings.ToLower(n.Name)
	signature := fmt.Sprint(name, "/", len(n.Args))
	isPositive := func(i int) bool { return n.Args[i].Value.Kind() == metrics.Integer && n.Args[i].Value.Int() > 0 }
	marked := func(mark string) bool {
		last := n.Args[len(n.Args)-1]
		return last.Kind == syntax.Call && last.Name == mark && len(last.Args) == 1
	}
	equivalent := sparkFunctions[signature] + sparkFunctions[name]
	switch signature {
	case "cast/2", "try_cast/2":
		if marked(typeMark) {
			to := n.Args[1].Args[0].Value.String()
			if !slices.Contains([]string{"string", "double", "date", "timestamp"}, to) {
				return w.refuse("cast to " + to)
			}
			return sparkFunctions[to+"/1"] + "(" + w.write(n.Args[0]) + ")"
		}
	case "split/3":
		if marked(indexMark) {
			return w.split(n.Args[0], n.Args[1], int(n.Args[2].Args[0].Value.Int()))
		}
	case "substring/2", "substring/3", "substr/2", "substr/3": // Spark also counts from the end
		if isPositive(1) && isPositive(len(n.Args)-1) {
			equivalent = "substring"
		}
	case "split_part/3":
		if isPositive(2) {
			equivalent = name
		}
	}
	if w.inFilter && dateParts[signature] != "" {
		equivalent = "to_number(substring(to_text(to_date(%s)), " + dateParts[signature] + "))"
	}
	switch {
	case name == indexMark:
		return w.refuse("indexing")
	case equivalent == "" || n.Distinct:
		return w.refuse(name + "(), as it is used here,")
	case strings.Contains(equivalent, "%"):
		return fmt.Sprintf(equivalent, metrics.Map(n.Args, func(arg *syntax.Node) any { return w.operand(arg) })...)
	}
	return equivalent + "(" + strings.Join(metrics.Map(n.Args, w.write), ", ") + ")"
}

var likeEscapes = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// split translates split(text, pattern)[index], whose pattern must match just one text.
func (w sparkWriter) split(text, pattern *syntax.Node, index int) string {
	const mostParts = 1000
	compiled, err := regexp.Compile(pattern.Value.String())
	if err != nil || pattern.Value.Kind() != metrics.Text || index > mostParts {
		return w.refuse("split() by " + pattern.String())
	}
	separator, isLiteral := compiled.LiteralPrefix()
	if !isLiteral || separator == "" || strings.HasPrefix(compiled.String(), "^") {
		return w.refuse("split() by the pattern " + pattern.String())
	}
	part := fmt.Sprintf("split_part(%s, %s, %d)", w.write(text), syntax.QuoteText(separator), index+1)
	if index == 0 {
		return part
	}
	// Beyond the last part, Spark has no value where split_part has ''.
	enough := syntax.QuoteText("%" + strings.Repeat(likeEscapes.Replace(separator)+"%", index))
	if strings.Contains(enough, `\`) {
		enough += ` escape '\'`
	}
	return "case when " + w.operand(text) + " like " + enough + " then " + part + " end"
}
