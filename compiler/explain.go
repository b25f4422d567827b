package compiler

import (
	"io"

	"github.com/flumec/flumec/compiler/internal/explain"
)

// Explain writes the agent's flow, the settings in effect, and where events could be
// lost. The format is text, json, or mermaid for the flow alone. It hides secrets.
func (p *Program) Explain(w io.Writer, format string) error {
	switch d := explain.Describe(p.agent, p.entries); format {
	case "text":
		return d.WriteText(w)
	case "json":
		return d.WriteJSON(w)
	case "mermaid":
		return d.WriteMermaid(w)
	}
	return badOption(format, []string{"text", "json", "mermaid"}, "unknown format %q")
}
