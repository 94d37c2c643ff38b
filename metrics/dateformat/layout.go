package dateformat

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Layout describes a format that has a digit or a fixed ASCII character at each position. It gives
// a cheap test that only real dates pass. Those that it misses are past day 28 or before year 100.
type Layout struct {
	// Lowest and Highest bound each byte. They differ exactly where the format has a digit.
	Lowest, Highest string
	Ranges          []Range
}

// Range bounds two digits, which start at a byte offset from 0.
type Range struct {
	Start     int
	Low, High string
}

// Layout returns the format's layout, if it has one.
func (f Format) Layout() (l Layout, ok bool) {
	ranges := map[string][2]string{"yyyy": {"01", "99"}, "MM": {"01", "12"}, "dd": {"01", "28"}, "HH": {"00", "23"}}
	for _, p := range f.parts {
		lowest, highest := strings.Repeat("0", p.width), strings.Repeat("9", p.width)
		switch {
		case f.iso, p.width == 0, p.letter == Offset, p.text == "MMM", p.letter == 0 && utf8.RuneCountInString(p.text) != len(p.text):
			return l, false
		case p.letter == 0:
			lowest, highest = p.text, p.text
		case p.letter == Minute, p.letter == Second:
			highest = "59"
		case ranges[p.text][0] != "":
			l.Ranges = append(l.Ranges, Range{len(l.Lowest), ranges[p.text][0], ranges[p.text][1]})
		}
		l.Lowest, l.Highest = l.Lowest+lowest, l.Highest+highest
	}
	return l, true
}

// Shape is a regular expression for the bounds of the bytes.
func (l Layout) Shape() string {
	shape := "^"
	for i := range len(l.Lowest) {
		shape += fmt.Sprintf(`[\x%02x-\x%02x]`, l.Lowest[i], l.Highest[i])
	}
	return shape + "$"
}

// Passes applies the test.
func (l Layout) Passes(text string) bool {
	if len(text) != len(l.Lowest) {
		return false
	}
	for i := range len(text) {
		if text[i]-l.Lowest[i] > l.Highest[i]-l.Lowest[i] {
			return false
		}
	}
	for _, r := range l.Ranges {
		if tens, ones := text[r.Start], text[r.Start+1]; tens == r.Low[0] && ones < r.Low[1] || tens > r.High[0] || tens == r.High[0] && ones > r.High[1] {
			return false
		}
	}
	return true
}
