//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// session is one run of the benchmark.
type session struct {
	options
	dir   string
	input []part
	rows  []row // of the workloads at full speed that are done
}

// trial is one contender's run of one workload.
type trial struct {
	dir        string
	properties map[string]string
	env        []string // NAME=value
}

func (t *trial) defines() (args []string) {
	for name, value := range t.properties {
		args = append(args, "-D"+name+"="+value)
	}
	return args
}

// result is what a trial measured.
type result struct {
	perCPU, perWall float64 // events a second
	peakMB          float64
}

// row is the medians of one workload.
type row struct {
	workload string
	results  map[string]result // by contender
	limit    float64           // lines per CPU-second
}

// parts returns the input, with the digests of what w should make of it.
func (s *session) parts(w workload) ([]part, error) {
	if s.input == nil {
		s.input = []part{{path: filepath.Join(s.dir, "1-warm.log"), events: s.warm}, {path: filepath.Join(s.dir, "2-timed.log"), events: s.events}}
		if err := errors.Join(shapes[s.lines].write(s.input[0].path, 0, s.warm), shapes[s.lines].write(s.input[1].path, s.warm, s.events)); err != nil {
			return nil, err
		}
	}
	parts := slices.Clone(s.input)
	var want digest
	for i := range parts {
		if w.write != nil {
			parts[i].path += "." + w.name
			if err := w.write(parts[i].path, i*s.warm, parts[i].events); err != nil {
				return nil, err
			}
		}
		err := eachLineOf(parts[i].path, func(line []byte) {
			if w.expect != nil {
				line = w.expect(line)
			}
			if line != nil {
				want.add(line)
			}
		})
		if parts[i].want = want; err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// limitsPerRun is how often the limit is measured after each turn of the contenders.
const limitsPerRun = 2

func (s *session) measure(ctx context.Context, w workload) (r row, err error) {
	contenders, err := s.contenders(ctx, w)
	if err != nil {
		return r, err
	}
	parts, err := s.parts(w)
	if err != nil {
		return r, err
	}
	var properties map[string]string
	if w.servers != nil {
		var stop func() error
		if properties, stop, err = w.servers(ctx, filepath.Join(s.dir, w.name+"-servers")); err != nil {
			return r, err
		}
		defer func() { err = errors.Join(err, stop()) }()
	}

	// Contenders take turns, so that a machine that drifts treats all alike.
	results := map[string][]result{}
	finished := map[string]bool{}
	var limits []float64
	for range s.runs {
		for _, c := range contenders {
			if finished[c.name] {
				continue
			}
			began := time.Now()
			one, err := s.try(ctx, w, c, parts, properties)
			if err != nil {
				return r, fmt.Errorf("%s: %w", c.name, err)
			}
			log.Printf("%s, %s: %.0f events per CPU-second, %.0f per second, %.0f MB", w.name, c.name, one.perCPU, one.perWall, one.peakMB)
			results[c.name] = append(results[c.name], one)

			// A long run evens out the machine's noise by itself.
			tookLong := c.name == "Flume" && time.Since(began) >= s.longRun
			finished[c.name] = w.sustained || c.once || tookLong
		}
		for range limitsPerRun {
			limit, err := s.limit(parts[1])
			if err != nil {
				return r, err
			}
			limits = append(limits, limit)
		}
	}
	r = row{w.name, map[string]result{}, median(limits, func(l float64) float64 { return l })}
	for name, all := range results {
		r.results[name] = result{
			median(all, func(r result) float64 { return r.perCPU }),
			median(all, func(r result) float64 { return r.perWall }),
			median(all, func(r result) float64 { return r.peakMB }),
		}
	}
	return r, nil
}

func median[T any](all []T, of func(T) float64) float64 {
	values := make([]float64, len(all))
	for i, one := range all {
		values[i] = of(one)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// newTrial makes a folder with "in" and "out", after letting the last trial's writes end.
func (s *session) newTrial(properties map[string]string) (*trial, error) {
	syscall.Sync()
	return trialIn(filepath.Join(s.dir, "trial"), properties)
}

func trialIn(dir string, properties map[string]string) (*trial, error) {
	t := &trial{dir: dir, properties: map[string]string{}}
	maps.Copy(t.properties, properties)
	return t, errors.Join(os.MkdirAll(filepath.Join(t.dir, "in"), 0o777), os.MkdirAll(filepath.Join(t.dir, "out"), 0o777))
}

func (s *session) try(ctx context.Context, w workload, c contender, parts []part, properties map[string]string) (r result, err error) {
	t, err := s.newTrial(properties)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(t.dir)) }()
	if w.prepare != nil {
		if err := w.prepare(ctx, t); err != nil {
			return r, err
		}
	}
	p, err := t.start(c)
	if err != nil {
		return r, err
	}
	if w.sustained {
		r, err = t.sustain(ctx, p, parts[0], s.span())
		p.stop()
		return r, p.explain(err)
	}
	r, err = t.timed(ctx, w, p, parts)
	if p.stop(); err != nil {
		return r, p.explain(err)
	}
	if w.verify == nil {
		w.verify = verifyFiles
	}
	return r, w.verify(ctx, t, parts)
}

// touchMemory uses and frees as many pages as the copies of a part will need. A
// virtual machine may have given its free pages back to its host, and the first
// process to touch one again pays several times what the write itself costs.
func touchMemory(p part) error {
	info, err := os.Stat(p.path)
	if err != nil {
		return err
	}
	pages, err := syscall.Mmap(-1, 0, 3*int(info.Size()), syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_POPULATE)
	if err != nil {
		return err
	}
	return syscall.Munmap(pages)
}

// timed warms the agent up, and measures the second part.
func (t *trial) timed(ctx context.Context, w workload, p *process, parts []part) (r result, err error) {
	every := 50 * time.Millisecond // Asking a server costs it time.
	if w.progress == nil {
		w.progress, every = progressOfFiles, 2*time.Millisecond
	}
	if w.feed == nil {
		w.feed = feedFile
	}
	var before time.Duration
	for i := range parts {
		if err := touchMemory(parts[i]); err != nil {
			return r, err
		}
		if before, err = withChildren(p.Process.Pid, cpuTime); err != nil {
			return r, err
		}
		fed := make(chan error, 1)
		go func() { fed <- w.feed(ctx, t, parts[i]) }()

		done := float64(parts[0].events*i) / float64(parts[0].events+parts[1].events*i)
		var advances []advance
		var latest float64
		began := time.Now()
		moved := time.Now()
		err = p.waitFor(ctx, every, func() (bool, error) {
			select {
			case err := <-fed:
				if err != nil {
					return false, err
				}
			default:
			}
			share, err := w.progress(ctx, t, parts[:i+1])
			if share > latest {
				latest = share
				moved = time.Now()
				advances = append(advances, advance{moved, (share - done) / (1 - done)})
			} else if time.Since(moved) > time.Minute {
				return false, fmt.Errorf("no output for a minute, at %.4f%% of part %d", 100*share, i+1)
			}
			return share >= 1, err
		})
		if err != nil {
			return r, err
		}
		r.perWall = float64(parts[i].events) * pace(began, advances)
	}
	after, err := withChildren(p.Process.Pid, cpuTime)
	if err != nil {
		return r, err
	}
	r.perCPU = float64(parts[1].events) / (after - before).Seconds()
	r.peakMB, err = withChildren(p.Process.Pid, peakMB)
	return r, err
}

// advance is a moment at which more output was seen, and the share of the part that it made.
type advance struct {
	at    time.Time
	share float64
}

// pace returns the share of a part that arrived in a second. It leaves out the first
// and the last hundredth, and so Flume's sleeps before a new file and a last batch.
func pace(began time.Time, advances []advance) float64 {
	end := advances[len(advances)-1].at
	middle := slices.DeleteFunc(advances, func(a advance) bool { return a.share < 0.01 || a.share > 0.99 })
	if len(middle) < 2 {
		return 1 / end.Sub(began).Seconds()
	}
	first, last := middle[0], middle[len(middle)-1]
	return (last.share - first.share) / last.at.Sub(first.at).Seconds()
}

func (t *trial) outputs() ([]string, error) { return filepath.Glob(filepath.Join(t.dir, "out", "*")) }

func (t *trial) outputSize() (size int64, err error) {
	files, err := t.outputs()
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			size += info.Size()
		}
	}
	return size, err
}

