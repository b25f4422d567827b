package resolve

import (
	"errors"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/charset"
	"github.com/flumec/flumec/compiler/internal/datetime"
	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/escape"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/regex"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/runtime/value/setting"
)

// conversion gives one setting its typed value.
type conversion struct {
	*keys
	*plan.Setting
	from   *value // nil for a default
	record *plan.Record
}

func (k *keys) convert(s *plan.Setting, v *value, r *plan.Record) {
	c, f := conversion{k, s, v, r}, s.Field
	if v != nil {
		c.advise()
	}
	switch {
	case f.Type == spec.Template:
		c.template()
	case f.Type == spec.FilePattern:
		c.filePattern()
	case f.Type.Plain() && s.Text.IsLate() && !f.Has(spec.Early):
		s.Value = s.Text
		c.checkFallback()
	default:
		text := s.Text.String()
		if v != nil {
			var ok bool
			if text, ok = k.early(s.Text, v.Entry); !ok {
				return
			}
		}
		if s.Text = plan.Literal(text); f.Type.Plain() {
			c.plain(text)
		} else {
			c.compiled(text)
		}
	}
}

// at returns the place of the byte at an offset in the setting's text.
func (c conversion) at(offset int) diag.Span {
	if c.from == nil || c.from.Value != c.Text.String() {
		return c.Span
	}
	return c.from.Within(offset, min(offset+1, len(c.from.Value)))
}

func parsePlain(f *spec.Field, text string) (plan.Value, error) {
	switch {
	case f.Type == spec.Bool:
		b, err := setting.Bool(text)
		return plan.Bool(b), err
	case f.Type == spec.Float:
		n, err := setting.Float(text)
		return plan.Float(n), err
	case f.Type == spec.List:
		return plan.List(setting.List(text, f.Sep)), nil
	case f.Type == spec.Duration:
		n, err := setting.Int(text, f.Min, f.Max)
		return plan.Duration(setting.Duration(n, f.TimeUnit())), err
	case f.Type != spec.String:
		n, err := setting.Int(text, f.Min, f.Max)
		return plan.Int(n), err
	case len(f.OneOf) > 0:
		choice, err := setting.OneOf(text, f.OneOf...)
		return plan.String(choice), err
	}
	return plan.String(text), nil
}

func (c conversion) plain(text string) {
	f := c.Field
	takesClass := slices.ContainsFunc(f.OneOf, func(one string) bool { return strings.HasPrefix(one, flumePackage) })
	if standIn, ok := c.Types[text]; ok && takesClass {
		text, c.Text = standIn, plan.Literal(standIn)
	}
	value, err := parsePlain(f, text)
	if list, ok := value.(plan.List); ok && len(list) == 0 {
		err = errors.New("lists nothing")
	}
	if err == nil {
		c.Value = value
		return
	}
	var d *diag.Diagnostic
	switch {
	case f.Type == spec.Bool:
		d = c.log.Warnf(diag.BadValue, c.Span, "%s is neither true nor false, and Flume reads it as false", c.Name).Fix("write true or false")
		c.Value, c.Text = value, plan.Literal("false")
	case f.Has(spec.Fallback):
		d = c.log.Warnf(diag.BadValue, c.Span, "%s %v, so the default of %s applies", c.Name, err, f.Default)
		if c.Given, c.Text = false, plan.Literal(f.Default); f.Default != "" {
			c.Value, _ = parsePlain(f, f.Default) // A test reads every default.
		}
	case takesClass && javaClass.MatchString(text):
		d = c.log.Errorf(c.Span, "%s is not one of Flume's classes for %s, and only a component that runs in Java can use another", text, c.Name).
			Fix("write %s, here or with --map '%s=CLASS'", strings.Join(f.OneOf, " or "), text).
			Note(diag.Span{}, "to run Flume's own source or sink in Java, pass --jar with the class's jar, and --jar with Flume's lib folder")
	default:
		d = c.log.Errorf(c.Span, "%s %v", c.Name, err)
	}
	if f.Unit != "" {
		d.Fix("write it in %s, with digits only", unitName(f.Unit))
	} else if f.Type == spec.Int || f.Type == spec.Int64 {
		d.Fix("write digits only")
	}
	if strings.Trim(text, "+-0123456789") == "" && len(f.OneOf) == 0 && f.Type != spec.Bool {
		d.Hint = ""
	}
	explainText(d.Suggest(text, f.OneOf), text)
}

func unitName(unit string) string {
	if name, ok := map[string]string{"ms": "milliseconds", "s": "seconds", "min": "minutes"}[unit]; ok {
		return name
	}
	return unit
}

// checkFallback checks the text after :- now, since it may be needed only on a bad day.
func (c conversion) checkFallback() {
	if len(c.Text) != 1 {
		return
	}
	if fallback := c.Text[0].Late.Fallback; len(fallback) > 0 && !fallback.IsLate() {
		if _, err := parsePlain(c.Field, setting.Trim(fallback.String())); err != nil {
			c.log.Errorf(c.Span, "the fallback for %s %v", c.Name, err)
		}
	}
}

