package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/local"
)

// On the agent's socket, a command sends a request as a line of JSON. The answer is a
// line with an error's text, which is empty if all is well, and then what was asked for.
const (
	maxSessions    = 16
	maxRequestSize = 4 << 10
	answerTime     = 5 * time.Second
)

// request asks for the status, unless it has a tap.
type request struct{ Tap *tapRequest }

// socketName tells an agent from its namesakes, so that a command need not ask each.
type socketName struct {
	program, build, stateDir string // as short digests
	pid                      int
}

func ownSocketName(info Info, options Options) socketName {
	short := func(texts ...string) string { return digest([]string{digest(texts)})[:10] }
	name := socketName{program: short(programPath()), build: short(info.Name, info.Hash), pid: os.Getpid()}
	if options.StateDir != "" {
		dir, _ := filepath.Abs(options.StateDir) // It is only a hint.
		name.stateDir = short(dir)
	}
	return name
}

// programPath returns the path by which the binary was started. That stays the same when
// a new binary takes the place of the file, or of a link to it.
func programPath() string {
	if strings.ContainsRune(os.Args[0], filepath.Separator) {
		if path, err := filepath.Abs(os.Args[0]); err == nil {
			return path
		}
	}
	path, _ := os.Executable() // Whoever needs it finds no such file.
	return path
}

// encode ends with a random number, so that nobody can take the name first.
func (n socketName) encode() string {
	return fmt.Sprintf("%s.%s.%s.%d.%x", n.program, n.build, n.stateDir, n.pid, rand.Uint64())
}

func parseSocketName(text string) (n socketName, ok bool) {
	parts := strings.Split(text, ".")
	if len(parts) != 5 {
		return n, false
	}
	pid, err := strconv.Atoi(parts[3])
	return socketName{program: parts[0], build: parts[1], stateDir: parts[2], pid: pid}, err == nil
}

// socket is where the status and tap commands reach an agent.
type socket struct {
	agent    *Agent
	listener *local.Listener // or nil
	ctx      context.Context
	cancel   context.CancelFunc
}

// openSocket never fails, since an agent runs just as well without. Commands wait until serve.
func (a *Agent) openSocket() *socket {
	listener, err := local.Listen(ownSocketName(a.info, a.options).encode())
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		a.options.Log.Warn("cannot open a socket, so the status and tap commands will not find this agent", component.Err(err))
	}
	s := &socket{agent: a, listener: listener}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

func (s *socket) serve() {
	if s.listener != nil {
		go s.agent.acceptSessions(s.ctx, s.listener)
	}
}

func (s *socket) close() {
	s.cancel()
	if s.listener != nil {
		_ = s.listener.Close() // Nothing is at stake.
	}
}

func (a *Agent) acceptSessions(ctx context.Context, listener *local.Listener) {
	sessions := make(chan struct{}, maxSessions)
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil {
			component.Sleep(ctx, time.Second) // The process is out of descriptors, most likely.
			continue
		}
		select {
		case sessions <- struct{}{}:
			go func() {
				a.answer(ctx, conn)
				_ = conn.Close()
				<-sessions
			}()
		default:
			fmt.Fprintf(conn, "the agent is busy with %d other commands\n", maxSessions)
			_ = conn.Close()
		}
	}
}

// answer ignores a failed write, which means that the command has gone.
func (a *Agent) answer(ctx context.Context, conn *os.File) {
	_ = conn.SetDeadline(time.Now().Add(answerTime))
	line, err := bufio.NewReaderSize(conn, maxRequestSize).ReadSlice('\n')
	var r request
	if err == nil {
		err = json.Unmarshal(line, &r)
	}
	switch {
	case err != nil:
	case r.Tap == nil:
		fmt.Fprintln(conn)
		_ = json.NewEncoder(conn).Encode(a.Status())
	default:
		_ = conn.SetDeadline(time.Time{})
		watching, hangUp := context.WithCancel(ctx)
		defer hangUp()
		go func() {
			_, _ = io.ReadFull(conn, make([]byte, 1)) // The command sends no more, so this awaits its end.
			hangUp()
		}()
		err = a.tap(watching, *r.Tap, conn, func() { fmt.Fprintln(conn) })
	}
	if err != nil {
		fmt.Fprintln(conn, plain(err.Error()))
	}
}
