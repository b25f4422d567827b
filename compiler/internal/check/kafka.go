package check

import (
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
)

func (c *checker) kafka() {
	for _, component := range slices.Concat(c.all("source/kafka"), c.all("channel/kafka"), c.all("sink/kafka")) {
		c.kafkaBrokers(component)
		c.kafkaTopics(component)
		c.kafkaProducer(component)
		c.kafkaAssignors(component)
	}
	for _, source := range c.all("source/kafka") {
		c.kafkaOldKeys(source)
	}
	for _, channel := range c.all("channel/kafka") {
		c.kafkaChannelSecurity(channel)
	}
	c.kafkaLoops()
}

func (c *checker) kafkaBrokers(component *plan.Component) {
	servers, zooKeeper := component.Get("Servers"), component.Get("ZooKeeper")
	if zooKeeper != nil && !servers.Given && !zooKeeper.Given {
		c.log.Errorf(component.Span, "%s has no way to find a broker", component).
			Fix("set %skafka.bootstrap.servers = host:9092", component.Prefix)
	}
	items, known := plan.As[plan.List](servers)
	if known && servers.Given && len(items) == 0 {
		c.log.Errorf(servers.Span, "%s names no broker", servers.Name).Fix("write host:port, with commas between brokers")
	}
	for _, item := range items {
		if _, err := client.Address(item); err != nil {
			c.log.Errorf(servers.Span, "%v", err)
		}
	}
}

// kafkaTopicNames returns the topics that a component names, as far as they are known now.
func kafkaTopicNames(component *plan.Component) (*plan.Setting, []string) {
	if topics := component.Get("Topics"); topics != nil {
		names, _ := plan.As[plan.List](topics)
		if component.Get("Pattern").Given {
			names = nil
		}
		return topics, names
	}
	topic := component.Get("Topic")
	_, escapes := plan.As[plan.Template](topic)
	if name := topic.Text.String(); topic.Value != nil && !topic.Text.IsLate() && (!escapes || !strings.Contains(name, "%")) {
		return topic, []string{name}
	}
	return topic, nil
}

func (c *checker) kafkaTopics(component *plan.Component) {
	topics, names := kafkaTopicNames(component)
	for _, name := range names {
		if err := client.CheckTopic(name); err != nil {
			if d := c.log.Errorf(topics.Span, "%v", err); topics.Field.Name == "Topics" && strings.Contains(name, " ") {
				d.Fix("put commas between topics")
			}
		}
	}
	switch pattern := component.Get("Pattern"); {
	case pattern == nil:
	case !pattern.Given && !topics.Given:
		c.log.Errorf(component.Span, "%s names no topic", component).Fix("set %skafka.topics, or kafka.topics.regex", component.Prefix)
	case pattern.Given && topics.Given:
		c.log.Warnf(diag.NoEffect, topics.Span, "%s has no effect, since kafka.topics.regex is set", topics.Name).
			Note(pattern.Span, "this chooses the topics")
	}
}

func (c *checker) kafkaProducer(component *plan.Component) {
	acks := component.Get("Acks")
	level, _ := plan.As[plan.String](acks)
	if level != "0" && level != "1" {
		return
	}
	if idempotent, _ := plan.As[plan.Bool](component.Get("Producer.Idempotent")); idempotent {
		c.log.Errorf(acks.Span, "enable.idempotence needs %s = all", acks.Name)
		return
	}
	// With a memory channel the user has chosen speed already.
	durable := component.Spec.Is("channel/kafka") || slices.ContainsFunc(c.agent.Sinks, func(s *plan.Sink) bool {
		return s.Component == component && s.Channel != nil && (s.Channel.Spec.Is("channel/file") || s.Channel.Spec.Is("channel/kafka"))
	})
	switch {
	case level == "0":
		c.log.Warnf(diag.WeakAcks, acks.Span, "%s does not wait for the broker, so any fault loses events unnoticed", component).
			Fix("set %s = all", acks.Key)
	case durable:
		c.log.Warnf(diag.WeakAcks, acks.Span, "%s waits only for the leader, so the death of a broker loses events that the agent had kept safe",
			component).Fix("set %s = all", acks.Key)
	}
}

func (c *checker) kafkaAssignors(component *plan.Component) {
	strategy := component.Get("Consumer.Assignors")
	classes, _ := plan.As[plan.List](strategy)
	for _, class := range classes {
		if name := class[strings.LastIndexByte(class, '.')+1:]; name != "RangeAssignor" && name != "RoundRobinAssignor" {
			c.log.Warnf(diag.UnsupportedKey, strategy.Span, "%s is not supported, so %s cannot join a group whose members offer nothing else", name, component).
				Fix("add org.apache.kafka.clients.consumer.RangeAssignor, which is the default, to the list of every member")
		}
	}
}

// kafkaOldKeys reports the keys that Flume 1.6 gave to its client, and later versions pass over.
func (c *checker) kafkaOldKeys(source *plan.Component) {
	asOf16 := !source.Get("Servers").Given || client.Before(source.Get("Flume").Text.String(), 7)
	for old, current := range map[string]string{"OldGroup": "Group", "OldReset": "Reset"} {
		switch old, current := source.Get(old), source.Get(current); {
		case !old.Given:
		case current.Given:
			c.log.Warnf(diag.NoEffect, old.Span, "%s has no effect, since %s is set", old.Name, current.Name)
		case asOf16:
			c.log.Warnf(diag.OldMeaning, old.Span, "%s counts here as in Flume 1.6, though later versions ignore it", old.Name).
				Fix("if a later version runs this file now, remove the key; otherwise write %s", current.Name)
		default:
			c.log.Warnf(diag.NoEffect, old.Span, "%s has no effect: Flume has ignored it since 1.7", old.Name).
				Fix("write %s, which may change where reading resumes", current.Name)
		}
	}
}

// kafkaChannelSecurity finds a channel that secures one of its sides and uses the other in the clear.
func (c *checker) kafkaChannelSecurity(channel *plan.Component) {
	consumed := slices.ContainsFunc(c.agent.Sinks, func(s *plan.Sink) bool { return s.Channel == channel })
	producer, consumer := channel.Get("Producer.Connection.Protocol"), channel.Get("Consumer.Connection.Protocol")
	check := func(used bool, side, other *plan.Setting) {
		if protocol, _ := plan.As[plan.String](other); used && !side.Given && protocol != "" && protocol != "PLAINTEXT" {
			c.log.Warnf(diag.NoEffect, other.Span, "%s secures only one side of %s, and the other connects as PLAINTEXT", other.Name, channel).
				Fix("set %s too, with the same stores and credentials", side.Key)
		}
	}
	check(len(c.agent.Feeders(channel)) > 0, producer, consumer)
	check(consumed, consumer, producer)
}
