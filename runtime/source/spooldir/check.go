package spooldir

import (
	"context"
	"fmt"
	"os"

	"github.com/flumec/flumec/runtime/component"
)

// Check implements component.Checker. It leaves the tracker alone.
func (s *spooler) Check(context.Context, *component.Env) error {
	if _, err := os.ReadDir(s.config.SpoolDir); err != nil {
		return fmt.Errorf("spoolDir: %w", err)
	}
	if err := component.CheckWritable(s.config.trackerFolder()); err != nil {
		return fmt.Errorf("trackerDir: %w", err)
	}
	if s.config.TrackingPolicy == "tracker_dir" && s.config.DeletePolicy == "never" {
		return nil // Finished files stay as they are.
	}
	return component.CheckWritable(s.config.SpoolDir)
}
