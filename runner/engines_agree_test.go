package runner_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/runner"
)

// Each case is a question on which the engines, left to themselves, disagree.
func TestEnginesAgree(t *testing.T) {
	const huge = "9000000000000000000"
	cases := map[string]struct {
		data fixtures.Table
		want values
	}{
		"floats as text": {column("float", 10, 40.75, "-0.0", 0.001, "Infinity"), values{
			"string_in_domain(x, domain = ('10.0', '40.75', '0.0', '0.001', 'Infinity'))": "5",
		}},
		"decimals as text": {column("decimal(10,2)", "1.50", "-0.05", 3), values{"string_in_domain(x, domain = ('1.50', '-0.05', '3.00'))": "3"}},
		"NaN": {column("float", "NaN", 1, nil), values{
			"count_if(x > 1e308)": "0", "count_if(not (x > 1e308))": "1", "count_if(x is null)": "1", "null_values(x)": "2",
			"max(x)": "1.0", "distinct_values(x)": "1", "count_if(x = x)": "1",
		}},
		"zeros":    {column("float", "0.0", "-0.0"), values{"distinct_values(x)": "1", "duplicate_values(x, x + 1)": "1", "number_in_domain(x, domain = (0, 5))": "2"}},
		"division": {column("integer", 7, 0), values{"max(x / 2)": "3.5", "count(7 / x)": "1", "count(7 % x)": "1", "min(-x % 4)": "-3"}},
		"rounding": {column("float", 2.5, -0.5, 0.49999999999999994), values{"max(round(x))": "3.0", "min(round(x))": "-1.0", "sum(round(x))": "2.0"}},
		"missing operands": {column("integer", 1, nil), values{
			"count(least(x, null))": "0", "count(greatest(x, 5))": "1", "count(concat('a', x))": "1", "sum(coalesce(x, 5))": "6",
		}},
		"domains of functions": {column("float", -1, 0, 4, 1000), values{
			"count(sqrt(x))": "3", "count(ln(x))": "2", "max(log10(x))": "3.0", "infinite_values(exp(x))": "1", "count(power(x, 0.5))": "3",
		}},
		"wide integers": {column("integer", huge, huge), values{
			"sum(x)": "18000000000000000000", "max(x * 3)": "27000000000000000000", "min(-x - x)": "-18000000000000000000", "avg(x)": "9e18",
		}},
		"sums past 2^53":    {column("integer", "9007199254740992", 1), values{"sum(x) - max(x)": "1"}},
		"means of decimals": {column("decimal(10,2)", "0.01", "0.02"), values{"avg(x)": "0.015", "median_value(x)": `{"exactly": 0.015}`}},
		"far from zero":     {column("float", 1e9+1, 1e9+2, 1e9+3), values{"sample_std(x)": "1.0", "skewness(x)": "0.0", "covariance_bessel(x, x)": "1.0"}},
		"no rows":           {column("integer"), values{"min(x)": "null", "sum(x)": "null", "count(x)": "0", "top_n(x)": "null", "completeness(x)": "null"}},
		"all NULL": {column("float", nil, nil), values{
			"max(x)": "null", "std_number(x)": "null", "median_value(x)": "null", "distinct_values(x)": "0", "approximate_distinct_values(x)": "0",
		}},
		"tuples with NULL": {table(fixtures.Columns("a integer", "b text"), []any{1, nil}, []any{1, nil}, []any{nil, "x"}, []any{nil, nil}, []any{nil, nil}), values{
			"distinct_values(a, b)": "2", "duplicate_values(a, b)": "1", "duplicate_rows()": "2",
		}},
		"a fine sketch": {column("integer", 1, 2, 2), values{"approximate_distinct_values(x, accuracy_error = 0.0001)": "2"}},
		"lenient dates": {column("text", "2009-02-30", "2009-2-3", "09-02-03", "2009/02/03", "1960-02-29", "0001-01-01", "9999-12-31", "1900-02-29"), values{
			"formatted_date(x, format = 'yyyy-MM-dd')": "3", "formatted_date(x)": "3", "min(to_date(x))": `"0001-01-01"`, "max(to_date(x))": `"9999-12-31"`,
		}},
		"other date formats": {column("text", "3 Feb 2009 7:05 +01:00", "29 Feb 2009 7:05 Z", "03 Feb 2009 23:59 -09:30"), values{
			"formatted_date(x, format = 'd MMM yyyy H:mm XXX')": "2",
			"min_time(x, format = 'd MMM yyyy H:mm XXX')":       `"2009-02-03T06:05:00Z"`,
			"max_time(x, format = 'd MMM yyyy H:mm XXX')":       `"2009-02-04T09:29:00Z"`,
		}},
		"lenient numbers": {column("text", "1e999", " 1", "1d", "0x1p3", "1_000", "inf", "NaN", "1e-999", "2."), values{"casted_number(x)": "3", "sum(x)": "3.0"}},
		"letter case":     {column("text", "ßé"), values{"count_if(upper(x) = 'ßÉ')": "1", "max_string(x)": "2", "levenshtein_distance(x, concat(x, 'é'), threshold = 2)": "1"}},
		"quotes":          {column("text", "it's", `dir\`, "a?b", "{a:b}", "$1"), values{`string_in_domain(x, domain = ('it''s', 'dir\', 'a?b', '{a:b}', '$1'))`: "5", `count_if(x like '%\')`: "1"}},
		"padding":         {column("fixed", "ab", "abcdef"), values{"min_string(x)": "2", "string_values(x, value = 'ab')": "1"}},
		"order of text":   {column("text", "a", "B", "é"), values{"count_if(x < 'a')": "1", "top_n(x, n = 1)": `[{"value": "B"}]`}},
	}
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) { measure(t, e, e.Load(t, c.data), c.want) })
		}
	})
}

