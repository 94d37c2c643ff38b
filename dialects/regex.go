package dialects

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// RegexFlavor is how an engine spells regular expressions. Patterns are printed with explicit
// classes and no flags, so that they match as they would in Go.
type RegexFlavor struct {
	// CodePoint is the format of an escaped character.
	CodePoint string
	// Start and End match at the ends of the whole text only.
	Start, End string
	// LookAround spells line and word boundaries with look-arounds. Otherwise the engine is RE2.
	LookAround bool
	// MaxRepeat is the largest count that a repeat may have; 0 for no limit below RE2's.
	MaxRepeat int
}

// RE2 is the flavor of the engines that use that library.
var RE2 = RegexFlavor{CodePoint: `\x{%x}`, Start: `^`, End: `$`}

// Print rewrites a valid RE2 pattern. Groups capture only if asked to.
func (f RegexFlavor) Print(pattern string, capture bool) string {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		panic(err) // patterns are checked when they are bound
	}
	p := regexPrinter{RegexFlavor: f, capture: capture}
	printed := p.print(tree)
	if p.matchesInsideCharacter {
		return f.Start + anyCharacter + "*(?:" + printed + ")"
	}
	return printed
}

type regexPrinter struct {
	RegexFlavor
	capture bool
	// RE2 tries each byte as a start, and finds \B between the bytes of one character.
	matchesInsideCharacter bool
}

func (p *regexPrinter) print(re *syntax.Regexp) string {
	switch re.Op {
	case syntax.OpLiteral:
		var out strings.Builder
		for _, r := range re.Rune {
			out.WriteString(p.literal(r, re.Flags&syntax.FoldCase != 0))
		}
		return out.String()
	case syntax.OpCharClass, syntax.OpNoMatch:
		return p.class(re.Rune)
	case syntax.OpAnyChar:
		return anyCharacter
	case syntax.OpAnyCharNotNL:
		return `[^\n]`
	case syntax.OpBeginText:
		return p.Start
	case syntax.OpEndText:
		return p.End
	case syntax.OpEmptyMatch:
		return ""
	case syntax.OpCapture:
		if p.capture {
			return "(" + p.print(re.Sub[0]) + ")"
		}
		return p.print(re.Sub[0])
	case syntax.OpConcat:
		return p.join(re.Sub, "")
	case syntax.OpAlternate:
		return "(?:" + p.join(re.Sub, "|") + ")"
	case syntax.OpStar:
		return p.repeat(re.Sub[0], 0, -1)
	case syntax.OpPlus:
		return p.repeat(re.Sub[0], 1, -1)
	case syntax.OpQuest:
		return p.repeat(re.Sub[0], 0, 1)
	case syntax.OpRepeat:
		return p.repeat(re.Sub[0], re.Min, re.Max)
	}
	return p.boundary(re.Op)
}

func (p *regexPrinter) join(parts []*syntax.Regexp, separator string) string {
	printed := make([]string, len(parts))
	for i, part := range parts {
		printed[i] = p.print(part)
	}
	return strings.Join(printed, separator)
}

func (p *regexPrinter) boundary(op syntax.Op) string {
	if !p.LookAround {
		p.matchesInsideCharacter = p.matchesInsideCharacter || op == syntax.OpNoWordBoundary
		return map[syntax.Op]string{
			syntax.OpBeginLine: `(?m:^)`, syntax.OpEndLine: `(?m:$)`, syntax.OpWordBoundary: `\b`, syntax.OpNoWordBoundary: `\B`,
		}[op]
	}
	return strings.ReplaceAll(map[syntax.Op]string{
		syntax.OpBeginLine:      `(?<![^\n])`,
		syntax.OpEndLine:        `(?![^\n])`,
		syntax.OpWordBoundary:   `(?:(?<=W)(?!W)|(?<!W)(?=W))`,
		syntax.OpNoWordBoundary: `(?:(?<=W)(?=W)|(?<!W)(?!W))`,
	}[op], "W", "[0-9A-Z_a-z]")
}

func (p *regexPrinter) repeat(re *syntax.Regexp, least, most int) string {
	body := p.print(re)
	if consumesNothing(re) { // some engines refuse to repeat an anchor
		if least == 0 {
			return ""
		}
		return body
	}
	single := re.Op == syntax.OpCharClass || re.Op == syntax.OpAnyChar || re.Op == syntax.OpAnyCharNotNL ||
		re.Op == syntax.OpAlternate || (re.Op == syntax.OpLiteral && len(re.Rune) == 1)
	if !single {
		body = "(?:" + body + ")"
	}
	var out string
	for limit := p.MaxRepeat; limit > 0 && max(least, most) > limit; {
		out += body + quantifier(min(least, limit), limit)
		least, most = max(least-limit, 0), max(most-limit, -1)
	}
	return out + body + quantifier(least, most)
}

func quantifier(least, most int) string {
	switch {
	case most < 0 && least <= 1:
		return []string{"*", "+"}[least]
	case most < 0:
		return fmt.Sprintf("{%d,}", least)
	case least == 0 && most == 1:
		return "?"
	case least == most:
		return fmt.Sprintf("{%d}", least)
	}
	return fmt.Sprintf("{%d,%d}", least, most)
}

func consumesNothing(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	}
	return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !consumesNothing(sub) })
}

func (p *regexPrinter) literal(r rune, foldCase bool) string {
	if !foldCase || unicode.SimpleFold(r) == r {
		return p.character(r)
	}
	cases := p.character(r)
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		cases += p.character(other)
	}
	return "[" + cases + "]"
}

func (p *regexPrinter) character(r rune) string {
	switch {
	case r < ' ' || r > '~':
		return fmt.Sprintf(p.CodePoint, r)
	case strings.ContainsRune(`\.+*?()|[]{}^$-&`, r):
		return `\` + string(r)
	}
	return string(r)
}

const anyCharacter = `[\s\S]`

// class prints ranges, given as pairs of ends, as their complement where that is shorter.
func (p *regexPrinter) class(ranges []rune) string {
	open := "["
	switch {
	case len(ranges) == 0:
		return `[^\s\S]`
	case ranges[0] == 0 && ranges[1] == unicode.MaxRune:
		return anyCharacter
	case ranges[0] == 0 && ranges[len(ranges)-1] == unicode.MaxRune:
		open, ranges = "[^", slices.Clone(ranges[1:len(ranges)-1])
		for i := 0; i < len(ranges); i += 2 {
			ranges[i], ranges[i+1] = ranges[i]+1, ranges[i+1]-1
		}
	}
	var out strings.Builder
	for i := 0; i < len(ranges); i += 2 {
		if out.WriteString(p.character(ranges[i])); ranges[i+1] > ranges[i] {
			out.WriteString("-" + p.character(ranges[i+1]))
		}
	}
	return open + out.String() + "]"
}
