package supervise

import "os/exec"

// relay does nothing, since Windows passes no sockets.
type relay struct{}

func newRelay() (relay, error) { return relay{}, nil }

func (relay) start(cmd *exec.Cmd) error { return cmd.Start() }

func (relay) Announce() error { return nil }

func (relay) Close() {}
