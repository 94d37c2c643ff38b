package dateformat

import (
	"fmt"
	"regexp"
	"testing"
	"time"
)

func TestThePatternIsTheCalendar(t *testing.T) {
	f, _ := Parse("yyyy-MM-dd")
	pattern := regexp.MustCompile(f.Pattern())
	layout, _ := f.Layout()
	for _, year := range []int{0, 1, 4, 99, 100, 400, 1900, 1996, 2000, 2023, 2100, 9999} {
		for month := range 20 {
			for day := range 40 {
				text := fmt.Sprintf("%04d-%02d-%02d", year, month, day)
				_, err := time.Parse(time.DateOnly, text)
				valid := err == nil && year > 0
				if pattern.MatchString(text) != valid || layout.Passes(text) != (valid && day <= 28 && year >= 100) {
					t.Errorf("%s: the pattern says %t and the layout %t", text, pattern.MatchString(text), layout.Passes(text))
				}
			}
		}
	}
}

func FuzzFormat(f *testing.F) {
	for _, format := range []string{"", "yyyyMMddHHmmss", "d MMM yy 'at' H:mm:ss.SSS XXX", "dd.MM.yyyy", "Z'\xc9'"} {
		f.Add(format, "20090131235959")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		format, err := Parse(pattern)
		if err != nil {
			return
		}
		shape := regexp.MustCompile(format.Pattern())
		if printed := format.Print(time.Date(2024, 2, 29, 7, 5, 9, 0, time.UTC)); !shape.MatchString(printed) {
			t.Errorf("%q does not fit %q", printed, pattern)
		}
		if layout, ok := format.Layout(); ok && layout.Passes(text) && !shape.MatchString(text) {
			t.Errorf("%q passes the layout of %q, but is no date", text, pattern)
		}
	})
}
