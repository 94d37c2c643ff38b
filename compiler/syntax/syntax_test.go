package syntax

import (
	"strings"
	"testing"
	"time"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

var vars = Variables{
	Values:    map[string]metrics.Value{"n": metrics.IntValue(-5), "s": metrics.TextValue(`it's\`)},
	Reference: time.Date(2027, 3, 1, 6, 30, 0, 0, time.UTC),
}

// These are the texts that a MySQL parser reads otherwise.
var expressions = map[string]string{
	`"Amount" > 0`:                 `Amount > 0`,
	`a || b = c or d`:              `((a || b) = c) or d`,
	`f(x, regex = '\d+#')`:         `f(x, regex = '\d+#')`,
	`key + é * order`:              `key + (é * order)`,
	`d > DATE '2020-01-01'`:        `d > '2020-01-01'`,
	`Null_Values( "a b" ) -- note`: `nullvalues("a b")`,
	`10-${n}`:                      `10 - ${n}`,
	`x not in (1, ${s})`:           `x not in (1, ${s})`,
	`not a between 1 and 2`:        `not (a between 1 and 2)`,
	`case x when 1 then 'a' end`:   `case when (x = 1) then 'a' end`,
}

func TestParse(t *testing.T) {
	for text, want := range expressions {
		if n, err := Parse(text, vars); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := n.Normalised(); got != want {
			t.Errorf("%s is read as %s, want %s", text, got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"f(x) > 0 g": `unexpected "g" at character 10`, "/*!*/": "unexpected", "a # b": `unexpected "#"`, "x >": "a value is missing",
		"'open": "the quote is not closed", "`a`": "double quotes", "": "empty", "${nn}": `did you mean "n"?`,
		strings.Repeat("(", 100) + "1" + strings.Repeat(")", 100): "nested more than 64 deep",
	} {
		if _, err := Parse(text, vars); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", text, err, want)
		}
	}
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"${reference_date - 1d | yyyyMMdd}": "20270228", "${reference_time + 2h}": "2027-03-01 08:30:00", "${reference_date}/$${n}": "2027-03-01/${n}",
	} {
		if got, err := vars.Expand(text); got != want {
			t.Errorf("%s is %s (%v), want %s", text, got, err, want)
		}
	}
}

var lexicons = []dialects.Lexicon{
	{},
	{EscapeStrings: true, DollarQuotes: true, NestedComments: true},
	{Backslashes: true, DollarQuotes: true, Backticks: true, NestedComments: true, LineComments: []string{"# "}},
}

func TestGuard(t *testing.T) {
	for text, want := range map[string][3]string{
		"a = ';)' ; -- done": {"a = ';)'", "a = ';)'", "a = ';)'"},
		"s = ${s}":           {`s = 'it''s\'`, `s = 'it''s\'`, `s = 'it''s\\'`},
		"10-${n}":            {"10- (-5)", "10- (-5)", "10- (-5)"},
		`a = '\' ) or ('`:    {"", "", `a = '\' ) or ('`},
		"a = $q$)$q$":        {"", "a = ')'", "a = ')'"},
		"a /* /* */ ) */":    {"", "a", "a"},
	} {
		for i, lexicon := range lexicons {
			if got, err := Guard(text, &dialects.Dialect{Lexicon: lexicon}, vars, nil); got.SQL != want[i] {
				t.Errorf("%s, with lexicon %d, is %q (%v), want %q", text, i, got.SQL, err, want[i])
			}
		}
	}
}
