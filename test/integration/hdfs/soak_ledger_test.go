//go:build integration && soak && linux

package hdfs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/flumec/flumec/runtime/client"
)

const (
	burst      = 25 // lines
	burstEvery = 50 * time.Millisecond
	// A log is rotated after so many bursts, and deleted after so many rotations.
	rotateAfter, keepRotated = 200, 30
)

// stream sends numbered lines, and records which were acknowledged.
type stream struct {
	name  string
	acked []bool // by number, for every line that was sent
	stop  func() error
	exact bool // Its path must repeat nothing.
}

func exactlyOnce(s *stream) *stream {
	s.exact = true
	return s
}

// line is determined by its number, so any damage shows.
func (s *stream) line(n int) string {
	id := s.name + " " + strconv.Itoa(n)
	return fmt.Sprintf("%s %x", id, sha256.Sum256([]byte(id)))
}

func startStream(t *testing.T, name string, send func(lines []string) (acked int, err error)) *stream {
	ctx, cancel := context.WithCancel(t.Context())
	s, done := &stream{name: name}, make(chan error, 1)
	s.stop = func() error { cancel(); return <-done }
	go func() {
		var err error
		for tick := time.Tick(burstEvery); err == nil && ctx.Err() == nil; <-tick {
			lines := make([]string, burst)
			for i := range lines {
				lines[i] = s.line(len(s.acked) + i)
			}
			var acked int
			acked, err = send(lines)
			for i := range lines {
				s.acked = append(s.acked, i < acked)
			}
		}
		done <- err
	}()
	return s
}

// startLog writes a log that is rotated by renaming. A line counts once it is written.
func startLog(t *testing.T, name, dir string) *stream {
	must(t, os.MkdirAll(dir, 0o777))
	path, bursts := filepath.Join(dir, "app.log"), 0
	return startStream(t, name, func(lines []string) (int, error) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			return 0, err
		}
		if bursts++; bursts%rotateAfter == 0 { // These lines are a late write to the old file.
			n := bursts / rotateAfter
			err = errors.Join(os.Rename(path, fmt.Sprint(path, ".", n)), os.RemoveAll(fmt.Sprint(path, ".", n-keepRotated)))
		}
		_, writeErr := bytes.NewBufferString(strings.Join(lines, "\n") + "\n").WriteTo(file)
		return len(lines), errors.Join(err, writeErr, file.Close())
	})
}

// startSender sends to an avro source, and never repeats what was not acknowledged.
func startSender(t *testing.T, name, address string) *stream {
	c, err := client.New(client.Config{Hosts: []string{address}})
	must(t, err)
	t.Cleanup(c.Close)
	return startStream(t, name, func(lines []string) (int, error) {
		events := make([]client.Event, len(lines))
		for i, line := range lines {
			events[i].Body = []byte(line)
		}
		acked, _ := c.AppendBatch(t.Context(), events) // The ledger has the outcome.
		return acked, nil
	})
}

// startProducer writes to the archiver's topic. It is idempotent, so the topic has each line once.
func startProducer(t *testing.T, name, broker string) *stream {
	c, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic("archive"), kgo.AllowAutoTopicCreation())
	must(t, err)
	t.Cleanup(c.Close)
	return startStream(t, name, func(lines []string) (int, error) {
		var records []*kgo.Record
		for _, line := range lines {
			records = append(records, kgo.KeyStringRecord(line, line)) // The key spreads them over the partitions.
		}
		failure := c.ProduceSync(t.Context(), records...).FirstErr()
		acked := len(lines)
		if failure != nil {
			acked = 0
		}
		return acked, nil
	})
}

// audit compares the lines that arrived with what the streams sent.
func audit(t *testing.T, streams []*stream, lines []string) {
	arrived := make(map[string]int, len(lines))
	for _, line := range lines {
		arrived[line]++
	}
	for _, s := range streams {
		var acked, lost, repeats int
		for n, wasAcked := range s.acked {
			line := s.line(n)
			if wasAcked {
				if acked++; arrived[line] == 0 {
					lost++
				}
			}
			repeats += max(arrived[line]-1, 0)
			delete(arrived, line)
		}
		promise := "at least once"
		if s.exact {
			promise = "exactly once"
		}
		t.Logf("%s (%s): %d sent, %d acknowledged, %d lost, %d repeats", s.name, promise, len(s.acked), acked, lost, repeats)
		if s.exact && repeats > 0 {
			t.Errorf("%s repeated events", s.name)
		}
		if lost > 0 || acked < len(s.acked)/2 {
			t.Errorf("%s lost events, or had too few acknowledged to tell", s.name)
		}
	}
	for line := range arrived {
		t.Fatalf("%d lines are invented or damaged, such as %q", len(arrived), line)
	}
}
