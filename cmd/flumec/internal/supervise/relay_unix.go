//go:build unix

package supervise

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/flumec/flumec/runtime/agent"
)

// relay keeps the agents' sockets open between one and the next.
type relay struct{ agent.Relay }

func newRelay() (relay, error) {
	r, err := agent.NewRelay()
	return relay{r}, err
}

// start starts an agent that has the relay. Given a stop, it only reads what waits there.
func (r relay) start(cmd *exec.Cmd, stop *stopRequest) error {
	r.TakeAnnouncement() // The last agent may have died before it did.
	own := len(cmd.ExtraFiles)
	files, entry, err := r.ForChild(cmd.ExtraFiles)
	if err == nil {
		cmd.ExtraFiles = files
		cmd.Env = append(os.Environ(), entry)
		if stop != nil {
			cmd.Env = append(cmd.Env, r.StopEntry(stop.signal.(syscall.Signal), stop.asked))
		}
		err = cmd.Start()
	}
	for _, file := range files[own:] {
		_ = file.Close() // It is a copy.
	}
	return err
}
