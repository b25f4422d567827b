//go:build linux

package simulation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

const (
	stopTimeout = 300 * time.Millisecond
	// memoryConstant is what an agent may use beyond the events that its channels may hold.
	memoryConstant = 100 << 20
	// largeCopies is how often the largest event may be in memory besides. A request, a
	// file channel and an encoder each grow a buffer for it, and keep that for the next.
	largeCopies = 16
)

// agent is one configuration through all its runs and edits, with its senders and receivers.
type agent struct {
	*topology
	world     *world
	name      string // in reports; its own name is always a1
	dir       string
	ledger    *ledger
	log       *logReader
	receivers []receiver // also those that edits have retired
	config    *config
	binary    string
	process   *process // nil while it is stopped
}

func newAgent(w *world, name string, top *topology) *agent {
	a := &agent{topology: top, world: w, name: name, dir: filepath.Join(w.dir, name)}
	a.ledger = newLedger(name, w.faults)
	a.log = newLogReader(w.t)
	for _, c := range top.channels {
		for _, k := range c.sinks {
			a.newReceiver(k, c)
			if k.typ == hdfsSink && w.dice.percent(70) {
				k.receiver.(*folder).blockBucket()
			}
		}
	}
	for _, s := range top.sources {
		if s.readsAgain() {
			must(w.t, os.MkdirAll(inputDir(a.dir, s, 0), 0o777))
		} else {
			s.port = harness.FreePort(w.t)
		}
		s.stream = a.ledger.addStream(s, len(top.sources))
		s.sender = startSender(w.t, a.ledger, s, a.dir)
	}
	return a
}

// newReceiver gives a sink a destination that nothing has used.
func (a *agent) newReceiver(k *sink, c *channel) {
	name := fmt.Sprint(k.id, "-out", len(a.receivers))
	p := place{name: a.name + "/" + name, channels: []*channel{c}, lastRun: stillInUse}
	if k.typ == avroSink || k.typ == httpSink {
		k.receiver = newServer(a.world.t, a.ledger, p, k.typ)
	} else {
		k.receiver = newFolder(a.world.t, a.ledger, p, filepath.Join(a.dir, name))
	}
	a.receivers = append(a.receivers, k.receiver)
}

// build compiles the topology as it now is, unless only late values have changed.
func (a *agent) build() {
	t := a.world.t
	previous := a.config
	a.config = writeConfig(a.topology, a.dir)
	text := a.config.text()
	if previous != nil && previous.text() == text {
		return
	}
	file := filepath.Join(a.dir, "agent.properties")
	harness.WriteFile(t, file, text)
	if *flumec == "" {
		a.binary = harness.Build(t, text)
		return
	}
	a.binary = filepath.Join(t.TempDir(), "agent")
	output, err := exec.Command(*flumec, file, "-o", a.binary).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", *flumec, err, output)
	}
}

