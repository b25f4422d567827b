//go:build linux

package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// dice makes every random choice. Only the goroutine that runs the steps uses it,
// and never in a way that depends on timing, so a seed always makes the same choices.
type dice struct{ *rand.Rand }

func newDice(seed, sequence uint64) dice { return dice{rand.New(rand.NewPCG(seed, sequence))} }

func (d dice) percent(chance int) bool { return d.IntN(100) < chance }

// pick returns one of the choices. To favour one, give it several times.
func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

type (
	sourceType  string
	channelType string
	sinkType    string
)

const (
	taildirSource sourceType = "TAILDIR"
	spoolSource   sourceType = "spooldir"
	httpSource    sourceType = "http"
	syslogSource  sourceType = "syslogtcp"
	netcatSource  sourceType = "netcat"

	memoryChannel    channelType = "memory"
	fileChannel      channelType = "file"
	spillableChannel channelType = "spillablememory"

	rollSink sinkType = "file_roll"
	hdfsSink sinkType = "hdfs"
	avroSink sinkType = "avro"
	httpSink sinkType = "http"
)

const maxChannels = 3

// topology is what an agent's configuration says. Edits change it in place.
type topology struct {
	sources  []*source
	channels []*channel
	// lateValues has ports, folders and capacities given as -D flags, and not built in.
	lateValues bool
	// descriptors is the agent's limit on open files, or 0 for the test's own.
	descriptors int
}

// component has an id that lasts, and a name that an edit may change.
type component struct {
	id      string
	renames int
}

func (c *component) name() string {
	if c.renames == 0 {
		return c.id
	}
	return fmt.Sprintf("%s_%d", c.id, c.renames)
}

// idOf returns the id of the component that has or had a name.
func idOf(name string) string {
	id, _, _ := strings.Cut(name, "_")
	return id
}

type source struct {
	component
	typ          sourceType
	channels     []*channel
	multiplexing bool // an event's lane picks one of the channels; otherwise all get it
	filters      bool // an interceptor drops noise
	needsTime    bool // an interceptor sets undated events aside
	files        int  // how many files of a TAILDIR group are written to
	groups       int  // how many groups TAILDIR has
	deletes      bool // spooldir deletes finished files
	port         int

	stream *stream
	sender *sender
}

type channel struct {
	component
	index int
	typ   channelType
	// capacity is in events, and 0 leaves the default. Of a spillable channel it is the part in memory.
	capacity int
	// leastCapacity is what no edit goes below.
	leastCapacity       int
	transactionCapacity int
	byteCapacity        int
	sinks               []*sink
	processor           string // of the sinks' group, if they are in one
	// noteLostInRun is the last run, or -1, that was killed and followed by a sink's renaming.
	// A channel keeps a sink's note under its name.
	noteLostInRun int
}

type sink struct {
	component
	typ       sinkType
	rollsSoon bool // files end after a second
	needsTime bool // the hdfs path has a time escape, so undated events are set aside

	receiver receiver
}

var defaultCapacity = map[channelType]int{memoryChannel: 100, fileChannel: 1_000_000, spillableChannel: 10_000}

const defaultByteCapacity = 1 << 30

func randomTopology(d dice) *topology {
	top := &topology{lateValues: d.percent(50)}
	for i := range pick(d, 1, 1, 2, 2, maxChannels) {
		top.channels = append(top.channels, randomChannel(d, i))
	}
	if *exactOnly {
		for _, c := range top.channels {
			c.makeExact()
		}
	}
	for i := range len(top.channels) + pick(d, 0, 1, 1, 2) {
		s := randomSource(d, i)
		// Going round the channels gives each a source.
		first := i % len(top.channels)
		s.channels = []*channel{top.channels[first]}
		if len(top.channels) > 1 && d.percent(35) {
			s.channels = append(s.channels, top.channels[(first+1)%len(top.channels)])
			s.multiplexing = d.percent(50)
		}
		if s.files > 100 {
			top.descriptors = pick(d, 0, 128, 256, 256)
		}
		top.sources = append(top.sources, s)
	}
	return top
}

