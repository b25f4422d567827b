package consumer

// The Fetch request and its answer are coded here, so that records are read where they
// lie in the connection's buffer.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go/protocol"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

// The first versions of Fetch that have some feature.
const (
	fetchWithSessions = 7
	// From here on, a broker with a quota answers at once, and expects us to wait (KIP-219).
	fetchWithClientThrottling = 8
	fetchWithLeaderEpochs     = 9
)

// Together these say that a fetch is not part of a session.
const (
	noSessionID    = 0
	noSessionEpoch = -1
)

// fetchAnswer is the answer to a fetch. Its data is valid until the connection's next request.
type fetchAnswer struct {
	throttle   time.Duration
	partitions []fetchedPartition
}

type fetchedPartition struct {
	name TopicPartition
	err  error
	// highWatermark is the end of the log. Before lastStable, no transaction is open.
	highWatermark int64
	lastStable    int64
	aborted       []records.Aborted
	data          []byte
}

// fetch gets records for the claims, and hands all of them to the receiver.
func (f *fetcher) fetch(ctx context.Context) error {
	c := f.consumer
	version, err := f.conn.Version(ctx, protocol.Fetch)
	if err != nil {
		return err
	}
	began := time.Now()
	hold := f.pacer.nextHold(began, f.maxBytes)
	body, err := f.conn.Exchange(ctx, broker.Request{
		Key:     protocol.Fetch,
		Version: version,
		Body:    [][]byte{f.encodeFetch(version, hold)},
		Wait:    hold.maxWait,
	})
	c.metrics.fetchMillis.Add(time.Since(began).Milliseconds())
	if err != nil {
		return err
	}
	answer, err := decodeFetch(body, version)
	if err != nil {
		return err
	}
	if err := f.deliverAnswer(answer); err != nil {
		return err
	}
	if answer.throttle > 0 && version >= fetchWithClientThrottling {
		component.Sleep(ctx, answer.throttle)
	}

	// This makes further requests, so it must wait until the answer's data has been used.
	for i := range f.claims {
		claim := &f.claims[i]
		if errors.Is(claim.err, broker.OffsetOutOfRange) {
			claim.err = f.resetOffset(ctx, claim)
		}
	}
	return nil
}

// deliverAnswer moves each claim past its records, or gives it its error.
func (f *fetcher) deliverAnswer(answer fetchAnswer) error {
	defer f.pool.batcher.flush()
	answeredAt := time.Now()
	outcome := fetchOutcome{caughtUp: true}
	for place, fetched := range answer.partitions {
		claim := f.findClaim(fetched.name, place)
		if claim == nil {
			return fmt.Errorf("the broker answers for %v, which was not asked for", fetched.name)
		}
		claim.err = fetched.err
		if fetched.err != nil {
			continue
		}
		end := fetched.readableEnd(f.consumer.settings.isolationLevel())
		lastRecordTime := f.noteFetched(claim, fetched, end, answeredAt)
		if len(fetched.data) > 0 {
			claim.offset, claim.err = f.pool.batcher.addFetched(claim.partition, fetched.data, claim.offset, fetched.aborted)
			outcome.add(len(fetched.data), time.UnixMilli(lastRecordTime))
		}
		if claim.offset < end {
			outcome.caughtUp = false
		}
	}
	if outcome.bytes == 0 {
		f.consumer.metrics.emptyFetches.Add(1)
	}
	f.pacer.answered(answeredAt, outcome)
	return nil
}

// readableEnd returns the offset up to which the broker would give us records.
func (fetched fetchedPartition) readableEnd(isolationLevel int8) int64 {
	if isolationLevel == readCommitted && fetched.lastStable >= 0 {
		return fetched.lastStable
	}
	return fetched.highWatermark
}

// noteFetched records what a fetch shows of the log. It must come before the records are
// handed over, since an offset is committed along with its epoch.
func (f *fetcher) noteFetched(claim *claim, fetched fetchedPartition, end int64, answeredAt time.Time) (lastRecordTime int64) {
	f.consumer.mu.Lock()
	defer f.consumer.mu.Unlock()
	p := claim.partition
	p.noteEnd(end, answeredAt)
	p.validated = p.leaderEpoch == claim.leaderEpoch
	for header := range records.Headers(fetched.data) {
		p.epochs.add(header.FirstOffset, header.LeaderEpoch)
		p.lastRecordTime = header.LastTime
	}
	waitsAtEnd := claim.offset == fetched.highWatermark && len(fetched.data) == 0
	if waitsAtEnd && claim.furthest.epoch == broker.NoEpoch {
		// We have read no record, and know only that this leader has all before our offset.
		p.epochs.add(claim.offset-1, claim.leaderEpoch)
	}
	p.epochs.trim(p.safe)
	return p.lastRecordTime
}

func (f *fetcher) encodeFetch(version int16, hold hold) []byte {
	settings := &f.consumer.settings
	w := f.request[:0]
	w.Int32(notAReplica)
	w.Int32(broker.Millis(hold.maxWait))
	w.Count(hold.minBytes)
	w.Count(f.maxBytes)
	w.Int8(settings.isolationLevel())
	if version >= fetchWithSessions {
		w.Int32(noSessionID)
		w.Int32(noSessionEpoch)
	}
	broker.WriteByTopic(&w, f.claims, topicOfClaim, func(claim claim) {
		w.Int32(claim.partition.name.Index)
		if version >= fetchWithLeaderEpochs {
			w.Int32(claim.leaderEpoch)
		}
		w.Int64(claim.offset)
		w.Int64(unknownOffset) // where a replica's own log starts
		w.Count(settings.Client.PartitionMaxBytes)
	})
	if version >= fetchWithSessions {
		w.Count(0) // topics for the session to forget
	}
	f.request = w
	return w
}

func decodeFetch(body []byte, version int16) (fetchAnswer, error) {
	r := &broker.Reader{Rest: body}
	var answer fetchAnswer
	answer.throttle = time.Duration(r.Int32()) * time.Millisecond
	if version >= fetchWithSessions {
		if err := r.ErrorCode(); err != nil {
			return fetchAnswer{}, err
		}
		r.Int32() // session id
	}
	for range r.Count() {
		topic := r.Text()
		for range r.Count() {
			fetched := decodeFetchedPartition(r, topic)
			if r.Err != nil {
				return fetchAnswer{}, r.Err
			}
			answer.partitions = append(answer.partitions, fetched)
		}
	}
	return answer, r.Err
}

func decodeFetchedPartition(r *broker.Reader, topic string) (fetched fetchedPartition) {
	fetched.name = TopicPartition{topic, r.Int32()}
	fetched.err = r.ErrorCode()
	fetched.highWatermark = r.Int64()
	fetched.lastStable = r.Int64()
	r.Int64() // where the log starts
	for range r.Count() {
		var aborted records.Aborted
		aborted.Producer = r.Int64()
		aborted.FirstOffset = r.Int64()
		fetched.aborted = append(fetched.aborted, aborted)
	}
	fetched.data = r.Bytes()
	return fetched
}
