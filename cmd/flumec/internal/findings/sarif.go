package findings

import (
	"cmp"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec"
	"github.com/flumec/flumec/compiler"
)

// errorRule is the rule of every error, since only warnings have names.
const errorRule = "error"

// The parts of SARIF 2.1.0 that a report needs.
type (
	sarifLog struct {
		Schema  string `json:"$schema"`
		Version string `json:"version"`
		Runs    []run  `json:"runs"`
	}
	run struct {
		Tool       tool     `json:"tool"`
		ColumnKind string   `json:"columnKind"`
		Results    []result `json:"results"`
	}
	tool struct {
		Driver driver `json:"driver"`
	}
	driver struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Rules   []rule `json:"rules"`
	}
	rule struct {
		ID          string  `json:"id"`
		Description message `json:"shortDescription"`
	}
	message struct {
		Text string `json:"text"`
	}
	result struct {
		Rule      string     `json:"ruleId"`
		Level     string     `json:"level"`
		Message   message    `json:"message"`
		Locations []location `json:"locations,omitempty"`
		Related   []location `json:"relatedLocations,omitempty"`
	}
	location struct {
		ID       int      `json:"id,omitempty"`
		Physical physical `json:"physicalLocation,omitzero"`
		Message  message  `json:"message,omitzero"`
	}
	physical struct {
		Artifact artifact `json:"artifactLocation"`
		Region   region   `json:"region"`
	}
	artifact struct {
		URI string `json:"uri"`
	}
	region struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine,omitempty"`
		EndColumn   int `json:"endColumn,omitempty"`
	}
)

// bracket matches the backslashes before it too, since they would undo its escape.
var bracket = regexp.MustCompile(`(\\*)([\[\]])`)

// plainText escapes what SARIF would take for a link, [text](target), or a placeholder, {0}.
func plainText(text string) message {
	text = bracket.ReplaceAllString(text, `$1$1\$2`)
	return message{strings.NewReplacer("{", "{{", "}", "}}").Replace(text)}
}

func writeSARIF(w io.Writer, report *compiler.Report) error {
	about := compiler.Warnings()
	about[errorRule] = "A mistake that keeps the agent from being built"
	r := run{Tool: tool{driver{Name: "flumec", Version: flumec.Version}}, ColumnKind: "unicodeCodePoints", Results: []result{}}
	for _, name := range slices.Sorted(maps.Keys(about)) {
		r.Tool.Driver.Rules = append(r.Tool.Driver.Rules, rule{name, plainText(about[name])})
	}
	for _, d := range report.Diagnostics {
		found := result{Rule: cmp.Or(d.Warning, errorRule), Level: severity(d), Message: plainText(withFix(d))}
		if d.Start.File != "" {
			found.Locations = []location{{Physical: locate(d.Start, d.End)}}
		}
		for i, n := range d.Notes {
			found.Related = append(found.Related, location{i + 1, locate(n.Start, compiler.Position{}), plainText(n.Message)})
		}
		r.Results = append(r.Results, found)
	}
	return encode(w, sarifLog{"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []run{r}})
}

func locate(start, end compiler.Position) physical {
	if start.File == "" {
		return physical{}
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(start.File))}
	if filepath.IsAbs(start.File) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return physical{artifact{uri.String()}, region{start.Line, start.Column, end.Line, end.Column}}
}
