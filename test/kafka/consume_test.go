package kafka

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// truncate starts a new epoch in partition 0, whose leader says that the last one ended at
// an offset. The fake keeps the later records, so they stand for those that took their place.
func (c *cluster) truncate(offset int64) {
	ended := c.PartitionInfo(topic, 0).Epoch
	c.ControlKey(kmsg.OffsetForLeaderEpoch.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		request := r.(*kmsg.OffsetForLeaderEpochRequest)
		asked := request.Topics[0].Partitions[0]
		if asked.CurrentLeaderEpoch <= ended || asked.LeaderEpoch != ended {
			return nil, nil, false
		}
		answer := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
		answer.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{{
			Topic: topic, Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{LeaderEpoch: ended, EndOffset: offset}},
		}}
		return answer, nil, true
	})
	must(c.t, c.MoveTopicPartition(topic, 0, 0))
}

func (c *cluster) remake() {
	must(c.t, c.DeleteTopic(topic))
	must(c.t, c.CreateTopic(topic, 1, nil))
}

func TestATruncatedLogIsReadFromWhereItDiffers(t *testing.T) {
	eachReader(t, 1, func(t *testing.T, c *cluster, read func(*destination) *run) {
		to := new(destination)
		c.send(0, 0, 100)
		r := read(to)
		c.waitCommitted(100)
		c.truncate(60)
		c.send(0, 100, 150)
		r.finish(c, to, 190)
		same(t, to.got(), ids(0, 100), ids(60, 150))
	})
}

func TestALogThatIsTruncatedDuringAStop(t *testing.T) {
	t.Parallel()
	// The truncation lies before the group's offset, or among what the bookmark skips.
	for _, held := range []int{80, 20} {
		t.Run(fmt.Sprint(held), func(t *testing.T) {
			eachReader(t, 1, func(t *testing.T, c *cluster, read func(*destination) *run) {
				to := new(destination).hold(only(held))
				c.send(0, 0, 100)
				r := read(to)
				to.waitFor(t, 99)
				r.stop()

				c.truncate(60)
				to = new(destination)
				read(to).finish(c, to, 40)
				if !slices.Contains(to.got(), id(held)) {
					t.Error("the held event is lost")
				}
				same(t, slices.DeleteFunc(to.got(), only(held)), slices.DeleteFunc(ids(60, 100), only(held)))
			})
		})
	}
}

func TestAChangeOfLeaderRepeatsNothing(t *testing.T) {
	c := newCluster(t, 2, 2)
	to := new(destination)
	r := consume(t, t.TempDir(), c.source("earliest"), to)
	for turn := range 4 {
		c.send(0, 100*turn, 100*turn+50)
		c.send(1, 100*turn+50, 100*turn+100)
		to.waitFor(t, 100*turn+100)
		must(t, c.MoveTopicPartition(topic, 0, int32(turn+1)%2))
	}
	r.finish(c, to, 400)
	same(t, to.got(), ids(0, 400))
}

func TestATopicThatIsMadeAgainIsReadFromItsStart(t *testing.T) {
	t.Parallel()
	for name, versions := range map[string]*kversion.Versions{"with ids": kversion.Stable(), "without": kversion.V2_5_0()} {
		for _, size := range []int{30, 300} {
			t.Run(fmt.Sprint(name, " ", size), func(t *testing.T) {
				c := newCluster(t, 1, 1, kfake.MaxVersions(versions))
				to := new(destination)
				r := consume(t, t.TempDir(), c.source("latest"), to)
				c.waitCommitted(0)
				c.send(0, 0, 100)
				c.waitCommitted(100)

				// The topic is replaced between two fetches.
				blind := c.refuse(kmsg.Fetch, kerr.NotLeaderForPartition)
				must(t, blind.Wait(t.Context(), 1))
				c.remake()
				c.send(0, 100, 100+size)
				must(t, blind.Wait(t.Context(), blind.Hits()+1))
				blind.Remove()
				r.finish(c, to, 100+size)
				same(t, to.got(), ids(0, 100+size))
			})
		}
	}
}

func TestEventsOfADeletedTopicAreSavedAtAStop(t *testing.T) {
	c := newCluster(t, 1, 1)
	stateDir := t.TempDir()
	to := new(destination).hold(everything)
	c.send(0, 0, 50)
	r := consume(t, stateDir, c.source("earliest"), to)
	r.waitRead(50)
	must(t, c.DeleteTopic(topic))
	r.waitLog("does not exist")
	r.stop()

	must(t, c.CreateTopic(topic, 1, nil))
	c.send(0, 50, 150)
	consume(t, stateDir, c.source("earliest"), to.hold(nil)).finish(c, to, 150)
	same(t, to.got(), ids(0, 150))
}

