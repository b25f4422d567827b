// Package kafka is the channel that keeps events in a Kafka topic.
//
// Its two sides share nothing but the topic, so either may be another agent's,
// or Flume's. A put is stored once the brokers have acknowledged it. A take is
// forgotten once the group's offset has been committed past it.
package kafka

import "github.com/flumec/flumec/runtime/feature/kafka/client"

// Config describes a channel whose queue is a Kafka topic. It may have sources,
// sinks or both. The header key becomes the record's key, and the other way round.
//
//flumec:component channel org.apache.flume.channel.kafka.KafkaChannel
//flumec:shared
//flumec:destination topic Topic
//flumec:loses if Acks=0 -- it does not wait for the broker, so any fault loses events
//flumec:loses if Acks=1 -- the death of a broker loses what its replicas have not copied
//flumec:ignore generateKeytabFor -- Cloudera Manager reads it
//flumec:ignore capacity transactionCapacity keep-alive -- the topic is never full, as in Flume
//flumec:ignore kafka.pollTimeout pollTimeout timeout kafka.consumer.timeout.ms -- a record wakes the sink, so nothing polls
//flumec:ignore kafka.producer.bootstrap.servers -- Flume overrides it
//flumec:warn kafka.producer.send.buffer.bytes kafka.producer.receive.buffer.bytes -- the system sizes socket buffers
//flumec:warn kafka.producer.reconnect.backoff.* kafka.producer.socket.connection.setup.timeout.max.ms -- pauses between attempts grow from 100 ms to 5 s
//flumec:warn kafka.producer.client.dns.lookup -- every address of a host is tried
//flumec:warn kafka.producer.metric.reporters kafka.producer.metrics.* kafka.producer.interceptor.classes -- Java classes are not loaded
//flumec:ignore kafka.producer.sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler kafka.producer.sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerLoginCallbackHandler -- it is what OAUTHBEARER does
//flumec:refuse kafka.producer.security.providers kafka.producer.sasl.login.class kafka.producer.sasl.login.callback.handler.class kafka.producer.sasl.client.callback.handler.class -- a Java class cannot be loaded
//flumec:ignore kafka.producer.linger.ms -- each transaction is flushed at once, as in Flume
//flumec:ignore kafka.producer.max.in.flight.requests.per.connection -- one request is in flight, so order is kept
//flumec:warn kafka.producer.buffer.memory kafka.producer.metadata.max.idle.ms -- about 2 MB is buffered, and a topic is forgotten after five idle minutes
//flumec:warn kafka.producer.key.serializer kafka.producer.value.serializer -- keys and values are written as they are
//flumec:warn kafka.producer.transactional.id kafka.producer.transaction.timeout.ms -- Kafka's transactions are not used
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
//flumec:refuse kafka.security.protocol=SSL kafka.security.protocol=SASL_SSL kafka.security.protocol=SASL_PLAINTEXT security.protocol=SSL security.protocol=SASL_SSL security.protocol=SASL_PLAINTEXT -- here it would secure nothing, so write it under kafka.producer. and kafka.consumer
//flumec:ignore kafka.producer.partitioner.class=org.apache.kafka.clients.producer.internals.DefaultPartitioner -- it is what the agent does
//flumec:refuse kafka.producer.partitioner.class -- a Java class cannot be loaded, and keys would land in other partitions
type Config struct {
	// Some of the brokers, as host:port.
	Servers []string `key:"kafka.bootstrap.servers brokerList" sep:"," flags:"place"`
	// Where to find the brokers if none is listed, and the offsets of Flume 1.6.
	ZooKeeper client.ZooKeeper `key:"zookeeperConnect" kind:"kafka-zookeeper" type:"zookeeper" prefix:""`
	// Whether a group with no offsets in Kafka takes over those in ZooKeeper.
	MigrateOffsets bool `key:"migrateZookeeperOffsets" default:"true"`
	// The topic. Brokers may create it.
	Topic string `key:"kafka.topic topic" default:"flume-channel" flags:"state identity place"`
	// The consumer group of the channel's sinks.
	Group string `key:"kafka.consumer.group.id groupId" default:"flume" flags:"state identity"`
	// Where to start in a partition that the group has no offset for. The default is earliest.
	Reset string `key:"kafka.consumer.auto.offset.reset" oneof:"earliest latest none"`
	// The older form of that: true for earliest, false for latest.
	ReadSmallestOffset *bool `key:"readSmallestOffset"`
	// Whether a record's value is the whole event in Avro. If not, it is the body, and headers are not kept.
	ParseAsFlumeEvent bool `key:"parseAsFlumeEvent" default:"true"`
	// Who must have a record before it counts as stored: nobody, the leader, or all replicas in sync.
	Acks string `key:"kafka.producer.acks" default:"all" oneof:"0 1 -1 all"`
	// A header that holds the number of the partition.
	PartitionHeader string `key:"partitionIdHeader"`
	// The partition for events without that header.
	DefaultPartition *int `key:"defaultPartitionId" min:"0"`

	Producer client.Producer `prefix:"kafka.producer."`
	Consumer client.Consumer `prefix:"kafka.consumer."`

	// Under 1.6, values are always written in Avro.
	Flume string `flags:"flume-version"`
}
