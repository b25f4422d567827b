// Package rolltime is the path manager that names files by when they begin.
package rolltime

import (
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/sink/fileroll"
)

// Config describes names such as 20240305010705-1: the local time at which the
// file began, and a count within that second.
//
//flumec:component pathmanager rolltime org.apache.flume.formatter.output.RollTimePathManager$Builder
//flumec:zone
type Config struct {
	Affixes fileroll.Affixes
}

type rollTime struct {
	config Config
	last   string
	count  int
}

// New returns a rolltime path manager.
func New(c Config) fileroll.PathManager { return &rollTime{config: c} }

func (r *rollTime) Next(now time.Time) string {
	if stamp := now.Format("20060102150405"); stamp != r.last {
		r.last, r.count = stamp, 0
	}
	r.count++
	return r.config.Affixes.Around(fmt.Sprintf("%s-%d", r.last, r.count))
}

// Recognises implements fileroll.Recogniser.
func (r *rollTime) Recognises(name string) bool { return r.config.Affixes.AreAroundNumbers(name) }
