package intake

import (
	"bytes"
	"errors"
	"net"
	"sync"
	"testing"
	"time"
)

// sending returns a connection that brings text, and stays open.
func sending(t *testing.T, text []byte) net.Conn {
	ours, theirs := net.Pipe()
	t.Cleanup(func() { _ = ours.Close() })
	go func() { _, _ = theirs.Write(text) }()
	return ours
}

func lineOf(size int) []byte { return append(bytes.Repeat([]byte{'x'}, size-1), '\n') }

// readLine returns the most memory that was held meanwhile.
func readLine(b *LineBuffer, conn net.Conn) (peak int64, err error) {
	for err == nil && !bytes.HasSuffix(b.Bytes, []byte{'\n'}) {
		_, err = b.Read(conn, time.Time{})
		peak = max(peak, b.memory.held.Load())
	}
	return peak, err
}

func TestLongLinesOfManyConnectionsEndWholeWithinTheLimit(t *testing.T) {
	const size = 256 << 10
	m := NewLineMemory()
	m.limit = 2 * size
	m.turnTime = time.Hour
	line := lineOf(size)
	var readers sync.WaitGroup
	for range 40 {
		conn := sending(t, line)
		readers.Go(func() {
			b := m.NewBuffer()
			peak, err := readLine(b, conn)
			if err != nil || !bytes.Equal(b.Bytes, line) || peak > m.limit+size {
				t.Errorf("got %d bytes and %v, while %d were held", len(b.Bytes), err, peak)
			}
			b.Keep(nil)
			b.Shrink(0)
		})
	}
	readers.Wait()
	if m.held.Load() != 0 || m.turnTaken {
		t.Errorf("idle connections hold %d bytes; the turn is taken: %t", m.held.Load(), m.turnTaken)
	}
}

func TestAStalledSenderGivesWayOnlyToOthers(t *testing.T) {
	m := NewLineMemory()
	m.limit = 0
	m.turnTime = time.Millisecond
	stalled := m.NewBuffer()
	unfinished := sending(t, lineOf(40_000)[:30_000])
	for len(stalled.Bytes) < 30_000 {
		if _, err := stalled.Read(unfinished, time.Time{}); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := readLine(m.NewBuffer(), sending(t, lineOf(freeLineBuffer))); err != nil {
		t.Fatalf("a line of ordinary length: %v", err)
	}

	var waiter sync.WaitGroup
	waiter.Go(func() {
		if _, err := readLine(m.NewBuffer(), sending(t, lineOf(40_000))); err != nil {
			t.Errorf("the line that waited: %v", err)
		}
	})
	if _, err := readLine(stalled, unfinished); !errors.Is(err, ErrStalled) {
		t.Errorf("the stalled line: %v", err)
	}
	stalled.Release()
	waiter.Wait()
}
