package kafka

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// readers start the two components that read the topic.
var readers = map[string]func(c *cluster, stateDir string, to *destination) *run{
	"source": func(c *cluster, stateDir string, to *destination) *run {
		return consume(c.t, stateDir, c.source("earliest"), to)
	},
	"channel": func(c *cluster, stateDir string, to *destination) *run {
		return through(c.t, stateDir, c.channelConfig(), to)
	},
}

// eachReader runs a test for the source and for the channel. Its read starts an agent
// that has the state of the one before.
func eachReader(t *testing.T, partitions int32, test func(t *testing.T, c *cluster, read func(*destination) *run)) {
	t.Parallel()
	for name, reader := range readers {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, 1, partitions)
			stateDir := t.TempDir()
			test(t, c, func(to *destination) *run { return reader(c, stateDir, to) })
		})
	}
}

// finish waits until all of the topic is committed and n events are delivered, and stops the agent.
func (r *run) finish(c *cluster, to *destination, n int) {
	r.t.Helper()
	to.waitFor(r.t, n)
	c.waitCommitted(c.size())
	r.stop()
}

func TestAStopInAnOutageSavesNothingThatCanBeReadAgain(t *testing.T) {
	c := newCluster(t, 1, 2)
	stateDir := t.TempDir()
	to := new(destination)
	c.send(0, 0, 50)
	r := consume(t, stateDir, c.source("earliest"), to)
	to.waitFor(t, 50)
	to.hold(everything)
	c.send(0, 50, 100)
	c.send(1, 100, 200)
	r.waitRead(200)
	r.stop()
	if files := savedFiles(t, stateDir); c.committed() != 50 || len(files) > 0 {
		t.Errorf("%d offsets are committed, and these files are saved: %v", c.committed(), files)
	}
	consume(t, stateDir, c.source("earliest"), to.hold(nil)).finish(c, to, 200)
	same(t, to.got(), ids(0, 200))
}

func TestStopsWithHeldEventsRepeatNothing(t *testing.T) {
	eachReader(t, 2, func(t *testing.T, c *cluster, read func(*destination) *run) {
		to := new(destination).hold(only(3, 47, 120, 205, 299))
		c.send(0, 0, 100)
		c.send(1, 100, 200)
		r := read(to)
		to.waitFor(t, 197)
		r.stop()

		c.send(0, 200, 300)
		r = read(to.hold(only(47, 120, 205, 299)))
		to.waitFor(t, 296)
		r.stop()

		// This one never joins the group.
		c.gates[0].setDown(true)
		r = read(to)
		r.waitLog("will retry")
		r.stop()
		c.gates[0].setDown(false)

		read(to.hold(nil)).finish(c, to, 300)
		same(t, to.got(), ids(0, 300))
	})
}

func TestStopsWithOneOfTwoChannelsDownRepeatNothing(t *testing.T) {
	c := newCluster(t, 1, 2)
	stateDir := t.TempDir()
	up, down := new(destination), new(destination).hold(everything)
	for turn := range 2 {
		c.send(int32(turn), 100*turn, 100*turn+100)
		r := consume(t, stateDir, c.source("earliest"), up, down)
		up.waitFor(t, 100*turn+100)
		r.stop()
		if c.committed() != 0 || len(savedFiles(t, stateDir)) == 0 {
			t.Errorf("%d offsets are committed, and these files are saved: %v", c.committed(), savedFiles(t, stateDir))
		}
	}
	consume(t, stateDir, c.source("earliest"), up, down.hold(nil)).finish(c, down, 200)
	same(t, up.got(), ids(0, 200))
	same(t, down.got(), ids(0, 200))
}

func TestLostStateLosesNoEvent(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(t *testing.T, stateDir string){
		"the folder":       func(t *testing.T, stateDir string) { must(t, os.RemoveAll(stateDir)) },
		"the saved events": func(t *testing.T, stateDir string) { must(t, os.Remove(savedFiles(t, stateDir)[0])) },
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, 1, 1)
			stateDir := t.TempDir()
			to := new(destination).hold(only(33, 71))
			c.send(0, 0, 100)
			r := consume(t, stateDir, c.source("earliest"), to)
			to.waitFor(t, 98)
			r.stop()
			lose(t, stateDir)
			consume(t, stateDir, c.source("earliest"), to.hold(nil)).finish(c, to, 100)
			same(t, slices.Compact(slices.Sorted(slices.Values(to.got()))), ids(0, 100))
		})
	}
}

func TestAnOperatorsResetIsObeyed(t *testing.T) {
	t.Parallel()
	// The group's offset is 20 already.
	for _, offset := range []int{5, 20, 60} {
		t.Run(fmt.Sprint(offset), func(t *testing.T) {
			eachReader(t, 1, func(t *testing.T, c *cluster, read func(*destination) *run) {
				to := new(destination).hold(only(20))
				c.send(0, 0, 100)
				r := read(to)
				to.waitFor(t, 99)
				c.waitCommitted(20)
				r.stop()

				c.commit(int64(offset), "")
				to = new(destination)
				read(to).finish(c, to, 100-offset)
				// A source has saved the held event, which comes too.
				isHeld := only(20)
				same(t, slices.DeleteFunc(to.got(), isHeld), slices.DeleteFunc(ids(offset, 100), isHeld))
			})
		})
	}
}

func TestAStopThatCannotCommitRepeatsNothing(t *testing.T) {
	eachReader(t, 1, func(t *testing.T, c *cluster, read func(*destination) *run) {
		to := new(destination)
		c.send(0, 0, 50)
		r := read(to)
		c.waitCommitted(50)
		fault := c.refuse(kmsg.OffsetCommit, kerr.GroupAuthorizationFailed)
		c.send(0, 50, 100)
		to.waitFor(t, 100)
		r.stop()
		fault.Remove()
		read(to).finish(c, to, 100)
		same(t, to.got(), ids(0, 100))
	})
}

func TestAChannelSavesWhatItCouldNotSend(t *testing.T) {
	c := newCluster(t, 1, 2)
	stateDir := t.TempDir()
	to := new(destination)
	c.gates[0].setDown(true)
	r := through(t, stateDir, c.channelConfig(), to)
	r.putIDs(0, 100)
	r.stop()
	r = through(t, stateDir, c.channelConfig(), to)
	r.waitLog("will retry")
	r.stop()

	c.gates[0].setDown(false)
	r = through(t, stateDir, c.channelConfig(), to)
	r.putIDs(100, 110)
	r.finish(c, to, 110)
	same(t, c.values(), ids(0, 110))
	same(t, to.got(), ids(0, 110))
}
