// Package kafka is the sink that writes to Kafka.
package kafka

import (
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
)

// Config describes a sink that makes a record of each event. The header key
// becomes the record's key, and chooses the partition as Java's client does.
//
//flumec:component sink org.apache.flume.sink.kafka.KafkaSink
//flumec:destination topic Topic header=TopicHeader override=AllowTopicOverride
//flumec:loses if Acks=0 -- it does not wait for the broker, so any fault loses events
//flumec:loses if Acks=1 -- the death of a broker loses what its replicas have not copied
//flumec:ignore generateKeytabFor -- Cloudera Manager reads it
//flumec:warn kafka.flumeBatchSize -- Flume never reads it either; write flumeBatchSize
//flumec:warn serializer.class key.serializer.class -- keys and values are written as they are
//flumec:warn producer.type kafka.producer.type kafka.batch.num.messages kafka.queue.* -- it belongs to the producer of Kafka 0.8; the sink sends each batch at once, and waits as kafka.producer.acks says
//flumec:warn kafka.topic.metadata.refresh.interval.ms -- Flume has ignored it since 1.7; write kafka.producer.metadata.max.age.ms
//flumec:warn kafka.compression.codec -- Flume has ignored it since 1.7; write kafka.producer.compression.type
//flumec:warn kafka.request.required.acks -- Flume has ignored it since 1.7; write kafka.producer.acks
//flumec:warn kafka.message.send.max.retries -- Flume has ignored it since 1.7; write kafka.producer.retries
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
//flumec:refuse kafka.security.protocol=SSL kafka.security.protocol=SASL_SSL kafka.security.protocol=SASL_PLAINTEXT security.protocol=SSL security.protocol=SASL_SSL security.protocol=SASL_PLAINTEXT -- here it would secure nothing, so write it under kafka.producer
//flumec:ignore kafka.producer.partitioner.class=org.apache.kafka.clients.producer.internals.DefaultPartitioner -- it is what the agent does
//flumec:refuse kafka.producer.partitioner.class -- a Java class cannot be loaded, and keys would land in other partitions
type Config struct {
	// Some of the brokers, as host:port.
	Servers []string `key:"kafka.bootstrap.servers brokerList" sep:"," flags:"required place"`
	// The topic, which may hold escapes. Brokers may create it.
	Topic escape.Template `key:"kafka.topic topic" default:"default-flume-topic" flags:"place"`
	// Whether a header chooses the topic instead, where an event has it.
	AllowTopicOverride bool `key:"allowTopicOverride" default:"true"`
	// The name of that header.
	TopicHeader string `key:"topicHeader" default:"topic"`
	// The most events taken from the channel at once. One request may carry many such batches.
	BatchSize int `key:"flumeBatchSize batchSize" default:"100" min:"1" flags:"batch"`
	// Who must have a record before it counts as delivered: nobody, the leader, or all replicas in sync.
	Acks string `key:"kafka.producer.acks requiredAcks" default:"all" oneof:"0 1 -1 all"`
	// Whether a record's value is the whole event in Avro, and not just its body.
	UseFlumeEventFormat bool `key:"useFlumeEventFormat" default:"false"`
	// A header that holds the number of the partition.
	PartitionHeader string `key:"partitionIdHeader"`
	// The partition for events without that header.
	DefaultPartition *int `key:"defaultPartitionId" min:"0"`
	// A header that holds the record's time in milliseconds. The default is the time of sending.
	TimestampHeader string `key:"timestampHeader"`
	// Headers to copy to the record.
	Headers []Header `key:"header.*"`

	Producer client.Producer `prefix:"kafka.producer."`

	// Under 1.6, keys are placed by Java's string hash.
	Flume string `flags:"flume-version"`
}

// Header copies one header of an event to its record.
type Header struct {
	// The event's header.
	Event string `flags:"name"`
	// The name of the record's header.
	Record string `flags:"value"`
}