func progressOfFiles(_ context.Context, t *trial, parts []part) (float64, error) {
	size, err := t.outputSize()
	return float64(size) / float64(parts[len(parts)-1].want.bytes), err
}

func (t *trial) outputDigest() (sum digest, err error) {
	files, err := t.outputs()
	for _, file := range files {
		err = errors.Join(err, eachLineOf(file, sum.add))
	}
	return sum, err
}

func verifyFiles(_ context.Context, t *trial, parts []part) error {
	got, err := t.outputDigest()
	if want := parts[len(parts)-1].want; err == nil && got != want {
		err = fmt.Errorf("wrong output: %+v, and not %+v", got, want)
	}
	return err
}

// limit returns how many lines a CPU-second moves by reading and writing alone.
func (s *session) limit(p part) (perCPU float64, err error) {
	syscall.Sync()
	if err := touchMemory(p); err != nil {
		return 0, err
	}
	in, err := os.Open(p.path)
	if err != nil {
		return 0, err
	}
	out, err := os.Create(filepath.Join(s.dir, "limit"))
	if err != nil {
		return 0, errors.Join(err, in.Close())
	}
	defer func() { err = errors.Join(err, in.Close(), out.Close(), os.Remove(out.Name())) }()

	before, beforeErr := cpuTime(os.Getpid())
	// The wrappers hide the methods by which the kernel would copy without reading.
	_, err = io.CopyBuffer(struct{ io.Writer }{out}, struct{ io.Reader }{in}, make([]byte, 256<<10))
	after, afterErr := cpuTime(os.Getpid())
	return float64(p.events) / (after - before).Seconds(), errors.Join(beforeErr, err, afterErr)
}
