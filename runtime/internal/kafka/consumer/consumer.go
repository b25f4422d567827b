// Package consumer reads Kafka as a member of a consumer group, for the source
// and the channel.
//
// A partition has three positions: what has been fetched, what the receiver has
// been handed, and what the receiver says is safe. Only the last is committed.
// Heartbeats have a goroutine of their own, so a receiver that is full never
// costs the member its place.
package consumer

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
	"github.com/flumec/flumec/runtime/regex"
)

// closeTime bounds the last commit and the goodbye to the group.
const closeTime = 1500 * time.Millisecond

// Settings say what to consume, and how to hand it over.
type Settings struct {
	Servers   []string
	ZooKeeper client.ZooKeeper
	Migrate   bool // Offsets in ZooKeeper are taken over.
	Client    client.Consumer
	Group     string
	Reset     string // earliest, latest or none
	Topics    []string
	Pattern   regex.Matcher // if not nil, in place of Topics

	// A batch is put when it has BatchSize events, and at the end of each fetch.
	BatchSize int
	// Clock says how long a trickle of records may wait in Kafka.
	Clock gather.Clock
	// Counted is set if the receiver's marks count events, so that part of a
	// batch can be safe. It returns the events that are delivered, numbered from 0.
	Counted func() channel.Spans

	// SetAside stores the records that the receiver could not use.
	SetAside component.SetAside
	// Report is told what stands in the way, or nil when nothing does.
	Report func(error)
}

// Receiver is where records go. Calls of Add and Put never overlap.
type Receiver interface {
	// Add adds a copy of a record to the present batch, or says why it never can.
	Add(from Partition, r *records.Record) error
	// Put hands the batch on, which may be empty, and returns a mark that covers
	// it and all before. It fails only if it would have to wait after ctx has ended,
	// and the receipt is then for the first events, if those were handed on.
	Put(ctx context.Context) (Receipt, error)
	// Safe returns the mark up to which no crash can lose an event.
	Safe() uint64
}

// Receipt says how many events of a batch were handed on, and gives their mark.
type Receipt struct {
	Events int
	Mark   uint64
}

// Partition names a partition.
type Partition struct {
	Topic string
	Index int32
}

// Consumer is one member of a group.
type Consumer struct {
	env          *component.Env
	settings     Settings
	receiver     Receiver
	cluster      *broker.Cluster
	assignors    []assignor
	group        membership
	migrated     bool
	news         chan struct{} // wakes the member's goroutine
	surveyWanted atomic.Bool

	// After Run, the member stays in the group while the channels drain.
	endStay context.CancelFunc
	staying sync.WaitGroup
	// finish makes the last commit, once. A bookmark names the offsets that this leaves.
	finish    func()
	leaveTime time.Duration // what that has left of closeTime

	mu         sync.Mutex
	partitions map[Partition]*partition
	original   map[string]int            // the partitions that each topic had when we first looked
	ids        map[string]broker.TopicID // of the subscribed topics that exist
	pending    []checkpoint              // by rising mark
	thinAt     int                       // the length at which pending is thinned out
	skips      map[Partition]*skip       // of the bookmark, until the first assignment
	skipMark   uint64                    // of the records that those skip
	lastMark   uint64                    // of the last put
	// keepMark is the last put that a stop must not drop, since reading it again would
	// not have the same result.
	keepMark uint64

	lost, empty, getMillis, commitMillis *atomic.Int64
}

// New checks the settings and loads the credentials. It connects to nothing.
func New(env *component.Env, s Settings, receiver Receiver) (*Consumer, error) {
	if s.Pattern != nil {
		s.Topics = nil
	} else if len(s.Topics) == 0 {
		return nil, errors.New("no topic is named")
	}
	s.Topics = slices.Compact(slices.Sorted(slices.Values(s.Topics)))
	for _, topic := range s.Topics {
		if err := client.CheckTopic(topic); err != nil {
			return nil, err
		}
	}
	c := &Consumer{
		env: env, settings: s, receiver: receiver, assignors: chooseAssignors(s.Client.Assignors),
		migrated: !s.Migrate || s.ZooKeeper == nil || len(s.Topics) != 1,
		news:     make(chan struct{}, 1), endStay: func() {}, partitions: map[Partition]*partition{}, ids: map[string]broker.TopicID{},
		getMillis: env.Counter("KafkaEventGetTimer"), commitMillis: env.Counter("KafkaCommitTimer"),
		empty: env.Counter("KafkaEmptyCount"), lost: env.Counter("KafkaOffsetsLostCount"),
	}
	c.finish = sync.OnceFunc(c.commitLast)
	env.Gauge("KafkaConsumerLag", c.Lag)
	env.Gauge("KafkaAssignedPartitions", func() int64 {
		c.mu.Lock()
		defer c.mu.Unlock()
		return int64(len(c.partitions))
	})
	var err error
	if c.cluster, err = broker.NewCluster(env, s.Servers, s.ZooKeeper, s.Client.Connection); err != nil {
		return nil, err
	}
	return c, nil
}

// Probe tests the way to the cluster and to the topics, and does not join the group.
func (c *Consumer) Probe(ctx context.Context) error {
	return c.cluster.Probe(ctx, c.settings.Topics...)
}

// Run consumes until ctx ends, through any outage. When it returns, nothing more
// will be put, though offsets are still committed until Close.
func (c *Consumer) Run(ctx context.Context) {
	for failures := 0; ctx.Err() == nil; {
		began := time.Now()
		err := c.serveGeneration(ctx)
		if time.Since(began) > time.Minute {
			failures = 0
		}
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, errChanged) || errors.Is(err, broker.RebalanceInProgress):
			failures = 0
		default:
			c.group.recover(err)
			// A coordinator that moves or starts up is no news the first time.
			if failures++; failures > 3 || !routine(err) {
				c.settings.Report(err)
			}
			component.Sleep(ctx, max(component.RetryDelay(failures), c.settings.Client.Connection.RetryBackoff))
		}
	}
	ctx, c.endStay = context.WithCancel(context.WithoutCancel(ctx))
	c.staying.Go(func() { c.stay(ctx) })
}

func routine(err error) bool {
	code, _ := errors.AsType[broker.Error](err)
	return code == broker.CoordinatorLoading || code == broker.CoordinatorNotAvailable || code == broker.NotCoordinator ||
		code == broker.IllegalGeneration || code == broker.UnknownMemberID
}

func (c *Consumer) commitLast() {
	c.endStay()
	c.staying.Wait()
	began := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	if err := c.commit(ctx); err != nil {
		c.env.Log.Warn("could not commit the last offsets, so another member would repeat some events", component.Err(err))
	}
	c.leaveTime = closeTime - time.Since(began)
}

// Close commits what is safe and leaves the group.
func (c *Consumer) Close() {
	c.finish()
	ctx, cancel := context.WithTimeout(context.Background(), c.leaveTime)
	defer cancel()
	c.leave(ctx)
	c.group.coordinator.Close()
	c.cluster.Close()
}

func (c *Consumer) wake() {
	select {
	case c.news <- struct{}{}:
	default:
	}
}
