//go:build unix

package harness

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"
)

// Ledger appends the ids 0, 1, 2... to a log file, a line each, until it is stopped.
type Ledger struct {
	t       testing.TB
	file    *os.File
	quit    chan struct{}
	stop    func()
	mu      sync.Mutex
	written int
}

// StartLedger starts writing about perSecond lines a second.
func StartLedger(t testing.TB, path string, perSecond int) *Ledger {
	t.Helper()
	WriteFile(t, path, "")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	l := &Ledger{t: t, file: file, quit: make(chan struct{})}
	var writer sync.WaitGroup
	writer.Go(func() {
		for {
			select {
			case <-time.After(10 * time.Millisecond):
				l.Burst(perSecond / 100)
			case <-l.quit:
				return
			}
		}
	})
	l.stop = sync.OnceFunc(func() {
		close(l.quit)
		writer.Wait()
		_ = file.Close() // Each write was checked.
	})
	t.Cleanup(l.stop)
	return l
}

// Burst writes n more lines at once, and returns how many there are in all.
func (l *Ledger) Burst(n int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	var lines bytes.Buffer
	for range n {
		fmt.Fprintln(&lines, l.written)
		l.written++
	}
	if _, err := lines.WriteTo(l.file); err != nil {
		l.t.Error(err)
	}
	return l.written
}

// Stop ends the writing, and returns how many lines there are.
func (l *Ledger) Stop() int {
	l.stop()
	return l.Burst(0)
}

// Audit compares lines with the ids below n. Lines that are none of them count as repeated.
func Audit(lines []string, n int) (lost, repeated int) {
	seen := make([]bool, n)
	lost = n
	for _, line := range lines {
		if id, err := strconv.Atoi(line); err != nil || id < 0 || id >= n || seen[id] {
			repeated++
		} else {
			seen[id] = true
			lost--
		}
	}
	return lost, repeated
}
