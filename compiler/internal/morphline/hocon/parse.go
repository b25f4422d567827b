package hocon

import (
	"encoding/json"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flumec/flumec/compiler/internal/diag"
)

// Include returns the file that another one names.
type Include func(name string, from *diag.File) (*diag.File, error)

type parser struct {
	file     *diag.File
	pos      int
	depth    int
	include  Include
	included *int
	scope    []string // the path at which this file is included
	path     []string // of the value being read
}

// Parse returns the object of a file, for Resolve. An error is an *Error.
func Parse(file *diag.File, include Include) (root *Node, err error) {
	defer catch(&err)
	root = &Node{Kind: Object, Span: diag.Span{File: file}}
	(&parser{file: file, include: include, included: new(int)}).document(root)
	return root, nil
}

func (p *parser) rest() string { return p.file.Text[p.pos:] }

func (p *parser) from(start int) diag.Span { return diag.Span{File: p.file, Start: start, End: p.pos} }

func (p *parser) here() diag.Span {
	_, size := utf8.DecodeRuneInString(p.rest())
	return diag.Span{File: p.file, Start: p.pos, End: p.pos + size}
}

func (p *parser) at(prefix string) bool { return strings.HasPrefix(p.rest(), prefix) }

func (p *parser) accept(prefix string) bool {
	found := p.at(prefix)
	if found {
		p.pos += len(prefix)
	}
	return found
}

func isNewline(r rune) bool { return r == '\n' || r == '\r' }
func isBlank(r rune) bool   { return (unicode.IsSpace(r) || r == '\ufeff') && !isNewline(r) }

func (p *parser) takeWhile(keep func(rune) bool) string {
	rest := p.rest()
	taken := rest[:len(rest)-len(strings.TrimLeftFunc(rest, keep))]
	p.pos += len(taken)
	return taken
}

// skip passes blanks, comments and line ends, and reports whether a line ended.
func (p *parser) skip() (newline bool) {
	for {
		if p.takeWhile(isBlank); p.at("#") || p.at("//") {
			p.takeWhile(func(r rune) bool { return !isNewline(r) })
		}
		if p.takeWhile(isNewline) == "" {
			return newline
		}
		newline = true
	}
}

func (p *parser) unexpected(want string) {
	if p.rest() == "" {
		fail(p.here(), "", "the file ends where %s should be", want)
	}
	fail(p.here(), "text that holds any of "+reserved+" needs double quotes", "expected %s, not %q", want, p.here().Text())
}

func (p *parser) document(into *Node) {
	if p.skip(); p.at("{") {
		p.sequence("}", func() { p.field(into) })
	} else {
		p.sequence("", func() { p.field(into) })
	}
	if p.skip(); p.rest() != "" {
		p.unexpected("the end of the file")
	}
}

// sequence reads items from a bracket to its closer or, with none, to the end of the file.
func (p *parser) sequence(closer string, item func()) {
	opener := p.here()
	if p.depth++; p.depth > maxDepth {
		fail(opener, "", "this is nested more than %d deep", maxDepth)
	}
	p.pos += len(closer)
	for separated := true; ; {
		switch p.skip(); {
		case closer == "" && p.rest() == "", closer != "" && p.accept(closer):
			p.depth--
			return
		case p.rest() == "":
			fail(opener, "", "this has no %s to close it", closer)
		case !separated:
			p.unexpected("a comma or a new line")
		}
		item()
		separated = p.skip()
		separated = p.accept(",") || separated
	}
}

var includeStart = regexp.MustCompile(`^include\s+(?:(\w+)\(\s*)?"`)

func (p *parser) field(into *Node) {
	if m := includeStart.FindStringSubmatch(p.rest()); m != nil {
		p.inclusion(into, m)
		return
	}
	key, at := p.key()
	p.skip()
	appends := p.accept("+=")
	if !appends && !p.accept(":") && !p.accept("=") && !p.at("{") {
		p.unexpected(`":", "=" or "{" after the key`)
	}
	p.skip()
	outer := p.path
	p.path = append(slices.Clip(outer), key...)
	value := p.value()
	if appends {
		value = &Node{Kind: concatenation, Span: value.Span, Items: []*Node{
			{Kind: substitution, Span: at, path: p.path, optional: true}, {Kind: List, Span: value.Span, Items: []*Node{value}},
		}}
	}
	// A key that refers to itself means the value that it had until now.
	for _, part := range append([]*Node{value}, value.Items...) {
		if part.Kind == substitution && value.Kind != List && slices.Equal(part.path, p.path) {
			part.Items, part.path, part.scope = []*Node{into.Get(key[0])}, key[1:], nil
		}
	}
	p.path = outer
	into.setPath(key, at, value)
}

