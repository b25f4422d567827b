// Package findings writes a report in the formats that programs read.
package findings

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/compiler"
)

// Formats holds the function that writes each format, by name.
var Formats = map[string]func(io.Writer, *compiler.Report) error{"json": writeJSON, "sarif": writeSARIF, "github": writeGitHub}

func severity(d compiler.Diagnostic) string {
	if d.Warning == "" {
		return "error"
	}
	return "warning"
}

// withFix returns the message, for formats that have no place for the fix.
func withFix(d compiler.Diagnostic) string {
	if d.Fix == "" {
		return d.Message
	}
	return d.Message + "; " + d.Fix
}

func encode[T any](w io.Writer, document T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

func writeJSON(w io.Writer, report *compiler.Report) error {
	type place struct {
		File   string `json:"file,omitempty"`
		Line   int    `json:"line,omitempty"`
		Column int    `json:"column,omitempty"`
	}
	type note struct {
		place
		Message string `json:"message"`
	}
	type diagnostic struct {
		Severity string `json:"severity"`
		Name     string `json:"name,omitempty"`
		place
		EndLine   int    `json:"endLine,omitempty"`
		EndColumn int    `json:"endColumn,omitempty"`
		Message   string `json:"message"`
		Fix       string `json:"fix,omitempty"`
		Notes     []note `json:"notes,omitempty"`
	}
	all := []diagnostic{}
	for _, d := range report.Diagnostics {
		out := diagnostic{severity(d), d.Warning, place(d.Start), d.End.Line, d.End.Column, d.Message, d.Fix, nil}
		for _, n := range d.Notes {
			out.Notes = append(out.Notes, note{place(n.Start), n.Message})
		}
		all = append(all, out)
	}
	return encode(w, struct {
		Version     int          `json:"version"`
		Errors      int          `json:"errors"`
		Warnings    int          `json:"warnings"`
		Diagnostics []diagnostic `json:"diagnostics"`
	}{1, report.Errors, report.Warnings, all})
}

// With these escapes, a file's text cannot begin a workflow command of its own.
var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func writeGitHub(w io.Writer, report *compiler.Report) error {
	for _, d := range report.Diagnostics {
		properties := "title=" + strings.TrimSpace("flumec "+d.Warning)
		if d.Start.File != "" {
			file := escapeProperty.Replace(filepath.ToSlash(filepath.Clean(d.Start.File)))
			properties += fmt.Sprintf(",file=%s,line=%d,endLine=%d", file, d.Start.Line, d.End.Line)
			if d.Start.Line == d.End.Line { // GitHub takes no columns for several lines.
				properties += fmt.Sprintf(",col=%d,endColumn=%d", d.Start.Column, d.End.Column)
			}
		}
		message := withFix(d)
		for _, n := range d.Notes {
			message += fmt.Sprintf("\n%s:%d: %s", n.Start.File, n.Start.Line, n.Message)
		}
		if _, err := fmt.Fprintf(w, "::%s %s::%s\n", severity(d), properties, escapeMessage.Replace(message)); err != nil {
			return err
		}
	}
	return nil
}
