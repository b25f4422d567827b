//go:build linux

package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

const stepsPerSeed = 12

// world is all that belongs to one seed.
type world struct {
	t      *testing.T
	seed   uint64
	dice   dice
	dir    string
	home   string
	faults *faults
	diary  []string

	first *agent
	// twin has the names and types of the first, but other ports and folders. It is nil until a step needs it.
	twin *agent
	// kills is false for half the seeds. A kill excuses most repeats, and so could hide those of a clean stop.
	kills bool
	// flooded is set by the one flood that a seed may have, since each writes some hundred MB.
	flooded bool
	// derailed is set by a fault after which further steps would only add confusion.
	derailed bool
}

// Each seed has one sequence of random numbers for its topology, and one for its steps.
const topologySequence, stepSequence = 1, 2

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t *testing.T, seed uint64) *world {
	// The system names open files by their real paths.
	dir, err := filepath.EvalSymlinks(t.ArtifactDir())
	must(t, err)
	w := &world{t: t, seed: seed, dice: newDice(seed, stepSequence), dir: dir, faults: newFaults()}
	w.home = filepath.Join(dir, "home")
	must(t, os.MkdirAll(w.home, 0o777))
	w.kills = w.dice.percent(50) || *exactOnly
	w.first = w.addAgent("first")
	return w
}

func (w *world) addAgent(name string) *agent {
	return newAgent(w, name, randomTopology(newDice(w.seed, topologySequence)))
}

func (w *world) agents() []*agent {
	if w.twin == nil {
		return []*agent{w.first}
	}
	return []*agent{w.first, w.twin}
}

// note adds a line to the steps that a failure prints.
func (w *world) note(format string, args ...any) {
	w.diary = append(w.diary, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

func (w *world) derail(kind faultKind, example string) {
	w.note("FAULT, %s: %s", kind, example)
	w.faults.add(kind, example)
	w.derailed = true
}

func (w *world) run() {
	w.first.start()
	w.warmUp(w.first)
	for range stepsPerSeed {
		if !w.first.running() || w.derailed {
			break
		}
		w.step()
	}
	if !w.derailed {
		w.checkProgress(w.first)
	}
	for _, a := range w.agents() {
		w.finish(a)
	}
}

// finish ends every fault, lets the agent deliver all that it has, and audits the ledger.
// It also follows a stall, and so tells events that were held up from events that are gone.
func (w *world) finish(a *agent) {
	w.note("mend everything for %s", a.name)
	a.log.resume()
	for _, s := range a.sources {
		s.sender.trickle.Store(nil)
	}
	for _, r := range a.receivers {
		r.set(up)
		if f, isFolder := r.(*folder); isFolder {
			f.unblockBucket()
		}
	}
	if !w.derailed {
		a.awaitProgress(false)
	}
	if a.running() {
		w.stop(a, syscall.SIGTERM)
	}

	// What a stop repeats shows only in the next run, before or among these last events.
	if w.derailed {
		a.descriptors = 0 // The limit may have been the cause of the stall.
	}
	a.start()
	for _, s := range a.sources {
		a.ledger.add(s.stream, 6, mix{})
	}
	a.awaitProgress(true)
	for _, s := range a.sources {
		s.sender.stop()
	}
	w.stop(a, syscall.SIGTERM)

	for _, r := range a.receivers {
		r.finish()
	}
	if err := a.readSetAside(a.ledger.count); err != nil {
		w.faults.add(lostAside, err.Error())
	}
	a.ledger.audit()
}

// logEnd returns as much of an agent's log as a failure prints.
func logEnd(log string) string {
	lines := strings.Split(log, "\n")
	var end strings.Builder
	for _, line := range lines[max(0, len(lines)-60):] {
		fmt.Fprintf(&end, "%.300s\n", line)
	}
	return end.String()
}

// report fails the test if there were faults, with all that is needed to look into them.
func (w *world) report() {
	for _, kind := range w.faults.kinds() {
		w.t.Errorf("seed %d, %s:\n%s", w.seed, kind, strings.Join(w.faults.describe(kind), "\n"))
	}
	steps := strings.Join(w.diary, "\n")
	harness.WriteFile(w.t, filepath.Join(w.dir, "steps"), steps+"\n")
	for _, a := range w.agents() {
		harness.WriteFile(w.t, filepath.Join(a.dir, "log"), a.log.text())
	}
	if !w.t.Failed() {
		return
	}
	w.t.Logf("steps:\n%s", steps)
	for _, a := range w.agents() {
		if a.config != nil {
			w.t.Logf("the last configuration of %s:\n%s%s", a.name, a.config.text(), strings.Join(a.config.flags, "\n"))
		}
		w.t.Logf("the end of the log of %s:\n%s", a.name, logEnd(a.log.text()))
	}
	flags := fmt.Sprintf("-seed %d -seeds 1", w.seed)
	if *exactOnly {
		flags += " -exact"
	}
	if *flumec != "" {
		flags += " -flumec " + *flumec
	}
	w.t.Logf("to run this seed again, and keep its files and whole logs: make simulate SIMULATE='%s -artifacts'", flags)
}
