// Package client declares the keys of Kafka's Java client that the Kafka source,
// sink and channel honour, and the parts that are linked only on demand.
package client

import (
	"context"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/secure"
)

// Connection holds the keys that producers and consumers share.
type Connection struct {
	// The name under which brokers log this client and apply quotas.
	ClientID string `key:"client.id" default:"flumec"`
	// How long to wait for a broker that is slow. One that answers nothing at all
	// is given up sooner.
	RequestTimeout time.Duration `key:"request.timeout.ms" default:"30000" unit:"ms" min:"1"`
	// How long a broker has to accept a connection and give its first answer.
	SetupTimeout time.Duration `key:"socket.connection.setup.timeout.ms" default:"5000" unit:"ms" min:"1"`
	// A connection that has been idle for this long is replaced before its next
	// use. -1 means never.
	MaxIdle time.Duration `key:"connections.max.idle.ms" default:"540000" unit:"ms" min:"-1"`
	// How often to look for new topics and partitions.
	MetadataAge time.Duration `key:"metadata.max.age.ms" default:"10000" unit:"ms" min:"0"`
	// The least pause before a failed request is made again.
	RetryBackoff time.Duration `key:"retry.backoff.ms" default:"100" unit:"ms" min:"0"`

	// How connections are secured.
	Protocol string `key:"security.protocol" default:"PLAINTEXT" oneof:"PLAINTEXT SSL SASL_PLAINTEXT SASL_SSL" flags:"early"`
	// SSL and SASL_SSL turn TLS on.
	TLS secure.Client `key:"security.protocol" kind:"kafka-tls" none:"PLAINTEXT SASL_PLAINTEXT" prefix:""`
	// How the client proves who it is.
	SASL Mechanism `key:"sasl.mechanism" kind:"kafka-sasl" default:"GSSAPI" when:"Protocol=SASL_PLAINTEXT SASL_SSL" prefix:""`

	Login Login `when:"Protocol=SASL_PLAINTEXT SASL_SSL"`
}

// Login holds the keys that SASL mechanisms take their credentials from.
type Login struct {
	// A login module and its options. Without it: the KafkaClient section of the
	// file that java.security.auth.login.config names.
	JAAS string `key:"sasl.jaas.config" flags:"secret"`
	// For GSSAPI, the first part of the brokers' principal. Without it: the login module's serviceName.
	Service string `key:"sasl.kerberos.service.name"`
}

// Producer holds the keys under kafka.producer, except acks.
type Producer struct {
	Connection Connection

	// How record batches are compressed.
	Compression string `key:"compression.type" default:"none" oneof:"none gzip snappy lz4 zstd"`
	// Events with no key move on to another partition after this many bytes. A
	// record batch holds up to this or 256 KB, whichever is more.
	BatchBytes int `key:"batch.size" default:"16384" unit:"bytes" min:"0"`
	// The largest request. An event that is larger, uncompressed, is set aside.
	MaxRequestBytes int `key:"max.request.size" default:"1048576" unit:"bytes" min:"1"`
	// Whether brokers discard a batch that is sent twice. It needs acks = all. The default
	// is true where that and the brokers allow it.
	Idempotent *bool `key:"enable.idempotence"`
	// How often a batch is sent again before its transaction fails.
	Retries int `key:"retries" default:"2147483647" min:"0"`
	// How long a batch is sent again before its transaction fails, and a sink
	// group fails over. The default is 2000, or 120000 with enable.idempotence = true.
	DeliveryTimeout *time.Duration `key:"delivery.timeout.ms" unit:"ms" min:"0"`
	// How long to wait for a topic to be created.
	MaxBlock time.Duration `key:"max.block.ms" default:"3000" unit:"ms" min:"0"`
}

// Consumer holds the keys under kafka.consumer, except group.id and auto.offset.reset.
type Consumer struct {
	Connection Connection

	// How long the group waits for a member that has gone silent.
	SessionTimeout time.Duration `key:"session.timeout.ms" default:"10000" unit:"ms" min:"1"`
	// The time between heartbeats, and at most a third of session.timeout.ms.
	Heartbeat time.Duration `key:"heartbeat.interval.ms" default:"3000" unit:"ms" min:"1"`
	// How long a rebalance waits for this member. A full channel never costs it
	// its place in the group.
	RebalanceTimeout time.Duration `key:"max.poll.interval.ms" default:"300000" unit:"ms" min:"1"`
	// A lasting name for this member, so that a restart causes no rebalance.
	InstanceID string `key:"group.instance.id"`
	// The classes that may divide partitions, best first: RangeAssignor and
	// RoundRobinAssignor. The default is the first of those.
	Assignors []string `key:"partition.assignment.strategy" sep:","`
	// With read_committed, the records of open and aborted transactions are left out.
	Isolation string `key:"isolation.level" default:"read_uncommitted" oneof:"read_uncommitted read_committed"`
	// How much a broker gathers before it answers a fetch.
	FetchMinBytes int `key:"fetch.min.bytes" default:"1" unit:"bytes" min:"0"`
	// How long it may wait for that.
	FetchMaxWait time.Duration `key:"fetch.max.wait.ms" default:"500" unit:"ms" min:"0"`
	// The most in one fetch. The default shares 4 MB among the brokers. A larger
	// record batch still comes through.
	FetchMaxBytes *int `key:"fetch.max.bytes" unit:"bytes" min:"0"`
	// The most of one partition in a fetch.
	PartitionMaxBytes int `key:"max.partition.fetch.bytes" default:"1048576" unit:"bytes" min:"0"`
	// Whether to verify the checksums of record batches.
	CheckCRCs bool `key:"check.crcs" default:"true"`
	// Whether to ask brokers to create a listed topic that does not exist.
	CreateTopics bool `key:"allow.auto.create.topics" default:"true"`
	// Whether a pattern leaves out Kafka's own topics.
	ExcludeInternal bool `key:"exclude.internal.topics" default:"true"`
}

// Mechanism is a SASL mechanism. After Load it is safe for concurrent use.
type Mechanism interface {
	// Name returns the mechanism's name, as brokers know it.
	Name() string
	// Load finds the credentials, and contacts no server.
	Load(login Login, properties component.Properties) error
	// Authenticate holds the conversation with the broker on host. send gives the
	// broker one message and returns its answer.
	Authenticate(ctx context.Context, host string, send func([]byte) ([]byte, error)) error
}

// ZooKeeper is where older clusters list their brokers and kept offsets.
type ZooKeeper interface {
	// Brokers returns the host:port of each live broker's listener for a security protocol.
	Brokers(ctx context.Context, protocol string) ([]string, error)
	// Offsets returns a group's offsets in a topic, by partition.
	Offsets(ctx context.Context, group, topic string) (map[int32]int64, error)
}
