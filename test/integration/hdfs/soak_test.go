//go:build integration && soak && linux

package hdfs

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

var (
	soakSeed = flag.Uint64("seed", 1, "chooses the faults")
	soakTime = flag.Duration("for", 20*time.Minute, "how long the soak runs")
)

// soak is edge, collector, Kafka, loader and HDFS. Each tier has two agents. The
// first is never killed or stopped, so that a leak has time to show.
//
// Beside the edge is a relay, which takes syslog into a memory channel. It is stopped
// and reloaded but never killed, so it must lose nothing either.
//
// Those paths may repeat events, since they fail over and pass a Kafka sink. Two more agents
// have paths that must not: the archiver brings a log, a topic and what the shipper sends it to HDFS.
type soak struct {
	t       *testing.T
	random  *rand.Rand
	hdfs    *cluster
	active  int // the namenode
	broker  *daemon
	kafka   func() *exec.Cmd
	steady  []*member
	mortal  []*member
	relay   *member
	exact   []*member // the shipper and the archiver
	syslog  *syslogSender
	streams []*stream
	counts  map[string]int // of faults
}

func TestSoak(t *testing.T) {
	s := newSoak(t)
	for began := time.Now(); time.Since(began) < *soakTime; {
		s.round()
		s.calm()
		for _, m := range s.steady {
			m.sample()
		}
	}
	for _, st := range s.streams {
		must(t, st.stop())
	}
	s.drain()
	t.Logf("seed %d, faults: %v", *soakSeed, s.counts)
	for _, m := range s.steady {
		m.checkFlat()
	}
	lines, err := s.hdfs.text("/soak")
	must(t, err)
	audit(t, s.streams, lines)
}

func newSoak(t *testing.T) *soak {
	s := &soak{t: t, random: rand.New(rand.NewPCG(*soakSeed, 0)), hdfs: ha(t), active: 1, counts: map[string]int{}}
	port, dir := freePorts(), t.TempDir()
	next := func() string { port++; return strconv.Itoa(port) }
	broker, controller := next(), next()
	s.kafka = func() *exec.Cmd {
		return exec.Command(harness.Script("kafka"), dir, broker, controller, "num.partitions=4")
	}
	s.startKafka()
	t.Cleanup(func() { s.broker.kill() })

	collectors := [2]string{next(), next()}
	common := []string{"-Dkafka=127.0.0.1:" + broker, "-Dcollector1=" + collectors[0], "-Dcollector2=" + collectors[1]}
	for _, tier := range []string{"edge", "collector", "loader"} {
		binary := buildMember(t, "channel", tier)
		for i, group := range []*[]*member{&s.steady, &s.mortal} {
			listen := collectors[i]
			if tier == "edge" {
				listen = next()
			}
			m := newMember(t, fmt.Sprint(tier, i+1), binary, next(), s.hdfs.conf(t), append(common, "-Dport="+listen, "--stop-timeout=50s"))
			if *group = append(*group, m); tier == "edge" {
				s.streams = append(s.streams,
					startLog(t, m.name+"-log", filepath.Join(m.options.Dir, "logs")), startSender(t, m.name+"-rpc", "127.0.0.1:"+listen))
			}
		}
	}

	// The relay's stops are short, so that they end before an outage does.
	listen := next()
	s.relay = newMember(t, "relay", buildMember(t, "relay"), next(), s.hdfs.conf(t), append(common, "-Dport="+listen, "--stop-timeout=1s"))
	s.syslog = startSyslog(t, "relay-syslog", "127.0.0.1:"+listen)
	s.streams = append(s.streams, s.syslog.stream)

	listen = next()
	for _, name := range []string{"shipper", "archiver"} {
		m := newMember(t, name, buildMember(t, "channel", name), next(), s.hdfs.conf(t), append(common, "-Dport="+listen, "--stop-timeout=50s"))
		s.exact = append(s.exact, m)
		s.streams = append(s.streams, exactlyOnce(startLog(t, name+"-log", filepath.Join(m.options.Dir, "logs"))))
	}
	s.streams = append(s.streams, exactlyOnce(startProducer(t, "archiver-topic", "127.0.0.1:"+broker)))
	return s
}

func (s *soak) startKafka() {
	var err error
	s.broker, err = launch(s.kafka(), "Kafka Server started")
	must(s.t, err)
}

func (s *soak) wait(longest time.Duration) {
	time.Sleep(time.Duration(s.random.Int64N(int64(longest))))
}

