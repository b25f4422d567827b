package logger

import (
	"context"
	"fmt"
	"strconv"

	"github.com/flumec/flumec/runtime/agent/logpipe"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/value/setting"
)

const rowSize = 16

type logger struct {
	config        Config
	env           sink.Env
	line, headers []byte
}

// New returns a logger sink.
func New(c Config) sink.Sink { return &logger{config: c} }

func (l *logger) Open(env sink.Env) error {
	l.env = env
	return nil
}

func (l *logger) BatchSize() int              { return 100 }
func (l *logger) Close(context.Context) error { return nil }

// Write waits for the log's reader. The agent's own lines are dropped when that
// stalls, but events must stay in their channel.
func (l *logger) Write(ctx context.Context, b *sink.Batch) error {
	pipe := logpipe.Process.Load()
	if pipe == nil {
		l.log(b)
		return nil
	}
	dropped := pipe.Dropped()
	l.log(b)
	if err := pipe.Flush(ctx, setting.Longest); err != nil {
		return err
	}
	if pipe.Dropped() > dropped {
		return logpipe.ErrStalled
	}
	return nil
}

func (l *logger) Flush(context.Context) error { return nil }

func (l *logger) log(b *sink.Batch) {
	for i := range b.Events {
		l.env.Log.Info(l.format(&b.Events[i]))
	}
}

func (l *logger) format(e *event.Event) string {
	line := l.line[:0]
	line = append(line, "Event: { headers:"...)
	l.headers = e.AppendHeaders(l.headers[:0])
	for _, c := range l.headers {
		if c >= ' ' && c != 0x7f {
			line = append(line, c)
		} else { // A sender must not be able to forge a log line.
			quoted := strconv.QuoteRune(rune(c))
			line = append(line, quoted[1:len(quoted)-1]...)
		}
	}
	line = append(line, " body:"...)
	line = appendDump(line, e.Body[:min(len(e.Body), l.config.MaxBytesToLog)])
	l.line = line
	return string(line) + " }"
}

// appendDump appends rows of hex and text. All but the first show their offset.
func appendDump(dst, body []byte) []byte {
	const digits = "0123456789ABCDEF"
	for offset := 0; offset < len(body); offset += rowSize {
		if offset > 0 {
			dst = fmt.Appendf(dst, "\n%08X", offset)
		}
		dst = append(dst, ' ')
		row := body[offset:min(offset+rowSize, len(body))]
		for _, c := range row {
			dst = append(dst, digits[c>>4], digits[c&0xf], ' ')
		}
		for range rowSize - len(row) {
			dst = append(dst, "   "...)
		}
		for _, c := range row {
			if c < ' ' || c > '~' {
				c = '.'
			}
			dst = append(dst, c)
		}
	}
	return dst
}
