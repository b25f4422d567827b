package consumer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

const (
	// The fetchers share fetchBudget, and each gets at least leastFetch.
	fetchBudget = 4 << 20
	leastFetch  = 512 << 10
	// idle is the pause of a fetcher whose partitions are all waiting for something.
	idle = 50 * time.Millisecond
)

var (
	errNoReset    = errors.New("the group has no usable offset, and auto.offset.reset is none")
	errUnanswered = errors.New("the broker's answer leaves it out")
)

// step is what a partition needs next. A fetcher takes the earliest that any of its own needs.
type step int

const (
	stepBegin step = iota // It has no offset.
	stepCheck             // Its log may have been truncated.
	stepFetch
	stepWait
)

func (p *partition) nextStep(now time.Time) step {
	switch {
	case p.busy || p.deleted || p.cut != nil || now.Before(p.retryAt):
		return stepWait
	case !p.surveyedAt.After(p.failedAt):
		return stepWait // The failure may mean that the topic is now another.
	case p.fetched == unknown:
		return stepBegin
	case p.committed == unknown:
		return stepWait // Until its first offset is committed, a crash would start it further on.
	case p.needsCheck():
		return stepCheck
	}
	return stepFetch
}

// fetcher reads the partitions that one broker leads.
type fetcher struct {
	*reading
	conn    *broker.Conn
	step    step
	claims  []claim
	request broker.Writer
	budget  int
	pacer   pacer
}

// claim is a partition that a fetcher has to itself, and what it learns of it.
type claim struct {
	*partition
	askedEpoch int32    // the leader's, as it was when the partition was claimed
	known      position // see furthest
	lastFault  error
	offset     int64
	latest     int64
	fault      error
}

func (f *fetcher) run() {
	defer f.conn.Close()
	for f.ctx.Err() == nil && f.claim() {
		if len(f.claims) == 0 {
			component.Sleep(f.ctx, idle)
			continue
		}
		f.serve()
		f.release()
	}
}

// serve takes the claims' step.
func (f *fetcher) serve() {
	var err error
	switch f.step {
	case stepBegin:
		f.begin()
	case stepCheck:
		err = f.check()
	default:
		err = f.fetch()
	}
	if err != nil {
		for i := range f.claims {
			f.claims[i].fault = err
		}
	}
}

// claim takes the partitions that need the earliest step. It reports false if the
// broker leads none of ours any more.
func (f *fetcher) claim() (needed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.claims = f.claims[:0]
	f.step = stepFetch
	f.budget = max(fetchBudget/len(f.fetchers), leastFetch)
	now := time.Now()
	for _, p := range f.partitions {
		if p.leader != f.conn.Address {
			continue
		}
		needed = true
		next := p.nextStep(now)
		if next != stepWait && f.isUnwatched(p, now) {
			f.surveyWanted.Store(true)
			f.wake()
			continue
		}
		if next < f.step {
			f.step = next
			f.claims = f.claims[:0]
		}
		if next == f.step {
			f.claims = append(f.claims, claim{
				partition: p, askedEpoch: p.leaderEpoch, known: p.furthest(), lastFault: p.err, offset: p.fetched, latest: unknown,
			})
		}
	}
	if !needed {
		delete(f.fetchers, f.conn.Address)
	}
	// A broker fills its answer in this order, so those that have waited go first.
	slices.SortFunc(f.claims, func(a, b claim) int { return cmp.Or(a.served.Compare(b.served), byName(a.Partition, b.Partition)) })
	for _, k := range f.claims {
		k.busy = true
		k.watchedAt = now
	}
	return needed
}

// release records what was learnt.
func (f *fetcher) release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	for _, k := range f.claims {
		if k.offset != k.fetched {
			k.fetched, k.served = k.offset, now
		}
		k.busy = false
		switch {
		case f.ctx.Err() != nil:
		case k.fault != nil:
			k.fail(k.fault)
			f.wake()
		case k.err != nil && f.step != stepCheck && k.cut == nil:
			k.err, k.failures = nil, 0
			f.wake()
		}
	}
}

// begin finds where to start in partitions that the group has no offset for.
func (f *fetcher) begin() {
	wanted := map[int64][]Partition{}
	f.mu.Lock()
	for _, k := range f.claims {
		// All of a partition that appeared while we watched is later than "latest" was.
		if appeared := int(k.Index) >= f.original[k.Topic]; appeared || f.settings.Reset == "earliest" {
			wanted[earliest] = append(wanted[earliest], k.Partition)
		} else if f.settings.Reset == "latest" {
			wanted[latest] = append(wanted[latest], k.Partition)
		}
	}
	f.mu.Unlock()
	for i := range f.claims {
		f.claims[i].fault = errNoReset
	}
	for which, names := range wanted {
		offsets, err := f.bound(f.ctx, f.conn, names, which)
		f.mu.Lock()
		for i := range f.claims {
			k := &f.claims[i]
			if offset, ok := offsets[k.Partition]; ok {
				k.offset, k.handed, k.safe, k.fault = offset, offset, offset, nil
			} else if slices.Contains(names, k.Partition) {
				k.fault = err
			}
		}
		f.mu.Unlock()
	}
	f.wake()
}

