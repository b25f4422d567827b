package irc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// timeout is long, since a server slows a talkative client by seconds a line.
	timeout = time.Minute
	maxLine = 512
	// maxHost is room for the host name, which a server may change at any time to hide it.
	maxHost     = 63
	nickRetries = 3
)

// reply is a line from the server that the sink waits for.
type reply struct {
	from, command, text string
}

// isRefusal reports whether the server says that something failed. 422 is only "no message of the day".
func (r reply) isRefusal() bool {
	n, _ := strconv.Atoi(r.command)
	return n >= 400 && n < 600 && n != 422 || r.command == "ERROR"
}

// session is a connection that has joined the channel.
type session struct {
	conn    net.Conn
	replies chan reply // closed after err is set
	err     error
	room    int // for the text of one message
}

func connect(ctx context.Context, c *Config) (*session, error) {
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(c.Hostname, strconv.Itoa(c.Port)))
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn, replies: make(chan reply, 16)}
	go s.read()
	if err := s.join(ctx, c); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *session) join(ctx context.Context, c *Config) error {
	var login []byte
	if c.Password != "" {
		login = fmt.Appendf(nil, "PASS :%s\r\n", c.Password)
	}
	login = fmt.Appendf(login, "NICK %s\r\nUSER %s 0 * :%s\r\n", c.Nick, cmp.Or(c.User, c.Nick), cmp.Or(c.Name, c.Nick))
	// A connection that broke may hold the nickname for minutes.
	const welcome, nickInUse = "001", "433"
	r, err := s.ask(ctx, login, welcome)
	for try := 1; r.command == nickInUse && try <= nickRetries; try++ {
		r, err = s.ask(ctx, fmt.Appendf(nil, "NICK %s%s\r\n", c.Nick, strings.Repeat("_", try)), welcome)
	}
	if err != nil {
		return err
	}
	if r, err = s.ask(ctx, fmt.Appendf(nil, "JOIN #%s\r\n", c.Channel), "JOIN"); err != nil {
		return err
	}
	// The server passes a message on with its sender before it, and cuts what is then too long.
	sender, host, _ := strings.Cut(r.from, "@")
	s.room = max(maxLine-len(sender+"@ PRIVMSG #"+c.Channel+" :\r\n")-max(len(host), maxHost), 32)
	return nil
}

// ask sends lines, and waits for a reply with a command, or a refusal.
func (s *session) ask(ctx context.Context, lines []byte, command string) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = s.conn.Close() })()
	_, _ = s.conn.Write(lines) // The reader meets a failure too, and may know its cause.
	for r := range s.replies {
		if r.command == command {
			return r, nil
		} else if r.isRefusal() {
			return r, fmt.Errorf("the server says %s %.200q", r.command, r.text)
		}
	}
	if ctx.Err() != nil {
		return reply{}, fmt.Errorf("no answer: %w", ctx.Err())
	}
	return reply{}, s.err
}

var errRefused = errors.New("a message is refused")

// confirm sends messages. IRC acknowledges none, but it answers in order: a pong
// with no refusal before it means that the server took them all. After
// errRefused the session is still good.
func (s *session) confirm(ctx context.Context, messages []byte) (refused error) {
	r, err := s.ask(ctx, append(messages, "PING :flumec\r\n"...), "PONG")
	for err != nil && r.command != "" && r.command != "ERROR" {
		refused = fmt.Errorf("%w: %w", errRefused, err)
		r, err = s.ask(ctx, nil, "PONG")
	}
	return cmp.Or(err, refused)
}

// read answers the server's pings, and passes on what ask may want.
func (s *session) read() {
	defer close(s.replies)
	lines, joined, nick := bufio.NewScanner(s.conn), false, ""
	for lines.Scan() {
		var r reply
		line := lines.Text()
		if strings.HasPrefix(line, ":") {
			r.from, line, _ = strings.Cut(line, " ")
		}
		r.command, r.text, _ = strings.Cut(line, " ")
		switch {
		case r.command == "PING":
			_, _ = io.WriteString(s.conn, "PONG "+r.text+"\r\n")
		case r.command == "JOIN" && joined: // somebody else
		case r.command == "KICK" && joined && slices.Index(strings.Fields(r.text), nick) == 1:
			s.replies <- reply{command: "ERROR", text: line} // A new session joins again.
		case r.isRefusal() || slices.Contains([]string{"001", "JOIN", "PONG"}, r.command):
			if r.command == "JOIN" {
				joined = true
				nick, _, _ = strings.Cut(strings.TrimPrefix(r.from, ":"), "!")
			}
			s.replies <- r
		}
	}
	s.err = cmp.Or(lines.Err(), errors.New("the server closed the connection"))
}

func (s *session) close() {
	_ = s.conn.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = io.WriteString(s.conn, "QUIT\r\n")
	_ = s.conn.Close()
	for reading := true; reading; {
		_, reading = <-s.replies
	}
}
