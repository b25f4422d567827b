// Package sequence is file_roll's default path manager.
package sequence

import (
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/sink/fileroll"
)

// Config describes names such as 1798216674061-1: the agent's start in
// milliseconds, and a count.
//
//flumec:component pathmanager default org.apache.flume.formatter.output.DefaultPathManager$Builder
type Config struct {
	Affixes fileroll.Affixes
}

type sequence struct {
	config Config
	series int64
	count  int
}

// New returns the default path manager.
func New(c Config) fileroll.PathManager { return &sequence{config: c, series: time.Now().UnixMilli()} }

func (s *sequence) Next(time.Time) string {
	s.count++
	return s.config.Affixes.Around(fmt.Sprintf("%d-%d", s.series, s.count))
}

// Recognises implements fileroll.Recogniser.
func (s *sequence) Recognises(name string) bool { return s.config.Affixes.AreAroundNumbers(name) }
