package syntax

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// Limits on one expression.
const (
	MaxLength  = 4 << 20
	MaxNesting = 64
	// MaxOperators leaves out the commas of lists, so it does not limit a domain.
	MaxOperators  = 5000
	longestNumber = 1000
)

var errTooLong = fmt.Errorf("with its variables filled in, it is longer than %d MB", MaxLength>>20)

// token is a symbol or keyword for the parser, or else an operand that the parser never sees.
type token struct {
	symbol     string
	operand    *Node
	start, end int
}

var (
	wordShape   = regexp.MustCompile(`^[\pL_][\pL\pM\pN_$]*`)
	numberShape = regexp.MustCompile(`^(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?`)
	symbolShape = regexp.MustCompile(`^(?:<=|>=|<>|!=|==|\|\||[-+*/%<>=(),])`)
	// endsOperand tells `not` the column from `not` the keyword, by what follows it.
	endsOperand = regexp.MustCompile(`(?i)^\s*(?:$|[),*/%<>=!|]|(?:is\s+(?:not\s+)?null|between|like|in\s*\()\b)`)

	// Any other word is a name, so that only these ever need quotes.
	operandWords  = set("not case distinct null true false")
	operatorWords = set("and or not between in like escape is when then else end")
)

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

type scanner struct {
	text   string
	at     int
	vars   Variables
	tokens []token
	// wantsOperand says that the last token did not end an operand.
	wantsOperand     bool
	depth, operators int
	size             int // of the operands, with their variables filled in
}

func scan(text string, vars Variables) ([]token, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the expression is longer than %d MB", MaxLength>>20)
	}
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("the expression holds a NUL character")
	}
	s := &scanner{text: text, vars: vars, wantsOperand: true}
	for s.skipSpace(); s.at < len(text); s.skipSpace() {
		if err := s.next(); err != nil {
			return nil, err
		}
	}
	switch {
	case len(s.tokens) == 0:
		return nil, errors.New("the expression is empty")
	case s.wantsOperand:
		return nil, fmt.Errorf("a value is missing after %q at the end", s.text[s.last(0).start:s.last(0).end])
	case s.depth > 0:
		return nil, errors.New("a bracket or case is not closed")
	}
	return s.tokens, nil
}

func (s *scanner) skipSpace() {
	for {
		rest := strings.TrimLeftFunc(s.text[s.at:], unicode.IsSpace)
		if s.at = len(s.text) - len(rest); !strings.HasPrefix(rest, "--") {
			return
		}
		comment, _, _ := strings.Cut(rest, "\n")
		s.at += len(comment)
	}
}

// last returns the token that is back places before the newest.
func (s *scanner) last(back int) token {
	if back >= len(s.tokens) {
		return token{}
	}
	return s.tokens[len(s.tokens)-1-back]
}

func (s *scanner) next() error {
	start, rest := s.at, s.text[s.at:]
	word := strings.ToLower(wordShape.FindString(rest))
	if s.isKeyword(word) {
		s.at += len(word)
		return s.addSymbol(word, start)
	}
	if symbol := symbolShape.FindString(rest); symbol != "" {
		s.at += len(symbol)
		return s.addSymbol(symbol, start)
	}
	operand, err := s.operand()
	if err != nil {
		return err
	}
	if !s.wantsOperand {
		return unexpected(s.text, start, s.at, "; an operator or a comma is missing before it")
	}
	if s.size += operand.size(); s.size > MaxLength {
		return errTooLong
	}
	if written := s.text[start:s.at]; operand.Kind == Literal && strings.Contains(written, "${") {
		operand.Text = written
	}
	s.tokens, s.wantsOperand = append(s.tokens, token{operand: operand, start: start, end: s.at}), false
	return nil
}

func (s *scanner) isKeyword(word string) bool {
	switch previous := s.last(0).symbol; {
	case !s.wantsOperand:
		return operatorWords[word]
	case word == "null", word == "true", word == "false":
		return true
	case previous == "case" && word == "when", previous == "not" && s.last(1).symbol != "is" && s.endedOperand(s.last(1)):
		return operatorWords[word]
	}
	return operandWords[word] && !endsOperand.MatchString(s.text[s.at+len(word):])
}

func (s *scanner) endedOperand(t token) bool { return t.operand != nil || endingSymbols[t.symbol] }

var endingSymbols = set(") end null true false")

