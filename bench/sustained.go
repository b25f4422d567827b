//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// backlogBytes of input are kept ahead of the output, so that the agent never waits.
	backlogBytes = 512 << 20
	// keptOutputBytes is how much output stays. It is more than waits in memory for the
	// disk, so that freeing the rest spares the agent no writing.
	keptOutputBytes = 6 << 30
	// turnBytes is the most that is appended or checked between looks at the other file.
	turnBytes = 16 << 20
	// keptHeadBytes stay at the start of each file, by which an agent may know it.
	keptHeadBytes = 1 << 20
)

// treadmill appends the same lines to a log over and over, checks the output as it
// grows, and frees the disk behind both.
type treadmill struct {
	trial         *trial
	lines         []byte
	input, output *os.File // The output is nil until the agent has made it.
	fed, checked  int64
	buffer        []byte
}

// sustain warms an agent up on a part, and measures it while the part is repeated for a span.
func (t *trial) sustain(ctx context.Context, p *process, repeated part, span time.Duration) (r result, err error) {
	m := &treadmill{trial: t, buffer: make([]byte, 256<<10)}
	m.lines, err = os.ReadFile(repeated.path)
	if err != nil {
		return r, err
	}
	m.input, err = os.Create(filepath.Join(t.dir, "in", "app.log"))
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, m.close()) }()

	err = m.runUntil(ctx, p, func() bool { return m.checked >= int64(len(m.lines)) })
	if err != nil {
		return r, err
	}
	before, err := m.read(p)
	if err != nil {
		return r, err
	}
	err = m.runUntil(ctx, p, func() bool { return time.Since(before.at) >= span })
	if err != nil {
		return r, err
	}
	after, err := m.read(p)
	if err != nil {
		return r, err
	}

	events := float64(after.written-before.written) / float64(len(m.lines)) * float64(repeated.events)
	r.perCPU = events / (after.cpu - before.cpu).Seconds()
	r.perWall = events / after.at.Sub(before.at).Seconds()
	r.peakMB, err = peakMB(p.Process.Pid)
	if err != nil {
		return r, err
	}
	return r, m.runUntil(ctx, p, func() bool { return m.checked >= after.written })
}

// reading is what an agent had used and written at a moment.
type reading struct {
	at      time.Time
	cpu     time.Duration
	written int64
}

func (m *treadmill) read(p *process) (reading, error) {
	cpu, cpuErr := cpuTime(p.Process.Pid)
	written, sizeErr := m.trial.outputSize()
	return reading{time.Now(), cpu, written}, errors.Join(cpuErr, sizeErr)
}

func (m *treadmill) runUntil(ctx context.Context, p *process, done func() bool) error {
	return p.waitFor(ctx, 10*time.Millisecond, func() (bool, error) {
		for !done() && ctx.Err() == nil {
			before := m.fed + m.checked
			if err := errors.Join(m.feed(), m.check()); err != nil {
				return false, err
			}
			if m.fed+m.checked == before {
				break
			}
		}
		return done(), nil
	})
}

// linesAt returns up to n bytes of what the log, and so the output, has at an offset.
func (m *treadmill) linesAt(offset int64, n int) []byte {
	rest := m.lines[offset%int64(len(m.lines)):]
	return rest[:min(n, len(rest))]
}

func (m *treadmill) feed() error {
	if m.fed-m.checked >= backlogBytes {
		return nil
	}
	n, err := m.input.Write(m.linesAt(m.fed, turnBytes))
	m.fed += int64(n)
	return err
}

func (m *treadmill) check() error {
	if m.output == nil {
		files, err := m.trial.outputs()
		if len(files) == 0 {
			return err
		}
		m.output, err = os.OpenFile(files[0], os.O_RDWR, 0)
		if err != nil {
			return err
		}
	}
	from := m.checked
	for m.checked-from < turnBytes {
		want := m.linesAt(m.checked, len(m.buffer))
		n, err := m.output.Read(m.buffer[:len(want)])
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if !bytes.Equal(m.buffer[:n], want[:n]) {
			return fmt.Errorf("wrong output after byte %d", m.checked)
		}
		m.checked += int64(n)
	}
	return errors.Join(free(m.input, from, m.checked), free(m.output, from-keptOutputBytes, m.checked-keptOutputBytes))
}

// free gives back the disk under a range of a file. It rounds both ends down to
// a large step, since the file's writer waits meanwhile.
func free(file *os.File, from, to int64) error {
	const step = 64 << 20
	from = max(from/step*step, keptHeadBytes)
	to = to / step * step
	if to <= from {
		return nil
	}
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, from, to-from)
}

func (m *treadmill) close() error {
	if m.output == nil {
		return m.input.Close()
	}
	return errors.Join(m.input.Close(), m.output.Close())
}
