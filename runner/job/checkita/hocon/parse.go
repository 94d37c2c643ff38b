package hocon

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks"
)

// form is how a node was written.
type form uint8

const (
	null form = iota
	text
	space // between the parts of a concatenation
	list
	object
	substitution
	concatenation
	override // parts[1] was set where parts[0] had been
)

// node is a value whose substitutions are yet to be made.
type node struct {
	form   form
	place  checks.Place
	text   string
	parts  []*node
	keys   []string
	fields map[string]*node

	// A substitution looks for its path under scope, where its file was included, and then from the root.
	path, scope []string
	optional    bool
	ofItself    bool

	busy, resolved bool
	value          *Value
}

// set gives an object's key a value. Objects merge, and any other value replaces the old one unless it may refer to it.
func (n *node) set(key string, value *node) {
	switch old := n.fields[key]; {
	case old == nil:
		n.keys = append(n.keys, key)
	case old.form == object && value.form == object:
		old.setAll(value)
		return
	case value.form >= object:
		value = &node{form: override, place: value.place, parts: []*node{old, value}}
	}
	n.fields[key] = value
}

func (n *node) setAll(from *node) {
	for _, key := range from.keys {
		n.set(key, from.fields[key])
	}
}

// cursor is a position in one file.
type cursor struct {
	place checks.Place
	rest  string
	scope []string
}

// parser stops at its first error, by taking the rest of the text to be empty.
type parser struct {
	cursor
	depth, size int
	err         error
}

var (
	blanks     = regexp.MustCompile(`^[\t\v\f\p{Z}\x{feff}]+`)
	gaps       = regexp.MustCompile(`^(?:[\t\n\v\f\p{Z}\x{feff}]+|(?:#|//)[^\n]*)+`)
	unquoted   = regexp.MustCompile(`^(?:-?[0-9.]+[eE]\+[0-9]+|/|[^/$"{}\[\]:=,+#^?!@*&\\\x60\s\v\p{Z}\x{feff}]+)`)
	quoted     = regexp.MustCompile(`^"(?:[^"\\\n]|\\.)*"`)
	triple     = regexp.MustCompile(`(?s)^""".*?"{3,}`)
	separator  = regexp.MustCompile(`^(?:[:=]|\+=)`)
	opensValue = regexp.MustCompile(`^\$\{\??`)
	inclusion  = regexp.MustCompile(`^include\s+(?:(?:required|file|url|classpath)\(\s*)*"[^"\n]*"(?:[ \t]*\))*`)
)

func (p *parser) fail(at checks.Place, format string, args ...any) {
	if p.rest = ""; p.err == nil {
		p.err = at.Errorf(format, args...)
	}
}

func (p *parser) take(shape *regexp.Regexp) string {
	taken := shape.FindString(p.rest)
	p.rest, p.place.Line = p.rest[len(taken):], p.place.Line+strings.Count(taken, "\n")
	return taken
}

func (p *parser) accept(symbol string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, symbol)
	return found
}

// unexpected quotes one character only, as the line may hold a password.
func (p *parser) unexpected(wanted string) {
	for _, r := range p.rest {
		p.fail(p.place, "%s is expected, not %q; text with such a character goes in \"quotes\"", wanted, r)
		break
	}
	p.fail(p.place, "%s is expected, but the file ends", wanted)
}

func (p *parser) document(path, content string, scope []string) *node {
	content, err := clean(path, content)
	p.cursor = cursor{checks.Place{File: path, Line: 1}, content, scope}
	if p.size += len(content); p.size > MaxSize {
		p.fail(checks.Place{File: path}, "the job is larger than %d MB", MaxSize>>20)
	} else if err != nil {
		p.fail(checks.Place{}, "%w", err)
	}
	closer := ""
	if p.take(gaps); p.accept("{") {
		closer = "}"
	}
	root := p.object(scope, closer)
	if p.take(gaps); p.rest != "" {
		p.unexpected("the end of the file")
	}
	return root
}

// members reads what commas or line ends separate, up to the closer or, if that is empty, the end of the file.
func (p *parser) members(closer string, member func()) {
	opened := p.place
	if p.depth++; p.depth > maxNesting {
		p.fail(opened, "brackets or includes are nested more than %d deep", maxNesting)
	}
	defer func() { p.depth-- }()
	for separated := true; ; {
		switch p.take(gaps); {
		case p.rest == "" && closer != "":
			p.fail(opened, "the bracket that opens here has no closing %s", closer)
			return
		case p.rest == "", closer != "" && p.accept(closer):
			return
		case !separated:
			p.unexpected("a comma or a new line")
		}
		member()
		onNewLine := strings.Contains(p.take(gaps), "\n")
		separated = p.accept(",") || onNewLine
	}
}

func (p *parser) object(path []string, closer string) *node {
	n := &node{form: object, place: p.place, fields: map[string]*node{}}
	p.members(closer, func() {
		if at, statement := p.place, p.take(inclusion); statement != "" {
			n.setAll(p.include(at, statement, path))
		} else {
			p.field(n, path)
		}
	})
	return n
}

