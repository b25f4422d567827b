package resolve

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/runtime/value/setting"
)

const (
	wideSeparators = "＝："
	wideAdvice     = "the = must be a plain one, not the wide form"
)

var (
	trailingComment = regexp.MustCompile(`\s(#|//\s).*`)
	variableName    = regexp.MustCompile(`^\$\{[\w.]+\}$`)
)

func isQuoted(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	return utf8.RuneCountInString(text) > 2 && (strings.ContainsRune(`"'`, first) && first == last || first == '“' && last == '”')
}

// explainText names the usual causes of a value that looks right and is not.
func explainText(d *diag.Diagnostic, text string) {
	switch {
	case trailingComment.MatchString(text):
		d.Fix("a comment after a value is part of the value: move it to a line of its own")
	case strings.IndexAny(text, wideSeparators) == 0:
		d.Fix(wideAdvice)
	case variableName.MatchString(text):
		d.Fix("no key supplies %s", text)
	case isQuoted(text):
		d.Fix("quotes are part of the value: remove them")
	case strings.HasSuffix(text, ";") || strings.HasSuffix(text, ","):
		d.Fix("remove the %q at the end", text[len(text)-1:])
	}
}

// advise warns of what is valid but seldom meant in a value that the file gives.
func (c conversion) advise() {
	f, v := c.Field, c.from
	if f.Has(spec.Secret) {
		if holdsLiteral(c.Text) {
			v.ValueSpan.Hide()
			c.log.Warnf(diag.LiteralSecret, c.Span, "%s is a secret, and will be in the binary", c.Name).Fix("write ${env:NAME}, or use a config filter")
		}
		return
	}
	// The check of a JDBC URL has advice of its own. A value that also picks a component is read twice.
	text := c.Text.String()
	isJDBC := strings.HasPrefix(strings.ToLower(text), "jdbc:")
	if isJDBC && props.SecretsIn(text) != nil {
		v.ValueSpan.Hide()
	}
	if f.Pick == nil && !isJDBC && strings.Contains(text, "://") && props.SecretsIn(text) != nil {
		c.log.Warnf(diag.LiteralSecret, c.Span, "%s holds a password, which will be in the binary", c.Name).Fix("write ${env:NAME} in its place")
	}
	isPattern := f.Type == spec.Matcher || f.Type == spec.Searcher || f.Type == spec.FilePattern
	for _, at := range v.Dropped {
		r, _ := utf8.DecodeLastRuneInString(at.Text())
		if unicode.IsLetter(r) || unicode.IsDigit(r) || isPattern && strings.ContainsRune(`.^$|?*+()[]{}`, r) || f.Type == spec.Replacement && r == '$' {
			d := c.log.Warnf(diag.LostBackslash, at, `a properties file drops this backslash, so \%c is read as %[1]c`, r).Fix(`write \\%c to keep it`, r)
			if r == '.' && strings.HasPrefix(at.File.Text[at.End:], "*") {
				d.Fix("remove it: .* is any text") // Kept, it would match only dots.
			}
			break
		}
	}
	if !f.Has(spec.Shell) && !c.BareEnvironment {
		c.adviseReferences()
	}

	isText := f.Type == spec.String && len(f.OneOf) == 0 || f.Type == spec.List && !f.Has(spec.Early) || f.Type == spec.Template || isPattern
	if !isText {
		return // Anything else that is wrong gets its own message.
	}
	if at := strings.IndexFunc(v.ValueSpan.Text(), func(r rune) bool { return r > unicode.MaxASCII && r != '\u3000' && setting.IsBlank(r) }); at >= 0 && f.Type != spec.List {
		r, size := utf8.DecodeRuneInString(v.ValueSpan.Text()[at:])
		span := v.ValueSpan
		span.Start, span.End = span.Start+at, span.Start+at+size
		c.log.Warnf(diag.InvisibleCharacter, span, "%s holds %U, which is not a plain space", c.Name, r).Fix(`retype it, or write \u%04x if it is meant`, r)
	}
	if strings.IndexAny(v.Value, wideSeparators) == 0 && !strings.ContainsAny(v.KeySpan.File.Text[v.KeySpan.End:v.ValueSpan.Start], "=:") {
		c.log.Warnf(diag.BadValue, v.Within(0, len("＝")), "this is part of the value of %s", c.Name).Fix(wideAdvice)
	}
	if f.Has(spec.Shell) {
		return
	}
	if at := trailingComment.FindStringIndex(v.Value); at != nil && !isPattern {
		c.log.Warnf(diag.InlineComment, v.Within(at[0]+1, at[1]), "this is part of the value of %s, not a comment", c.Name).Fix("move it to a line of its own")
	} else if isQuoted(v.Value) && !isPattern && !f.Has(spec.Quoted) {
		c.log.Warnf(diag.QuotedValue, c.Span, "the quotes are part of the value of %s", c.Name).Fix("remove them")
	}
}

// holdsLiteral reports whether text, or a fallback or key that it may come to, has no late value.
func holdsLiteral(text plan.Text) bool {
	return !text.IsLate() || slices.ContainsFunc(text, func(p plan.Part) bool {
		if p.Late == nil {
			return false
		}
		isLiteral := func(t plan.Text) bool { return len(t) > 0 && holdsLiteral(t) }
		return isLiteral(p.Late.Fallback) || slices.ContainsFunc(p.Late.Choices, func(c plan.Choice) bool { return isLiteral(c.Value) })
	})
}

func (c conversion) adviseReferences() {
	for _, p := range c.Text {
		if p.Late == nil || p.Late.Origin != plan.Bare || p.Late.Fallback != nil {
			continue
		}
		d := c.log.Warnf(diag.UnresolvedReference, find(c.from.Entry, p.Text), "no key or config filter supplies %s", p.Text)
		if variableName.MatchString(p.Text) {
			d.Fix("write ${env:%s} for the environment variable", p.Late.Name)
		} else {
			d.Fix("a reference is ${key}, ${env:NAME}, ${sys:name} or ${filter['key']}; write $${ for plain text")
		}
	}
}
