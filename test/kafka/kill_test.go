package kafka

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/flumec/flumec/internal/killtest"
	kafkasource "github.com/flumec/flumec/runtime/source/kafka"
)

var (
	drained = killtest.Channel{}
	stalled = killtest.Channel{Stall: 10000}
	// laggard keeps the group's offsets from moving, so that only claims know how far a run came.
	laggard = killtest.Channel{Memory: true, Stall: 10000}
)

func (c *cluster) runIn(home string, channels ...killtest.Channel) *killtest.Agent {
	return killtest.Start(c.t, home, kafkasource.New(c.sourceConfig("earliest")), channels...)
}

// killAfter has a file channel store all up to an id, with no offset committed for that.
func (c *cluster) killAfter(home string, last int) {
	a := c.runIn(home, stalled, laggard)
	a.WaitStored(1, id(last))
	a.Kill()
}

func TestKillsRepeatNothingBehindAFileChannel(t *testing.T) {
	c := newCluster(t, 2, 3)
	home := t.TempDir()
	for partition := range 3 {
		c.send(int32(partition), 100*partition, 100*partition+100)
	}
	for capacity := 20; capacity < 300; capacity += 40 {
		a := c.runIn(home, killtest.Channel{Stall: capacity})
		a.WaitHolds(1, capacity-killtest.Transaction+1)
		// What the agent would commit as it stops is not part of the copy.
		refusal := c.refuse(kmsg.OffsetCommit, kerr.GroupAuthorizationFailed)
		a.Kill()
		refusal.Remove()
	}
	same(t, c.runIn(home, drained).Finish(ids(0, 300))[0], ids(0, 300))
}

func TestKillWithChannelsThatDifferAndANewLeader(t *testing.T) {
	c := newCluster(t, 1, 1)
	home := t.TempDir()
	c.send(0, 0, 30)
	a := c.runIn(home, stalled, stalled, laggard)
	a.WaitStored(1, id(29))
	a.WaitStored(2, id(29))
	a.Kill()
	must(t, c.MoveTopicPartition(topic, 0, 0))
	c.send(0, 30, 60)
	c.killAfter(home, 59) // The second file channel gets none of this.
	all := ids(0, 60)
	c.runIn(home, drained, drained, killtest.Channel{Memory: true}).Expect(all, all, all)
}

func TestOffsetsThatAreResetAfterAKillAreObeyed(t *testing.T) {
	t.Parallel()
	for name, reset := range map[string]struct {
		to   int
		move func(c *cluster)
	}{
		"back":           {5, func(c *cluster) { c.commit(5, "") }},
		"into the claim": {40, func(c *cluster) { c.commit(40, "") }},
		"group deleted":  {0, (*cluster).deleteGroup},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, 1, 1)
			home := t.TempDir()
			c.send(0, 0, 20)
			c.runIn(home, drained).Expect(ids(0, 20))
			c.send(0, 20, 60)
			c.killAfter(home, 59)
			reset.move(c)
			c.runIn(home, drained).Expect(slices.Concat(ids(20, 60), ids(reset.to, 60)))
		})
	}
}

func TestAClaimSkipsNothingOfATopicThatWasMadeAgain(t *testing.T) {
	c := newCluster(t, 1, 1)
	home := t.TempDir()
	c.send(0, 0, 30)
	c.killAfter(home, 29)
	c.remake()
	c.send(0, 100, 140)
	c.commit(0, "")
	c.runIn(home, drained).Expect(slices.Concat(ids(0, 30), ids(100, 140)))
}

func TestAClaimSkipsNothingThatReplacesATruncatedLog(t *testing.T) {
	c := newCluster(t, 1, 1)
	home := t.TempDir()
	c.send(0, 0, 20)
	c.runIn(home, drained).Expect(ids(0, 20))
	c.send(0, 20, 60)
	c.killAfter(home, 59)
	c.truncate(10)
	c.runIn(home, drained).Expect(slices.Concat(ids(20, 60), ids(10, 60)))
}
