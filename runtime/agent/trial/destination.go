package trial

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/value/zone"
)

// Destination is the settings with which a component names the place of an event.
// The component's directive "destination" says which of its fields they come from.
type Destination struct {
	Noun string // such as "topic"

	// The name is a template, or else plain text.
	Name      escape.Template
	PlainName string
	// File, if set, makes the name a folder.
	File escape.Template

	// These say how times are written.
	LocalClock bool
	Zone       string
	Round      bool
	Unit       string
	Every      int

	// With Override, an event's header replaces the name.
	Header   string
	Override bool
}

// namer names the place of an event.
type namer func(*event.Event) (string, error)

// suffix returns what follows the component's name in the output.
func (n namer) suffix(e *event.Event) string {
	if n == nil {
		return ""
	}
	place, err := n(e)
	if err != nil {
		place = "set aside: " + err.Error()
	}
	return ": " + shown([]byte(withoutPassword(place)))
}

// withoutPassword hides the password in text that has a scheme://user:password@host.
func withoutPassword(text string) string {
	before, rest, _ := strings.Cut(text, "://")
	authority, _, _ := strings.Cut(rest, "/")
	colon, at := strings.Index(authority, ":"), strings.LastIndex(authority, "@")
	if colon < 0 || at < colon {
		return text
	}
	return before + "://" + rest[:colon] + ":(hidden)" + rest[at:]
}

var roundUnits = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour}

// namer returns nil if d is nil.
func (d *Destination) namer() namer {
	if d == nil {
		return nil
	}
	isFolder := d.File.Prefix != "" || !d.File.IsConstant()
	options := escape.Options{UseLocalClock: d.LocalClock, SafePath: isFolder, RoundValue: d.Every}
	if d.Zone != "" {
		options.Zone = zone.LoadOrGMT(d.Zone, slog.Default())
	}
	if d.Round {
		options.RoundUnit = roundUnits[strings.ToLower(d.Unit)]
	}
	template := d.Name
	if d.PlainName != "" {
		template = escape.Text(d.PlainName)
	}
	name, file := template.Bind(options), d.File.Bind(options)

	return func(e *event.Event) (string, error) {
		if chosen, ok := e.Header(d.Header); ok && d.Override {
			return fmt.Sprintf("%s %s, from the header %s", d.Noun, chosen, d.Header), nil
		}
		place, err := name.Append([]byte(d.Noun+" "), e)
		if err != nil || !isFolder {
			return string(place), err
		}
		fileName, err := file.Append(nil, e)
		return strings.TrimSuffix(string(place), "/") + "/" + string(fileName), err
	}
}
