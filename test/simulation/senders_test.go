//go:build linux

package simulation

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const loopback = "127.0.0.1"

// outcome is what a sender knows of an event after an attempt.
type outcome int

const (
	notSent  outcome = iota // there was no connection
	inDoubt                 // it was refused, or not answered
	accepted                // it was acknowledged or, where nothing answers, written
)

func allOf(o outcome, lines [][]byte) []outcome { return slices.Repeat([]outcome{o}, len(lines)) }

// transport takes lines to one type of source. Its error is a failure of the test's own.
type transport interface {
	send(ctx context.Context, lines [][]byte) ([]outcome, error)
	// hangUp closes the connection, if there is one.
	hangUp()
}

// sender sends the events of one stream in order, each until it is accepted.
type sender struct {
	ledger    *ledger
	stream    *stream
	transport transport
	batch     int // the most events in an attempt
	target    target
	trickle   atomic.Pointer[mix] // if set, an event is added at each tick
	// sending is held during an attempt.
	sending sync.Mutex
	stop    func()
}

// target is what an edit may change under a running sender.
type target struct{ port, groups atomic.Int64 }

const tick = 10 * time.Millisecond

func startSender(t *testing.T, l *ledger, s *source, dir string) *sender {
	snd := &sender{ledger: l, stream: s.stream}
	snd.follow(s)
	switch s.typ {
	case taildirSource:
		snd.batch = 20_000
		snd.transport = &logWriter{dir: dir, source: s, target: &snd.target}
	case spoolSource:
		snd.batch = 2000
		snd.transport = &spoolWriter{dir: inputDir(dir, s, 0)}
	case httpSource:
		// A request must fit in the smallest channel, beside the events that wait there.
		snd.batch = 50
		snd.transport = &httpClient{connection{target: &snd.target}}
	case netcatSource:
		snd.batch = 50
		snd.transport = &netcatClient{connection{target: &snd.target}}
	case syslogSource:
		snd.batch = 100
		snd.transport = &syslogClient{connection: connection{target: &snd.target}}
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := snd.run(ctx); err != nil {
			t.Errorf("the sender of %s: %v", s.stream.name, err)
		}
	})
	snd.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(snd.stop)
	return snd
}

// follow has the sender use the source's present port and file groups.
func (s *sender) follow(src *source) {
	s.target.port.Store(int64(src.port))
	s.target.groups.Store(int64(src.groups))
}

func (s *sender) run(ctx context.Context) error {
	defer s.transport.hangUp()
	first := 0 // all events before this are accepted
	for ctx.Err() == nil {
		s.sending.Lock()
		a := s.ledger.begin(s.stream, first, s.batch)
		if len(a.lines) == 0 {
			s.sending.Unlock()
			s.idle()
			continue
		}
		first = a.numbers[0]
		outcomes, err := s.transport.send(ctx, a.lines)
		if err != nil {
			s.sending.Unlock()
			return err
		}
		s.ledger.end(s.stream, a, outcomes)
		s.sending.Unlock()
		if !slices.Contains(outcomes, accepted) {
			time.Sleep(5 * tick)
		}
	}
	return nil
}

func (s *sender) idle() {
	time.Sleep(tick)
	if m := s.trickle.Load(); m != nil {
		s.ledger.add(s.stream, 1, *m)
	}
}

// pause holds the sender between two attempts, with its connection open.
func (s *sender) pause() { s.sending.Lock() }

// resume has the sender go on, with a new connection.
func (s *sender) resume() {
	s.transport.hangUp()
	s.sending.Unlock()
}

func joinLines(prefix string, lines [][]byte) []byte {
	var text bytes.Buffer
	for _, line := range lines {
		text.WriteString(prefix)
		text.Write(line)
		text.WriteByte('\n')
	}
	return text.Bytes()
}

// logWriter appends to the files of a TAILDIR source, in turn.
type logWriter struct {
	dir    string
	source *source
	target *target
	turn   int
}

func (w *logWriter) send(_ context.Context, lines [][]byte) ([]outcome, error) {
	groups := int(w.target.groups.Load())
	for part := range slices.Chunk(lines, max(1, len(lines)/w.source.files)) {
		w.turn++
		name := fmt.Sprint(w.turn/groups%w.source.files, ".log")
		path := filepath.Join(inputDir(w.dir, w.source, w.turn%groups), name)
		if err := appendFile(path, joinLines("", part)); err != nil {
			return nil, err
		}
	}
	return allOf(accepted, lines), nil
}

func (*logWriter) hangUp() {}

