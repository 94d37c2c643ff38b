// Package dateformat reads Java date patterns, such as yyyy-MM-dd HH:mm:ss. It turns one into
// a regular expression that matches exactly the real dates in that format, and locates its fields.
package dateformat

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Letters of the fields.
const (
	Year     = 'y'
	Month    = 'M'
	Day      = 'd'
	Hour     = 'H'
	Minute   = 'm'
	Second   = 's'
	Fraction = 'S'
	Offset   = 'Z'
)

// MonthNames is the spelling of MMM, three letters for each month.
const MonthNames = "JanFebMarAprMayJunJulAugSepOctNovDec"

// Format is a parsed pattern. The empty pattern is ISO 8601.
type Format struct {
	parts []part
	iso   bool
}

type part struct {
	letter rune   // 0 for literal text
	text   string // the symbol, such as MM, or the literal text
	width  int    // 0 if it varies
}

const (
	hours   = `(?:[01][0-9]|2[0-3])`
	sixty   = `[0-5][0-9]`
	offsets = `[+-](?:(?:0[0-9]|1[0-7])%[1]s[0-5][0-9]|18%[1]s00)`
	isoTime = `(?:[T ]` + hours + `:` + sixty + `(?::` + sixty + `(?:\.[0-9]{1,9})?)?(?:Z|[+-](?:0[0-9]|1[0-8])(?::?` + sixty + `)?)?)?`
)

var symbols = map[string]part{
	"yyyy": {letter: Year, width: 4}, "yy": {letter: Year, width: 2},
	"MMM": {letter: Month, width: 3}, "MM": {letter: Month, width: 2}, "M": {letter: Month},
	"dd": {letter: Day, width: 2}, "d": {letter: Day},
	"HH": {letter: Hour, width: 2}, "H": {letter: Hour},
	"mm": {letter: Minute, width: 2}, "ss": {letter: Second, width: 2},
	"Z": {letter: Offset, width: 5}, "XXX": {letter: Offset},
}

const longestPattern = 200

// Parse reads a pattern.
func Parse(pattern string) (Format, error) {
	if pattern == "" {
		f, err := Parse("yyyy-MM-dd")
		f.iso = true
		return f, err
	}
	var f Format
	if len(pattern) > longestPattern {
		return f, fmt.Errorf("date format '%.40s…' is longer than %d bytes", pattern, longestPattern)
	}
	if !utf8.ValidString(pattern) {
		return f, fmt.Errorf("date format %q is not UTF-8", pattern)
	}
	for rest := pattern; rest != ""; {
		p, size, err := nextPart(rest)
		if err == nil && p.letter != 0 && f.Has(p.letter) {
			err = fmt.Errorf("%s repeats a field; MM is the month and mm the minute", p.text)
		}
		if err != nil {
			return f, fmt.Errorf("date format '%s': %w", pattern, err)
		}
		f.parts, rest = append(f.parts, p), rest[size:]
	}
	if err := f.check(); err != nil {
		return f, fmt.Errorf("date format '%s': %w", pattern, err)
	}
	return f, nil
}

var quotedText = regexp.MustCompile(`^'(?:[^']|'')+'`)

