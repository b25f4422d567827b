//go:build unix

package handover

import (
	"fmt"
	"syscall"
	"time"
)

const (
	stopVariable = "FLUMEC_STOP"
	stopFormat   = "%d,%d,%d"
)

// Stop is a request to stop that came during a hand-over. Input is then waiting in the
// sockets, so the next agent starts all the same, reads it, and stops.
type Stop struct {
	Signal syscall.Signal
	// Asked is when the signal came. The two agents share one deadline, since whoever
	// sent it will not wait twice as long.
	Asked time.Time
	// Status is the exit status of the old agent, which the new one must not hide.
	Status int
}

// Entry returns the entry for the next agent's environment.
func (s *Stop) Entry() string {
	return stopVariable + "=" + fmt.Sprintf(stopFormat, int(s.Signal), s.Asked.UnixNano(), s.Status)
}

// GivenStop returns the stop that this program was started with, or nil.
func GivenStop() *Stop {
	var s Stop
	var asked int64
	if _, err := fmt.Sscanf(takeVariable(stopVariable), stopFormat, &s.Signal, &asked, &s.Status); err != nil {
		return nil
	}
	s.Asked = time.Unix(0, asked)
	return &s
}
