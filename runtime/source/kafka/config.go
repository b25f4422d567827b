// Package kafka is the source that reads Kafka as a member of a consumer group.
package kafka

import (
	"time"

	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/regex"
)

// Config describes a source that makes an event of each record. It can share its
// group with Flume agents, and commits an offset only once the event is safe.
//
//flumec:component source org.apache.flume.source.kafka.KafkaSource
//flumec:claims
//flumec:varies timestamp
//flumec:sets timestamp partition offset key
//flumec:rereads
//flumec:loses -- records are lost if retention deletes them before they are delivered
//flumec:ignore generateKeytabFor -- Cloudera Manager reads it
//flumec:ignore backoffSleepIncrement maxBackoffSleep kafka.consumer.timeout.ms -- the broker answers as soon as it has records
//flumec:ignore kafka.consumer.bootstrap.servers -- Flume overrides it
//flumec:warn kafka.consumer.send.buffer.bytes kafka.consumer.receive.buffer.bytes -- the system sizes socket buffers
//flumec:warn kafka.consumer.reconnect.backoff.* kafka.consumer.socket.connection.setup.timeout.max.ms -- pauses between attempts grow from 100 ms to 5 s
//flumec:warn kafka.consumer.client.dns.lookup -- every address of a host is tried
//flumec:warn kafka.consumer.metric.reporters kafka.consumer.metrics.* kafka.consumer.interceptor.classes -- Java classes are not loaded
//flumec:ignore kafka.consumer.sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler kafka.consumer.sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerLoginCallbackHandler -- it is what OAUTHBEARER does
//flumec:refuse kafka.consumer.security.providers kafka.consumer.sasl.login.class kafka.consumer.sasl.login.callback.handler.class kafka.consumer.sasl.client.callback.handler.class -- a Java class cannot be loaded
//flumec:ignore kafka.consumer.enable.auto.commit kafka.consumer.auto.commit.interval.ms -- offsets move only when events are safe
//flumec:ignore kafka.consumer.max.poll.records kafka.consumer.default.api.timeout.ms -- they bound calls of the Java client
//flumec:warn kafka.consumer.key.deserializer kafka.consumer.value.deserializer -- keys and values are read as they are
//flumec:warn kafka.consumer.client.rack -- records are fetched from the leader
//flumec:refuse kafka.security.protocol=SSL kafka.security.protocol=SASL_SSL kafka.security.protocol=SASL_PLAINTEXT security.protocol=SSL security.protocol=SASL_SSL security.protocol=SASL_PLAINTEXT -- here it would secure nothing, so write it under kafka.consumer
type Config struct {
	// Some of the brokers, as host:port.
	Servers []string `key:"kafka.bootstrap.servers" sep:","`
	// Where to find the brokers if kafka.bootstrap.servers is not set, and the offsets of Flume 1.6.
	ZooKeeper client.ZooKeeper `key:"zookeeperConnect" kind:"kafka-zookeeper" type:"zookeeper" prefix:""`
	// Whether a group with no offsets in Kafka takes over those in ZooKeeper. It needs a single topic.
	MigrateOffsets bool `key:"migrateZookeeperOffsets" default:"true"`
	// The topics to read.
	Topics []string `key:"kafka.topics topic" sep:"," flags:"identity"`
	// Read the topics whose whole name matches this, in place of kafka.topics.
	Pattern regex.Matcher `key:"kafka.topics.regex" flags:"whole"`
	// The consumer group. The default is flume.
	Group string `key:"kafka.consumer.group.id groupId" flags:"state identity"`
	// Where to start in a partition that the group has no offset for. The default is latest.
	Reset string `key:"kafka.consumer.auto.offset.reset" oneof:"earliest latest none"`
	// Flume 1.6's other name for the group. It counts only where the source behaves as 1.6 did.
	OldGroup string `key:"kafka.group.id" flags:"state"`
	// Flume 1.6's form of auto.offset.reset. It counts only where the source behaves as 1.6 did.
	OldReset string `key:"kafka.auto.offset.reset" oneof:"smallest largest earliest latest" flags:"fallback"`
	// The most events in one put.
	BatchSize int `key:"batchSize" default:"1000" min:"1" flags:"batch"`
	// The longest that a trickle of records waits to be fetched together. The agent's --max-delay limits it too.
	BatchDuration time.Duration `key:"batchDurationMillis" default:"1000" unit:"ms" min:"0"`
	// Whether a record's value is a whole event in Avro, as the Kafka sink and channel can write.
	UseFlumeEventFormat bool `key:"useFlumeEventFormat" default:"false"`
	// Whether to set a header to the record's topic.
	SetTopicHeader bool `key:"setTopicHeader" default:"true"`
	// The name of that header.
	TopicHeader string `key:"topicHeader" default:"topic" when:"SetTopicHeader" flags:"header"`
	// Headers to copy from the record.
	Headers []Header `key:"header.*"`

	Consumer client.Consumer `prefix:"kafka.consumer."`

	// Before 1.11, the timestamp header is the time of consumption, not the record's.
	Flume string `flags:"flume-version"`
}

// Header copies one header of a record to its event.
type Header struct {
	// The name of the event's header.
	Event string `flags:"name header"`
	// The record's header. If it has several of that name, the last counts.
	Record string `flags:"value"`
}
