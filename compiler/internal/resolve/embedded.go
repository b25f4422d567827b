package resolve

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/runtime/value/setting"
)

// embeddedAgent is the name of an agent in Flume's embedded form, which gives none.
const embeddedAgent = "embedded"

// isEmbedded reports whether entries have the keys of Flume's embedded agent.
func isEmbedded(entries []*props.Entry) bool {
	return slices.ContainsFunc(entries, func(e *props.Entry) bool { return e.Key == "channel.type" || e.Key == sinks }) &&
		!slices.ContainsFunc(entries, func(e *props.Entry) bool { p := cut(e.Key); return p.list == channels && p.component == "" })
}

// fromEmbedded returns the entries of the ordinary agent that those keys stand for.
func fromEmbedded(entries []*props.Entry, agent string, log *diag.Log) (all []*props.Entry) {
	find := func(key string) *props.Entry {
		for _, e := range slices.Backward(entries) {
			if e.Key == key {
				return e
			}
		}
		return nil
	}
	imply := func(key, value string, like *props.Entry) {
		all = append(all, &props.Entry{Key: agent + "." + key, Value: value, KeySpan: like.KeySpan, ValueSpan: like.ValueSpan})
	}
	rename := func(e *props.Entry, key string) {
		renamed := *e
		renamed.Key = agent + "." + key
		all = append(all, &renamed)
	}

	anchor, list := entries[0], find(sinks)
	imply(channels, "channel", anchor)
	imply(sources, "source", anchor)
	imply("sources.source.channels", "channel", anchor)
	if find("source.type") == nil {
		imply("sources.source.type", "embedded", anchor)
	}
	var names []string
	if list == nil {
		log.Errorf(anchor.KeySpan, "an embedded agent needs the key sinks").Fix("list their names, as in sinks = k1")
	} else {
		names = slices.Compact(slices.Sorted(slices.Values(setting.List(list.Value, ""))))
	}
	for _, name := range names {
		imply("sinks."+name+".channel", "channel", list)
	}
	if list != nil && (len(names) > 1 || find("processor.type") != nil) {
		imply(sinkgroups, "group", list)
		rename(list, "sinkgroups.group.sinks")
	}

	for _, e := range entries {
		switch first, rest, _ := strings.Cut(e.Key, "."); {
		case e.Key == sinks:
			rename(e, sinks)
		case rest == "":
			all = append(all, e)
		case first == "source" || first == "channel":
			rename(e, first+"s."+e.Key)
		case first == "processor":
			rename(e, "sinkgroups.group."+e.Key)
		default:
			rename(e, "sinks."+e.Key)
		}
	}
	return all
}

var impliedPrefix = regexp.MustCompile(`[^\s."]+\.(?:(?:sources|channels|sinks|sinkgroups\.group)\.|(sinks\b))`)

// embeddedWording gives the keys in a message the form that the file has.
func embeddedWording(text string) string { return impliedPrefix.ReplaceAllString(text, "$1") }