func nextPart(s string) (p part, size int, err error) {
	literal := func(text string) part { return part{text: text, width: utf8.RuneCountInString(text)} }
	r, size := utf8.DecodeRuneInString(s)
	switch {
	case strings.HasPrefix(s, "''"):
		return literal("'"), 2, nil
	case r == '\'':
		quoted := quotedText.FindString(s)
		if quoted == "" {
			return p, 0, errors.New("a quote is not closed")
		}
		return literal(strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'")), len(quoted), nil
	case r == '%':
		return p, 0, errors.New("formats are Java patterns, such as yyyy-MM-dd HH:mm:ss, not strftime ones")
	case (r < 'a' || r > 'z') && (r < 'A' || r > 'Z'):
		return literal(s[:size]), size, nil
	}
	size = len(s) - len(strings.TrimLeft(s, string(r)))
	p, known := symbols[s[:size]]
	if r == Fraction && size <= 9 {
		p, known = part{letter: Fraction, width: size}, true
	}
	if !known {
		hints := map[rune]string{'Y': "yyyy", 'y': "yyyy", 'D': "dd", 'h': "HH", 'X': "XXX", 'T': "'T', in quotes"}
		if hint, ok := hints[r]; ok {
			return p, 0, fmt.Errorf("%s is not supported; did you mean %s?", s[:size], hint)
		}
		return p, 0, fmt.Errorf("%s is not supported; use yyyy yy MMM MM M dd d HH H mm ss S Z XXX, and quote other letters", s[:size])
	}
	p.text = s[:size]
	return p, size, nil
}

func (f Format) check() error {
	if !slices.ContainsFunc(f.parts, func(p part) bool { return p.letter != 0 }) {
		return errors.New("it has no field, such as yyyy")
	}
	if f.Has(Minute) && !f.Has(Hour) && f.Has(Year) && !f.Has(Month) {
		return errors.New("mm is the minute; did you mean MM?")
	}
	varying := "" // a field of varying width in the current run of digits
	for _, p := range f.parts {
		switch {
		case p.letter == Offset, p.text == "MMM", p.letter == 0 && strings.Trim(p.text, "0123456789") != "":
			varying = ""
		case p.width == 0 && varying != "":
			return fmt.Errorf("%s and %s need a separator between them", varying, p.text)
		case p.width == 0:
			varying = p.text
		}
	}
	return nil
}

// Has reports whether the format has, or may have, that field.
func (f Format) Has(letter rune) bool {
	return f.iso || slices.ContainsFunc(f.parts, func(p part) bool { return p.letter == letter })
}

// calendarCase is a set of real dates: any of its days, in any of its months and years.
type calendarCase struct {
	leapOnly bool
	months   []int
	days     string
}

var calendar = []calendarCase{
	{months: []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, days: `0[1-9]|1[0-9]|2[0-8]`},
	{months: []int{1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, days: `29|30`},
	{months: []int{1, 3, 5, 7, 8, 10, 12}, days: `31`},
	{months: []int{2}, days: `29`, leapOnly: true},
}

// Pattern returns a regular expression that matches a whole text exactly when it is a real date
// in this format. The calendar is part of it, leap years included.
func (f Format) Pattern() string {
	last := -1 // what follows the last calendar field is written once
	for i, p := range f.parts {
		if p.letter == Year || p.letter == Month || p.letter == Day {
			last = i
		}
	}
	join := func(parts []part, c calendarCase) (pattern string) {
		for _, p := range parts {
			pattern += "(?:" + p.pattern(c) + ")"
		}
		return pattern
	}
	var cases []string
	for _, c := range calendar {
		cases = append(cases, join(f.parts[:last+1], c))
	}
	pattern := "^(?:" + strings.Join(slices.Compact(cases), "|") + ")" + join(f.parts[last+1:], calendar[0])
	if f.iso {
		pattern += isoTime
	}
	return pattern + "$"
}

func (p part) pattern(c calendarCase) string {
	const fourth = `0[48]|[2468][048]|[13579][26]`
	var pattern string
	switch p.letter {
	case 0:
		return regexp.QuoteMeta(p.text)
	case Year:
		return map[bool]map[int]string{
			false: {2: `[0-9]{2}`, 4: `[1-9][0-9]{3}|0(?:[1-9][0-9]{2}|0(?:[1-9][0-9]|0[1-9]))`},
			true:  {2: `00|` + fourth, 4: `[0-9]{2}(?:` + fourth + `)|(?:` + fourth + `)00`},
		}[c.leapOnly][p.width]
	case Month:
		var months []string
		for _, m := range c.months {
			if p.text == "MMM" {
				months = append(months, MonthNames[3*m-3:3*m])
			} else {
				months = append(months, fmt.Sprintf("%02d", m))
			}
		}
		pattern = strings.Join(months, "|")
	case Day:
		pattern = c.days
	case Hour:
		pattern = `0[0-9]|1[0-9]|2[0-3]`
	case Minute, Second:
		return sixty
	case Fraction:
		return fmt.Sprintf(`[0-9]{%d}`, p.width)
	case Offset:
		if p.text == "Z" {
			return fmt.Sprintf(offsets, "")
		}
		return "Z|" + fmt.Sprintf(offsets, ":")
	}
	if p.width == 0 { // the leading zero is optional
		return strings.ReplaceAll("|"+pattern, "|0", "|0?")[1:]
	}
	return pattern
}

// Place says where a field is in a text that fits the format.
type Place struct {
	Symbol string
	// Start, counted from 1, and Width are set when the field is always at the same position.
	Start, Width int
	// Capture otherwise matches the text with the field, or nothing if it is absent, as its one group.
	Capture string
}

var isoPlaces = map[rune]Place{
	Hour:     {Symbol: "HH", Start: 12, Width: 2},
	Minute:   {Symbol: "mm", Start: 15, Width: 2},
	Second:   {Symbol: "ss", Capture: `^.{16}:([0-9]{2})`},
	Fraction: {Symbol: "S", Capture: `\.([0-9]+)`},
	Offset:   {Symbol: "XXX", Capture: `^.{16}[0-9:.]*([+-].*)$`},
}

// Place locates a field that the format has.
func (f Format) Place(letter rune) Place {
	if place, ok := isoPlaces[letter]; ok && f.iso {
		return place
	}
	var place Place
	start, capture := 1, "(?s)^"
	for _, p := range f.parts {
		shape := fmt.Sprintf(`.{%d}`, p.width)
		switch {
		case p.letter == 0:
			shape = regexp.QuoteMeta(p.text)
		case p.text == "XXX":
			shape = `(?:Z|[+-].{5})`
		case p.width == 0:
			shape = `[0-9]{1,2}`
		}
		if p.letter == letter {
			if start > 0 && p.width > 0 {
				return Place{Symbol: p.text, Start: start, Width: p.width}
			}
			place.Symbol, shape = p.text, "("+shape+")"
		}
		if capture += shape; p.width == 0 || start == 0 {
			start = 0
		} else {
			start += p.width
		}
	}
	place.Capture = capture + "$"
	return place
}

// Print writes t in this format.
func (f Format) Print(t time.Time) string {
	if f.iso {
		return t.Format(time.RFC3339Nano)
	}
	layouts := map[string]string{
		"yyyy": "2006", "yy": "06", "MMM": "Jan", "MM": "01", "M": "1", "dd": "02", "d": "2",
		"HH": "15", "mm": "04", "ss": "05", "Z": "-0700", "XXX": "Z07:00",
	}
	var out strings.Builder
	for _, p := range f.parts {
		switch {
		case p.letter == 0:
			out.WriteString(p.text)
		case p.letter == Fraction:
			out.WriteString(fmt.Sprintf("%09d", t.Nanosecond())[:p.width])
		case p.text == "H":
			fmt.Fprint(&out, t.Hour())
		default:
			out.WriteString(t.Format(layouts[p.text]))
		}
	}
	return out.String()
}
