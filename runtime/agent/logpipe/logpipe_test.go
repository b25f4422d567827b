package logpipe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// slow is a reader that takes its time over each write.
type slow struct {
	bytes.Buffer
	open chan struct{}
}

func (s *slow) Write(p []byte) (int, error) {
	<-s.open
	time.Sleep(stallTime / 2)
	return s.Buffer.Write(p)
}

// flood writes three times what the queue holds.
func flood(w io.Writer) (lines int) {
	for ; lines < 3*maxQueued/100; lines++ {
		fmt.Fprintf(w, "%99d\n", lines)
	}
	return lines
}

func TestASlowReaderMissesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &slow{open: make(chan struct{})}
		close(out.open)
		p := New(out, func(dropped int) { t.Errorf("%d lines were dropped", dropped) })
		var want bytes.Buffer
		flood(io.MultiWriter(p, &want))
		if err := p.Flush(t.Context(), stallTime); err != nil || !bytes.Equal(out.Bytes(), want.Bytes()) {
			t.Errorf("Flush = %v, with %d of %d bytes", err, out.Len(), want.Len())
		}
	})
}

func TestAStalledReaderHoldsNobodyUpAndIsToldWhatItMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out, missed := &slow{open: make(chan struct{})}, make(chan int)
		p := New(out, func(dropped int) { missed <- dropped })
		began := time.Now()
		lines := flood(p)
		if err := p.Flush(t.Context(), stallTime); !errors.Is(err, ErrStalled) || time.Since(began) > stallTime {
			t.Errorf("Flush = %v after %v", err, time.Since(began))
		}
		close(out.open)
		if dropped := <-missed; dropped+bytes.Count(out.Bytes(), []byte("\n")) != lines || out.Len() > 2*maxQueued {
			t.Errorf("of %d lines, %d were dropped and %d bytes came", lines, dropped, out.Len())
		}
	})
}
