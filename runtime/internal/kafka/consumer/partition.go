package consumer

import (
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// unknownOffset is one that has yet to be learnt.
const unknownOffset = -1

// position is the offset of a record, and the leader epoch of the one before it.
type position struct {
	offset int64
	epoch  int32
}

var unknownPosition = position{offset: unknownOffset, epoch: broker.NoEpoch}

// partition is the state of an assigned partition, guarded by the consumer's mutex.
type partition struct {
	name    TopicPartition
	topicID broker.TopicID
	deleted bool // Its topic has been, so its offsets mean nothing any more.

	// Each offset is that of the first record which has not got so far.
	fetched   int64
	handed    int64
	safe      int64
	committed int64
	signature string // the metadata of the committed offset
	// skip is the bookmark's, if that has exceptions. It changes only while no fetcher runs.
	skip *skip

	// The end of the log, for the lag.
	end       int64
	endSeenAt time.Time

	// See truncation.go.
	epochs         epochHistory
	lastRecordTime int64     // in the last record batch that was fetched, or 0
	validated      bool      // The present leader has all that we have read.
	rewindTo       *position // where it must move back to, once the fetchers have stopped

	leader      string // its address, or "" if there is none
	leaderEpoch int32
	metadataAt  time.Time // when those were asked for
	watchedAt   time.Time // when it was last routed, or claimed
	claimed     bool      // A fetcher has it, and no other may.
	servedAt    time.Time // when a fetch last returned some of it
	failure     failure
}

// failure is why a partition cannot be read. Its err is nil and its count 0 once it can.
type failure struct {
	err     error
	count   int // in a row
	at      time.Time
	retryAt time.Time
}

func newPartition(name TopicPartition, at position) *partition {
	p := &partition{
		name:        name,
		fetched:     at.offset,
		handed:      at.offset,
		safe:        at.offset,
		end:         unknownOffset,
		leaderEpoch: broker.NoEpoch,
	}
	if at.offset != unknownOffset {
		p.epochs.add(at.offset-1, at.epoch)
	}
	return p
}

// step is what a partition needs next. Each comes before the later ones, and
// a failure or a new leader may lead back to stepValidate.
type step int

const (
	stepFindStart step = iota // It has no offset.
	stepValidate              // Its log may have been truncated.
	stepFetch
	stepWait // No fetcher can do anything for it now.
)

func (p *partition) nextStep(now time.Time) step {
	switch {
	case p.claimed || p.deleted || p.mustRewind() || now.Before(p.failure.retryAt):
		return stepWait
	case !p.metadataAt.After(p.failure.at):
		// The failure may mean that the topic is now another, which only later metadata shows.
		return stepWait
	case p.fetched == unknownOffset:
		return stepFindStart
	case p.committed == unknownOffset:
		// Until its first offset is committed, a crash would start it further on.
		return stepWait
	case p.needsValidation():
		return stepValidate
	}
	return stepFetch
}

func (p *partition) isDeleted() bool { return p.deleted }

func (p *partition) mustRewind() bool { return p.rewindTo != nil }

func (p *partition) awaitsCommit() bool { return p.handed != p.committed }

// canGoOnFrom reports whether our offsets still hold, given the group's after a rebalance.
func (p *partition) canGoOnFrom(groupOffset int64) bool {
	overtaken := groupOffset > p.handed
	movedBack := groupOffset != unknownOffset && groupOffset < p.committed
	return !p.deleted && !overtaken && !movedBack
}

// setLeader has a new leader asked at once, and first of all whether it has what we have read.
func (p *partition) setLeader(address string, epoch int32) {
	if address == p.leader && epoch == p.leaderEpoch {
		return
	}
	p.leader = address
	p.leaderEpoch = epoch
	p.validated = false
	p.failure.retryAt = time.Time{}
}

func (p *partition) noteFailure(err error) {
	now := time.Now()
	p.failure.err = err
	p.failure.count++
	p.failure.at = now
	p.failure.retryAt = now.Add(component.RetryDelay(p.failure.count))
	// A broker that has restarted may have lost records, with no change of epoch.
	p.validated = false
}

func (p *partition) noteRecovery() {
	p.failure.err = nil
	p.failure.count = 0
}

// noteEnd records where the log ended at some time, unless a later end is known.
func (p *partition) noteEnd(end int64, at time.Time) {
	if at.After(p.endSeenAt) {
		p.end = end
		p.endSeenAt = at
	}
}

func (c *Consumer) countPartitions() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return int64(len(c.partitions))
}

// namesOfPartitions returns those of the assigned partitions that pass a test.
func (c *Consumer) namesOfPartitions(test func(*partition) bool) (names []TopicPartition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, p := range c.partitions {
		if test(p) {
			names = append(names, name)
		}
	}
	return names
}

func (c *Consumer) anyPartition(test func(*partition) bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.partitions {
		if test(p) {
			return true
		}
	}
	return false
}
