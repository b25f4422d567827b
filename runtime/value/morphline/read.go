package morphline

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/flumec/flumec/runtime/charset"
)

var errNotBytes = errors.New("_attachment_body is not bytes, so it cannot be read")

// attachment returns the bytes to read, and the record that each new one starts as.
// With MIME types, of which either half may be *, the record must have one of them.
func attachment(r *Record, mimeTypes [][2]string) (body []byte, template *Record, ok bool) {
	v, ok := r.first(Body)
	if !ok || mimeTypes != nil && !hasType(r, mimeTypes) {
		return nil, nil, false
	} else if v.Kind != Bytes {
		return nil, nil, r.Raise(errNotBytes)
	}
	template = r.Copy()
	template.Fields = slices.DeleteFunc(template.Fields, func(f Field) bool {
		return f.Name == Body || f.Name == mimeType || f.Name == charsetName || f.Name == fileName
	})
	return v.Data, template, true
}

func hasType(r *Record, mimeTypes [][2]string) bool {
	v, ok := r.first(mimeType)
	base, _, _ := bytes.Cut(v.Data, []byte(";"))
	major, minor, _ := bytes.Cut(bytes.TrimSpace(base), []byte("/"))
	return ok && slices.ContainsFunc(mimeTypes, func(t [2]string) bool {
		return (t[0] == "*" || bytes.EqualFold(major, []byte(t[0]))) && (t[1] == "*" || bytes.EqualFold(minor, []byte(t[1])))
	})
}

// pass gives next a copy of r with more fields, and then frees the records that next made.
func (r *Record) pass(next Step, fields ...Field) bool {
	used := r.run.used
	c := r.Copy()
	for _, f := range fields {
		c.add(f.Name, f.Value)
	}
	ok := !r.Raised() && next(c)
	r.run.used = used
	return ok
}

// ReadLine is the command readLine.
type ReadLine struct {
	MIMETypes       [][2]string
	Charset         *charset.Charset // nil if the record names it
	IgnoreFirstLine bool
	CommentPrefix   string
}

// Each runs next for each line.
func (c *ReadLine) Each(r *Record, next Step) bool {
	text, template, ok := attachment(r, c.MIMETypes)
	if !ok {
		return false
	}
	encoding, err := c.encoding(r)
	if err != nil {
		return r.Raise(err)
	} else if !encoding.IsUTF8() {
		text, _ = encoding.AppendDecode(r.run.scratch[:0], text, charset.Replace) // Only Fail fails.
		text = r.run.keep(text)
	}
	template.remove("message")
	ends := "\r\n"
	if bytes.IndexByte(text, '\r') < 0 {
		ends = "\n" // One byte is far quicker to find.
	}
	for skip := c.IgnoreFirstLine; len(text) > 0; skip = false {
		line := text
		if end := bytes.IndexAny(text, ends); end >= 0 {
			line, text = text[:end], text[end+1:]
		} else {
			text = nil
		}
		if skip || len(line) == 0 || c.CommentPrefix != "" && bytes.HasPrefix(line, []byte(c.CommentPrefix)) {
			continue
		}
		if !template.pass(next, Field{"message", Value{Text, line}}) {
			return false
		}
	}
	return true
}

var common = []charset.Charset{charset.UTF8(), charset.Latin1(), charset.ASCII(), charset.UTF16(), charset.UTF16BE(), charset.UTF16LE()}

func (c *ReadLine) encoding(r *Record) (charset.Charset, error) {
	if c.Charset != nil {
		return *c.Charset, nil
	}
	name, _ := r.first(charsetName)
	for _, encoding := range common {
		if bytes.EqualFold(name.Data, []byte(encoding.Name())) {
			return encoding, nil
		}
	}
	return charset.Charset{}, fmt.Errorf("readLine has no charset, and %s is %.40q rather than one of %v", charsetName, name.Data, common)
}

// TryRules is the command tryRules.
type TryRules struct {
	Catch, Throw, Copy bool
}

var errNoRule = errors.New("no rule of tryRules succeeded")

// Try runs the rules, each of which leads on to the rest of the morphline, until one succeeds.
func (c *TryRules) Try(r *Record, rules ...Step) bool {
	for _, rule := range rules {
		if c.Copy && r.pass(rule) || !c.Copy && rule(r) {
			return true
		}
		if r.Raised() && !c.Catch {
			return false
		}
		r.run.raised = nil
	}
	return c.Throw && r.Raise(errNoRule)
}

// Succeed is the end of a condition.
func Succeed(*Record) bool { return true }
