package syntax

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay-dq/assay/dialects"
)

// Guarded is a piece of the engine's own SQL that cannot leave the brackets that it is put in.
type Guarded struct {
	SQL string
	// Words are the names in it, without their quotes.
	Words []string
}

// Guard checks a `where` or a `query`, fills in its variables as literals, and drops its comments
// and a closing semicolon. source, if not nil, gives the SQL for ${sources.name}.
//
// It writes out each token as it understood it, so the engine cannot read the result differently.
func Guard(text string, d *dialects.Dialect, vars Variables, source func(name string) (string, error)) (Guarded, error) {
	if len(text) > MaxLength {
		return Guarded{}, fmt.Errorf("the SQL is longer than %d MB", MaxLength>>20)
	}
	g := &guard{rest: text, dialect: d, vars: vars, source: source}
	for g.rest != "" {
		err := g.next()
		if err == nil && g.out.Len() > MaxLength {
			err = errTooLong
		}
		if err != nil {
			return Guarded{}, fmt.Errorf("%w (line %d of the SQL)", err, strings.Count(text[:len(text)-len(g.rest)], "\n")+1)
		}
	}
	sql := strings.TrimSpace(g.out.String())
	switch {
	case g.depth > 0:
		return Guarded{}, errors.New("a bracket is not closed")
	case sql == "":
		return Guarded{}, errors.New("the SQL is empty")
	case strings.ContainsRune(sql, 0):
		return Guarded{}, errors.New("the SQL holds a NUL character")
	}
	return Guarded{sql, g.words}, nil
}

type guard struct {
	rest    string
	dialect *dialects.Dialect
	vars    Variables
	source  func(string) (string, error)

	out       strings.Builder
	words     []string
	depth     int
	ended     bool // by a semicolon
	afterText bool // the last token was a text literal
}

var (
	sqlWord      = regexp.MustCompile(`^[\pL\pN_](?:[\pL\pM\pN_]|\$+[\pL\pN_])*`)
	dollarQuote  = regexp.MustCompile(`^\$(?:[A-Za-z_][A-Za-z0-9_]*)?\$`)
	quotePrefix  = regexp.MustCompile(`^(?i:[bnx]|u&)'`)
	errJoinsText = errors.New("two text literals follow each other; join them with ||")
)

func (g *guard) take(n int) string {
	taken := g.rest[:n]
	g.rest = g.rest[n:]
	return taken
}

func (g *guard) next() error {
	if skipped, err := g.spaceOrComment(); skipped || err != nil {
		return err
	}
	if g.ended && g.rest[0] != ';' {
		return errors.New("only one statement is allowed, but more follows a ;")
	}
	lexicon, afterText := g.dialect.Lexicon, g.afterText
	g.afterText = false
	switch c := g.rest[0]; {
	case c == '\'':
		return g.quoted("", lexicon.Backslashes, afterText)
	case c == '"', c == '`' && lexicon.Backticks:
		return g.quoted("", lexicon.Backslashes, false)
	case lexicon.EscapeStrings && strings.EqualFold(g.rest[:min(2, len(g.rest))], "e'"):
		return g.quoted(g.take(1), true, afterText)
	case quotePrefix.MatchString(g.rest):
		return g.quoted(g.take(strings.IndexByte(g.rest, '\'')), lexicon.Backslashes, afterText)
	case c == '$':
		return g.dollar(afterText)
	}
	if word := sqlWord.FindString(g.rest); word != "" {
		if unicode.IsDigit(rune(word[0])) && strings.Contains(word, "$") {
			return fmt.Errorf("%s needs a space before its $", word)
		}
		g.words = append(g.words, word)
		g.out.WriteString(g.take(len(word)))
		return nil
	}
	return g.symbol()
}

func (g *guard) symbol() error {
	r, size := utf8.DecodeRuneInString(g.rest)
	switch {
	case r == ';':
		g.ended = true
		g.take(size)
		return nil
	case r == '(':
		g.depth++
	case r == ')' && g.depth == 0:
		return errors.New("a bracket is closed that was not opened")
	case r == ')':
		g.depth--
	case r > unicode.MaxASCII: // some engines take curly quotes for quotes
		return fmt.Errorf("%q may stand only inside quotes", r)
	}
	g.out.WriteString(g.take(size))
	return nil
}

