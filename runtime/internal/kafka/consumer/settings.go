package consumer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
	"github.com/flumec/flumec/runtime/regex"
)

// ResetPolicy is a value of auto.offset.reset: where to read when the group has no usable offset.
type ResetPolicy string

// The reset policies.
const (
	ResetEarliest ResetPolicy = "earliest"
	ResetLatest   ResetPolicy = "latest"
	ResetNone     ResetPolicy = "none"
)

// Settings say what to consume, and how to hand it over.
type Settings struct {
	Servers   []string
	ZooKeeper client.ZooKeeper
	// MigrateOffsets has a group with no offsets in Kafka take over those in ZooKeeper.
	MigrateOffsets bool
	Client         client.Consumer
	Group          string
	Reset          ResetPolicy
	Topics         []string
	Pattern        regex.Matcher // if not nil, in place of Topics

	// A batch is put when it has BatchSize events, and at the end of each fetch.
	BatchSize int
	// Clock says how long a trickle of records may wait in Kafka.
	Clock gather.Clock
	// Delivered is set if the receiver's marks count events, so that part of a batch can
	// be safe. It returns the events that are delivered, numbered from 0.
	Delivered func() channel.Spans

	// SetAside stores the records that the receiver could not use.
	SetAside component.SetAside
	// Report is told what stands in the way, or nil when nothing does.
	Report func(error)
	// Observer may be nil.
	Observer Observer
}

func (s *Settings) marksCountEvents() bool { return s.Delivered != nil }

// The isolation levels, as requests number them.
const (
	readUncommitted int8 = 0
	readCommitted   int8 = 1
)

func (s *Settings) isolationLevel() int8 {
	if s.Client.Isolation == "read_committed" {
		return readCommitted
	}
	return readUncommitted
}

// Receiver is where records go. Calls of Add and Put never overlap.
type Receiver interface {
	// Add adds a copy of a record to the present batch, or says why it never can.
	Add(from TopicPartition, r *records.Record) error
	// Put hands the batch on, which may be empty, and returns a mark that covers
	// it and all before. It fails only if it would have to wait after ctx has ended,
	// and the receipt is then for the first events, if those were handed on.
	Put(ctx context.Context) (Receipt, error)
	// Safe returns the mark up to which no crash can lose an event.
	Safe() uint64
}

// Observer is told where the group's offsets stand, by the goroutine that calls Run.
type Observer interface {
	// Begin says that partitions are read from the group's offsets, or have been moved back.
	// It comes before their first Add, and while no batch is being filled.
	Begin(starts []Start)
	// Committed says that the group has taken some offsets.
	Committed(offsets map[TopicPartition]int64)
}

// Start is where the reading of a partition begins.
type Start struct {
	TopicPartition
	TopicID string // empty if the brokers have none
	// Offset is negative if the group has none, or if what was read before is no longer in the log.
	Offset int64
	// Signed is set if the offset looks as if an agent committed it, and no tool or other client.
	Signed bool
}

// Receipt says how many events of a batch were handed on, and gives their mark.
type Receipt struct {
	Events int
	Mark   uint64
}

// TopicPartition names a partition.
type TopicPartition struct {
	Topic string
	Index int32
}

func (p TopicPartition) String() string { return fmt.Sprintf("%s-%d", p.Topic, p.Index) }

func compareNames(a, b TopicPartition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
}

func topicOf(p TopicPartition) string { return p.Topic }
