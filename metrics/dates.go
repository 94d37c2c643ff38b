package metrics

import (
	"fmt"

	"github.com/assay-dq/assay/metrics/dateformat"
)

const secondsPerDay = 24 * 60 * 60

// IsDate is true where the text x is a real date in the format, which has been checked.
func IsDate(x *Expr, format string) *Expr {
	return New(Expr{Op: OpIsDate, Type: BooleanType, Args: []*Expr{x}, Text: format})
}

// FromZone reads the zone-less timestamp x as a wall clock in that zone; "" is UTC.
func FromZone(x *Expr, zone string) *Expr {
	if zone == "" || zone == "UTC" {
		return x
	}
	return textOp(OpFromZone, x, zone, 0)
}

// AsTime is x as a Date or a Timestamp, in UTC. Text is read in the format and, unless it has an
// offset or no time of day, in the zone; where it does not fit, the result is NULL.
func AsTime(x *Expr, kind Kind, format, zone string) (*Expr, error) {
	f, err := dateformat.Parse(format)
	switch {
	case err != nil:
		return nil, err
	case x.Type.Kind.Temporal(), x.Type.Kind == Null:
		return cast(x, Type{Kind: kind}), nil
	case x.Type.Kind == Integer && format != "": // such as 20090131
		x = must(AsText(x))
	case x.Type.Kind != Text:
		return nil, fmt.Errorf("%s, which cannot be read as a date", describe(x))
	}
	if !f.Has(dateformat.Year) {
		return nil, fmt.Errorf("date format '%s' has no year, so it names no date", format)
	}
	text := dateText{x, f, IsDate(x, format)}
	date := Apply(OpISODate, DateType, Keep(text.fits, text.isoDate()))
	shifts := f.Has(dateformat.Offset) || zone != ""
	if !f.Has(dateformat.Hour) || (kind == Date && !shifts) {
		return cast(date, Type{Kind: kind}), nil
	}
	instant := Apply(OpAddMicros, TimestampType, cast(date, TimestampType), text.microsIntoDay())
	switch {
	case format == "" && zone != "":
		instant = If(Match(x, `^.{16}[0-9:.]*$`), FromZone(instant, zone), instant)
	case !f.Has(dateformat.Offset):
		instant = FromZone(instant, zone)
	}
	return Keep(text.fits, cast(instant, Type{Kind: kind})), nil
}

// dateText takes apart a text in a date format.
type dateText struct {
	x      *Expr
	format dateformat.Format
	fits   *Expr
}

func (d dateText) field(letter rune) *Expr {
	place := d.format.Place(letter)
	if place.Capture == "" {
		return Substring(d.x, place.Start, place.Width)
	}
	return textOp(OpExtract, d.x, place.Capture, 0)
}

// isoDate is the date as yyyy-MM-dd.
func (d dateText) isoDate() *Expr {
	if format := d.fits.Text; format == "" || (len(format) >= 10 && format[:10] == "yyyy-MM-dd") {
		return Substring(d.x, 1, 10)
	}
	year := d.field(dateformat.Year)
	if d.format.Place(dateformat.Year).Symbol == "yy" {
		year = concat(String("20"), year)
	}
	return concat(year, String("-"), d.twoDigits(dateformat.Month), String("-"), d.twoDigits(dateformat.Day))
}

func (d dateText) twoDigits(letter rune) *Expr {
	if !d.format.Has(letter) {
		return String("01")
	}
	field := d.field(letter)
	switch len(d.format.Place(letter).Symbol) {
	case 1:
		return If(Test(OpEq, Length(field), Int(1)), concat(String("0"), field), field)
	case 3:
		var cases []*Expr
		for m := range 12 {
			name := String(dateformat.MonthNames[3*m : 3*m+3])
			cases = append(cases, Test(OpEq, field, name), String(fmt.Sprintf("%02d", m+1)))
		}
		return must(Case(cases...))
	}
	return field
}

// microsIntoDay is the time of day less the offset. Doubles hold it exactly.
func (d dateText) microsIntoDay() *Expr {
	total := Real(0)
	add := func(digits *Expr, micros *Expr) {
		count := Apply(OpCoalesce, finiteFloat, Apply(OpNumber, finiteFloat, Keep(d.fits, digits)), Real(0))
		total = Apply(OpAdd, finiteFloat, total, Apply(OpMul, finiteFloat, count, micros))
	}
	for i, letter := range []rune{dateformat.Hour, dateformat.Minute, dateformat.Second} {
		if d.format.Has(letter) {
			add(d.field(letter), Real([]float64{3600e6, 60e6, 1e6}[i]))
		}
	}
	if d.format.Has(dateformat.Fraction) {
		add(Substring(concat(d.field(dateformat.Fraction), String("000000")), 1, 6), Real(1))
	}
	if d.format.Has(dateformat.Offset) {
		offset := d.field(dateformat.Offset)
		ahead := Test(OpEq, Substring(offset, 1, 1), String("+"))
		add(Substring(offset, 2, 2), If(ahead, Real(-3600e6), Real(3600e6)))
		add(textOp(OpTrimLeft, Substring(offset, 4, 3), ":", 0), If(ahead, Real(-60e6), Real(60e6)))
	}
	return Apply(OpCast, CountType, total)
}

// FromZoneByOffsets spells out OpFromZone through OpToZone, on which engines agree. A wall clock
// that occurs twice is the later instant, and one that is skipped keeps the offset from before.
func FromZoneByOffsets(e *Expr) *Expr {
	const day = secondsPerDay * 1e6
	clock := e.Args[0]
	withOffsetAt := func(micros int64) *Expr {
		near := Apply(OpAddMicros, TimestampType, clock, Int(micros))
		behind := Apply(OpMicrosBetween, CountType, textOp(OpToZone, near, e.Text, 0), near)
		return Apply(OpAddMicros, TimestampType, clock, behind)
	}
	later := withOffsetAt(day)
	return If(Test(OpEq, textOp(OpToZone, later, e.Text, 0), clock), later, withOffsetAt(-day))
}
