//go:build integration && unix

package kafka

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/flumec/flumec/internal/harness"
)

// patient keeps a member in the group while it is paused.
const patient = "kafka.consumer.session.timeout.ms=120000"

func TestATruncatedLogSkipsNoRecord(t *testing.T) {
	t.Parallel()
	port := harness.FreePort(t)
	broker := newBroker(t, port, harness.FreePort(t), "broker.heartbeat.interval.ms=500", "broker.session.timeout.ms=3000").start(t)
	c := cluster{t, loopback(port)}
	binary := harness.Build(t, new(file).consume("r", "kafka.bootstrap.servers="+c.address, "topic=cut", "groupId=${env:GROUP}",
		"kafka.consumer.auto.offset.reset=earliest", patient).String())
	broker.wait()
	c.create("cut", 1)
	c.send("cut", 0, ids(0, 500)...)
	segment := filepath.Join(broker.options.Args[0], "data", "cut-0", "00000000000000000000.log")
	synced, err := os.Stat(segment)
	must(t, err)
	c.send("cut", 0, ids(500, 1000)...)
	paused := newRun(t).agent(binary, "GROUP=paused")
	stopped := newRun(t).agent(binary, "GROUP=stopped")
	c.waitCommitted("paused", "cut", 1000)
	c.waitCommitted("stopped", "cut", 1000)
	paused.Signal(syscall.SIGSTOP)
	stopped.stop()

	broker.Kill()
	must(t, os.Truncate(segment, synced.Size()))
	broker.start(t).wait()
	c.send("cut", 0, ids(1000, 2000)...)
	paused.Signal(syscall.SIGCONT)
	stopped.agent(binary, "GROUP=stopped")
	for _, r := range []*run{paused, stopped} {
		equal(t, "events", bodies(r.waitOut("r", 2000)), ids(0, 2000))
	}
}

func TestATopicThatIsMadeAgainIsReadFromItsStart(t *testing.T) {
	b := sharedBroker(t)
	b.create("remade", 1)
	r := newRun(t).agent(harness.Build(t, new(file).consume("r", "kafka.bootstrap.servers="+b.address, "topic=remade",
		"groupId=remade", patient, "kafka.consumer.metadata.max.age.ms=60000").String()))
	b.waitCommitted("remade", "remade", 0)
	b.send("remade", 0, ids(0, 100)...)
	b.waitCommitted("remade", "remade", 100)

	r.Signal(syscall.SIGSTOP)
	b.retry("deleting the topic", func(k *kafkago.Client) error {
		answer, err := k.DeleteTopics(t.Context(), &kafkago.DeleteTopicsRequest{Topics: []string{"remade"}})
		if err != nil {
			return err
		}
		return answer.Errors["remade"]
	})
	b.create("remade", 1)
	b.send("remade", 0, ids(100, 400)...)
	time.Sleep(3 * time.Second) // It is away for as long as behind a full channel.
	r.Signal(syscall.SIGCONT)
	equal(t, "events", bodies(r.waitOut("r", 400)), ids(0, 400))
}
