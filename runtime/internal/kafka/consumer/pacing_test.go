package consumer

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
)

const recordBytes = 100

var (
	epoch0        = time.Unix(1_700_000_000, 0)
	fetchDefaults = client.Consumer{FetchMinBytes: 1, FetchMaxWait: 500 * time.Millisecond, PartitionMaxBytes: 1 << 20}
)

// simulateFetches plays a broker whose one partition gets a record at each of some times, from
// a producer whose clock is off by skew. It returns how long each waited, and the number of fetches.
func simulateFetches(delay, skew time.Duration, arrivals []time.Time) (waits []time.Duration, fetches int) {
	p := pacer{settings: &fetchDefaults, pace: gather.Pace{Clock: gather.Clock{Origin: epoch0, Delay: delay}}}
	now := epoch0
	for len(arrivals) > 0 {
		fetches++
		h := p.nextHold(now, fetchBudget)
		answerAt := now.Add(h.maxWait.Truncate(time.Millisecond))
		needed := (h.minBytes + recordBytes - 1) / recordBytes
		if needed <= len(arrivals) && arrivals[needed-1].Before(answerAt) {
			answerAt = arrivals[needed-1]
		}
		if answerAt.After(now) {
			now = answerAt
		}

		var outcome fetchOutcome
		waiting := func() bool { return len(arrivals) > 0 && !arrivals[0].After(now) }
		for waiting() && outcome.bytes < fetchDefaults.PartitionMaxBytes {
			waits = append(waits, now.Sub(arrivals[0]))
			outcome.bytes += recordBytes
			outcome.newest = arrivals[0].Add(skew)
			arrivals = arrivals[1:]
		}
		outcome.caughtUp = !waiting()
		p.answered(now, outcome)
	}
	return waits, fetches
}

func evenly(perSecond, seconds int) (arrivals []time.Time) {
	for i := range perSecond * seconds {
		arrivals = append(arrivals, epoch0.Add(time.Duration(i)*time.Second/time.Duration(perSecond)))
	}
	return arrivals
}

func TestATrickleCostsAboutOneFetchASecond(t *testing.T) {
	for _, perSecond := range []int{10, 1000, 10_000} {
		arrivals := evenly(perSecond, 50)
		for _, c := range []struct {
			skew time.Duration
			most int
		}{{0, 65}, {time.Hour, 65}, {-time.Hour, 65}, {-700 * time.Millisecond, 125}} {
			if _, fetches := simulateFetches(time.Second, c.skew, arrivals); fetches > c.most {
				t.Errorf("at %d a second and a skew of %v, %d fetches in 50 seconds", perSecond, c.skew, fetches)
			}
		}
		if _, fetches := simulateFetches(0, 0, arrivals); fetches != len(arrivals) {
			t.Errorf("with no delay, %d fetches for %d records", fetches, len(arrivals))
		}
	}
}

func TestNoRecordWaitsTooLongAndALoneOneNotAtAll(t *testing.T) {
	const delay = time.Second
	random := rand.New(rand.NewPCG(1, 2))
	arrivals := []time.Time{epoch0}
	for i := range 20_000 {
		longest := []time.Duration{delay / 100, delay / 3, 2 * delay}[i/50%3]
		arrivals = append(arrivals, arrivals[i].Add(time.Duration(random.Int64N(int64(longest)))))
	}
	waits, _ := simulateFetches(delay, 0, arrivals)
	for i, wait := range waits {
		lone := i == 0 || arrivals[i].Sub(arrivals[i-1]) >= delay
		if wait >= delay || lone && wait > pastTheBeat {
			t.Fatalf("record %d waited %v; lone is %t", i, wait, lone)
		}
	}
}

func TestABacklogEndsARest(t *testing.T) {
	arrivals := evenly(10, 10)
	trickled := len(arrivals)
	burstAt := arrivals[trickled-1].Add(time.Millisecond)
	for range 5 * backlogBytes / recordBytes {
		arrivals = append(arrivals, burstAt)
	}
	waits, _ := simulateFetches(time.Second, 0, arrivals)
	for i, wait := range waits[trickled:] {
		if wait > 0 {
			t.Fatalf("record %d of the backlog waited %v", i, wait)
		}
	}
}

func TestARestKeepsWithinTheFilesFetchSettings(t *testing.T) {
	for name, c := range map[string]struct {
		settings client.Consumer
		want     hold
	}{
		"small fetches": {client.Consumer{FetchMinBytes: 1, FetchMaxWait: time.Minute, PartitionMaxBytes: 4096}, hold{4096, time.Second + pastTheBeat}},
		"large fetches": {client.Consumer{FetchMinBytes: 2 << 20, FetchMaxWait: time.Minute, PartitionMaxBytes: 4 << 20}, hold{2 << 20, time.Minute}},
	} {
		p := pacer{settings: &c.settings, restUntil: epoch0.Add(time.Second)}
		if got := p.nextHold(epoch0, fetchBudget); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
