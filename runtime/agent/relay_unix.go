//go:build unix

package agent

import "github.com/flumec/flumec/runtime/internal/net/handover"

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
