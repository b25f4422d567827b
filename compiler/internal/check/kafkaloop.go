package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/compiler/internal/stock"
)

// kafkaLoops finds events that are written to a topic that they were read from.
func (c *checker) kafkaLoops() {
	for _, sink := range c.agent.Sinks {
		writer, isKafka := stock.As[stock.KafkaSink](sink.Component)
		if !isKafka || sink.Channel == nil {
			continue
		}
		overridden := false
		for _, source := range c.agent.Feeders(sink.Channel) {
			if stock.Is[stock.KafkaSource](source.Component) {
				overridden = c.kafkaHeaderLoop(source, writer)
				if !overridden {
					c.kafkaTopicLoop(source.Component, sink.Component)
				}
			}
		}
		if stock.Is[stock.KafkaChannel](sink.Channel) && !overridden {
			c.kafkaTopicLoop(sink.Channel, sink.Component)
		}
	}
	for _, source := range c.agent.Sources {
		for _, channel := range source.Channels {
			if stock.Is[stock.KafkaSource](source.Component) && stock.Is[stock.KafkaChannel](channel) {
				c.kafkaTopicLoop(source.Component, channel)
			}
		}
	}
}

// sameCluster reports whether two components name a broker or a ZooKeeper in common.
func sameCluster(a, b kafkaClient) bool {
	theirs := b.addresses()
	return slices.ContainsFunc(a.addresses(), func(address string) bool { return address != "" && slices.Contains(theirs, address) })
}

// addresses returns the brokers and the ZooKeeper servers, each in one spelling.
func (k kafkaClient) addresses() (all []string) {
	for _, s := range []*plan.Setting{k.servers, k.zooKeeper} {
		if s == nil || !s.Given {
			continue
		}
		text := strings.ReplaceAll(strings.ToLower(s.Text.String()), "localhost", "127.0.0.1")
		for item := range strings.SplitSeq(text, ",") {
			if _, address, hasScheme := strings.Cut(item, "://"); hasScheme {
				item = address
			}
			all = append(all, strings.TrimSpace(item))
		}
	}
	return all
}

// kafkaHeaderLoop reports a sink whose topic is overridden by the one that a
// source read from. It returns whether a header chooses the topic, for any reason.
func (c *checker) kafkaHeaderLoop(source *plan.Source, sink stock.KafkaSink) (overridden bool) {
	header, known := plan.As[plan.String](sink.TopicHeader)
	if !sink.AllowTopicOverride.IsTrue() || !known {
		return false
	}
	if source.Opaque || slices.ContainsFunc(source.Interceptors, func(i *plan.Component) bool { return replaces(i, string(header)) }) {
		return true
	}
	settings, _ := stock.As[stock.KafkaSource](source.Component)
	setsHeader := settings.SetTopicHeader.IsTrue() && settings.TopicHeader.Value == header
	if !setsHeader || slices.ContainsFunc(source.Interceptors, stock.Is[stock.RemoveHeader]) {
		return false
	}

	reader, _ := asKafkaClient(source.Component)
	writer, _ := asKafkaClient(sink.Component)
	topic := sink.Topic
	var d *diag.Diagnostic
	switch {
	case sameCluster(reader, writer):
		d = c.log.Errorf(topic.Span, "%s writes each event back to the topic that %s read it from, for ever: the header %q overrides %s",
			sink, source, header, topic.Name)
	case topic.Given && !slices.Equal(reader.topicNames(), []string{topic.Text.String()}):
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
	return !interceptor.Flagged(spec.Preserves).IsTrue() && interceptor.MaySet(header)
}

// kafkaTopicLoop reports a writer whose own topic is one that its reader reads.
func (c *checker) kafkaTopicLoop(reading, writing *plan.Component) {
	reader, _ := asKafkaClient(reading)
	writer, _ := asKafkaClient(writing)
	topic, written := writer.topics, writer.topicNames()
	if len(written) == 0 || !sameCluster(reader, writer) {
		return
	}
	from := reader.topics
	loops := slices.Contains(reader.topicNames(), written[0])
	if pattern := reader.pattern; pattern != nil && pattern.Given {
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
		return (s.Component == reading || slices.Contains(s.Channels, reading)) && (len(s.Interceptors) > 0 || len(s.Cases) > 0)
	}) {
		d.Warning = diag.KafkaLoop
		d.Text += ", unless an interceptor or the selector stops them"
	}
}
