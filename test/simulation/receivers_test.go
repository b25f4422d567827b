//go:build linux

package simulation

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

// condition is the state of a destination. A folder is either up or down.
type condition string

const (
	up       condition = "up"
	slow     condition = "slow"
	down     condition = "down"
	refusing condition = "refusing" // it answers every request with a failure
	silent   condition = "silent"   // it reads requests, and never answers
)

func (c condition) works() bool { return c == up || c == slow }

// receiver is the destination of one sink.
type receiver interface {
	address() string
	condition() condition
	set(condition)
	// retire records that the configuration has ceased to name the receiver.
	retire(lastRun int)
	// poll tells the ledger of progress.
	poll()
	// finish has the ledger count all that arrived. The agent has stopped.
	finish()
}

// folder receives the files of file_roll or the hdfs sink. The agent reaches it by a
// symbolic link. In an outage that leads to a plain file, which stops root as well.
type folder struct {
	t             *testing.T
	ledger        *ledger
	place         place
	dir           string
	state         condition
	bucketBlocked bool
	offsets       map[string]int64 // how far poll has read, by finished name
}

const inUseSuffix = ".tmp"

func newFolder(t *testing.T, l *ledger, p place, dir string) *folder {
	f := &folder{t: t, ledger: l, place: p, dir: dir, offsets: map[string]int64{}}
	must(t, os.MkdirAll(f.files(), 0o777))
	harness.WriteFile(t, filepath.Join(dir, string(down)), "")
	f.set(up)
	return f
}

// files is where the files really are.
func (f *folder) files() string { return filepath.Join(f.dir, string(up), "out") }

func (f *folder) address() string      { return filepath.Join(f.dir, "link", "out") }
func (f *folder) condition() condition { return f.state }
func (f *folder) retire(lastRun int)   { f.place.lastRun = lastRun }

func (f *folder) set(c condition) {
	f.state = c
	next := filepath.Join(f.dir, "next")
	must(f.t, os.Symlink(string(c), next))
	must(f.t, os.Rename(next, filepath.Join(f.dir, "link")))
}

// blockBucket puts a file where the folder of delayed events should be.
func (f *folder) blockBucket() {
	harness.WriteFile(f.t, filepath.Join(f.files(), string(delayed)), "")
	f.bucketBlocked = true
}

func (f *folder) unblockBucket() {
	if f.bucketBlocked {
		must(f.t, os.Remove(filepath.Join(f.files(), string(delayed))))
		f.bucketBlocked = false
	}
}

// walk visits each file. One that the agent renames meanwhile is left for the next time.
func (f *folder) walk(visit func(path string, size int64) error) {
	must(f.t, filepath.Walk(f.files(), func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			err = visit(path, info.Size())
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
}

// readLines visits the whole lines of a file from an offset on, and returns where they end.
func readLines(path string, offset int64, visit func(line []byte)) (end int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return offset, err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return offset, err
	}
	reader := bufio.NewReaderSize(file, 64<<10)
	for {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		}
		if err != nil {
			return offset, err
		}
		offset += int64(len(line))
		visit(bytes.TrimSuffix(line, []byte("\n")))
	}
}

func (f *folder) poll() {
	f.walk(func(path string, size int64) error {
		name := strings.TrimSuffix(path, inUseSuffix)
		offset := min(f.offsets[name], size) // The agent may have cut the file back.
		if offset == size {
			return nil
		}
		end, err := readLines(path, offset, func(line []byte) { f.ledger.notice(f.place, line) })
		f.offsets[name] = end
		return err
	})
}

func (f *folder) finish() {
	f.walk(func(path string, size int64) error {
		if strings.HasSuffix(path, inUseSuffix) {
			f.ledger.faults.add(unfinished, path)
		}
		end, err := readLines(path, 0, func(line []byte) { f.ledger.count(f.place, line) })
		if end < size {
			f.ledger.faults.add(torn, path)
		}
		return err
	})
}

// server receives the requests of an avro or http sink.
type server struct {
	t      *testing.T
	ledger *ledger
	port   int
	speak  func() protocol // makes the state of one connection
	delay  time.Duration   // of each answer, while it is slow

	mu       sync.Mutex
	place    place
	state    condition
	listener net.Listener
	conns    map[net.Conn]bool
	serving  sync.WaitGroup
}

func newServer(t *testing.T, l *ledger, p place, typ sinkType) *server {
	s := &server{t: t, ledger: l, place: p, port: harness.FreePort(t), state: down, conns: map[net.Conn]bool{}}
	if typ == avroSink {
		s.speak = func() protocol { return &avroProtocol{} }
		s.delay = 40 * time.Millisecond
	} else {
		s.speak = func() protocol { return httpProtocol{} }
		s.delay = time.Millisecond // Its requests have one event each.
	}
	s.set(up)
	t.Cleanup(s.finish)
	return s
}

func (s *server) address() string { return net.JoinHostPort(loopback, strconv.Itoa(s.port)) }

func (s *server) condition() condition {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

func (s *server) retire(lastRun int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.place.lastRun = lastRun
}

// poll has nothing to do, since lines are counted as they come.
func (s *server) poll() {}

func (s *server) finish() {
	s.set(down)
	s.serving.Wait()
}

func (s *server) set(c condition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was := s.state
	s.state = c
	// The connections of a silent server owe answers that will never come.
	if c == down || was == silent {
		for conn := range s.conns {
			_ = conn.Close()
		}
	}
	switch {
	case c == down && was != down:
		must(s.t, s.listener.Close())
	case c != down && was == down:
		listener, err := net.Listen("tcp", s.address())
		must(s.t, err)
		s.listener = listener
		s.serving.Go(func() { s.accept(listener) })
	}
}

func (s *server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		s.mu.Lock()
		s.conns[conn] = true
		s.mu.Unlock()
		s.serving.Go(func() {
			s.serve(conn)
			_ = conn.Close()
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.conns, conn)
		})
	}
}

func (s *server) serve(conn net.Conn) {
	// Only a further request proves that the sink has read an answer. So it may
	// rightly send the last request of a connection again.
	var unconfirmed [][]byte
	defer func() { s.ledger.doubt(unconfirmed) }()

	wire := s.speak()
	requests := bufio.NewReader(conn)
	for s.condition() != down {
		lines, err := wire.read(requests)
		if err != nil {
			return
		}
		unconfirmed = nil
		s.mu.Lock()
		state, p := s.state, s.place
		s.mu.Unlock()
		if state == silent {
			continue
		}
		if state.works() {
			for _, line := range lines {
				s.ledger.count(p, line)
			}
			unconfirmed = lines
		}
		if state == slow {
			time.Sleep(s.delay)
		}
		if _, err := conn.Write(wire.answer(state.works())); err != nil {
			return
		}
	}
}
