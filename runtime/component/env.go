// Package component is what an agent gives each source, channel and sink: a
// log, counters, a way to report trouble, and the process's settings.
package component

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"time"
)

// Kind says whether a component is a source, a channel or a sink.
type Kind string

// The kinds of component that have an Env.
const (
	Source  Kind = "source"
	Channel Kind = "channel"
	Sink    Kind = "sink"
)

// quiet is the least time between two log lines about the same trouble.
const quiet = 30 * time.Second

// Properties are the -Dname=value settings of the process.
type Properties map[string]string

// Home returns the folder that Java calls user.home.
func (p Properties) Home() (string, error) {
	if home := p["user.home"]; home != "" {
		return home, nil
	}
	return os.UserHomeDir()
}

// Env is one component's view of its agent. It is safe for concurrent use.
type Env struct {
	Kind       Kind
	Name       string
	Log        *slog.Logger // names the component in each line
	Properties Properties

	mu      sync.Mutex
	metrics []metric
	repeats map[string]*repeat
	trouble error
	since   time.Time
	outage  repeat
	told    bool // the log knows of the present trouble

	milestones map[string]milestones
}

// NewEnv returns the environment of one component.
func NewEnv(kind Kind, name string, log *slog.Logger, properties Properties) *Env {
	return &Env{
		Kind: kind, Name: name, Log: log.With(string(kind), name), Properties: properties,
		repeats: map[string]*repeat{},
	}
}

// repeat rations the lines about one thing.
type repeat struct {
	next    time.Time
	skipped int
}

// due reports whether to log now, and adds to attrs how many were not logged.
func (r *repeat) due(attrs []slog.Attr) ([]slog.Attr, bool) {
	now := time.Now()
	if now.Before(r.next) {
		r.skipped++
		return nil, false
	}
	if r.skipped > 0 {
		attrs = append(attrs, slog.Int("repeats", r.skipped))
	}
	*r = repeat{next: now.Add(quiet)}
	return attrs, true
}

// Warn logs something that may happen for every event or connection. Each msg,
// which must be a constant, is logged at most twice a minute.
func (e *Env) Warn(msg string, attrs ...slog.Attr) {
	e.mu.Lock()
	r := e.repeats[msg]
	if r == nil {
		r = &repeat{}
		e.repeats[msg] = r
	}
	attrs, due := r.due(attrs)
	e.mu.Unlock()
	if due {
		e.Log.LogAttrs(context.Background(), slog.LevelWarn, msg, attrs...)
	}
}

// Failing records that the component cannot work for now, and will try again.
// It logs that at once, then at most twice a minute.
func (e *Env) Failing(err error) {
	e.mu.Lock()
	if e.trouble == nil {
		e.since = time.Now()
	}
	e.trouble = err
	attrs, due := e.outage.due([]slog.Attr{Err(err)})
	e.told = e.told || due
	e.mu.Unlock()
	if due {
		e.Log.LogAttrs(context.Background(), slog.LevelError, "failing, will retry", attrs...)
	}
}

// Failed records that the component has stopped working, and will not try again.
func (e *Env) Failed(err error) {
	e.mu.Lock()
	e.trouble = err
	e.since = time.Now()
	e.mu.Unlock()
	e.Log.LogAttrs(context.Background(), slog.LevelError, "failed for good", Err(err))
}

// Working records that the component works, and logs a recovery.
func (e *Env) Working() {
	e.mu.Lock()
	told, since := e.told, e.since
	e.trouble, e.told = nil, false
	if told {
		// A new outage is news, unless the component is flapping.
		e.outage.next = time.Now().Add(time.Second)
	}
	e.mu.Unlock()
	if told {
		e.Log.Info("recovered", "after", time.Since(since).Round(time.Millisecond))
	}
}

// Trouble returns since when the component has been failing, and its last
// error. The error is nil if it works.
func (e *Env) Trouble() (time.Time, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.since, e.trouble
}

// Err returns the log attribute for an error.
func Err(err error) slog.Attr { return slog.String("error", err.Error()) }
