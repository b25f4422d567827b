package consumer

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

const (
	// closeTimeout bounds the last commit and the leaving of the group together.
	closeTimeout = 1500 * time.Millisecond
	// A generation that has lasted for stableAfter ends a run of failures.
	stableAfter = time.Minute
	// quietFailures is how many routine failures in a row are not reported.
	quietFailures = 3
)

// Consumer is one member of a group.
type Consumer struct {
	env       *component.Env
	settings  Settings
	receiver  Receiver
	cluster   *broker.Cluster
	assignors []assignor
	metrics   metrics

	// These belong to the goroutine that talks to the coordinator.
	group         membership
	migrationDone bool

	// These are how other goroutines get the supervisor's attention.
	wakeUp         chan struct{}
	metadataWanted atomic.Bool

	// After Run, a goroutine keeps the member in the group while the channels drain.
	stopHolding context.CancelFunc
	holding     sync.WaitGroup
	// commitLastOnce ends that. A bookmark names the offsets that this last commit leaves.
	commitLastOnce func()
	leaveTimeout   time.Duration // what it has left of closeTimeout

	// mu guards all below, and every partition.
	mu         sync.Mutex
	partitions map[TopicPartition]*partition // the assigned ones
	// initialSizes has the number of partitions that each topic had when we first looked.
	// Any other partition has appeared since, so all of its records are new.
	initialSizes map[string]int
	topicIDs     map[string]broker.TopicID // of the subscribed topics that exist
	checkpoints  []checkpoint              // that are not yet safe, by rising mark
	thinAt       int                       // the length at which those are thinned out
	lastMark     uint64                    // of the last put
	// mustSaveMark is the last put whose undelivered events a stop must save, since reading
	// its records again would not have the same result.
	mustSaveMark uint64
	skips        map[TopicPartition]*skip // of the bookmark, until the first assignment
	skipMark     uint64                   // of the records that those skip
	memory       *topicMemory             // of the bookmark, or nil
}

type metrics struct {
	fetchMillis  *atomic.Int64
	commitMillis *atomic.Int64
	emptyFetches *atomic.Int64
	lostOffsets  *atomic.Int64
}

// New checks the settings and loads the credentials. It connects to nothing.
func New(env *component.Env, settings Settings, receiver Receiver) (*Consumer, error) {
	if settings.Pattern != nil {
		settings.Topics = nil
	} else if len(settings.Topics) == 0 {
		return nil, errors.New("no topic is named")
	}
	settings.Topics = sortedSet(settings.Topics)
	for _, topic := range settings.Topics {
		if err := client.CheckTopic(topic); err != nil {
			return nil, err
		}
	}
	cluster, err := broker.NewCluster(env, settings.Servers, settings.ZooKeeper, settings.Client.Connection)
	if err != nil {
		return nil, err
	}

	canMigrate := settings.MigrateOffsets && settings.ZooKeeper != nil && len(settings.Topics) == 1
	c := &Consumer{
		env:       env,
		settings:  settings,
		receiver:  receiver,
		cluster:   cluster,
		assignors: chooseAssignors(settings.Client.Assignors),
		metrics: metrics{
			fetchMillis:  env.Counter("KafkaEventGetTimer"),
			commitMillis: env.Counter("KafkaCommitTimer"),
			emptyFetches: env.Counter("KafkaEmptyCount"),
			lostOffsets:  env.Counter("KafkaOffsetsLostCount"),
		},
		migrationDone: !canMigrate,
		wakeUp:        make(chan struct{}, 1),
		stopHolding:   func() {},
		partitions:    map[TopicPartition]*partition{},
		topicIDs:      map[string]broker.TopicID{},
	}
	c.commitLastOnce = sync.OnceFunc(c.commitLast)
	env.Gauge("KafkaConsumerLag", c.Lag)
	env.Gauge("KafkaAssignedPartitions", c.countPartitions)
	return c, nil
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Probe tests the way to the cluster and to the topics, and does not join the group.
func (c *Consumer) Probe(ctx context.Context) error {
	return c.cluster.Probe(ctx, c.settings.Topics...)
}

// Run consumes until ctx ends, through any outage. When it returns, nothing more
// will be put, though offsets are still committed until Close.
func (c *Consumer) Run(ctx context.Context) {
	failures := 0
	for ctx.Err() == nil {
		began := time.Now()
		err := c.runGeneration(ctx)
		if ctx.Err() != nil {
			break
		}
		if isRebalance(err) {
			failures = 0
			continue
		}
		if time.Since(began) > stableAfter {
			failures = 0
		}
		failures++
		c.group.noteFailure(err)
		if failures > quietFailures || !isRoutine(err) {
			c.settings.Report(err)
		}
		component.Sleep(ctx, max(component.RetryDelay(failures), c.settings.Client.Connection.RetryBackoff))
	}

	holdCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c.stopHolding = cancel
	c.holding.Go(func() { c.holdPartitions(holdCtx) })
}

// holdPartitions keeps our partitions after reading has ended, and commits what becomes safe.
func (c *Consumer) holdPartitions(ctx context.Context) {
	for c.group.generation != noGeneration {
		if !component.Sleep(ctx, min(c.heartbeatInterval(), time.Second)) {
			return
		}
		err := c.commit(ctx, changedOffsets)
		if err != nil && ctx.Err() == nil {
			c.group.noteFailure(err)
			continue
		}
		if c.group.coordinatorKnown {
			_ = c.heartbeat(ctx) // A rebalance waits for us to leave.
		}
	}
}

func (c *Consumer) commitLast() {
	c.stopHolding()
	c.holding.Wait()
	began := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if err := c.commit(ctx, changedOffsets); err != nil {
		c.env.Log.Warn("could not commit the last offsets, so another member would repeat some events", component.Err(err))
	}
	c.leaveTimeout = closeTimeout - time.Since(began)
}

// Close commits what is safe and leaves the group.
func (c *Consumer) Close() {
	c.commitLastOnce()
	ctx, cancel := context.WithTimeout(context.Background(), c.leaveTimeout)
	defer cancel()
	c.leave(ctx)
	c.group.coordinator.Close()
	c.cluster.Close()
}

// wakeSupervisor has the supervisor look at the partitions. It never waits.
func (c *Consumer) wakeSupervisor() {
	select {
	case c.wakeUp <- struct{}{}:
	default:
	}
}
