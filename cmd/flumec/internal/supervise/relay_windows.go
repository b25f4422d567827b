package supervise

import "os/exec"

// relay does nothing, since Windows passes no sockets.
type relay struct{}

func newRelay() (relay, error) { return relay{}, nil }

func (relay) start(cmd *exec.Cmd, _ *stopRequest) error { return cmd.Start() }

func (relay) AnnounceAgent(string, []string) error { return nil }

func (relay) IsEmpty() bool { return true }

func (relay) Discard() error { return nil }

func (relay) Close() {}
