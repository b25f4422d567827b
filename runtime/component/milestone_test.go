package component

import (
	"log/slog"
	"strings"
	"testing"
)

func TestMilestonesDoNotFlood(t *testing.T) {
	var log strings.Builder
	env := NewEnv(Sink, "k1", slog.New(slog.NewTextHandler(&log, nil)), nil)
	for range 1000 {
		env.Milestone("closed")
	}
	env.Milestone("opened")
	if closed, opened := strings.Count(log.String(), "msg=closed"), strings.Count(log.String(), "msg=opened"); closed != 20 || opened != 1 {
		t.Errorf("%d and %d lines", closed, opened)
	}

	m := env.milestones["closed"]
	m.began = m.began.Add(-milestoneWindow)
	env.milestones["closed"] = m
	env.Milestone("closed")
	if !strings.HasSuffix(log.String(), "msg=closed sink=k1 skipped=980\n") {
		t.Errorf("the next minute does not tell what was left out:\n%s", &log)
	}
}
