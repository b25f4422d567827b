//go:build integration && unix

package kafka

import (
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

func TestKillsRepeatNothingBehindAFileChannel(t *testing.T) {
	b := sharedBroker(t)
	b.create("once", 2)
	config := new(file).add("sources", "r", kafkaSource, "channels=disk held", quick, "kafka.bootstrap.servers="+b.address,
		"kafka.topics=once", "groupId=once", "kafka.consumer.group.instance.id=one")
	config.add("channels", "disk", "type=file", "checkpointDir=./checkpoint", "dataDirs=./data", "minimumRequiredSpace=1").roll("disk", "disk")
	// While its sink fails no offset is committed, so each start reads everything again.
	config.memory("held").roll("held", "held")
	binary := harness.Build(t, config.String())

	r := newRun(t)
	unblock := r.block("held")
	r.agent(binary)
	eventually(t, "the first offsets", func() bool { _, n := b.committed("once", "once"); return n == 2 })
	const rounds, perRound = 3, 2000
	for round := range rounds {
		first := round * perRound
		b.send("once", 0, ids(first, first+perRound/2)...)
		b.send("once", 1, ids(first+perRound/2, first+perRound)...)
		r.waitOut("disk", first+perRound/2)
		r.Kill()
		if round == rounds-1 {
			unblock()
		}
		r.agent(binary)
	}
	b.waitCommitted("once", "once", rounds*perRound)
	r.waitOut("disk", rounds*perRound)
	r.stop()
	equal(t, "behind the file channel", sorted(bodies(r.out("disk"))), sorted(ids(0, rounds*perRound)))
}
