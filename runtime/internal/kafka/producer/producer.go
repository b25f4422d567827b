package producer

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

// The values of acks: who must have a batch before the broker answers.
const (
	acksNone   int16 = 0 // There is no answer.
	acksLeader int16 = 1
	acksAll    int16 = -1
)

// Settings say where and how to produce.
type Settings struct {
	Servers   []string
	ZooKeeper client.ZooKeeper
	Client    client.Producer
	Acks      string // 0, 1, -1 or all
	Format    Format
	// CanFailOver is set if the events have another way to go, so that a broker that hangs
	// should be given up soon whatever that repeats.
	CanFailOver bool
}

// Producer is a connection to a cluster, and the events on their way there. It
// is not safe for concurrent use.
type Producer struct {
	env         *component.Env
	settings    client.Producer
	acks        int16
	canFailOver bool
	cluster     *broker.Cluster
	compressor  *records.Compressor
	links       map[string]*link // by address

	// identity is the producer id for new sequences. It is nil if there is none, or another is needed.
	identity          *records.Origin
	identityRefusedAt time.Time // when the cluster last would give none

	topics      map[string]*Topic
	refreshedAt time.Time // zero when the leaders are in doubt

	template    template
	active      []*partition // those with batches
	queuedBytes int
	refusals    []Refusal
	batches     batchPool

	sendMillis     *atomic.Int64
	throttleMillis *atomic.Int64
}

// New checks the settings and loads the credentials. It connects to nothing.
func New(env *component.Env, settings Settings) (*Producer, error) {
	compressor, err := records.NewCompressor(records.Codecs[settings.Client.Compression])
	if err != nil {
		return nil, err
	}
	cluster, err := broker.NewCluster(env, settings.Servers, settings.ZooKeeper, settings.Client.Connection)
	if err != nil {
		return nil, err
	}
	p := &Producer{
		env:            env,
		settings:       settings.Client,
		acks:           acksAll,
		canFailOver:    settings.CanFailOver,
		cluster:        cluster,
		compressor:     compressor,
		links:          map[string]*link{},
		topics:         map[string]*Topic{},
		template:       template{format: settings.Format, env: env},
		sendMillis:     env.Counter("KafkaEventSendTimer"),
		throttleMillis: env.Counter("KafkaThrottleTimer"),
	}
	switch {
	case p.requiresIdempotence(): // That needs acksAll.
	case settings.Acks == "0":
		p.acks = acksNone
	case settings.Acks == "1":
		p.acks = acksLeader
	}
	return p, nil
}

// Probe tests the way to the cluster and to some topics, and sends nothing.
func (p *Producer) Probe(ctx context.Context, topics ...string) error {
	return p.cluster.Probe(ctx, topics...)
}

// Close ends the connections.
func (p *Producer) Close() {
	p.cluster.Close()
	for _, l := range p.links {
		l.conn.Close()
	}
}
