package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
)

// kafkaLoops finds events that are written to a topic that they were read from.
func (c *checker) kafkaLoops() {
	for _, sink := range c.agent.Sinks {
		if !sink.Spec.Is("sink/kafka") || sink.Channel == nil {
			continue
		}
		overridden := false
		for _, source := range c.agent.Feeders(sink.Channel) {
			if source.Spec.Is("source/kafka") {
				overridden = c.kafkaHeaderLoop(source, sink.Component)
				if !overridden {
					c.kafkaTopicLoop(source.Component, sink.Component)
				}
			}
		}
		if sink.Channel.Spec.Is("channel/kafka") && !overridden {
			c.kafkaTopicLoop(sink.Channel, sink.Component)
		}
	}
	for _, source := range c.agent.Sources {
		for _, channel := range source.Channels {
			if source.Spec.Is("source/kafka") && channel.Spec.Is("channel/kafka") {
				c.kafkaTopicLoop(source.Component, channel)
			}
		}
	}
}

// sameCluster reports whether two components name a broker or a ZooKeeper in common.
func sameCluster(a, b *plan.Component) bool {
	names := func(component *plan.Component) (all []string) {
		for _, s := range []*plan.Setting{component.Get("Servers"), component.Get("ZooKeeper")} {
			if s != nil && s.Given {
				text := strings.ReplaceAll(strings.ToLower(s.Text.String()), "localhost", "127.0.0.1")
				for item := range strings.SplitSeq(text, ",") {
					if _, address, ok := strings.Cut(item, "://"); ok {
						item = address
					}
					all = append(all, strings.TrimSpace(item))
				}
			}
		}
		return all
	}
	theirs := names(b)
	return slices.ContainsFunc(names(a), func(name string) bool { return name != "" && slices.Contains(theirs, name) })
}

// kafkaHeaderLoop reports a sink whose topic is overridden by the one that a
// source read from. It returns whether a header chooses the topic, for any reason.
func (c *checker) kafkaHeaderLoop(source *plan.Source, sink *plan.Component) (overridden bool) {
	override, _ := plan.As[plan.Bool](sink.Get("AllowTopicOverride"))
	header, known := plan.As[plan.String](sink.Get("TopicHeader"))
	if !bool(override) || !known {
		return false
	}
	if source.Opaque || slices.ContainsFunc(source.Interceptors, func(i *plan.Component) bool { return replaces(i, string(header)) }) {
		return true
	}
	sets, _ := plan.As[plan.Bool](source.Get("SetTopicHeader"))
	if name, _ := plan.As[plan.String](source.Get("TopicHeader")); !bool(sets) || name != header ||
		slices.ContainsFunc(source.Interceptors, func(i *plan.Component) bool { return i.Spec.Is("interceptor/removeheader") }) {
		return false
	}

	topic := sink.Get("Topic")
	var d *diag.Diagnostic
	switch _, read := kafkaTopicNames(source.Component); {
	case sameCluster(source.Component, sink):
		d = c.log.Errorf(topic.Span, "%s writes each event back to the topic that %s read it from, for ever: the header %q overrides %s",
			sink, source, header, topic.Name)
	case topic.Given && !slices.Equal(read, []string{topic.Text.String()}):
		d = c.log.Warnf(diag.KafkaLoop, topic.Span, "%s has no effect: %s sets the header %q, so each event goes to the topic that it came from, which is a loop if the cluster is the same",
			topic.Name, source, header)
	default:
		return true // A mirror.
	}
	d.Fix("set %ssetTopicHeader = false, or %sallowTopicOverride = false", source.Prefix, sink.Prefix).
		Note(source.Span, "%s sets that header", source)
	return true
}

// replaces reports whether an interceptor may give a header that is there another value.
func replaces(interceptor *plan.Component, header string) bool {
	preserves, _ := plan.As[plan.Bool](interceptor.Get("PreserveExisting"))
	return !bool(preserves) && sets(interceptor, header)
}

// kafkaTopicLoop reports a writer whose own topic is one that its reader reads.
func (c *checker) kafkaTopicLoop(reader, writer *plan.Component) {
	topic, written := kafkaTopicNames(writer)
	if len(written) == 0 || !sameCluster(reader, writer) {
		return
	}
	from, read := kafkaTopicNames(reader)
	loops := slices.Contains(read, written[0])
	if pattern := reader.Get("Pattern"); pattern != nil && pattern.Given {
		// Topic names are ASCII, where Go's syntax means what Java's does. What Go cannot parse goes unchecked.
		re, err := regexp.Compile("^(?:" + pattern.Text.String() + ")$")
		from, loops = pattern, err == nil && re.MatchString(written[0])
	}
	if !loops {
		return
	}
	d := c.log.Errorf(topic.Span, "%s writes to the topic %q, which %s reads, so events would go round for ever", writer, written[0], reader).
		Fix("write to another topic").Note(from.Span, "%s reads it", reader)
	// A filter, a selector or a header may well break the circle.
	if slices.ContainsFunc(c.agent.Sources, func(s *plan.Source) bool {
		return (s.Component == reader || slices.Contains(s.Channels, reader)) && (len(s.Interceptors) > 0 || len(s.Cases) > 0)
	}) {
		d.Warning, d.Text = diag.KafkaLoop, d.Text+", unless an interceptor or the selector stops them"
	}
}