// command returns a command of the agent. All agents of a seed share a home.
func (a *agent) command(args ...string) *exec.Cmd {
	words := slices.Concat([]string{a.binary}, args, a.config.flags)
	if a.descriptors > 0 {
		limit := fmt.Sprintf(`ulimit -n %d && exec "$@"`, a.descriptors)
		words = slices.Concat([]string{"sh", "-c", limit, "sh"}, words)
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = a.world.home
	cmd.Env = []string{"HOME=" + a.world.home}
	return cmd
}

func (a *agent) start() {
	a.build()
	a.world.note("start %s, run %d", a.name, a.ledger.currentRun())
	for _, s := range a.sources {
		s.sender.follow(s)
	}
	cmd := a.command(fmt.Sprint("--stop-timeout=", stopTimeout), fmt.Sprint("--set-aside-limit=", setAsideLimit))
	cmd.Stderr = a.log.pipe
	a.process = startProcess(a.world.t, cmd)
	select {
	case <-a.process.ready:
	case <-a.process.exited:
		a.abandon(failedStart, cmd.ProcessState.String())
	case <-time.After(*patience):
		a.abandon(failedStart, fmt.Sprint("it is not ready after ", *patience))
	}
}

// abandon reports a fault that ends a run, and the steps with it.
func (a *agent) abandon(kind faultKind, why string) {
	a.world.derail(kind, fmt.Sprintf("%s, run %d: %s", a.name, a.ledger.currentRun(), why))
	a.process.kill()
	a.ended(true)
}

// running reports whether the agent runs. If it has ended unasked, that is a fault.
func (a *agent) running() bool {
	if a.process != nil && a.process.hasExited() {
		a.abandon(died, a.process.cmd.ProcessState.String())
	}
	return a.process != nil
}

// pauseSyslog holds the senders that could not tell whether the agent still listens.
func (a *agent) pauseSyslog() (resume func()) {
	var paused []*sender
	for _, s := range a.sources {
		if s.typ == syslogSource {
			s.sender.pause()
			paused = append(paused, s.sender)
		}
	}
	return func() {
		for _, s := range paused {
			s.resume()
		}
	}
}

// stop ends the run cleanly, with SIGTERM or, for a reload, SIGUSR2.
func (a *agent) stop(signal syscall.Signal) {
	resume := a.pauseSyslog()
	defer resume()
	if !a.running() {
		return
	}
	a.process.measure()
	a.process.signal(signal)
	if !a.process.awaitExit() {
		a.abandon(failedStop, fmt.Sprintf("it still runs %v after the signal %q", *patience, signal))
		return
	}
	if state := a.process.cmd.ProcessState; !state.Success() {
		a.world.faults.add(failedStop, fmt.Sprintf("%s, run %d: %v", a.name, a.ledger.currentRun(), state))
	}
	a.ended(false)
}

// kill ends the run with SIGKILL. That seldom falls within a write, so midWrite leaves
// the output files that were being written as if it had.
func (a *agent) kill(midWrite bool) {
	resume := a.pauseSyslog()
	defer resume()
	if !a.running() {
		return
	}
	a.process.measure()
	var open []string
	if midWrite {
		open = a.process.freeze()
	}
	a.process.kill()
	for _, path := range open {
		info, err := os.Stat(path)
		if err == nil && info.Size() > 0 && a.isOutput(path) {
			must(a.world.t, appendFile(path, []byte("plain 0 17000")))
		}
	}
	a.ended(true)
}

func (a *agent) isOutput(path string) bool {
	return slices.ContainsFunc(a.receivers, func(r receiver) bool {
		f, isFolder := r.(*folder)
		return isFolder && strings.HasPrefix(path, f.files())
	})
}

// ended closes the books of a run whose process is gone.
func (a *agent) ended(killed bool) {
	allowed := memoryConstant + largeCopies*a.ledger.largestEvent()
	for _, c := range a.channels {
		allowed += a.ledger.mostHeld(c)
	}
	if a.process.peak > allowed {
		a.world.faults.add(tooLarge, fmt.Sprintf("%s, run %d: %d MB, where %d MB are allowed",
			a.name, a.ledger.currentRun(), a.process.peak>>20, allowed>>20))
	}
	a.ledger.endRun(killed)
	a.process = nil
}

// readSetAside visits the events that the agent says it has set aside.
func (a *agent) readSetAside(visit func(place, []byte)) error {
	var complaint bytes.Buffer
	cmd := a.command("channel", "rejected")
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("channel rejected: %w: %s", err, &complaint)
	}
	for line := range bytes.Lines(output) {
		var rejected struct{ Sink, Body string }
		if err := json.Unmarshal(line, &rejected); err != nil {
			return fmt.Errorf("channel rejected wrote %q: %w", line, err)
		}
		p := place{name: "a set-aside store of " + a.name, setAside: true, lastRun: stillInUse}
		for _, c := range a.channels {
			if slices.ContainsFunc(c.sinks, func(k *sink) bool { return k.id == idOf(rejected.Sink) }) {
				p.channels = []*channel{c}
			}
		}
		visit(p, []byte(rejected.Body))
	}
	return nil
}