func appendFile(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// spoolWriter moves whole files into a spool folder.
type spoolWriter struct {
	dir   string
	files int
}

func (w *spoolWriter) send(_ context.Context, lines [][]byte) ([]outcome, error) {
	hidden := filepath.Join(w.dir, ".next")
	if err := os.WriteFile(hidden, joinLines("", lines), 0o666); err != nil {
		return nil, err
	}
	w.files++
	return allOf(accepted, lines), os.Rename(hidden, filepath.Join(w.dir, fmt.Sprintf("%06d", w.files)))
}

func (*spoolWriter) hangUp() {}

// connection is a sender's connection to a source, which is made when it is needed.
type connection struct {
	target  *target
	conn    *net.TCPConn
	answers *bufio.Reader
	release func() bool
}

// dial reports whether there is a connection. There is none while the agent is down.
func (c *connection) dial(ctx context.Context) bool {
	if c.conn != nil {
		return true
	}
	dialer := net.Dialer{Timeout: time.Second}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(loopback, strconv.FormatInt(c.target.port.Load(), 10)))
	if err != nil {
		return false
	}
	c.conn = conn.(*net.TCPConn)
	c.answers = bufio.NewReader(conn)
	c.release = context.AfterFunc(ctx, func() { _ = conn.Close() })
	return true
}

func (c *connection) hangUp() {
	if c.conn == nil {
		return
	}
	c.release()
	_ = c.conn.Close() // The outcome of each write is already known.
	c.conn = nil
}

// answerTimeout is how long a sender waits before it tries a new connection. One that
// was made just as the listener closed can stay open on this side, with nobody on the other.
const answerTimeout = 10 * time.Second

func (c *connection) expectAnswer() {
	_ = c.conn.SetDeadline(time.Now().Add(answerTimeout)) // If it is closed, the next use fails.
}

type httpClient struct{ connection }

func (c *httpClient) send(ctx context.Context, lines [][]byte) ([]outcome, error) {
	if !c.dial(ctx) {
		return allOf(notSent, lines), nil
	}
	type jsonEvent struct {
		Body string `json:"body"`
	}
	events := make([]jsonEvent, len(lines))
	for i, line := range lines {
		events[i].Body = string(line)
	}
	body, err := json.Marshal(events)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(http.MethodPost, "http://"+c.conn.RemoteAddr().String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if !c.post(request) {
		c.hangUp()
		return allOf(inDoubt, lines), nil
	}
	return allOf(accepted, lines), nil
}

// post reports whether a request was answered with 200.
func (c *httpClient) post(request *http.Request) bool {
	c.expectAnswer()
	if err := request.Write(c.conn); err != nil {
		return false
	}
	response, err := http.ReadResponse(c.answers, request)
	if err != nil {
		return false
	}
	_ = response.Body.Close() // The status is the answer.
	return response.StatusCode == http.StatusOK
}

type netcatClient struct{ connection }

func (c *netcatClient) send(ctx context.Context, lines [][]byte) ([]outcome, error) {
	if !c.dial(ctx) {
		return allOf(notSent, lines), nil
	}
	c.expectAnswer()
	_, _ = c.conn.Write(joinLines("", lines)) // A failure shows as missing answers.
	outcomes := allOf(inDoubt, lines)
	for i := range lines {
		answer, err := c.answers.ReadString('\n')
		if err != nil {
			c.hangUp()
			break
		}
		if answer == "OK\n" {
			outcomes[i] = accepted
		}
	}
	return outcomes, nil
}

// syslogClient gets no answers, so a line counts once it is written. That is fair only
// for lines written before a stop begins, and the steps pause this sender for a stop.
type syslogClient struct {
	connection
	written int // on this connection
}

const (
	// syslogHeader has no time in it, so that an undated event stays so.
	syslogHeader = "<13>1 - web "
	// connectionBytes is what the system's buffers hold even if the agent reads nothing.
	// A write therefore never waits, and a pause never finds half a line written.
	connectionBytes = 150_000
)

func (c *syslogClient) send(ctx context.Context, lines [][]byte) ([]outcome, error) {
	text := joinLines(syslogHeader, lines)
	if c.written+len(text) > connectionBytes {
		c.hangUp()
	}
	if c.conn == nil {
		if !c.dial(ctx) {
			return allOf(notSent, lines), nil
		}
		c.written = 0
		_ = c.conn.SetWriteBuffer(4 * connectionBytes) // If it is closed, the write fails.
	}
	c.written += len(text)
	c.expectAnswer()
	_, err := c.conn.Write(text)
	if err != nil {
		c.hangUp()
		return allOf(inDoubt, lines), nil //nolint:nilerr // The agent closed the connection, and the ledger judges that.
	}
	return allOf(accepted, lines), nil
}
