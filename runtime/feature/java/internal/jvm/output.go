package jvm

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
)

const (
	// The Java side begins a log record so, and replaces its line breaks.
	recordStart = "\x1e"
	lineBreak   = "\x1f"
	// maxLine is where a longer line is split.
	maxLine = 64 << 10
	// keptLines is how many of the first lines can explain a start that fails.
	keptLines = 4
)

var levels = map[string]slog.Level{"DEBUG": slog.LevelDebug, "INFO": slog.LevelInfo, "WARN": slog.LevelWarn, "ERROR": slog.LevelError, "FATAL": slog.LevelError}

// levelOf returns Java's name for the least level that a log takes.
func levelOf(log *slog.Logger) string {
	for _, name := range []string{"DEBUG", "INFO", "WARN"} {
		if log.Enabled(context.Background(), levels[name]) {
			return name
		}
	}
	return "ERROR"
}

// output joins what the JVM prints to the agent's log. One goroutine writes to it, and
// the other methods are for when that has finished.
type output struct {
	log     *slog.Logger
	partial []byte
	first   []string
}

func newOutput(log *slog.Logger) *output { return &output{log: log} }

func (o *output) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		o.partial = append(o.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(o.partial) >= maxLine {
			o.line(strings.TrimRight(string(o.partial), "\r\n"))
			o.partial = o.partial[:0]
		}
	}
	return len(p), nil
}

func (o *output) line(text string) {
	// A class may have printed half a line before a record.
	printed, record, isRecord := strings.Cut(text, recordStart)
	if printed != "" {
		if len(o.first) < keptLines {
			o.first = append(o.first, printed)
		}
		o.log.Info("printed", "text", printed)
	}
	if !isRecord {
		return
	}
	level, rest, _ := strings.Cut(record, " ")
	logger, message, _ := strings.Cut(rest, " ")
	// As an attribute the text is quoted, so that an event in it cannot forge a line.
	o.log.Log(context.Background(), levels[level], "logged", "logger", logger, "text", strings.ReplaceAll(message, lineBreak, "\n"))
}

func (o *output) firstLines() string { return strings.Join(o.first, "; ") }

func (o *output) said(text string) bool { return strings.Contains(o.firstLines(), text) }
