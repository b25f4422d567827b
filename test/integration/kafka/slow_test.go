//go:build integration && slow && unix

package kafka

import (
	"syscall"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

func TestLeaderOfThreeBrokersHangs(t *testing.T) { loseLeaderOfThree(t, syscall.SIGSTOP) }

func TestAMissingTopicHoldsUpOnlyItsOwnEvents(t *testing.T) {
	t.Parallel()
	c := newOldCluster(t, "auto.create.topics.enable=false")
	binary := harness.Build(t, new(file).tail("k").produce("k", c.address, "topic=present", "kafka.producer.max.block.ms=200").String())
	c.broker.start(t).wait()
	c.create("present", 1)
	r := newRun(t, "first", "[ absent  ] waits", "second").agent(binary)
	r.WaitLog("topic absent: it does not exist")
	r.append("third")
	equal(t, "present", values(c.waitRecords("present", 3)), []string{"first", "second", "third"})
	c.create("absent", 1)
	equal(t, "absent", values(c.waitRecords("absent", 1)), []string{"[ absent  ] waits"})
}
