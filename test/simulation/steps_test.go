//go:build linux

package simulation

import (
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

// step does one random thing to the first agent, which runs before and after it.
func (w *world) step() {
	choices := []struct {
		weight int
		do     func(*agent)
	}{
		{7, w.restart},
		{4, w.changeDestination},
		{3, w.burst},
		{3, w.checkProgress},
		{2, w.flood},
		{2, w.contend},
		{1, w.toggleTrickle},
		{1, w.rareEvent},
	}
	var weighted []func(*agent)
	for _, c := range choices {
		weighted = append(weighted, slices.Repeat([]func(*agent){c.do}, c.weight)...)
	}
	pick(w.dice, weighted...)(w.first)
	w.pause()
}

func (w *world) pause() {
	time.Sleep(pick[time.Duration](w.dice, 0, 2, 10, 50, 200, 400) * time.Millisecond)
}

// warmUp has every source carry something, and starts some of them trickling.
func (w *world) warmUp(a *agent) {
	for _, s := range a.sources {
		// TAILDIR gets a line in each of its files.
		w.send(a, s, max(20, s.files), w.randomMix(s))
		if w.dice.percent(35) {
			w.startTrickle(s)
		}
	}
}

func (w *world) randomMix(s *source) mix {
	m := mix{padding: pick(w.dice, 0, 30, 30, 300)}
	if s.filters {
		m.keepEvery = pick(w.dice, 0, 2, 20)
	}
	if s.feeds(hdfsSink) {
		m.delayedEvery = pick(w.dice, 0, 11, 11, 101)
	}
	if s.needsTime || s.feeds(hdfsSink) {
		m.undatedEvery = pick(w.dice, 0, 3, 37)
	}
	return m
}

func (w *world) send(a *agent, s *source, count int, m mix) {
	w.note("send %d events to %s, from number %d: %v", count, s.stream.name, a.ledger.length(s.stream), m)
	a.ledger.add(s.stream, count, m)
}

func (w *world) burst(a *agent) {
	s := pick(w.dice, a.sources...)
	count := pick(w.dice, 1, 80, 500, 3000, 10_000)
	// These move one event at a time.
	if s.typ == netcatSource || s.feeds(httpSink) {
		count = min(count, 1000)
	}
	w.send(a, s, count, w.randomMix(s))
}

// flood sends more bytes than an agent may hold, in a shape that tempts it to hold them.
func (w *world) flood(a *agent) {
	type shape struct {
		source *source
		count  int
		mix    mix
	}
	var shapes []shape
	for _, s := range a.sources {
		if s.typ == taildirSource || s.typ == httpSource {
			shapes = append(shapes, shape{s, 40, mix{padding: largestPadding}})
		}
		if s.readsAgain() && s.filters {
			shapes = append(shapes, shape{s, 100_000, mix{padding: 1800, keepEvery: 50}})
		}
		if s.readsAgain() && s.feeds(hdfsSink) && !s.feeds(httpSink) {
			shapes = append(shapes, shape{s, 80_000, mix{padding: 1800, delayedEvery: 101}})
		}
	}
	if w.flooded || len(shapes) == 0 {
		w.burst(a)
		return
	}
	w.flooded = true
	chosen := pick(w.dice, shapes...)
	if chosen.mix.delayedEvery == 0 && w.dice.percent(60) {
		w.outage(pick(w.dice, chosen.source.channels...))
	}
	w.send(a, chosen.source, chosen.count, chosen.mix)
	a.awaitReading()
}

// contend has one source bring a backlog to a channel that is never empty, because
// events wait in it or others trickle to a slow destination. Chance alone seldom does.
func (w *world) contend(a *agent) {
	s := pick(w.dice, a.sources...)
	c := pick(w.dice, s.channels...)
	for _, k := range c.sinks {
		if k.typ == avroSink {
			w.setCondition(k, slow)
		}
	}
	for _, other := range a.sources {
		if other != s && slices.Contains(other.channels, c) {
			w.startTrickle(other)
		}
	}
	if c.hasBlockedBucket() {
		w.send(a, s, 6, mix{delayedEvery: 1})
	}
	time.Sleep(20 * tick)
	w.send(a, s, 1000, mix{padding: 30})
	w.checkProgress(a)
}

func (w *world) startTrickle(s *source) {
	m := w.randomMix(s)
	w.note("trickle to %s: %v", s.stream.name, m)
	s.sender.trickle.Store(&m)
}

func (w *world) toggleTrickle(a *agent) {
	s := pick(w.dice, a.sources...)
	if s.sender.trickle.Load() == nil {
		w.startTrickle(s)
		return
	}
	w.note("end the trickle to %s", s.stream.name)
	s.sender.trickle.Store(nil)
}

func (w *world) setCondition(k *sink, c condition) {
	w.note("the destination of %s (%s) is %s", k.id, k.typ, c)
	k.receiver.set(c)
}

func (w *world) breakDestination(k *sink) {
	if _, isServer := k.receiver.(*server); isServer {
		w.setCondition(k, pick(w.dice, down, down, refusing, silent))
		return
	}
	w.setCondition(k, down)
}

func (w *world) outage(c *channel) {
	for _, k := range c.sinks {
		w.breakDestination(k)
	}
}

// changeDestination mends a destination that is in trouble, or troubles one that is not.
func (w *world) changeDestination(a *agent) {
	k := pick(w.dice, a.sinks()...)
	_, isServer := k.receiver.(*server)
	switch {
	case k.receiver.condition() != up:
		w.setCondition(k, up)
	case isServer && w.dice.percent(40):
		w.setCondition(k, slow)
	default:
		w.breakDestination(k)
	}
}

func (w *world) checkProgress(a *agent) {
	w.note("wait for the healthy paths of %s", a.name)
	a.awaitProgress(false)
}

func (w *world) rareEvent(a *agent) {
	pick(w.dice, w.quit, w.toggleLog, w.toggleLog, w.unblockBuckets, w.visit)(a)
}

func (w *world) quit(a *agent) {
	w.note("SIGQUIT")
	a.process.signal(syscall.SIGQUIT)
}

func (w *world) toggleLog(a *agent) {
	if a.log.stalled {
		w.note("the log's reader goes on")
		a.log.resume()
		return
	}
	w.note("the log's reader stalls")
	a.log.stall()
}

func (w *world) unblockBuckets(a *agent) {
	for _, k := range a.sinks() {
		if f, isFolder := k.receiver.(*folder); isFolder && f.bucketBlocked {
			w.note("unblock the bucket of %s", k.id)
			f.unblockBucket()
		}
	}
}

func (w *world) stop(a *agent, signal syscall.Signal) {
	name := "SIGTERM"
	if signal == syscall.SIGUSR2 {
		name = "SIGUSR2"
	}
	w.note("stop %s with %s", a.name, name)
	a.stop(signal)
}

// restart ends a run, most often with events under way, and begins the next.
func (w *world) restart(a *agent) {
	if w.dice.percent(70) {
		w.burst(a)
		w.pause()
	}
	switch {
	case !w.kills || w.dice.percent(50):
		w.stop(a, pick(w.dice, syscall.SIGTERM, syscall.SIGUSR2))
	case w.dice.percent(50):
		w.note("kill %s", a.name)
		a.kill(false)
	default:
		w.note("kill %s within a write", a.name)
		a.kill(true)
	}
	if w.derailed {
		return
	}
	if w.dice.percent(45) {
		w.edit(a)
	}
	// A stopped agent's state is not locked, so this is when another could take it for its own.
	if w.dice.percent(12) {
		w.visit(a)
	}
	a.start()
}

// visit runs the twin for a while. It may leave undelivered events of its own behind.
func (w *world) visit(*agent) {
	if w.twin == nil {
		w.twin = w.addAgent("twin")
	}
	twin := w.twin
	twin.start()
	for _, s := range twin.sources {
		w.send(twin, s, 20, w.randomMix(s))
	}
	w.checkProgress(twin)
	if w.dice.percent(50) {
		w.note("an outage for the twin")
		w.outage(pick(w.dice, twin.channels...))
		w.burst(twin)
		w.pause()
	}
	w.stop(twin, syscall.SIGTERM)
}

// edit changes one thing. State follows a component that keeps its destination or
// one of its sources, so an edit of both at once would rightly leave it behind.
func (w *world) edit(a *agent) {
	s := pick(w.dice, a.sources...)
	c := pick(w.dice, a.channels...)
	k := pick(w.dice, c.sinks...)
	edits := []func(){
		func() {
			c.renames++
			for _, feeder := range a.sources {
				if slices.Contains(feeder.channels, c) {
					a.ledger.routesEdited(feeder.stream)
				}
			}
			w.note("edit: rename the channel %s to %s", c.id, c.name())
		},
		func() {
			k.renames++
			if a.ledger.wasJustKilled() {
				c.noteLostInRun = a.ledger.currentRun() - 1
			}
			w.note("edit: rename the sink %s to %s", k.id, k.name())
		},
		func() {
			if c.capacity > c.leastCapacity {
				c.capacity = c.leastCapacity
			} else {
				c.capacity = 10 * c.leastCapacity
			}
			w.note("edit: the capacity of %s is %d", c.id, c.capacity)
		},
		func() {
			// A file that the last run left open can be finished only where it can be reached.
			k.receiver.set(up)
			k.receiver.retire(a.ledger.currentRun() - 1)
			a.newReceiver(k, c)
			w.note("edit: the destination of %s is %s, and the old one is up", k.id, k.receiver.address())
		},
	}
	newGroup := func() {
		must(w.t, os.MkdirAll(inputDir(a.dir, s, s.groups), 0o777))
		s.groups++
		a.ledger.routesEdited(s.stream)
		w.note("edit: %s has %d file groups", s.id, s.groups)
	}
	newPort := func() {
		s.port = harness.FreePort(w.t)
		w.note("edit: the port of %s is %d", s.id, s.port)
	}
	switch {
	case s.typ == taildirSource:
		edits = append(edits, newGroup, newGroup)
	case !s.readsAgain():
		edits = append(edits, newPort, newPort)
	}
	pick(w.dice, edits...)()
}