func TestPatternsMatchAsInGo(t *testing.T) {
	texts := []any{"a\nb", "ab\n", "caf", "café", "é", "a b", "aéb", "١", "12", `a\b`, "", strings.Repeat("a", 300), "É", "a.b", "ab"}
	want := values{}
	for _, pattern := range []string{
		`a.b`, `ab$`, `^café?$`, `\bb`, `\Bb`, `^\w$`, `^\p{L}$`, `^\d+$`, `\\`, `^a{300}$`, `^a{256,299}$`, `(?i)é`, `(?m)^b`, `(?s)a.b`, `[[:upper:]]`, `\s`, `^$`, `\Qa.b\E`,
	} {
		n := 0
		for _, text := range texts {
			if regexp.MustCompile(pattern).MatchString(text.(string)) {
				n++
			}
		}
		want["regex_match(x, regex = "+syntax.QuoteText(pattern)+")"] = fmt.Sprint(n)
	}
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) { measure(t, e, e.Load(t, column("text", texts...)), want) })
}

func TestTextsTooLongForAnEditDistanceAreNeverUncounted(t *testing.T) {
	const expression = "levenshtein_distance(x, concat('b', x), threshold = 2)"
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		measure(t, e, e.Load(t, column("text", strings.Repeat("é", 254))), values{expression: "1"})
		m := run(t, jobOf(e, e.Load(t, column("text", strings.Repeat("a", 1100))), checks.Scope{}, expression), runner.Options{}).Metrics[0]
		if m.Error == nil && m.Value.Int() != 1 {
			t.Errorf("got %s and no error", m.Value)
		}
	})
}

func TestZonelessTimestampsFollowTheSourcesZone(t *testing.T) {
	data := table(fixtures.Columns("wall timestamp", "instant timestamptz", "written text"),
		[]any{"2024-07-01 12:00:00", "2024-07-01 12:00:00", "2024-01-01 00:30:00"})
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		want := values{"max(wall)": `"2024-07-01T10:00:00Z"`, "max(instant)": `"2024-07-01T12:00:00Z"`, "max_time(written)": `"2023-12-31T23:30:00Z"`}
		j := jobOf(e, e.Load(t, data), checks.Scope{}, keys(want)...)
		j.Sources[0].Timezone = "Europe/Berlin"
		wantValues(t, run(t, j, runner.Options{}), want)
	})
}

