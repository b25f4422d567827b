//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A line of a trickle is the tag of its run, its number and padding: 200 bytes with its newline.
const (
	tagBytes    = len("run000 ")
	numberBytes = 9
)

var padding = strings.Repeat(" lorem ipsum", 20)[:199-tagBytes-numberBytes]

// ledger numbers the lines of a trickle, checks that each arrives once and intact,
// and keeps its delay. It is safe for concurrent use.
type ledger struct {
	tag     []byte
	ordered bool
	opened  time.Time

	cancelWatch context.CancelFunc
	watching    sync.WaitGroup

	mu       sync.Mutex
	lines    []passage
	complete int   // All lines below this number have arrived.
	failure  error // the first
}

// passage has a line's times, counted from the opening of the ledger.
type passage struct {
	sent    time.Duration
	arrived time.Duration // zero until then
}

func newLedger(run int, ordered bool) *ledger {
	return &ledger{tag: fmt.Appendf(nil, "run%03d ", run), ordered: ordered, opened: time.Now()}
}

// issue returns the next n lines, each with its newline. They count as sent now.
func (l *ledger) issue(n int) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	var text []byte
	for range n {
		text = fmt.Appendf(text, "%s%0*d%s\n", l.tag, numberBytes, len(l.lines), padding)
		l.lines = append(l.lines, passage{sent: time.Since(l.opened)})
	}
	return text
}

func (l *ledger) issued() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.lines)
}

// numberOf returns the number of a line, or false if no such line was issued.
func (l *ledger) numberOf(line []byte) (int, bool) {
	rest, tagged := bytes.CutPrefix(line, l.tag)
	if !tagged || len(rest) < numberBytes || string(rest[numberBytes:]) != padding {
		return 0, false
	}
	n, err := strconv.Atoi(string(rest[:numberBytes]))
	return n, err == nil && n >= 0 && n < len(l.lines)
}

// arrive notes a line, without its newline, that has just been seen at the destination.
func (l *ledger) arrive(line []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure != nil {
		return
	}
	n, known := l.numberOf(line)
	switch {
	case !known:
		l.failure = fmt.Errorf("wrong output: %.300q was never sent", line)
	case l.lines[n].arrived != 0:
		l.failure = fmt.Errorf("wrong output: line %d came twice", n)
	case l.ordered && n != l.complete:
		l.failure = fmt.Errorf("wrong output: line %d came before line %d", n, l.complete)
	default:
		l.lines[n].arrived = time.Since(l.opened)
	}
	for l.complete < len(l.lines) && l.lines[l.complete].arrived != 0 {
		l.complete++
	}
}

// progress returns how many lines have arrived with none missing before them.
func (l *ledger) progress() (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.complete, l.failure
}

// delays sums up the lines from first to before end, all of which have arrived.
func (l *ledger) delays(first, end int) (median, worst time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var all []time.Duration
	for _, line := range l.lines[first:end] {
		all = append(all, line.arrived-line.sent)
	}
	slices.Sort(all)
	return all[len(all)/2], all[len(all)-1]
}

// watch runs a watcher of the destination until stopWatching. Its error fails the ledger.
func (l *ledger) watch(ctx context.Context, watcher func(context.Context) error) {
	ctx, l.cancelWatch = context.WithCancel(ctx)
	l.watching.Go(func() {
		err := watcher(ctx)
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.failure == nil && ctx.Err() == nil {
			l.failure = err
		}
	})
}

// stopWatching returns the ledger's failure, if it has one.
func (l *ledger) stopWatching() error {
	l.cancelWatch()
	l.watching.Wait()
	_, err := l.progress()
	return err
}