// round holds one fault for some seconds, and kills two agents before or during it.
// The relay is restarted while those are dead, and one more agent during the fault.
func (s *soak) round() {
	victim, during := s.mortal[s.random.IntN(len(s.mortal))], s.random.IntN(2) == 0
	exactVictim := s.exact[s.random.IntN(len(s.exact))]
	kill := func() {
		s.counts["kill"] += 2
		s.t.Logf("kill %s and %s", victim.name, exactVictim.name)
		victim.Kill()
		exactVictim.Kill()
		s.wait(2 * time.Second)
		s.syslog.pauseFor(func() { s.restart(s.relay) })
		victim.start()
		exactVictim.start()
	}
	if !during {
		kill()
	}
	name, mend := s.fault()
	s.counts[name]++
	s.t.Log(name)
	if s.wait(8 * time.Second); during {
		kill()
	}
	s.wait(8 * time.Second)
	s.restart(s.mortal[s.random.IntN(len(s.mortal))])
	mend()
}

// restart gives an agent a clean stop or a reload.
func (s *soak) restart(m *member) {
	name, signal := "stop", syscall.SIGTERM
	if s.random.IntN(2) == 0 {
		name, signal = "reload", syscall.SIGUSR2
	}
	s.counts[name]++
	s.t.Logf("%s %s", name, m.name)
	m.restart(signal)
}

func (s *soak) fault() (name string, mend func()) {
	t, c := s.t, s.hdfs
	members := slices.Concat(s.steady, s.mortal, s.exact)
	m := members[s.random.IntN(len(members))]
	datanode := fmt.Sprint("datanode ", 1+s.random.IntN(3))
	pause := func(p *os.Process) func() {
		must(t, p.Signal(syscall.SIGSTOP))
		return func() { _ = p.Signal(syscall.SIGCONT) } // It may have been killed.
	}
	switch s.random.IntN(10) {
	case 0, 1:
		return "paused agent", pause(m.Process.Process)
	case 2, 3:
		return "full disk", m.fillDisk()
	case 4:
		return "paused broker", pause(s.broker.Process)
	case 5:
		s.broker.kill()
		return "dead broker", s.startKafka
	case 6:
		return "paused datanode", pause(c.node(datanode).Process)
	case 7:
		c.node(datanode).kill()
		return "dead datanode", func() { must(t, c.start(datanode)) }
	case 8:
		c.run(t, "hdfs.tools.DFSAdmin", "-safemode", "enter")
		return "safe mode", func() { c.run(t, "hdfs.tools.DFSAdmin", "-safemode", "leave") }
	}
	namenode := fmt.Sprint("namenode ", s.active)
	c.node(namenode).kill()
	return "dead namenode", func() {
		s.active = 3 - s.active
		c.run(t, "hdfs.tools.DFSHAAdmin", "-D", "ipc.client.connect.max.retries=0", "-transitionToActive", "--forceactive", fmt.Sprint("nn", s.active))
		must(t, c.start(namenode))
	}
}

// calm waits until every agent has healed unaided, and has worked off its backlog.
func (s *soak) calm() {
	time.Sleep(3 * time.Second)
	for _, m := range slices.Concat(s.steady, s.mortal, s.exact, []*member{s.relay}) {
		eventually(s.t, m.name+" to catch up", func() bool {
			metrics := m.metrics()
			return metrics["flume_agent_delivering"] == 1 && metrics["flume_channel_size"] < 5000
		})
	}
}

// drain stops the tiers in turn, each once it has passed on all that it had.
func (s *soak) drain() {
	for tier := range s.steady {
		members := []*member{s.steady[tier], s.mortal[tier]}
		if tier == 0 {
			members = append(members, s.relay)
		}
		if tier < len(s.exact) {
			members = append(members, s.exact[tier])
		}
		quiet := 0
		eventually(s.t, members[0].name+"'s tier to empty", func() bool {
			quiet++
			for _, m := range members {
				metrics := m.metrics()
				if metrics["flume_channel_size"]+metrics["flume_source_bytes_behind"]+metrics["flume_source_kafka_consumer_lag"] > 0 || metrics["flume_agent_delivering"] == 0 {
					quiet = 0
				}
			}
			return quiet > 100 // This outlasts the session of a killed consumer.
		})
		for _, m := range members {
			if status := m.Stop(); status != 0 {
				s.t.Errorf("%s exited with %d", m.name, status)
			}
		}
	}
}

// fillDisk takes all the space that is left on the agent's disk.
func (m *member) fillDisk() (mend func()) {
	ballast, err := os.Create(filepath.Join(m.options.Dir, "disk", "ballast"))
	must(m.t, err)
	for block := make([]byte, 64<<10); err == nil; {
		_, err = ballast.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		m.t.Fatal(err)
	}
	m.diskIsFull = true
	return func() {
		must(m.t, errors.Join(ballast.Close(), os.Remove(ballast.Name())))
		m.diskIsFull = false
	}
}