// include takes no file to be optional, as a job that has lost some of its checks would pass.
func (p *parser) include(at checks.Place, statement string, path []string) *node {
	parts := strings.Split(statement, `"`)
	if strings.Contains(parts[0], "url") || strings.Contains(parts[0], "classpath") || strings.Contains(parts[1], "://") {
		p.fail(at, "only a file can be included")
		return &node{}
	}
	file := parts[1]
	if !filepath.IsAbs(file) {
		file = filepath.Join(filepath.Dir(at.File), file)
	}
	if filepath.Ext(file) == "" {
		file += ".conf"
	}
	content, err := readFile(file)
	if err != nil {
		p.fail(at, "%w", err)
		return &node{}
	}
	outer := p.cursor
	included := p.document(file, content, path)
	if p.err == nil {
		p.cursor = outer
	}
	return included
}

func (p *parser) field(into *node, outer []string) {
	at, key := p.place, p.path()
	path := slices.Concat(outer, key)
	p.take(gaps)
	how := p.take(separator)
	if how == "" && !strings.HasPrefix(p.rest, "{") {
		p.fail(at, "a key needs a : or = and a value; text with a comma goes in \"quotes\"")
	}
	p.take(gaps)
	value := p.value(path)
	if how == "+=" {
		earlier := &node{form: substitution, place: at, path: path, optional: true, ofItself: true}
		value = &node{form: concatenation, parts: []*node{earlier, {form: list, place: at, parts: []*node{value}}}}
	}
	value.place = at
	for _, name := range slices.Backward(key[1:]) {
		value = &node{form: object, place: at, keys: []string{name}, fields: map[string]*node{name: value}}
	}
	into.set(key[0], value)
}

// path reads a key such as a."b.c".
func (p *parser) path() []string {
	var whole strings.Builder // with NUL, which no text holds, between its parts
	for start := len(p.rest); ; {
		between := p.take(blanks)
		piece, isQuoted, found := p.piece()
		if !found {
			if len(p.rest)+len(between) == start {
				p.unexpected("a key")
			}
			break
		}
		if !isQuoted {
			piece = strings.ReplaceAll(piece, ".", "\x00")
		}
		if whole.Len() > 0 {
			whole.WriteString(between)
		}
		whole.WriteString(piece)
	}
	parts := strings.Split(whole.String(), "\x00")
	if len(parts) > maxNesting {
		p.fail(p.place, "a key has more than %d parts", maxNesting)
	}
	return parts
}

// piece reads a run of text.
func (p *parser) piece() (piece string, isQuoted, found bool) {
	at := p.place
	switch {
	case strings.HasPrefix(p.rest, "//"):
		return "", false, false
	case strings.HasPrefix(p.rest, `"""`):
		if piece = p.take(triple); piece == "" {
			p.fail(at, `the """ that opens here is not closed`)
			return "", false, false
		}
		return piece[3 : len(piece)-3], true, true
	case strings.HasPrefix(p.rest, `"`):
		literal := strings.ReplaceAll(p.take(quoted), "\t", `\t`)
		if literal == "" {
			p.fail(at, `a quote is not closed; text of several lines goes in """three quotes"""`)
		} else if json.Unmarshal([]byte(literal), &piece) != nil || strings.ContainsRune(piece, 0) {
			p.fail(at, `a text has an escape that is not allowed; to keep backslashes, put it in """three quotes"""`)
		}
		return piece, true, p.err == nil
	}
	piece = p.take(unquoted)
	return piece, false, piece != ""
}

// value reads all that stands on one line, which is a concatenation if it is more than one thing.
func (p *parser) value(path []string) *node {
	n := &node{form: concatenation, place: p.place}
	for between := ""; ; between = p.take(blanks) {
		part := p.part(path)
		if part == nil {
			break
		}
		if between != "" {
			n.parts = append(n.parts, &node{form: space, text: between})
		}
		n.parts = append(n.parts, part)
	}
	switch {
	case len(n.parts) == 0:
		p.unexpected("a value")
	case len(n.parts) == 1:
		return n.parts[0]
	case slices.ContainsFunc(n.parts, func(part *node) bool { return part.form == object }):
		return p.layered(n)
	}
	return n
}

// layered makes overrides of objects that follow each other, so that their fields can refer to each other.
func (p *parser) layered(n *node) *node {
	holder := &node{fields: map[string]*node{}}
	for _, part := range n.parts {
		if part.form >= object {
			holder.set("", part)
		} else if part.form != space {
			p.fail(n.place, "an object is joined with a text or a list; a comma may be missing")
		}
	}
	return holder.fields[""]
}

// part returns nil where no value starts.
func (p *parser) part(path []string) *node {
	n := &node{place: p.place}
	switch {
	case p.accept("{"):
		return p.object(path, "}")
	case p.accept("["):
		n.form = list
		p.members("]", func() { n.parts = append(n.parts, p.value(append(slices.Clip(path), "[]"))) })
	case opensValue.MatchString(p.rest):
		n.form, n.optional, n.scope = substitution, p.take(opensValue) == "${?", p.scope
		if n.path = p.path(); !p.accept("}") {
			p.unexpected("the } of a substitution")
		}
		n.ofItself = slices.Equal(slices.Concat(n.scope, n.path), path)
	default:
		piece, isQuoted, found := p.piece()
		if !found {
			return nil
		}
		if n.text = piece; isQuoted || piece != "null" {
			n.form = text
		}
	}
	return n
}