func TestABookmarkSkipsNothingOfATopicThatWasMadeAgain(t *testing.T) {
	c := newCluster(t, 1, 1)
	stateDir := t.TempDir()
	to := new(destination).hold(only(0))
	r := consume(t, stateDir, c.source("latest"), to)
	c.waitCommitted(0)
	c.send(0, 0, 100)
	to.waitFor(t, 99)
	r.stop()

	c.remake()
	c.send(0, 100, 300)
	consume(t, stateDir, c.source("latest"), to.hold(nil)).finish(c, to, 300)
	same(t, to.got(), ids(0, 300))
}

func TestWhatAppearsDuringAStopIsReadFromItsStart(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*cluster) (partition int32){
		"a topic that is made again": func(c *cluster) int32 { c.remake(); return 0 },
		"a new partition":            func(c *cluster) int32 { c.grow(2); return 1 },
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, 1, 1)
			stateDir := t.TempDir()
			to := new(destination)
			c.send(0, 0, 10)
			r := consume(t, stateDir, c.source("latest"), to)
			c.waitCommitted(10)
			r.stop()

			c.send(change(c), 10, 50)
			// A run that never reaches the group must pass on what it knows.
			c.gates[0].setDown(true)
			consume(t, stateDir, c.source("latest"), to).stop()
			c.gates[0].setDown(false)

			r = consume(t, stateDir, c.source("latest"), to)
			c.waitCommitted(c.size())
			r.stop()
			same(t, to.got(), ids(10, 50))
		})
	}
}

func TestAGroupThatIsDeletedDuringAStopStartsAtTheEnd(t *testing.T) {
	c := newCluster(t, 1, 1)
	stateDir := t.TempDir()
	to := new(destination)
	r := consume(t, stateDir, c.source("latest"), to)
	c.waitCommitted(0)
	// This makes the topic one that has appeared while the agent ran.
	c.remake()
	c.send(0, 0, 10)
	r.finish(c, to, 10)

	c.deleteGroup()
	c.send(0, 10, 50)
	consume(t, stateDir, c.source("latest"), to).finish(c, to, 10)
	same(t, to.got(), ids(0, 10))
}

func TestAnOffsetOfTheTopicsPredecessorDoesNotCount(t *testing.T) {
	c := newCluster(t, 1, 1)
	to := new(destination)
	c.send(0, 0, 50)
	consume(t, t.TempDir(), c.source("earliest"), to).finish(c, to, 50)
	late := c.GroupInfo(group).Commits[topic][0]

	c.remake()
	c.send(0, 50, 150)
	c.commit(late.Offset, late.Metadata)
	consume(t, t.TempDir(), c.source("latest"), to).finish(c, to, 150)
	same(t, to.got(), ids(0, 150))
}

func TestRetentionIsCountedAndAnOffsetPastTheEndIsReset(t *testing.T) {
	c := newCluster(t, 1, 1)
	to := new(destination)
	c.send(0, 0, 30)
	c.send(0, 30, 50)
	must(t, c.DeleteRecords(topic, 0, 30))
	c.commit(10, "")
	r := consume(t, t.TempDir(), c.source("latest"), to)
	r.waitMetric("r", "KafkaOffsetsLostCount", 20)
	c.waitCommitted(50)
	r.stop()

	c.commit(1000, "")
	r = consume(t, t.TempDir(), c.source("latest"), to)
	c.waitCommitted(50)
	c.send(0, 50, 60)
	c.waitCommitted(60)
	r.stop()
	same(t, to.got(), ids(30, 60))
}

func TestReadingOutlastsEachFault(t *testing.T) {
	eachReader(t, 2, func(t *testing.T, c *cluster, read func(*destination) *run) {
		to := new(destination)
		r := read(to)
		c.waitCommitted(0)
		sent := 0
		for _, fault := range []kfake.Fault{
			{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.KafkaStorageError},
			{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.TopicAuthorizationFailed},
			{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.RebalanceInProgress},
			{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.IllegalGeneration},
			{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.NotCoordinator},
			{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.RequestTimedOut},
		} {
			handle := c.Fault(fault)
			c.send(int32(sent/20%2), sent, sent+20)
			sent += 20
			must(t, handle.Wait(t.Context(), 1))
			c.waitCommitted(sent)
		}
		c.gates[0].setDown(true)
		r.waitLog("will retry")
		c.gates[0].setDown(false)
		c.send(0, sent, sent+20)
		r.finish(c, to, sent+20)
		same(t, to.got(), ids(0, sent+20))
	})
}

func TestAMemberThatJoinsAndLeavesRepeatsNothing(t *testing.T) {
	c := newCluster(t, 1, 2)
	to := new(destination)
	first := consume(t, t.TempDir(), c.source("earliest"), to)
	c.send(0, 0, 50)
	c.send(1, 50, 100)
	c.waitCommitted(100)
	second := through(t, t.TempDir(), c.channelConfig(), to)
	second.waitMetric("c", "KafkaAssignedPartitions", 1)
	c.send(0, 100, 150)
	c.send(1, 150, 200)
	c.waitCommitted(200)
	first.stop()
	c.send(0, 200, 250)
	c.send(1, 250, 300)
	second.finish(c, to, 300)
	same(t, to.got(), ids(0, 300))
}
