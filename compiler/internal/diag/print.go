package diag

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// An excerpt shows this many characters on each side of where its span starts.
const (
	shownBefore = 100
	shownAfter  = 120
)

// Severity returns "error" or "warning".
func (d *Diagnostic) Severity() string {
	if d.Warning == "" {
		return "error"
	}
	return "warning"
}

// String returns the diagnostic as it is printed, with its source lines.
func (d *Diagnostic) String() string {
	var out strings.Builder
	text := d.Text
	if d.Warning != "" {
		text += " [" + string(d.Warning) + "]"
	}
	write(&out, d.Span, d.Severity(), text, d.Hint)
	for _, note := range d.Notes {
		write(&out, note.Span, "note", note.Text, "")
	}
	return out.String()
}

func write(out *strings.Builder, at Span, severity, text, hint string) {
	if at.File == nil {
		if hint != "" {
			text += "; " + hint
		}
		fmt.Fprintf(out, "flumec: %s: %s\n", severity, printable(text))
		return
	}
	fmt.Fprintf(out, "%s: %s: %s\n", printable(at.String()), severity, printable(text))

	line := at.File.Line(at.Line())
	start := min(at.Start, line.End)
	end := max(min(at.End, line.End), start)
	// What is cut here would not be shown, even with the character that the cut spoils.
	line.Start, line.End = max(line.Start, start-utf8.UTFMax*(shownBefore+1)), min(line.End, start+utf8.UTFMax*(shownAfter+1))
	end = min(end, line.End)
	before := []rune(printable(Span{at.File, line.Start, start}.shown()))
	marked := []rune(printable(Span{at.File, start, end}.shown()))
	rest := []rune(string(marked) + printable(Span{at.File, end, line.End}.shown()))
	if len(before) > shownBefore {
		before = append([]rune("..."), before[len(before)-shownBefore:]...)
	}
	if len(rest) > shownAfter {
		rest, marked = append(rest[:shownAfter], []rune("...")...), marked[:min(len(marked), shownAfter)]
	}
	underline := strings.Repeat(" ", columns(before)) + strings.Repeat("^", max(columns(marked), 1))
	if hint != "" {
		underline += " " + printable(hint)
	}
	fmt.Fprintf(out, "%5d | %s%s\n      | %s\n", at.Line(), string(before), string(rest), underline)
}

// printable keeps a file's text from moving the cursor or starting a line.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case !unicode.IsGraphic(r):
			return '\uFFFD'
		}
		return r
	}, s)
}

func columns(text []rune) (n int) {
	for _, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
		n++
	}
	return n
}
