package check

import (
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
)

// kafkaClient is what the Kafka source, channel and sink have in common. A setting
// that one of them lacks is nil.
type kafkaClient struct {
	*plan.Component
	servers, zooKeeper *plan.Setting
	topics, pattern    *plan.Setting
}

func asKafkaClient(c *plan.Component) (kafkaClient, bool) {
	if source, ok := stock.As[stock.KafkaSource](c); ok {
		return kafkaClient{Component: c, servers: source.Servers, zooKeeper: source.ZooKeeper, topics: source.Topics, pattern: source.Pattern}, true
	}
	if channel, ok := stock.As[stock.KafkaChannel](c); ok {
		return kafkaClient{Component: c, servers: channel.Servers, zooKeeper: channel.ZooKeeper, topics: channel.Topic}, true
	}
	if sink, ok := stock.As[stock.KafkaSink](c); ok {
		return kafkaClient{Component: c, servers: sink.Servers, topics: sink.Topic}, true
	}
	return kafkaClient{}, false
}

func (c *checker) kafka() {
	for component := range c.agent.Components() {
		if k, ok := asKafkaClient(component); ok {
			c.kafkaBrokers(k)
			c.kafkaTopics(k)
		}
	}
	for _, source := range stock.All[stock.KafkaSource](c.agent) {
		c.kafkaAssignors(source.Component, source.Consumer)
		c.kafkaOldKeys(source)
	}
	for _, channel := range stock.All[stock.KafkaChannel](c.agent) {
		c.kafkaAcks(channel.Component, channel.Acks, channel.Producer)
		c.kafkaAssignors(channel.Component, channel.Consumer)
		c.kafkaChannelSecurity(channel)
	}
	for _, sink := range stock.All[stock.KafkaSink](c.agent) {
		c.kafkaAcks(sink.Component, sink.Acks, sink.Producer)
	}
	c.kafkaLoops()
}

func (c *checker) kafkaBrokers(component kafkaClient) {
	servers, zooKeeper := component.servers, component.zooKeeper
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

// topicNames returns the topics that a component names, as far as they are known now.
func (k kafkaClient) topicNames() []string {
	if k.pattern != nil && k.pattern.Given {
		return nil
	}
	switch value := k.topics.Value.(type) {
	case plan.List:
		return value
	case plan.String:
		return []string{string(value)}
	case plan.Template:
		name := k.topics.Text.String()
		if !k.topics.Text.IsLate() && !strings.Contains(name, "%") {
			return []string{name}
		}
	}
	return nil
}

func (c *checker) kafkaTopics(component kafkaClient) {
	topics, pattern := component.topics, component.pattern
	for _, name := range component.topicNames() {
		if err := client.CheckTopic(name); err != nil {
			d := c.log.Errorf(topics.Span, "%v", err)
			if topics.Field.Type == spec.List && strings.Contains(name, " ") {
				d.Fix("put commas between topics")
			}
		}
	}
	switch {
	case pattern == nil:
	case !pattern.Given && !topics.Given:
		c.log.Errorf(component.Span, "%s names no topic", component).Fix("set %skafka.topics, or kafka.topics.regex", component.Prefix)
	case pattern.Given && topics.Given:
		c.log.Warnf(diag.NoEffect, topics.Span, "%s has no effect, since kafka.topics.regex is set", topics.Name).
			Note(pattern.Span, "this chooses the topics")
	}
}

func (c *checker) kafkaAcks(component *plan.Component, acks *plan.Setting, producer stock.ClientProducer) {
	level, _ := plan.As[plan.String](acks)
	if level != "0" && level != "1" {
		return
	}
	if producer.Idempotent.IsTrue() {
		c.log.Errorf(acks.Span, "enable.idempotence needs %s = all", acks.Name)
		return
	}
	// With a memory channel the user has chosen speed already.
	durable := component.Spec.Kind == spec.Channel || slices.ContainsFunc(c.agent.Sinks, func(s *plan.Sink) bool {
		return s.Component == component && s.Channel != nil && s.Channel.Spec.Volatile == ""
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

func (c *checker) kafkaAssignors(component *plan.Component, consumer stock.ClientConsumer) {
	strategy := consumer.Assignors
	classes, _ := plan.As[plan.List](strategy)
	for _, class := range classes {
		if name := class[strings.LastIndexByte(class, '.')+1:]; name != "RangeAssignor" && name != "RoundRobinAssignor" {
			c.log.Warnf(diag.UnsupportedKey, strategy.Span, "%s is not supported, so %s cannot join a group whose members offer nothing else", name, component).
				Fix("add org.apache.kafka.clients.consumer.RangeAssignor, which is the default, to the list of every member")
		}
	}
}

// kafkaOldKeys reports the keys that Flume 1.6 gave to its client, and later versions pass over.
func (c *checker) kafkaOldKeys(source stock.KafkaSource) {
	asOf16 := !source.Servers.Given || client.Before(source.Flume.Text.String(), 7)
	for old, current := range map[*plan.Setting]*plan.Setting{source.OldGroup: source.Group, source.OldReset: source.Reset} {
		switch {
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
func (c *checker) kafkaChannelSecurity(channel stock.KafkaChannel) {
	producer, consumer := channel.Producer.Connection.Protocol, channel.Consumer.Connection.Protocol
	check := func(used bool, side, other *plan.Setting) {
		if protocol, _ := plan.As[plan.String](other); used && !side.Given && protocol != "" && protocol != "PLAINTEXT" {
			c.log.Warnf(diag.NoEffect, other.Span, "%s secures only one side of %s, and the other connects as PLAINTEXT", other.Name, channel).
				Fix("set %s too, with the same stores and credentials", side.Key)
		}
	}
	check(len(c.agent.Feeders(channel.Component)) > 0, producer, consumer)
	check(c.agent.IsDrained(channel.Component), consumer, producer)
}