func randomSource(d dice, index int) *source {
	s := &source{
		component: component{id: fmt.Sprint("r", index+1)},
		typ:       pick(d, taildirSource, taildirSource, taildirSource, spoolSource, httpSource, httpSource, syslogSource, syslogSource, netcatSource),
		filters:   d.percent(35),
		needsTime: d.percent(20),
	}
	switch s.typ {
	case taildirSource:
		s.groups = 1
		s.files = pick(d, 1, 1, 1, 5, 400)
	case spoolSource:
		s.deletes = d.percent(50)
	}
	return s
}

func randomChannel(d dice, index int) *channel {
	c := &channel{
		component:     component{id: fmt.Sprint("c", index+1)},
		index:         index,
		noteLostInRun: -1,
		typ:           pick(d, memoryChannel, memoryChannel, memoryChannel, memoryChannel, fileChannel, fileChannel, spillableChannel),
	}
	c.leastCapacity = defaultCapacity[c.typ]
	if d.percent(45) {
		c.leastCapacity = pick(d, 1000, 1000, 100_000)
		c.capacity = c.leastCapacity * pick(d, 1, 1, 10)
		c.transactionCapacity = pick(d, 100, 1000)
		if c.typ != fileChannel && d.percent(60) {
			c.byteCapacity = 20_000_000
		}
	}
	for i := range pick(d, 1, 1, 1, 2) {
		k := &sink{
			component: component{id: fmt.Sprintf("k%d%c", index+1, 'a'+i)},
			typ:       pick(d, rollSink, rollSink, hdfsSink, hdfsSink, avroSink, avroSink, avroSink, httpSink),
			rollsSoon: d.percent(50),
		}
		k.needsTime = k.typ == hdfsSink && d.percent(50)
		c.sinks = append(c.sinks, k)
	}
	if len(c.sinks) > 1 {
		c.processor = pick(d, "", "failover", "load_balance")
	}
	return c
}

// makeExact turns a channel and its sinks into the kind that repeats nothing.
func (c *channel) makeExact() {
	c.typ = fileChannel
	c.byteCapacity = 0
	if c.capacity == 0 {
		c.leastCapacity = defaultCapacity[fileChannel]
	}
	for _, k := range c.sinks {
		switch k.typ {
		case avroSink:
			k.typ = hdfsSink
		case httpSink:
			k.typ = rollSink
		}
	}
}

func (top *topology) sinks() []*sink {
	var all []*sink
	for _, c := range top.channels {
		all = append(all, c.sinks...)
	}
	return all
}

func (s *source) readsAgain() bool { return s.typ == taildirSource || s.typ == spoolSource }

// feeds reports whether events of the source can come to a sink of that type.
func (s *source) feeds(typ sinkType) bool {
	return slices.ContainsFunc(s.channels, func(c *channel) bool {
		return slices.ContainsFunc(c.sinks, func(k *sink) bool { return k.typ == typ })
	})
}

// route returns the channels that an event belongs in.
func (s *source) route(e event) []*channel {
	switch {
	case e.class == noise:
		return nil
	case s.multiplexing:
		return s.channels[e.lane : e.lane+1]
	}
	return s.channels
}

// maySetAside reports whether an event on its way through a channel can end in a set-aside store.
func (s *source) maySetAside(e event, c *channel) bool {
	if e.class != undated {
		return false
	}
	return s.needsTime || slices.ContainsFunc(c.sinks, func(k *sink) bool { return k.needsTime })
}

// healthy reports whether nothing outside the agent holds the source up. All its
// channels are required, so one that is full may rightly do so.
func (s *source) healthy() bool {
	return !slices.ContainsFunc(s.channels, func(c *channel) bool { return !c.healthy() })
}

func (c *channel) healthy() bool {
	return slices.ContainsFunc(c.sinks, func(k *sink) bool { return k.receiver.condition().works() })
}

func (c *channel) writesOnlyFiles() bool {
	return !slices.ContainsFunc(c.sinks, func(k *sink) bool { return k.typ != rollSink && k.typ != hdfsSink })
}

// hasBlockedBucket reports whether the channel's delayed events may have to wait.
func (c *channel) hasBlockedBucket() bool {
	return slices.ContainsFunc(c.sinks, func(k *sink) bool {
		f, isFolder := k.receiver.(*folder)
		return isFolder && f.bucketBlocked
	})
}
