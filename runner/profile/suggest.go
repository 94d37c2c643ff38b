package profile

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner/job"
)

// enough is how often something must have been seen to be taken for a rule.
const enough = 10

// suggester writes the checks of one profile.
type suggester struct {
	*result.Profile
	now time.Time
	// wholeRows says that the profile has every column.
	wholeRows bool
	checks    []*checks.Check
}

// Job gives a job's one source the checks that hold on its exact profile, with slack for the rows to come.
func (o Options) Job(j *job.Job, profiled *result.Job) *job.Job {
	suggested, source := *j, *j.Sources[0]
	s := &suggester{Profile: profiled.Profiles[0], now: profiled.ReferenceTime, wholeRows: len(o.Columns) == 0}
	source.Description, source.Checks = "", s.suggest()
	suggested.ID, suggested.Sources = source.Name, []*job.Source{&source}
	suggested.Comment = "Checks that held on " + s.now.Format(time.DateOnly) + ", with some slack. Keep those that must always hold."
	return &suggested
}

func (s *suggester) suggest() []*checks.Check {
	s.schema()
	if s.Rows > 0 {
		s.fail("row_count() >= %s", rounded(float64(s.Rows)/2, math.Floor, metrics.Integer)).Comment = "There are " + result.Plural(s.Rows, "row") + "."
	}
	if s.wholeRows && s.Rows >= enough && s.DuplicateRows.Compare(metrics.IntValue(0)) == 0 && !slices.ContainsFunc(s.Columns, s.isKey) {
		s.warn("duplicate_rows() = 0")
	}
	for _, c := range s.Columns {
		if first := len(s.checks); s.Present(&c) > 0 {
			if s.column(c); len(s.checks) > first {
				s.checks[first].Comment = s.describe(c)
			}
		}
	}
	return s.checks
}

func name(c result.Column) string { return syntax.QuoteName(c.Name) }

func (s *suggester) fail(format string, args ...any) *checks.Check {
	s.checks = append(s.checks, &checks.Check{Expect: syntax.Escape(fmt.Sprintf(format, args...))})
	return s.checks[len(s.checks)-1]
}

// warn is for what may well change with no fault.
func (s *suggester) warn(format string, args ...any) *checks.Check {
	check := s.fail(format, args...)
	check.Severity = "warn"
	return check
}

// schema gives no type to a column with no values, as a file's types are told from those.
func (s *suggester) schema() {
	var typed, untyped []string
	for _, c := range s.Columns {
		if s.Present(&c) == 0 || c.Kind == metrics.Other {
			untyped = append(untyped, name(c))
		} else {
			typed = append(typed, fmt.Sprintf("%s = '%s'", name(c), c.Kind))
		}
	}
	if len(typed) > 0 {
		s.fail("schema_matches(%s)", strings.Join(typed, ", ")).ID = "schema"
	}
	if len(untyped) > 0 {
		s.fail("has_columns(%s)", strings.Join(untyped, ", ")).ID = "other columns"
	}
}

func (s *suggester) describe(c result.Column) string {
	facts := []string{c.Kind.String()}
	if n := c.Missing.Int(); n > 0 {
		facts = append(facts, result.Share(n, s.Rows)+" missing")
	}
	if !c.Distinct.Missing() {
		facts = append(facts, result.Plural(c.Distinct.Int(), "distinct value"))
	}
	if !c.Min.Missing() {
		facts = append(facts, result.Display(c.Min)+" to "+result.Display(c.Max))
	}
	return c.Name + ": " + strings.Join(facts, ", ")
}

// isKey leaves out measurements and times, which may differ everywhere by chance.
func (s *suggester) isKey(c result.Column) bool {
	nominal := c.Kind == metrics.Integer || c.Kind == metrics.UUID || c.Kind == metrics.Text && c.AsDates.Int() == 0
	return nominal && s.Rows >= enough && c.Unique.Int() == s.Rows
}

func (s *suggester) column(c result.Column) {
	share := c.Missing.Float() / float64(s.Rows)
	if limit := 1.5*share + enough/float64(s.Rows); share == 0 {
		s.fail("null_values(%s) = 0", name(c))
	} else if limit < 0.95 {
		s.fail("emptiness(%s) <= %s", name(c), rounded(limit, math.Ceil, metrics.Float))
	}
	if s.isKey(c) {
		s.fail("duplicate_values(%s) = 0", name(c))
	}
	switch {
	case c.Numbers != nil:
		s.numbers(c)
	case c.Texts != nil:
		s.text(c)
	case c.Kind.Temporal() && !c.Min.Missing():
		s.fail("min_time(%s) >= '%04d-01-01'", name(c), max(1, min(c.Min.Time().Year(), 9999)-1-min(c.Max.Time().Year()-c.Min.Time().Year(), enough)))
		if !c.Max.Time().After(s.now) {
			s.warn("max_time(%s) <= ", name(c)).Expect += "${reference_time}"
		}
	}
}