func (f *fetcher) fetch() error {
	version, err := f.conn.Version(f.ctx, protocol.Fetch)
	if err != nil {
		return err
	}
	began := time.Now()
	if limit := f.settings.Client.FetchMaxBytes; limit != nil {
		f.budget = *limit
	}
	hold := f.pacer.nextHold(began, f.budget)
	request := broker.Request{Key: protocol.Fetch, Version: version, Body: [][]byte{f.encode(version, hold)}, Wait: hold.maxWait}
	answer, err := f.conn.Exchange(f.ctx, request)
	if f.getMillis.Add(time.Since(began).Milliseconds()); err != nil {
		return err
	}
	if err := f.read(&broker.Reader{Rest: answer}, version); err != nil {
		return err
	}
	for i := range f.claims {
		if k := &f.claims[i]; errors.Is(k.fault, broker.OffsetOutOfRange) {
			k.fault = f.reset(k)
		}
	}
	return nil
}

func (f *fetcher) encode(version int16, hold hold) []byte {
	s, w := &f.settings.Client, f.request[:0]
	w.Int32(-1) // not a replica
	w.Int32(broker.Millis(hold.maxWait))
	w.Count(hold.minBytes)
	w.Count(f.budget)
	w.Int8(f.isolation())
	if version >= 7 {
		w.Int32(0) // no session
		w.Int32(-1)
	}
	f.encodeClaims(&w, func(k claim) {
		if version >= 9 {
			w.Int32(k.askedEpoch)
		}
		w.Int64(k.offset)
		w.Int64(-1) // a follower's first offset
		w.Count(s.PartitionMaxBytes)
	})
	if version >= 7 {
		w.Count(0) // topics for the session to forget
	}
	f.request = w
	return w
}

// encodeClaims appends the claims by topic. fields appends what follows a partition's index.
func (f *fetcher) encodeClaims(w *broker.Writer, fields func(claim)) {
	nameOf := func(k claim) string { return k.Topic }
	topics := 0
	broker.ByTopic(f.claims, nameOf, func(string, []claim) { topics++ })
	w.Count(topics)
	broker.ByTopic(f.claims, nameOf, func(topic string, run []claim) {
		w.Text(topic)
		w.Count(len(run))
		for _, k := range run {
			w.Int32(k.Index)
			fields(k)
		}
	})
}

// read delivers the records in the answer to a fetch.
func (f *fetcher) read(r *broker.Reader, version int16) error {
	throttle := time.Duration(r.Int32()) * time.Millisecond
	if version >= 7 {
		if err := broker.Code(r.Int16()); err != nil {
			return err
		}
		r.Int32() // session
	}
	answered, next := time.Now(), 0
	outcome := fetchOutcome{caughtUp: true}
	for range r.Count() {
		topic := r.Text()
		for range r.Count() {
			name, fault := Partition{topic, r.Int32()}, broker.Code(r.Int16())
			end, stableEnd := r.Int64(), r.Int64()
			r.Int64() // first offset
			var aborted []records.Aborted
			for range r.Count() {
				aborted = append(aborted, records.Aborted{Producer: r.Int64(), FirstOffset: r.Int64()})
			}
			data := r.Bytes()
			if next >= len(f.claims) || f.claims[next].Partition != name { // The order is usually ours.
				next = slices.IndexFunc(f.claims, func(k claim) bool { return k.Partition == name })
			}
			if r.Err != nil || next < 0 {
				return cmp.Or(r.Err, fmt.Errorf("the broker answers for %v, which was not asked for", name))
			}
			k := &f.claims[next]
			if next, k.fault = next+1, fault; fault != nil {
				continue
			}
			if k.latest = end; f.isolation() == 1 && stableEnd >= 0 {
				k.latest = stableEnd
			}
			f.mu.Lock()
			k.sawEnd(k.latest, answered)
			k.sawBatches(data, end)
			f.mu.Unlock()
			if len(data) > 0 {
				k.offset, k.fault = f.delivery.read(k.partition, data, k.offset, aborted)
				outcome.bytes += len(data)
				if newest := time.UnixMilli(k.lastTime); newest.After(outcome.newest) {
					outcome.newest = newest
				}
			}
			if k.offset < k.latest {
				outcome.caughtUp = false
			}
		}
	}
	f.pacer.answered(answered, outcome)
	f.delivery.flush()
	if outcome.bytes == 0 {
		f.empty.Add(1)
	}
	if throttle > 0 && version >= 8 {
		component.Sleep(f.ctx, throttle)
	}
	return r.Err
}

// sawBatches notes the epochs in a fetch, before any of its records can be committed.
func (k *claim) sawBatches(data []byte, end int64) {
	k.confirmed = k.leaderEpoch == k.askedEpoch
	for header := range records.Headers(data) {
		k.epochs.add(header.FirstOffset, header.LeaderEpoch)
		k.lastTime = header.LastTime
	}
	if k.offset == end && k.known.epoch == broker.NoEpoch && len(data) == 0 {
		// We have read no record, and know only that this leader has all before our offset.
		k.epochs.add(k.offset-1, k.askedEpoch)
	}
	k.epochs.trim(k.safe)
}
