//go:build unix

package harness

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"testing"
)

// Ports come from below those that the system hands out, so none is taken before
// its server starts, or between two starts. Test processes keep out of each
// other's way by listening on a claim, which is the port plus portCount.
const firstPort, portCount = 10000, 5000

// claims keeps the listeners open until the process ends.
var claims sync.Map

// ReservePort returns a TCP port of the loopback that nothing listens on, and
// that no other call returns, in any process, while this one runs.
func ReservePort() (int, error) {
	listen := func(port int) (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)) }
	for _, offset := range rand.Perm(portCount) {
		port := firstPort + offset
		claim, err := listen(port + portCount)
		if err != nil {
			continue
		}
		claims.Store(port, claim)
		if probe, err := listen(port); err == nil {
			return port, probe.Close()
		}
	}
	return 0, errors.New("no port of the loopback is free")
}

// FreePort is ReservePort for a test.
func FreePort(t testing.TB) int {
	t.Helper()
	port, err := ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	return port
}
