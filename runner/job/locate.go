package job

import (
	"regexp"
	"strconv"
	"strings"
)

// spot is where a key or an item is in the file. The TOML library keeps that to itself.
type spot struct {
	line, offset int
	depth        int
	keys         map[string]*spot
	items        []*spot
}

// key returns a key's spot, or the table's own if it is not known.
func (s *spot) key(name string) *spot {
	if found, ok := s.keys[name]; ok {
		return found
	}
	return &spot{line: s.line, offset: s.offset}
}

func (s *spot) item(i int) *spot {
	if i < len(s.items) {
		return s.items[i]
	}
	return &spot{line: s.line, offset: s.offset}
}

// A quote that is not closed takes the rest, so that no text is scanned twice.
var tomlToken = regexp.MustCompile(`(?s)"""(?:[^\\]|\\.?)*?(?:"{3,5}|$)|'''.*?(?:'{3,5}|$)|"(?:[^"\\]|\\.)*"?|'[^']*'?|#[^\n]*|[\w-]+|[^ \t\r]`)

// locator walks the tokens of a document. Its spots are right as far as that is valid.
type locator struct {
	text  string
	token string
	here  spot
	// tooDeep is the line on which nesting passed its limit, or 0.
	tooDeep int
}

// child makes a spot here, inside another. Past the limit it ends the walk.
func (l *locator) child(parent *spot) *spot {
	if parent.depth >= maxDepth && l.tooDeep == 0 {
		l.tooDeep, l.text, l.token = l.here.line, l.text[:l.here.offset], ""
	}
	return &spot{line: l.here.line, offset: l.here.offset, depth: parent.depth + 1}
}

func (l *locator) advance() {
	l.here.line += strings.Count(l.token, "\n")
	l.here.offset += len(l.token)
	rest := l.text[l.here.offset:]
	l.token = ""
	if at := tomlToken.FindStringIndex(rest); at != nil {
		l.here.offset, l.token = l.here.offset+at[0], rest[at[0]:at[1]]
	}
}

func (l *locator) skipBlank() {
	for l.token == "\n" || l.token == "," || strings.HasPrefix(l.token, "#") {
		l.advance()
	}
}

func locate(text string) (root *spot, tooDeep int) {
	l, root := &locator{text: text, here: spot{line: 1}}, &spot{}
	l.advance()
	for table := root; l.token != ""; l.skipBlank() {
		if l.skipBlank(); l.token == "[" {
			table = l.header(root)
		} else if l.token != "" {
			l.pair(table)
		}
	}
	return root, l.tooDeep
}

func (l *locator) header(root *spot) *spot {
	l.advance()
	isList := l.token == "["
	if isList {
		l.advance()
	}
	table := l.path(root)
	if isList {
		table.items = append(table.items, l.child(table))
		table = table.items[len(table.items)-1]
	}
	for l.token == "]" {
		l.advance()
	}
	return table
}

// path follows a dotted key. On its way, a list of tables stands for its latest.
func (l *locator) path(at *spot) *spot {
	for {
		name, err := strconv.Unquote(l.token)
		if err != nil || l.token[0] == '\'' {
			name = strings.Trim(l.token, `'"`)
		}
		if at.keys == nil {
			at.keys = map[string]*spot{}
		}
		if at.keys[name] == nil {
			at.keys[name] = l.child(at)
		}
		at = at.keys[name]
		if l.advance(); l.token != "." {
			return at
		}
		if l.advance(); len(at.items) > 0 {
			at = at.items[len(at.items)-1]
		}
	}
}

func (l *locator) pair(table *spot) {
	at := l.path(table)
	l.advance() // =
	l.value(at)
}

func (l *locator) value(at *spot) {
	closer := map[string]string{"[": "]", "{": "}"}[l.token]
	if l.advance(); closer == "" {
		for l.token != "" && !strings.ContainsAny(l.token[:1], "\n,]}#") { // a number or a time is several tokens
			l.advance()
		}
		return
	}
	for l.skipBlank(); l.token != closer && l.token != ""; l.skipBlank() {
		if closer == "}" {
			l.pair(at)
		} else {
			at.items = append(at.items, l.child(at))
			l.value(at.items[len(at.items)-1])
		}
	}
	l.advance()
}
