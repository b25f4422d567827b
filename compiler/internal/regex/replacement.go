package regex

import (
	"fmt"
	"strings"

	"github.com/dave/jennifer/jen"

	rt "github.com/flumec/flumec/runtime/regex"
)

const runtimePath = "github.com/flumec/flumec/runtime/regex"

// ParseReplacement reads the replacement text of Java's Matcher.replaceAll.
// Its error is an *Error.
func (p *Pattern) ParseReplacement(text string) (rt.Replacement, error) {
	var parts rt.Replacement
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			parts = append(parts, rt.Part{Text: literal.String()})
			literal.Reset()
		}
	}
	for i := 0; i < len(text); {
		switch text[i] {
		case '\\':
			if i+1 == len(text) {
				return nil, &Error{Offset: i, Msg: "the replacement ends in a backslash that escapes nothing"}
			}
			literal.WriteByte(text[i+1])
			i += 2
		case '$':
			group, end, err := p.groupReference(text, i)
			if err != nil {
				return nil, err
			}
			flush()
			parts, i = append(parts, rt.Part{Group: group}), end
		default:
			literal.WriteByte(text[i])
			i++
		}
	}
	flush()
	return parts, nil
}

// groupReference reads the $n or ${name} at text[start].
func (p *Pattern) groupReference(text string, start int) (group, end int, err error) {
	end = start + 1
	if rest, ok := strings.CutPrefix(text[end:], "{"); ok {
		name, _, closed := strings.Cut(rest, "}")
		if !closed {
			return 0, 0, &Error{Offset: start, Msg: `"${" has no closing "}"`}
		}
		if group, ok = p.tree.Names[name]; !ok {
			return 0, 0, &Error{Offset: start, Msg: fmt.Sprintf("the pattern has no group named %q", name)}
		}
		return group, end + len(name) + 2, nil
	}
	if end == len(text) || !isDigit(rune(text[end])) {
		return 0, 0, &Error{Offset: start, Msg: `"$" must be followed by a group's number or {name}; put a backslash before it for a dollar sign`}
	}
	if group = int(text[end] - '0'); group > p.tree.Groups {
		return 0, 0, &Error{Offset: start, Msg: fmt.Sprintf("the pattern has no group %d", group)}
	}
	for end++; end < len(text) && isDigit(rune(text[end])); end++ {
		longer := group*10 + int(text[end]-'0')
		if longer > p.tree.Groups {
			break
		}
		group = longer
	}
	return group, end, nil
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// ReplacementCode returns r as a Go literal.
func ReplacementCode(r rt.Replacement) jen.Code {
	return jen.Qual(runtimePath, "Replacement").ValuesFunc(func(g *jen.Group) {
		for _, p := range r {
			if p.Text != "" {
				g.Values(jen.Id("Text").Op(":").Lit(p.Text))
			} else {
				g.Values(jen.Id("Group").Op(":").Lit(p.Group))
			}
		}
	})
}
