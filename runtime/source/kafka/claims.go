package kafka

import (
	"encoding/binary"
	"strconv"
	"strings"
	"sync"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/kafka/consumer"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
	"github.com/flumec/flumec/runtime/source"
)

// claims keeps file channels from having a record twice after a crash. See source.Claimer.
//
// A stream is the records that one leader wrote to a partition, and a position is an offset.
// So records that replace those of a truncated log, or of a deleted topic, are in another
// stream. But old brokers have no epochs or topic ids, and a broker that loses records
// may keep its epoch. So the proof is the latest time of any record, which later ones pass.
type claims struct {
	out   source.Claimer
	group string

	// mu guards partitions and what they hold, since commits run beside puts.
	mu         sync.Mutex
	partitions map[consumer.TopicPartition]*claimedPartition

	// The rest describes the batch that is being filled.
	runs    []openRun
	offsets []uint64
}

// claimedPartition is one that is, or was, assigned to us.
type claimedPartition struct {
	prefix    string // of its streams' names
	committed int64
	// streams are those of which a channel may hold something, by name.
	streams map[string]*stream
}

type stream struct {
	name string
	// end is past its last record. This and latest change only as a batch is put.
	end    uint64
	latest int64
	// held is what channels had when the partition became ours. Only the batcher uses it.
	held []heldPart
}

type heldPart struct {
	end    uint64
	latest int64
}

// openRun is neighbouring records of one stream.
type openRun struct {
	from    consumer.TopicPartition
	epoch   int32
	stream  *stream
	records int
	latest  int64
}

// newClaims returns nil if no channel has a use for claims.
func newClaims(out source.Output, group string) *claims {
	claimer, ok := out.(source.Claimer)
	if !ok || !claimer.Claiming() {
		return nil
	}
	return &claims{out: claimer, group: group, partitions: map[consumer.TopicPartition]*claimedPartition{}}
}

// Begin implements consumer.Observer.
func (c *claims) Begin(starts []consumer.Start) {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := c.out.Claims()
	obsolete := map[string]uint64{}
	for _, start := range starts {
		// A topic's name has no slash.
		anyTopicID := start.Topic + "/" + strconv.Itoa(int(start.Index)) + "/"
		p := &claimedPartition{prefix: anyTopicID + start.TopicID + "/" + c.group + "/", committed: start.Offset, streams: map[string]*stream{}}
		if old := c.partitions[start.TopicPartition]; old != nil && start.Offset < 0 {
			p.committed = old.committed // If that no longer holds, a commit comes before the first record.
		}
		c.partitions[start.TopicPartition] = p
		for _, claim := range all {
			if !strings.HasPrefix(claim.Stream, anyTopicID) {
				continue
			}
			if p.canTakeUp(claim, start) {
				p.takeUp(claim)
			} else {
				obsolete[claim.Stream] = source.AllOfIt
			}
		}
	}
	c.out.Forget(obsolete)
}

const proofSize = 8

// canTakeUp reports whether a claim is of this topic and group, and no operator has overruled it.
func (p *claimedPartition) canTakeUp(claim source.Claim, start consumer.Start) bool {
	if !strings.HasPrefix(claim.Stream, p.prefix) || len(claim.Proof) != proofSize || start.Offset < int64(claim.From) {
		return false
	}
	// An offset that is not ours is a reset, unless it is the one that we began with.
	return start.Signed || start.Offset == int64(claim.From)
}

func (p *claimedPartition) takeUp(claim source.Claim) {
	s := p.stream(claim.Stream)
	held := heldPart{end: claim.End, latest: int64(binary.LittleEndian.Uint64(claim.Proof))}
	s.held = append(s.held, held)
	s.end = max(s.end, held.end)
	s.latest = max(s.latest, held.latest)
}

func (p *claimedPartition) stream(name string) *stream {
	if p.streams[name] == nil {
		p.streams[name] = &stream{name: name}
	}
	return p.streams[name]
}

// Committed implements consumer.Observer.
func (c *claims) Committed(offsets map[consumer.TopicPartition]int64) {
	below := map[string]uint64{}
	c.mu.Lock()
	for name, offset := range offsets {
		p := c.partitions[name]
		p.committed = offset
		for _, s := range p.streams {
			below[s.name] = uint64(offset)
			// An end of 0 is that of a stream whose first batch is still being filled.
			if 0 < s.end && s.end < uint64(offset) {
				delete(p.streams, s.name)
			}
		}
	}
	c.mu.Unlock()
	c.out.Forget(below)
}

// add notes that a record has become the batch's next event.
func (c *claims) add(from consumer.TopicPartition, record *records.Record) {
	if record.LeaderEpoch < 0 && record.Time < 0 {
		return // Nothing could tell it from a later record. A batch that runs do not cover has no claims.
	}
	last := len(c.runs) - 1
	if last < 0 || c.runs[last].from != from || c.runs[last].epoch != record.LeaderEpoch {
		c.beginRun(from, record.LeaderEpoch)
		last++
	}
	run := &c.runs[last]
	run.records++
	run.latest = max(run.latest, record.Time)
	c.offsets = append(c.offsets, uint64(record.Offset))

	for _, held := range run.stream.held {
		if uint64(record.Offset) < held.end && record.Time > held.latest {
			c.out.Forget(map[string]uint64{run.stream.name: source.AllOfIt})
			run.stream.held = nil
			break
		}
	}
}

func (c *claims) beginRun(from consumer.TopicPartition, epoch int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.partitions[from]
	c.runs = append(c.runs, openRun{from: from, epoch: epoch, stream: p.stream(p.prefix + strconv.Itoa(int(epoch)))})
}

// takeRuns returns those of the batch. They are valid until the next add.
func (c *claims) takeRuns() []event.Run {
	c.mu.Lock()
	defer c.mu.Unlock()
	runs := make([]event.Run, len(c.runs))
	offsets := c.offsets
	for i, run := range c.runs {
		p, s := c.partitions[run.from], run.stream
		p.streams[s.name] = s // A commit may have dropped it meanwhile.
		s.end = max(s.end, offsets[run.records-1]+1)
		s.latest = max(s.latest, run.latest)
		proof := binary.LittleEndian.AppendUint64(nil, uint64(s.latest))
		runs[i] = event.Run{
			Stream:    s.name,
			Positions: offsets[:run.records],
			Ordered:   true,
			Saved:     uint64(max(p.committed, 0)),
			Proof:     func(int) []byte { return proof },
		}
		offsets = offsets[run.records:]
	}
	c.runs = c.runs[:0]
	c.offsets = c.offsets[:0]
	return runs
}
