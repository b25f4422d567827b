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
// Their fields are those of the component's Config.
type Destination interface {
	bind() (namer, error)
}

var (
	_ Destination = Files{}
	_ Destination = Folder{}
	_ Destination = Kafka{}
	_ Destination = KafkaChannel{}
	_ Destination = Index{}
)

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

func expand(kind string, t escape.Template, options escape.Options) namer {
	x := t.Bind(options)
	return func(e *event.Event) (string, error) {
		text, err := x.Append(nil, e)
		return kind + string(text), err
	}
}

// Files is the hdfs sink.
type Files struct {
	Path, FilePrefix         escape.Template
	UseLocalTimeStamp, Round bool
	TimeZone, RoundUnit      string
	RoundValue               int
}

func (f Files) bind() (namer, error) {
	options := escape.Options{UseLocalClock: f.UseLocalTimeStamp, SafePath: true, RoundValue: f.RoundValue}
	if f.TimeZone != "" {
		options.Zone = zone.LoadOrGMT(f.TimeZone, slog.Default())
	}
	if f.Round {
		options.RoundUnit = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour}[strings.ToLower(f.RoundUnit)]
	}
	path, prefix := expand("path ", f.Path, options), expand("", f.FilePrefix, options)
	return func(e *event.Event) (string, error) {
		dir, err := path(e)
		if err != nil {
			return "", err
		}
		name, err := prefix(e)
		return strings.TrimSuffix(dir, "/") + "/" + name, err
	}, nil
}

// Folder is the file_roll sink.
type Folder struct{ Directory string }

func (f Folder) bind() (namer, error) {
	return expand("folder ", escape.Text(f.Directory), escape.Options{}), nil
}

// Kafka is the Kafka sink.
type Kafka struct {
	Topic              escape.Template
	AllowTopicOverride bool
	TopicHeader        string
}

func (k Kafka) bind() (namer, error) {
	topic := expand("topic ", k.Topic, escape.Options{})
	return func(e *event.Event) (string, error) {
		if name, ok := e.Header(k.TopicHeader); ok && k.AllowTopicOverride {
			return fmt.Sprintf("topic %s, from the header %s", name, k.TopicHeader), nil
		}
		return topic(e)
	}, nil
}

// KafkaChannel is the Kafka channel.
type KafkaChannel struct{ Topic string }

func (k KafkaChannel) bind() (namer, error) {
	return expand("topic ", escape.Text(k.Topic), escape.Options{}), nil
}

// Index is the Elasticsearch sink, without the date that it may add.
type Index struct{ IndexName escape.Template }

func (i Index) bind() (namer, error) { return expand("indexName ", i.IndexName, escape.Options{}), nil }