// numbers allows as much again as today's range on each side, but keeps a sign that every value has.
func (s *suggester) numbers(c result.Column) {
	low, high := c.Min.Float(), c.Max.Float()
	if c.Min.Missing() || c.Infinite.Int() > 0 {
		return
	}
	slack := max(high-low, max(high, -low)/10)
	if lower := low - slack; low >= 0 && lower < 0 {
		s.fail("min_number(%s) >= 0", name(c))
	} else if s.Present(&c) >= enough && !math.IsInf(2*lower, 0) {
		s.fail("min_number(%s) >= %s", name(c), rounded(lower, math.Floor, c.Kind))
	}
	if s.isKey(c) || s.Present(&c) < enough || math.IsInf(2*(high+slack), 0) { // keys grow
		return
	}
	if upper := high + slack; high <= 0 && low < 0 && upper > 0 {
		s.fail("max_number(%s) <= 0", name(c))
	} else {
		s.fail("max_number(%s) <= %s", name(c), rounded(upper, math.Ceil, c.Kind))
	}
	if c.IQR.Float() > 0 && c.Distinct.Int() > enough {
		s.warn("median_value(%s) between %s and %s", name(c), roundedTo(c.Q1.Float(), c.IQR.Float(), math.Floor), roundedTo(c.Q3.Float(), c.IQR.Float(), math.Ceil))
	}
}

// rounded writes a bound with two digits, rounded in the direction that widens it.
func rounded(x float64, round func(float64) float64, kind metrics.Kind) string {
	if kind == metrics.Integer {
		return roundedTo(x, max(math.Abs(x), 10), round)
	}
	return roundedTo(x, math.Abs(x), round)
}

// roundedTo keeps the digits down to the second of the scale's.
func roundedTo(x, scale float64, round func(float64) float64) string {
	if scale == 0 {
		return "0"
	}
	exponent := int(math.Floor(math.Log10(scale))) - 1
	units := round(x / math.Pow10(exponent))
	bound, _ := strconv.ParseFloat(fmt.Sprintf("%.0fe%d", units, exponent), 64) // it is a number
	return strings.TrimSuffix(metrics.FloatValue(bound).String(), ".0")
}

func (s *suggester) text(c result.Column) {
	present := s.Present(&c)
	typeable := func(entry result.Counted) bool {
		return utf8.ValidString(entry.Value.String()) && !strings.ContainsFunc(entry.Value.String(), unicode.IsControl)
	}
	whole := func(list []result.Counted) bool {
		return result.Total(list) == present && !slices.ContainsFunc(list, func(entry result.Counted) bool { return !typeable(entry) })
	}
	switch {
	case present < enough:
	case c.AsDates.Int() == present && c.DateFormat == "":
		s.fail("formatted_date(%s) = present_values(%[1]s)", name(c))
	case c.AsDates.Int() == present:
		s.fail("formatted_date(%s, format = %s) = present_values(%[1]s)", name(c), syntax.QuoteText(c.DateFormat))
	case whole(c.TopValues) && present >= enough*int64(len(c.TopValues)):
		domain := slices.Sorted(slices.Values(metrics.Map(c.TopValues, func(entry result.Counted) string { return syntax.QuoteText(entry.Value.String()) })))
		s.few(fmt.Sprintf("string_out_domain(%s, domain = (%s))", name(c), strings.Join(domain, ", ")), c.TopValues)
	case whole(c.Shapes) && len(c.Shapes) <= 4 && c.MaxLength.Int() <= shapedLength && c.AsNumbers.Int() < present && !s.isKey(c), whole(c.Shapes) && len(c.Shapes) == 1 && c.MaxLength.Int() <= shapedLength:
		patterns := metrics.Map(c.Shapes, func(entry result.Counted) string { return pattern(entry.Value.String()) })
		s.few(fmt.Sprintf("regex_mismatch(%s, regex = %s)", name(c), syntax.QuoteText("^(?:"+strings.Join(patterns, "|")+")$")), c.Shapes)
	case c.AsNumbers.Int() == present:
		s.fail("casted_number(%s) = present_values(%[1]s)", name(c))
	default:
		s.fail("max_string(%s) <= %s", name(c), rounded(2*c.MaxLength.Float(), math.Ceil, metrics.Integer))
	}
}

// few allows no cell outside a list, unless it has a rare entry: then there are likely others, not yet seen.
func (s *suggester) few(outsiders string, list []result.Counted) {
	if list[len(list)-1].Count >= enough {
		s.fail("%s = 0", outsiders)
	} else {
		s.fail("%s / row_count() <= %s", outsiders, rounded(min(enough/float64(s.Rows), 0.1), math.Ceil, metrics.Float))
	}
}

var runOfShape = regexp.MustCompile(`A+|a+|9+|[^Aa9]+`)

// pattern is the regular expression of a shape.
func pattern(shape string) string {
	return runOfShape.ReplaceAllStringFunc(shape, func(run string) string {
		switch class, is := map[byte]string{'A': "[A-Z]", 'a': "[a-z]", '9': `\d`}[run[0]]; {
		case !is:
			return regexp.QuoteMeta(run)
		case len(run) == 1:
			return class
		default:
			return fmt.Sprintf("%s{%d}", class, len(run))
		}
	})
}