// compiled reads the types that become code.
func (c conversion) compiled(text string) {
	switch f := c.Field; f.Type {
	case spec.Charset:
		if entry, ok := charset.Lookup(text); ok {
			c.Value = plan.Charset{Entry: entry}
		} else {
			explainText(c.log.Errorf(c.Span, "unknown charset %q", text).Suggest(text, charset.Names()), text)
		}
	case spec.Morphline:
		c.morphline(text)
	case spec.Matcher, spec.Searcher:
		use := regex.Find
		if f.Type == spec.Searcher {
			use = regex.Search
		} else if f.Has(spec.Whole) {
			use = regex.Whole
		}
		p := c.regex(text, 0)
		if p != nil && use == regex.Search && f.Has(spec.Whole) {
			modes := ""
			if f.Has(spec.DotAll) {
				modes = "s"
			}
			if noCase, _ := plan.As[plan.Bool](c.record.Get(f.NoCase)); noCase {
				modes += "i"
			}
			p = c.regex(`\A(?`+modes+`:`+text+`)\z`, 0)
		}
		if p != nil {
			c.Value = plan.Regex{Pattern: p, Use: use}
		}
	case spec.Replacement:
		if pattern, ok := plan.As[plan.Regex](c.record.Get(f.Of)); ok {
			with, err := pattern.ParseReplacement(text)
			if bad, ok := errors.AsType[*regex.Error](err); ok {
				c.log.Errorf(c.at(bad.Offset), "%s: %s", c.Name, bad.Msg)
			} else {
				c.Value = plan.Replacement(with)
			}
		}
	default:
		c.timePattern(text)
	}
}

// regex parses a pattern that begins at an offset in the setting's text.
func (c conversion) regex(text string, offset int) *regex.Pattern {
	p, err := regex.Parse(text)
	if bad, ok := errors.AsType[*regex.Error](err); ok {
		d := c.log.Errorf(c.at(offset+bad.Offset), "%s is not a valid regular expression: %s", c.Name, bad.Msg)
		switch {
		case strings.HasPrefix(text, "*"):
			d.Fix("this is no shell pattern: write .* for any text")
		case c.from != nil && len(c.from.Dropped) > 0:
			d.Fix(`a properties file drops a single backslash: write \\`)
		}
		return nil
	}
	return p
}

func (c conversion) timePattern(text string) {
	dialect := datetime.Joda
	if c.Field.Has(spec.Simple) {
		dialect = datetime.SimpleDateFormat
	}
	p, err := datetime.Parse(text, dialect)
	if err == nil {
		// Some letters work in only one direction, which generating finds out.
		generate := p.GenerateFormatter
		if c.Field.Type == spec.TimeParser {
			generate = p.GenerateParser
		}
		_, err = generate(jen.NewFile("trial"), "trial")
	}
	if bad, ok := errors.AsType[*datetime.Error](err); ok {
		c.log.Errorf(c.at(bad.Offset), "%s is not a valid %s pattern: %s", c.Name, dialect, bad.Msg)
		return
	}
	c.Value = plan.TimePattern{Pattern: p}
}

func (c conversion) template() {
	parts := make([]escape.Part, len(c.Text))
	for i, p := range c.Text {
		if parts[i].Text = p.Text; p.Late != nil {
			parts[i].Late = jen.Lit("")
		}
	}
	t, err := escape.Parse(parts)
	if bad, ok := errors.AsType[*escape.Error](err); ok {
		c.log.Errorf(c.at(bad.Offset), "%s: %s", c.Name, bad.Msg)
		return
	}
	for _, w := range t.Warnings() {
		c.log.Warnf(diag.UnknownEscape, c.at(w.Offset), "%s: %s", c.Name, w.Msg)
	}
	c.Value = plan.Template{Template: t}
}

// filePattern cuts the text at its last slash, into a folder and a pattern.
func (c conversion) filePattern() {
	text := slices.Clone(c.Text)
	last := len(text) - 1
	tail, slash := text[last].Text, strings.LastIndex(text[last].Text, "/")
	switch {
	case text[last].Late != nil || slash < 0 && last > 0:
		c.log.Errorf(c.Span, "the file name in %s is a regular expression that is compiled, so only the folder can be a late value", c.Name).
			Fix("end the value with a slash and the pattern, as in ${env:LOGS}/app.log")
		return
	case slash < 0 || slash == len(tail)-1:
		c.log.Errorf(c.Span, "%s needs a folder, a slash, and a pattern for the names of files", c.Name).Fix(`as in /var/log/app/.*\\.log`)
		return
	}
	name := tail[slash+1:]
	if text[last].Text = tail[:slash]; last == 0 && slash == 0 {
		text[last].Text = "/"
	}
	if p := c.regex(name, len(c.Text.String())-len(name)); p != nil {
		c.Value = plan.FilePattern{Dir: plan.Text(nil).Append(text...), Name: p, NameText: name}
	}
}
