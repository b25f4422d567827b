package gather

import (
	"math/rand/v2"
	"testing"
	"time"
)

var origin = time.Unix(1_700_000_000, 0)

// serve gathers arrivals as a source does, and returns how long each waited and how
// often there was work.
func serve(delay time.Duration, arrivals []time.Time) (waits []time.Duration, works int) {
	p := Pace{Clock: Clock{Origin: origin, Delay: delay}}
	var until time.Time
	for len(arrivals) > 0 {
		now := arrivals[0]
		if now.Before(until) {
			now = until
		}
		var last time.Time
		for len(arrivals) > 0 && !arrivals[0].After(now) {
			last = arrivals[0]
			waits = append(waits, now.Sub(last))
			arrivals = arrivals[1:]
		}
		works++
		until = p.Rest(now, last, false)
	}
	return waits, works
}

func TestATrickleCostsAboutOneWakeUpADelay(t *testing.T) {
	for _, perSecond := range []time.Duration{10, 100, 10_000} {
		var arrivals []time.Time
		for i := range 100 * perSecond {
			arrivals = append(arrivals, origin.Add(i*time.Second/perSecond))
		}
		if _, works := serve(time.Second, arrivals); works > 125 {
			t.Errorf("at %d a second, %d times in 100 seconds", perSecond, works)
		}
		if _, works := serve(0, arrivals); works != len(arrivals) {
			t.Errorf("with no delay, %d times for %d events", works, len(arrivals))
		}
	}
}

func TestNothingWaitsTooLongAndALoneEventNotAtAll(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, delay := range []time.Duration{5 * time.Millisecond, time.Second, time.Minute} {
		arrivals := []time.Time{origin}
		for i := range 20_000 {
			longest := []time.Duration{delay / 100, delay / 3, 2 * delay}[i/50%3]
			arrivals = append(arrivals, arrivals[i].Add(time.Duration(random.Int64N(int64(longest)))))
		}
		waits, _ := serve(delay, arrivals)
		for i, wait := range waits {
			lone := i == 0 || arrivals[i].Sub(arrivals[i-1]) >= delay
			if wait >= delay || lone && wait > 0 {
				t.Fatalf("with a delay of %v, event %d waited %v; lone is %t", delay, i, wait, lone)
			}
		}
	}
}

func TestTheEndOfAFloodHardlyWaits(t *testing.T) {
	p, now := Pace{Clock: Clock{Origin: origin, Delay: time.Second}}, origin
	for range 10 {
		now = p.Rest(now, now, false)
	}
	for range 3 {
		now = now.Add(time.Millisecond)
		p.Rest(now, now, true)
	}
	if rest := p.Rest(now, now, false).Sub(now); rest > 10*time.Millisecond {
		t.Errorf("it waits %v", rest)
	}
}
