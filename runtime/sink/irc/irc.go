package irc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/regex"
	"github.com/flumec/flumec/runtime/sink"
)

const (
	// Servers drop a client that has more than some 20 lines or 2,560 bytes
	// waiting, so the sink lets the server catch up before that.
	burstLines = 16
	burstBytes = 1900
	// maxBody is what a server that slows its clients needs minutes for.
	maxBody = 64 << 10
)

// written is an event whose last line is in the burst.
type written struct {
	batch *sink.Batch
	index int
}

type ircSink struct {
	config  Config
	prefix  string
	session *session // nil until the next write
	// singly is set once the server has refused a message. From then on each event
	// has a burst of its own, so that the one at fault is known.
	singly bool

	burst   []byte
	lines   int
	written []written
}

// New returns an irc sink.
func New(c Config) sink.Sink { return &ircSink{config: c, prefix: "PRIVMSG #" + c.Channel + " :"} }

func (s *ircSink) Open(env sink.Env) error {
	c := &s.config
	env.Counter(sink.DroppedCounter)
	if words := c.Nick + c.User + c.Channel; strings.ContainsAny(words, " ,") || strings.ContainsFunc(words+c.Name+c.Password, unicode.IsControl) {
		return errors.New("nick, user and chan cannot hold a space or a comma, and no setting a control character")
	}
	return nil
}

// Probe implements component.Prober. It joins the channel.
func (s *ircSink) Probe(ctx context.Context) error { return s.fail(s.connect(ctx)) }

func (s *ircSink) connect(ctx context.Context) (err error) {
	if s.session == nil {
		s.session, err = connect(ctx, &s.config)
	}
	return err
}

// fail ends the session if there is an error.
func (s *ircSink) fail(err error) error {
	if err == nil {
		return nil
	}
	s.singly = s.singly || errors.Is(err, errRefused)
	s.disconnect()
	s.forget()
	return fmt.Errorf("IRC server %s:%d: %w", s.config.Hostname, s.config.Port, err)
}

func (s *ircSink) forget() {
	clear(s.written)
	s.burst, s.lines, s.written = s.burst[:0], 0, s.written[:0]
}

func (s *ircSink) BatchSize() int { return burstLines }

func (s *ircSink) Write(ctx context.Context, b *sink.Batch) error {
	for i := range b.Events {
		if err := s.connect(ctx); err != nil {
			return s.fail(err)
		}
		err := s.say(ctx, b, i)
		if err == nil && s.singly {
			err = s.send(ctx)
		}
		if s.singly && errors.Is(err, errRefused) {
			b.Hold(i, err)
		} else if err != nil {
			return s.fail(err)
		}
	}
	return nil
}

// say adds an event to the burst, and sends that whenever it is full.
func (s *ircSink) say(ctx context.Context, b *sink.Batch, i int) (err error) {
	pieces := [][]byte{b.Events[i].Body}
	if len(pieces[0]) > maxBody {
		err = errors.New("the body is larger than 64 KiB, which is too much to say on IRC")
	} else if s.config.SplitLines {
		pieces, err = regex.Split(s.config.SplitChars, pieces[0])
	}
	if err != nil {
		b.Reject(i, err)
		return nil
	}
	said := false
	for _, piece := range pieces {
		for text, rest := cut(piece, s.session.room); len(text) > 0; text, rest = cut(rest, s.session.room) {
			if s.lines == burstLines || len(s.burst) >= burstBytes {
				if err := s.send(ctx); err != nil {
					return err
				}
			}
			s.burst, s.lines, said = append(append(append(s.burst, s.prefix...), text...), "\r\n"...), s.lines+1, true
		}
	}
	if said {
		s.written = append(s.written, written{b, i})
	} else {
		b.Drop(i, errors.New("the body is blank"))
	}
	return nil
}

// breaks end a message. A line break or NUL would begin a command, and 0x01 a
// request to the readers' clients.
const breaks = "\r\n\x00\x01"

// cut returns the next message of a body, or none. It skips blank ones, which
// servers refuse, and keeps characters whole.
func cut(body []byte, room int) (text, rest []byte) {
	for len(body) > 0 {
		end := min(len(body), room)
		for end < len(body) && end > room-utf8.UTFMax+1 && !utf8.RuneStart(body[end]) {
			end--
		}
		if i := bytes.IndexAny(body[:end], breaks); i >= 0 {
			text, body = body[:i], body[i+1:]
		} else {
			text, body = body[:end], body[end:]
		}
		if len(bytes.TrimSpace(text)) > 0 {
			return text, body
		}
	}
	return nil, nil
}

func (s *ircSink) Flush(ctx context.Context) error { return s.fail(s.send(ctx)) }

func (s *ircSink) send(ctx context.Context) error {
	if s.lines == 0 {
		return nil
	}
	defer s.forget()
	if err := s.session.confirm(ctx, s.burst); err != nil {
		return err
	}
	for _, w := range s.written {
		w.batch.Settle(w.index)
	}
	return nil
}

func (s *ircSink) disconnect() {
	if s.session != nil {
		s.session.close()
		s.session = nil
	}
}

func (s *ircSink) Close(context.Context) error {
	s.disconnect()
	return nil
}
