package local

import (
	"os"
	"slices"
	"strings"
	"syscall"
)

const prefix = "@flumec/"

func addressOf(name string) (string, error) { return prefix + name, nil }

func release(string) {}

// Names lists the sockets that may be listening.
func Names() (names []string, err error) {
	table, err := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		_, name, found := strings.Cut(strings.TrimSpace(line), " "+prefix)
		// Each connection to a socket is listed under its name too.
		if found && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, err
}

// peerOf returns the user at the other end. Containers that share a network share its
// abstract names, and their users' numbers mean nothing here. Their processes have no id.
func peerOf(fd int) (user int, known bool) {
	peer, err := syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	if err != nil {
		return 0, false
	}
	return int(peer.Uid), peer.Pid != 0
}
