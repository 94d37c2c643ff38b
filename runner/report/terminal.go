// Package report renders results for people and for programs.
package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/assay-dq/assay/checks/result"
)

// Terminal says how text is shown.
type Terminal struct {
	Colour bool
}

// style is an ANSI graphic rendition.
type style string

const (
	plain style = ""
	bold  style = "1"
	dim   style = "2"
)

var statusStyles = map[result.Status]style{
	result.Pass: "32", result.Skip: "36", result.Warn: "1;33", result.Fail: "1;31", result.Error: "1;35",
}

// page builds text. Everything that goes through it has its control characters spelt out.
type page struct {
	Terminal
	strings.Builder
}

// Printable spells out the characters that would move a terminal's cursor or change its state.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

type cell struct {
	text  string
	style style
	right bool
}

func (p *page) paint(c cell) string {
	if text := Printable(c.text); !p.Colour || c.style == plain || text == "" {
		return text
	}
	return "\x1b[" + string(c.style) + "m" + Printable(c.text) + "\x1b[0m"
}

func (p *page) line(cells ...cell) {
	for _, c := range cells {
		p.WriteString(p.paint(c))
	}
	p.WriteString("\n")
}

// gap leaves one empty line after whatever came before.
func (p *page) gap() {
	if p.Len() > 0 && !strings.HasSuffix(p.String(), "\n\n") {
		p.WriteString("\n")
	}
}

// row is a line of a table, with lines of its own below it.
type row struct {
	cells []cell
	below []cell
}

// widestAligned keeps one long cell from pushing a whole column aside.
const widestAligned = 60

// table aligns the rows' cells, and leaves out the columns that are empty.
func (p *page) table(indent string, rows []row) {
	var widths []int
	width := func(c cell) int { return runewidth.StringWidth(Printable(c.text)) }
	for _, r := range rows {
		for i, c := range r.cells {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if limit := map[bool]int{true: widestAligned / 2, false: widestAligned}[c.right]; width(c) <= limit {
				widths[i] = max(widths[i], width(c))
			} else {
				widths[i] = max(widths[i], 1)
			}
		}
	}
	for _, r := range rows {
		line := indent
		for i, c := range r.cells {
			switch padding := strings.Repeat(" ", max(widths[i]-width(c), 0)); {
			case widths[i] == 0:
			case c.right:
				line += padding + p.paint(c) + "  "
			default:
				line += p.paint(c) + padding + "  "
			}
		}
		p.WriteString(strings.TrimRight(line, " ") + "\n")
		for _, c := range r.below {
			p.line(cell{text: indent + strings.Repeat(" ", widths[0]+2)}, c)
		}
	}
}

func (p *page) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

func seconds(s float64) string {
	if s < 1 {
		return fmt.Sprintf("%.0f ms", s*1000)
	}
	return fmt.Sprintf("%.1f s", s)
}
