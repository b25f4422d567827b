//go:build unix

package agent

import (
	"slices"
	"syscall"
	"time"

	"github.com/flumec/flumec/runtime/internal/net/handover"
)

// Relay holds the sockets of one agent until the next has started. It is for a
// program that runs agents as its children.
type Relay struct{ *handover.Mailbox }

// NewRelay returns a relay that has the sockets which systemd gave this process, if any.
func NewRelay() (Relay, error) {
	lent := handover.FromSystemd()
	mailbox, err := handover.NewMailbox()
	if err == nil {
		_, err = mailbox.Put(lent)
	}
	return Relay{mailbox}, err
}

// AnnounceAgent tries the binary of the next agent, and tells the running one which
// sockets to leave for it at the next SIGUSR2.
func (r Relay) AnnounceAgent(binary string, args []string) error {
	wants, err := handover.Try(binary, slices.Concat([]string{binary}, args))
	if err != nil {
		return err
	}
	return r.Announce(wants)
}

// StopEntry returns the entry for the environment of an agent that is to read what waits
// in the sockets, and then to stop as if it had been sent the signal at that time.
func (Relay) StopEntry(signal syscall.Signal, asked time.Time) string {
	stop := handover.Stop{Signal: signal, Asked: asked}
	return stop.Entry()
}