func (p *parser) inclusion(into *Node, m []string) {
	start := p.pos
	p.pos += len(m[0]) - 1
	name := p.quoted()
	if p.takeWhile(isBlank); m[1] != "" && !p.accept(")") {
		p.unexpected(`")"`)
	}
	if m[1] != "" && m[1] != "file" {
		fail(p.from(start), `write include "NAME", with the file beside this one`, "only a file can be included")
	}
	if *p.included++; *p.included > maxIncludes {
		fail(p.from(start), "does a file include itself?", "there are more than %d includes", maxIncludes)
	}
	file, err := p.include(name, p.file)
	if errors.Is(err, fs.ErrNotExist) && !strings.HasSuffix(name, ".conf") {
		if other, otherErr := p.include(name+".conf", p.file); otherErr == nil {
			file, err = other, nil
		}
	}
	if err != nil {
		fail(p.from(start), "copy it beside this file, or remove the line", "cannot include it: %v", err)
	}
	(&parser{file: file, depth: p.depth, include: p.include, included: p.included, scope: p.path, path: p.path}).document(into)
}

const reserved = "$\"{}[]:=,+#`^?!@*&\\"

// unquoted reads text up to a blank, a comment or a reserved character.
func (p *parser) unquoted() string {
	start := p.pos
	for p.rest() != "" && !p.at("//") {
		r, size := utf8.DecodeRuneInString(p.rest())
		if isBlank(r) || isNewline(r) || strings.ContainsRune(reserved, r) {
			break
		}
		p.pos += size
	}
	return p.from(start).Text()
}

func (p *parser) quoted() (text string) {
	start, opener := p.pos, p.here()
	if p.accept(`"""`) {
		end := strings.Index(p.rest(), `"""`)
		if end < 0 {
			fail(opener, "", `this has no """ to close it`)
		}
		p.pos += end
		p.takeWhile(func(r rune) bool { return r == '"' })
		return strings.ReplaceAll(p.file.Text[start+3:p.pos-3], "\r\n", "\n")
	}
	for p.pos++; !p.accept(`"`); p.pos++ {
		if p.at(`\`) && p.pos+1 < len(p.file.Text) {
			if p.pos++; strings.IndexByte(`"\/bfnrtu`, p.rest()[0]) < 0 {
				fail(p.here(), `write two backslashes, or put the text in """triple quotes"""`, `\%s is not an escape`, p.here().Text())
			}
		} else if p.rest() == "" || isNewline(rune(p.rest()[0])) {
			fail(opener, "", "this has no quote to close it on its line")
		}
	}
	if err := json.Unmarshal([]byte(p.from(start).Text()), &text); err != nil {
		fail(p.from(start), "", "this is not valid text: %v", err)
	}
	return text
}

// key reads names joined by dots.
func (p *parser) key() (path []string, at diag.Span) {
	start, path := p.pos, []string{""}
	for gap := ""; ; gap = p.takeWhile(isBlank) {
		var names []string
		if p.at(`"`) {
			names = []string{p.quoted()}
		} else if text := p.unquoted(); text != "" {
			names = strings.Split(text, ".")
		} else if at.File == nil {
			p.unexpected("a key")
		} else {
			return path, at
		}
		path[len(path)-1] += gap + names[0]
		if path, at = append(path, names[1:]...), p.from(start); len(path) > maxDepth {
			fail(at, "", "this is nested more than %d deep", maxDepth)
		}
	}
}

var number = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?`)

// value reads the values that stand side by side on a line.
func (p *parser) value() *Node {
	start, all := p.pos, &Node{Kind: concatenation}
	for gap := ""; ; gap = p.takeWhile(isBlank) {
		part := p.part()
		if part == nil {
			break
		}
		if gap != "" {
			all.Items = append(all.Items, &Node{Kind: space, Text: gap})
		}
		all.Items, all.Span = append(all.Items, part), p.from(start)
	}
	if all.Items == nil {
		p.unexpected("a value")
	} else if len(all.Items) == 1 {
		return all.Items[0]
	}
	return all
}

// part returns nil if no value begins here.
func (p *parser) part() *Node {
	start, n := p.pos, &Node{Kind: String}
	switch {
	case p.at("{"):
		n.Kind, n.Span = Object, p.here()
		p.sequence("}", func() { p.field(n) })
		return n
	case p.at("["):
		n.Kind, n.Span = List, p.here()
		p.sequence("]", func() { n.Items = append(n.Items, p.value()) })
		return n
	case p.at(`"`):
		n.Text = p.quoted()
	case p.accept("${"):
		n.Kind, n.optional, n.scope = substitution, p.accept("?"), p.scope
		p.takeWhile(isBlank)
		if n.path, _ = p.key(); !p.accept("}") {
			p.unexpected(`"}"`)
		}
	default:
		digits := number.FindString(p.rest())
		p.pos += len(digits)
		switch n.Text = digits + p.unquoted(); n.Text {
		case "":
			return nil
		case digits:
			n.Kind = Number
		case "true", "false":
			n.Kind = Bool
		case "null":
			n.Kind = Null
		}
	}
	n.Span = p.from(start)
	return n
}
