package dateformat

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Layout describes a format that has a digit or a fixed ASCII character at each position. It gives
// a cheap test that only real dates pass. Those that it misses are past day 28 or before year 100.
type Layout struct {
	Size int // in bytes
	// Shape is a regular expression that tests each byte, and Bytes the same test as words.
	Shape string
	Bytes []Word
	// Fields test the century, the month, the day and the hour.
	Fields []Word
}

// Word tests eight bytes at an offset at once, as a big-endian integer w. Subtracting sets the top bit of a part
// that is past a bound, so all parts are within theirs exactly if (w | (w − Low) | (High − w)) & Signs is 0.
type Word struct {
	Offset           int
	Low, High, Signs uint64
}

const wordSize = 8

// bounds are the least and greatest text of a part, at an offset.
type bounds struct {
	offset    int
	low, high string
}

// Layout returns the format's layout, if it has one.
func (f Format) Layout() (l Layout, ok bool) {
	ranges := map[string][2]string{"yyyy": {"01", "99"}, "MM": {"01", "12"}, "dd": {"01", "28"}, "HH": {"00", "23"}}
	var each, fields []bounds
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
			fields = append(fields, bounds{len(each), ranges[p.text][0], ranges[p.text][1]})
		}
		for i := range p.width {
			each = append(each, bounds{len(each), lowest[i : i+1], highest[i : i+1]})
			l.Shape += fmt.Sprintf(`[\x%02x-\x%02x]`, lowest[i], highest[i])
		}
	}
	if len(each) < wordSize {
		return l, false
	}
	return Layout{len(each), "^" + l.Shape + "$", words(each, len(each)), words(fields, len(each))}, true
}

func words(parts []bounds, size int) (all []Word) {
	for len(parts) > 0 {
		offset := min(parts[0].offset, size-wordSize)
		low, high, signs := make([]byte, wordSize), bytes.Repeat([]byte{0x7f}, wordSize), make([]byte, wordSize)
		for ; len(parts) > 0 && parts[0].offset+len(parts[0].low) <= offset+wordSize; parts = parts[1:] {
			at := parts[0].offset - offset
			copy(low[at:], parts[0].low)
			copy(high[at:], parts[0].high)
			signs[at] = 0x80
		}
		all = append(all, Word{offset, binary.BigEndian.Uint64(low), binary.BigEndian.Uint64(high), binary.BigEndian.Uint64(signs)})
	}
	return all
}

// Passes applies the test.
func (l *Layout) Passes(text string) bool {
	return len(text) == l.Size && faults(l.Bytes, text)|faults(l.Fields, text) == 0
}

func faults(words []Word, text string) (signs uint64) {
	for _, word := range words {
		w := binary.BigEndian.Uint64([]byte(text[word.Offset : word.Offset+wordSize]))
		signs |= (w | (w - word.Low) | (word.High - w)) & word.Signs
	}
	return signs
}