func TestOddColumnNames(t *testing.T) {
	names := []string{"userId", "order", "col 1", "a.b", `say "hi"`, "it's", "_a0", "_x1", "größe", `back\slash`, "userid"}
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		data, want := table(nil, nil), values{}
		// These two ignore the case of names.
		for i, name := range names[:len(names)-fixtures.Pick(e, 0, 0, 1, 1)] {
			data.Columns, data.Rows[0] = append(data.Columns, fixtures.Column{Name: name, Type: "integer"}), append(data.Rows[0], i)
			want["max("+syntax.QuoteName(name)+")"], want["median_value("+syntax.QuoteName(name)+" * 2)"] = fmt.Sprint(i), fmt.Sprint(2*i)
		}
		measure(t, e, e.Load(t, data), want)
	})
}

func TestTypesThatCanOnlyBeCounted(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		name := e.Create(t, "AS "+fixtures.Pick(e,
			`SELECT '{"a": 1}'::json AS j, '127.0.0.1'::inet AS ip, '\x00'::bytea AS b, ARRAY[1] AS a, 'x'::varchar AS s UNION ALL SELECT NULL, NULL, NULL, ARRAY[1], NULL`,
			`SELECT if(number = 0, toIPv4('127.0.0.1'), NULL) AS ip, if(number = 0, toIPv6('::1'), NULL) AS j, if(number = 0, toIPv4('1.2.3.4'), NULL) AS b, [1] AS a,
			  CAST(if(number = 0, 'x', NULL) AS LowCardinality(Nullable(String))) AS s FROM numbers(2)`,
			`SELECT JSON '{"a": 1}' AS j, IPADDRESS '127.0.0.1' AS ip, X'00' AS b, ARRAY[1] AS a, 'x' AS s UNION ALL SELECT NULL, NULL, NULL, ARRAY[1], NULL`,
			`SELECT '{"a": 1}'::JSON AS j, {'a': 1} AS ip, '\x00'::BLOB AS b, [1] AS a, 'x'::ENUM('x') AS s UNION ALL SELECT NULL, NULL, NULL, [1], NULL`))
		res := measure(t, e, name, values{"null_values(*)": "4", "duplicate_values(a)": "1", "duplicate_rows()": "0", "max_string(*)": "1", "string_values(s, value = 'x')": "1"})
		for _, m := range res.Metrics {
			if m.ID == "max_string(*)" && m.Skipped != 5 {
				t.Errorf("%d cells are skipped, want 5", m.Skipped)
			}
		}
		wantText(t, problems(run(t, jobOf(e, name, checks.Scope{}, "sum(a)"), runner.Options{})), "a is an array")
	})
}

func TestCollationsDoNotShow(t *testing.T) {
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		collation := "NOCASE"
		if e.Name == fixtures.Postgres {
			collation = "blind"
			e.Exec(t, "CREATE COLLATION IF NOT EXISTS blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
		}
		name := e.Create(t, "(x text COLLATE "+collation+")")
		e.Exec(t, "INSERT INTO "+name+" VALUES ('a'), ('A')")
		measure(t, e, name, values{"distinct_values(x)": "2", "string_values(x, value = 'a')": "1", "regex_match(x, regex = '^[a-z]')": "1"})
	}, fixtures.Postgres, fixtures.DuckDB)
}

func TestWideTablesAndLongLists(t *testing.T) {
	const columns = 1000
	fixtures.Each(t, func(t *testing.T, e fixtures.Engine) {
		var items, domain []string
		want := values{}
		for i := range columns {
			items = append(items, fmt.Sprintf("i + %d AS c%[1]d", i))
			want[fmt.Sprintf("min(c%d)", i)], want[fmt.Sprintf("max(c%d)", i)] = fmt.Sprint(i), fmt.Sprint(i+2)
			want[fmt.Sprintf("null_values(c%d)", i)] = "0"
		}
		for i := range 50_000 {
			domain = append(domain, fmt.Sprintf("'%d'", 2*i))
		}
		odd := `'it''s \ "é" <', ` + strings.Join(domain[:200], ", ")
		want[`count_if(concat('it''s \ "é" ', '<') in (`+odd+`) and c1 not in (`+strings.ReplaceAll(strings.Join(domain[:200], ", "), "'", "")+"))"] = "2"
		want["string_in_domain(c0, domain = ("+strings.Join(domain, ", ")+"))"] = "2"
		measure(t, e, e.Create(t, "AS SELECT "+strings.Join(items, ", ")+" FROM "+e.Series(3)), want)
	})
}