func (s *scanner) addSymbol(symbol string, start int) error {
	switch symbol {
	case "(", "case":
		s.depth++
	case ")", "end":
		s.depth--
	case "==":
		symbol = "="
	}
	if symbol != "," && (symbol != "-" || !s.wantsOperand || s.last(0).symbol == "-") {
		s.operators++
	}
	switch {
	case s.depth < 0:
		return unexpected(s.text, start, s.at, "; nothing is open for it to close")
	case s.depth > MaxNesting:
		return fmt.Errorf("brackets are nested more than %d deep", MaxNesting)
	case s.operators > MaxOperators:
		return fmt.Errorf("the expression has more than %d operators; use a list, as in x in (1, 2)", MaxOperators)
	}
	star := symbol == "*" && s.wantsOperand
	s.tokens, s.wantsOperand = append(s.tokens, token{symbol: symbol, start: start, end: s.at}), !star && !endingSymbols[symbol]
	return nil
}

func (s *scanner) operand() (*Node, error) {
	rest := s.text[s.at:]
	if body, size := variableAt(rest); size > 0 {
		s.at += size
		value, err := s.vars.resolve(body)
		return &Node{Value: value}, err
	}
	if number := numberShape.FindString(rest); number != "" {
		s.at += len(number)
		return numberNode(number)
	}
	if rest[0] == '\'' {
		return s.textLiteral()
	}
	name, err := s.name()
	if err != nil {
		return nil, err
	}
	kinds := map[string]metrics.Kind{"date": metrics.Date, "timestamp": metrics.Timestamp}
	if kind, ok := kinds[strings.ToLower(name.Name)]; ok && !name.Quoted && strings.HasPrefix(strings.TrimSpace(s.text[s.at:]), "'") {
		s.skipSpace()
		literal, err := s.textLiteral()
		if err == nil {
			literal.Value, err = metrics.ParseValue(literal.Value.String(), metrics.Type{Kind: kind})
		}
		return literal, err
	}
	if !strings.HasPrefix(s.text[s.at:], ".") {
		return name, nil
	}
	s.at++
	member, err := s.name()
	if err == nil {
		member.Qualifier = name
	}
	return member, err
}

func numberNode(text string) (*Node, error) {
	const mostExactDigits = 38
	if len(text) > longestNumber {
		return nil, fmt.Errorf("%.40s… has more than %d digits", text, longestNumber)
	}
	value, ok := metrics.NumberValue(text)
	if !ok {
		return nil, fmt.Errorf("%.40s is too large for a number", text)
	}
	if value.Type().Precision > mostExactDigits {
		value = value.As(metrics.FloatType)
	}
	return &Node{Value: value}, nil
}

func (s *scanner) textLiteral() (*Node, error) {
	text, err := s.quoted()
	if err != nil {
		return nil, err
	}
	// Filling in variables here would let a value add SQL.
	if function := s.last(1).operand; s.last(0).symbol == "(" && function != nil && spelling.Fold(function.Name) == "sql" {
		return &Node{Kind: SQL, Name: text}, nil
	}
	text, err = s.vars.Expand(text)
	return &Node{Value: metrics.TextValue(text)}, err
}

func (s *scanner) name() (*Node, error) {
	rest := s.text[s.at:]
	if strings.HasPrefix(rest, `"`) {
		name, err := s.quoted()
		if err == nil {
			name, err = s.vars.Expand(name)
		}
		return &Node{Kind: Name, Name: name, Quoted: true}, err
	}
	word := wordShape.FindString(rest)
	if word == "" {
		first := string(append([]rune(rest[:min(len(rest), 4)]), ' ')[0])
		hints := map[string]string{
			"`": `; names go in "double quotes"`, "[": "; lists go in round brackets", "&": "; write and", "|": "; write or", "!": "; write not",
			":": "; convert with to_number(), to_text() or to_date(), or use sql('...')", "^": "; write power(x, y)",
			"‘": "; text goes in straight 'quotes'", "“": `; names go in straight "quotes"`,
		}
		return nil, unexpected(s.text, s.at, min(s.at+len(first), len(s.text)), hints[first])
	}
	s.at += len(word)
	return &Node{Kind: Name, Name: word}, nil
}

// quoted reads up to the closing quote. A doubled quote stands for one.
func (s *scanner) quoted() (string, error) {
	quote := s.text[s.at : s.at+1]
	end := closingQuote(s.text[s.at:], false)
	if end < 0 {
		return "", unexpected(s.text, s.at, s.at+1, "; the quote is not closed")
	}
	inside := s.text[s.at+1 : s.at+end]
	s.at += end + 1
	return strings.ReplaceAll(inside, quote+quote, quote), nil
}

// closingQuote finds the quote that ends the quoted text at the start of text, or −1.
func closingQuote(text string, backslashes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case backslashes && text[i] == '\\', text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return i
		}
	}
	return -1
}

func unexpected(text string, start, end int, hint string) error {
	return fmt.Errorf("unexpected %.40q at character %d%s", text[start:end], len([]rune(text[:start]))+1, hint)
}