func (g *guard) spaceOrComment() (skipped bool, err error) {
	lexicon := g.dialect.Lexicon
	r, size := utf8.DecodeRuneInString(g.rest)
	startsComment := func(start string) bool { return strings.HasPrefix(g.rest, start) }
	switch {
	case r == '\n':
		g.out.WriteString(g.take(size))
		return true, nil
	case unicode.IsSpace(r):
	case startsComment("--"), slices.ContainsFunc(lexicon.LineComments, startsComment):
		if size = strings.IndexAny(g.rest, "\r\n"); size < 0 {
			size = len(g.rest)
		}
	case startsComment("/*"):
		if size = blockCommentLength(g.rest, lexicon.NestedComments); size < 0 {
			return false, errors.New("a comment is not closed")
		}
	default:
		return false, nil
	}
	g.take(size)
	g.out.WriteByte(' ')
	return true, nil
}

func blockCommentLength(text string, nested bool) int {
	for i, depth := 2, 1; i+1 < len(text); i++ {
		switch pair := text[i : i+2]; {
		case pair == "*/" && depth == 1:
			return i + 2
		case pair == "*/":
			i, depth = i+1, depth-1
		case pair == "/*" && nested:
			i, depth = i+1, depth+1
		}
	}
	return -1
}

// apart keeps a token from fusing with the one before it, as E would with '...'.
func (g *guard) apart(token string) {
	if before := g.out.String(); before != "" && !strings.ContainsRune(" \n(,.=<>[", rune(before[len(before)-1])) {
		g.out.WriteByte(' ')
	}
	g.out.WriteString(token)
}

func (g *guard) quoted(prefix string, backslashes, afterText bool) error {
	quote, end := g.rest[0], closingQuote(g.rest, backslashes)
	switch {
	case end < 0:
		return fmt.Errorf("a %c is not closed", quote)
	case afterText: // PostgreSQL would carry the first one's escaping over
		return errJoinsText
	}
	inside, err := g.vars.ExpandWith(g.take(end + 1)[1:end], func(_, value string) string {
		return g.dialect.Lexicon.Escape(value, quote, backslashes)
	})
	if err != nil {
		return err
	}
	whole := string(quote) + inside + string(quote)
	if closingQuote(whole, backslashes) != len(whole)-1 {
		return errors.New(`a \ stands right before a variable, and would escape its value`)
	}
	if g.afterText = quote == '\''; !g.afterText {
		g.words = append(g.words, strings.ReplaceAll(inside, string([]byte{quote, quote}), string(quote)))
	}
	g.apart(prefix + whole)
	return nil
}

func (g *guard) dollar(afterText bool) error {
	if body, size := variableAt(g.rest); size > 0 {
		g.take(size)
		return g.variable(body, afterText)
	}
	tag := dollarQuote.FindString(g.rest)
	if tag == "" || !g.dialect.Lexicon.DollarQuotes {
		return errors.New("a $ must start a ${variable}, or stand inside quotes")
	}
	inside, _, closed := strings.Cut(g.rest[len(tag):], tag)
	if !closed {
		return fmt.Errorf("a %s is not closed", tag)
	}
	g.take(2*len(tag) + len(inside))
	inside, err := g.vars.Expand(inside)
	return errors.Join(err, g.literal(g.dialect.QuoteText(inside), afterText))
}

func (g *guard) variable(body string, afterText bool) error {
	if name, ok := strings.CutPrefix(body, "sources."); ok {
		if g.source == nil {
			return fmt.Errorf("${%s} can be used only in a source's query", body)
		}
		sql, err := g.source(name)
		g.apart(sql)
		return err
	}
	value, err := g.vars.resolve(body)
	if err != nil {
		return err
	}
	literal := g.dialect.Literal(value)
	if strings.HasPrefix(literal, "-") { // after a minus sign, it would start a comment
		literal = "(" + literal + ")"
	}
	return g.literal(literal, afterText)
}

func (g *guard) literal(sql string, afterText bool) error {
	if afterText && sql[0] == '\'' {
		return errJoinsText
	}
	g.apart(sql)
	if next, _ := utf8.DecodeRuneInString(g.rest); unicode.IsLetter(next) || unicode.IsDigit(next) || next == '.' {
		g.out.WriteByte(' ')
	}
	g.afterText = strings.HasSuffix(sql, "'")
	return nil
}
