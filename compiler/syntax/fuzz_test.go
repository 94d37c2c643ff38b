package syntax

import (
	"regexp"
	"strings"
	"testing"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

func withText(value string) Variables {
	return Variables{Values: map[string]metrics.Value{"n": vars.Values["n"], "s": metrics.TextValue(value)}, Reference: vars.Reference}
}

// shape prints a tree without the values of its literals and quoted names.
func shape(n *Node) string {
	name := n.Name
	if n.Quoted {
		name = ""
	}
	return string(rune('0'+n.Kind)) + name + "(" + strings.Join(metrics.Map(n.Args, shape), ",") + ")"
}

// An expression is refused or read, and no value of a variable changes its shape.
func FuzzParse(f *testing.F) {
	for text := range expressions {
		f.Add(text, `') or ('`)
	}
	f.Add(`t.count(distinct "${s}") is not null and f(*) like '${s}%' escape '!' or sql('${s}') between -.5e3 and timestamp '2020-01-01 10:00'`, `"`)
	f.Fuzz(func(t *testing.T, text, value string) {
		plain, err := Parse(text, withText("a"))
		if err != nil {
			return
		}
		if plain.Normalised() == "" || plain.String() == "" {
			t.Errorf("%q is read as nothing", text)
		}
		if odd, err := Parse(text, withText(value)); err == nil && shape(odd) != shape(plain) {
			t.Errorf("with %q, %q is read as %s, not as %s", value, text, odd, plain)
		}
	})
}

func FuzzExpand(f *testing.F) {
	f.Add("a ${n} $${ ${reference_date - 1w | dd}")
	f.Add(`nyc."a.${s}"`)
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := vars.Expand(Escape(text)); err != nil || got != text {
			t.Errorf("%q, escaped, is %q (%v)", text, got, err)
		}
		if got, err := withText(text).Expand("<${s}>"); err != nil || got != "<"+text+">" {
			t.Errorf("the value %q is filled in as %q (%v)", text, got, err)
		}
		plain, _ := TableName(text, withText("a"))
		if dotted, _ := TableName(text, withText(`a"."b`)); len(dotted) != len(plain) {
			t.Errorf("a variable adds a part to the name %q", text)
		}
	})
}

// quotes finds what each of the lexicons quotes, apart from the guard's own scanner.
var quotes = metrics.Map([]string{
	`'(?:[^']|'')*'|"(?:[^"]|"")*"`,
	`[Ee]'(?:[^'\\]|''|\\.)*'|[\pL\pN_][\pL\pM\pN_$]*|'(?:[^']|'')*'|"(?:[^"]|"")*"`,
	`'(?:[^'\\]|''|\\.)*'|"(?:[^"\\]|""|\\.)*"|` + "`(?:[^`\\\\]|``|\\\\.)*`",
}, func(pattern string) *regexp.Regexp { return regexp.MustCompile("(?s)" + pattern) })

// skeleton is the SQL with nothing inside its quotes.
func skeleton(sql string, lexicon int) string {
	return quotes[lexicon].ReplaceAllStringFunc(sql, func(token string) string {
		if strings.ContainsAny(token, "'\"`") {
			return "?"
		}
		return token
	})
}

var leavesBrackets = regexp.MustCompile(`[;'"]|--|/\*`)

// What the guard writes stays in its brackets, whatever the value of a variable.
func FuzzGuard(f *testing.F) {
	f.Add(`a = E'\'' and (b = $x$;${s}$x$ or "c)" = ${s}) -- d`, `\') or ('`)
	f.Add("`${s}` like '%${s}' /* ; */ and 1-${n} # x\n;", "`$x$")
	f.Fuzz(func(t *testing.T, text, value string) {
		for i, lexicon := range lexicons {
			d := &dialects.Dialect{Lexicon: lexicon, TypeName: metrics.Type.String}
			plain, plainErr := Guard(text, d, withText("a"), nil)
			odd, err := Guard(text, d, withText(value), nil)
			if err != nil || plainErr != nil {
				continue
			}
			bare, depth := skeleton(odd.SQL, i), 0
			for _, r := range bare {
				if depth += map[rune]int{'(': 1, ')': -1}[r]; depth < 0 {
					break
				}
			}
			if depth != 0 || leavesBrackets.MatchString(bare) || bare != skeleton(plain.SQL, i) {
				t.Errorf("with lexicon %d and %q, %q became %q", i, value, text, odd.SQL)
			}
		}
	})
}
