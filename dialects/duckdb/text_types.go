package duckdb

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay-dq/assay/metrics/dateformat"
)

// candidate is a type that a text column gets if all its cells fit the pattern.
type candidate struct {
	native  string
	pattern func() *regexp.Regexp
	// strptime, if set, is how a date that is not in ISO form is read.
	strptime string
}

func shaped(native, pattern string) candidate {
	return candidate{native: native, pattern: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ *(?:` + pattern + `) *$`) })}
}

func dated(native, format, strptime string) candidate {
	f, _ := dateformat.Parse(format) // the formats are fixed
	c := shaped(native, strings.Trim(f.Pattern(), "^$"))
	c.strptime = strptime
	return c
}

// Numbers with a leading zero or a plus sign stay text, as they are often codes.
func numberCandidates(point string) []candidate {
	point = regexp.QuoteMeta(point)
	return []candidate{
		shaped("BIGINT", `0|-?[1-9][0-9]{0,17}`),
		shaped("HUGEINT", `0|-?[1-9][0-9]{0,37}`),
		shaped("DOUBLE", `-?(?:(?:0|[1-9][0-9]{0,37})(?:`+point+`[0-9]*)?|`+point+`[0-9]+)(?:[eE][+-]?[0-2]?[0-9]?[0-9])?|(?i:nan|-?inf|-?infinity)`),
	}
}

// candidates lists the types by decimal point, the narrowest first.
var candidates = sync.OnceValue(func() map[string][]candidate {
	others := []candidate{
		shaped("BOOLEAN", `(?i:true|false)`),
		dated("DATE", "yyyy-MM-dd", ""),
	}
	day, _ := dateformat.Parse("yyyy-MM-dd")
	clock := strings.Trim(day.Pattern(), "^$") + `(?:[T ](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,6})?`
	others = append(others, shaped("TIMESTAMP", clock+`)?`), shaped(zoned, clock+`(?:Z|[+-](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?))`))
	toStrptime := strings.NewReplacer("yyyy", "%Y", "MMM", "%b", "M", "%m", "d", "%d", "H", "%H", "mm", "%M", "ss", "%S")
	for _, date := range []string{"d.M.yyyy", "d/M/yyyy", "M/d/yyyy", "yyyy/M/d", "d-M-yyyy", "M-d-yyyy", "d MMM yyyy", "d-MMM-yyyy", "MMM d, yyyy"} {
		others = append(others, dated("DATE", date, toStrptime.Replace(date)))
		for _, format := range []string{date + " H:mm:ss", date + " H:mm"} {
			others = append(others, dated("TIMESTAMP", format, toStrptime.Replace(format)))
		}
	}
	return map[string][]candidate{".": append(numberCandidates("."), others...), ",": append(numberCandidates(","), others...)}
})

// couldBeTyped spares compiling every pattern for a column of words.
var couldBeTyped = regexp.MustCompile(`(?i)[0-9]|true|false|nan|inf`)

// candidatesFor returns the types that all the cells fit.
func candidatesFor(cells []string, point string) []candidate {
	if slices.ContainsFunc(cells, func(cell string) bool { return !couldBeTyped.MatchString(cell) }) {
		return nil
	}
	var fitting []candidate
	for i, c := range candidates()[point] {
		const numbers = 3
		if i == numbers && len(fitting) > 0 && len(cells) > 0 { // a number is nothing else
			break
		}
		if !slices.ContainsFunc(cells, func(cell string) bool { return !c.pattern().MatchString(cell) }) {
			fitting = append(fitting, c)
		}
	}
	return fitting
}

// convert is the SQL that reads a cell that fits. One of spaces only is NULL.
func (c candidate) convert(cell, point string) string {
	switch {
	case c.strptime != "":
		cell = "try_strptime(trim(" + cell + "), " + dialect.QuoteText(c.strptime) + ")"
	case c.native == "BOOLEAN":
		cell = "trim(" + cell + ")"
	case point == "," && (c.native == "DOUBLE" || strings.HasPrefix(c.native, "DECIMAL")):
		cell = "replace(" + cell + ", ',', '.')"
	}
	return "TRY_CAST(" + cell + " AS " + c.native + ")"
}
