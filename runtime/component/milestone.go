package component

import (
	"context"
	"log/slog"
	"time"
)

// A component logs each kind of milestone at most maxMilestones times in milestoneWindow.
const (
	maxMilestones   = 20
	milestoneWindow = time.Minute
)

// milestones counts one kind since its window began.
type milestones struct {
	began time.Time
	count int
}

// add returns which one of its window this is, and how many the last window left out if it is the first.
func (m *milestones) add(now time.Time) (number, skipped int) {
	if now.Sub(m.began) >= milestoneWindow {
		skipped = max(m.count-maxMilestones, 0)
		*m = milestones{began: now}
	}
	m.count++
	return m.count, skipped
}

// Milestone logs an ordinary step that an operator may look for, such as the closing of a
// file. Past 20 in a minute with the same msg, which must be a constant, the level is debug.
func (e *Env) Milestone(msg string, attrs ...slog.Attr) {
	e.mu.Lock()
	if e.milestones == nil {
		e.milestones = map[string]milestones{}
	}
	m := e.milestones[msg]
	number, skipped := m.add(time.Now())
	e.milestones[msg] = m
	e.mu.Unlock()

	level := slog.LevelInfo
	switch {
	case skipped > 0:
		attrs = append(attrs, slog.Int("skipped", skipped))
	case number == maxMilestones:
		attrs = append(attrs, slog.String("note", "for up to a minute, more of these are logged only at level debug"))
	case number > maxMilestones:
		level = slog.LevelDebug
	}
	e.Log.LogAttrs(context.Background(), level, msg, attrs...)
}
