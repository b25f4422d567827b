package consumer

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"log/slog"
	"slices"
	"testing"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

// splitter is a receiver that makes a put of every two events, as a source does whose
// channel takes small transactions. Its marks count the puts.
type splitter struct {
	room       int // in events
	added      int
	mark, safe uint64
}

func (s *splitter) Add(TopicPartition, *records.Record) error { s.added++; return nil }
func (s *splitter) Safe() uint64                              { return s.safe }

func (s *splitter) Put(context.Context) (Receipt, error) {
	wanted := s.added
	taken := min(wanted, s.room)
	s.added = 0
	s.room -= taken
	s.mark += uint64(taken+1) / 2
	receipt := Receipt{Events: taken, Mark: s.mark}
	if taken < wanted {
		return receipt, context.Canceled
	}
	return receipt, nil
}

// offline returns a consumer that has one partition from offset 10, and reaches no broker.
func offline(t *testing.T, settings Settings, receiver Receiver, bookmark []byte) *Consumer {
	t.Helper()
	settings.Servers = []string{"127.0.0.1:1"}
	settings.Topics = []string{only.Topic}
	c, err := New(component.NewEnv(component.Source, "r1", slog.New(slog.DiscardHandler), nil), settings, receiver)
	if err != nil {
		t.Fatal(err)
	}
	if bookmark != nil {
		c.Resume(bookmark, 0)
	}
	c.takeAssignment(map[TopicPartition]groupOffset{only: {position: position{10, broker.NoEpoch}}})
	return c
}

// hand gives the receiver the records from offset 10 up to another.
func hand(t *testing.T, c *Consumer, to int64) {
	t.Helper()
	const from = 10
	var batch records.Builder
	for range to - from {
		batch.Append(&records.Shape{Key: []byte(records.NullField), Headers: []byte{0}}, nil)
	}
	compressor, err := records.NewCompressor(records.None)
	if err != nil {
		t.Fatal(err)
	}
	data := batch.Pack(compressor, nil)
	binary.BigEndian.PutUint64(data, uint64(from))
	b := newBatcher(t.Context(), c)
	if _, err := b.addFetched(c.partitions[only], data, from, nil); err != nil {
		t.Fatal(err)
	}
	b.close()
}

// skipped returns where a bookmark goes on, or 0 if it is empty.
func skipped(t *testing.T, bookmark []byte) int64 {
	t.Helper()
	if bookmark == nil {
		return 0
	}
	var stored storedBookmark
	if err := json.Unmarshal(bookmark, &stored); err != nil {
		t.Fatal(err)
	}
	return stored.Skips[0].To
}

func TestABookmarkEndsWithTheBatchThatWasReached(t *testing.T) {
	for _, want := range []struct {
		reached, mark uint64
		to            int64
	}{{0, 0, 0}, {1, 2, 14}, {2, 2, 14}, {3, 4, 18}, {5, 5, 20}} {
		// The third batch is cut short after its first put.
		c := offline(t, Settings{BatchSize: 4}, &splitter{room: 10}, nil)
		hand(t, c, 22)
		bookmark, mark := c.BookmarkAt(want.reached)
		if to := skipped(t, bookmark); mark != want.mark || to != want.to {
			t.Errorf("reached %d: mark %d and offset %d, want %d and %d", want.reached, mark, to, want.mark, want.to)
		}
	}
}

func TestCheckpointsOfASourceAreBoundedBehindAHeldEvent(t *testing.T) {
	const n = 4 * minThinAt
	receiver := &splitter{room: n}
	c := offline(t, Settings{BatchSize: 1}, receiver, nil)
	hand(t, c, 10+n)
	if len(c.checkpoints) > minThinAt {
		t.Errorf("%d checkpoints", len(c.checkpoints))
	}
	if bookmark, mark := c.BookmarkAt(0); bookmark != nil || mark != 0 {
		t.Errorf("with nothing delivered, the bookmark is %s at mark %d", bookmark, mark)
	}

	// These puts have no checkpoints of their own any more.
	receiver.safe = 100
	c.advanceSafeOffsets()
	if safe := c.partitions[only].safe; safe > 110 {
		t.Errorf("offset %d counts as safe", safe)
	}
	bookmark, mark := c.BookmarkAt(100)
	if to := skipped(t, bookmark); mark < 100 || to != 10+int64(mark) {
		t.Errorf("mark %d goes with offset %d", mark, to)
	}
}

func TestCheckpointsOfAChannelAreBoundedAndKeepEachHeldEvent(t *testing.T) {
	const n = 4 * minThinAt
	receiver := new(counter)
	receiver.delivered.Add(1, 500)
	receiver.delivered.Add(502, n)
	c := offline(t, Settings{BatchSize: 1, Delivered: receiver.spans}, receiver, nil)
	hand(t, c, 10+n)
	if len(c.checkpoints) > minThinAt {
		t.Errorf("%d checkpoints", len(c.checkpoints))
	}

	// The second run stops before it has come to the later ones.
	bookmark := c.Bookmark()
	receiver = new(counter)
	c = offline(t, Settings{BatchSize: 1, Delivered: receiver.spans}, receiver, bookmark)
	hand(t, c, 100)
	bookmark = c.Bookmark()

	receiver = new(counter)
	c = offline(t, Settings{BatchSize: 1, Delivered: receiver.spans}, receiver, bookmark)
	hand(t, c, 10+n+1)
	var again []int64
	for _, k := range c.checkpoints {
		if k.runLength > 0 {
			again = append(again, k.offset-1)
		}
	}
	if want := []int64{10, 510, 511, 10 + n}; !slices.Equal(again, want) {
		t.Errorf("offsets %v come again, want %v", again, want)
	}
}
