//go:build unix

package supervise

import (
	"os"
	"os/exec"

	"github.com/flumec/flumec/runtime/agent"
)

// relay keeps the agents' sockets open between one and the next.
type relay struct{ agent.Relay }

func newRelay() (relay, error) {
	r, err := agent.NewRelay()
	return relay{r}, err
}

// start starts an agent that has the relay.
func (r relay) start(cmd *exec.Cmd) error {
	r.TakeAnnouncement() // The last agent may have died before it did.
	own := len(cmd.ExtraFiles)
	files, entry, err := r.ForChild(cmd.ExtraFiles)
	if err == nil {
		cmd.ExtraFiles = files
		cmd.Env = append(os.Environ(), entry)
		err = cmd.Start()
	}
	for _, file := range files[own:] {
		_ = file.Close() // It is a copy.
	}
	return err
}
