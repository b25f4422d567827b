//go:build unix

package harness

import (
	"bytes"
	"io"
	"net"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
)

// StartZooKeeper starts a ZooKeeper on a port of the loopback, and waits until it
// serves. It listens earlier than that, and drops the clients that come then.
func StartZooKeeper(t testing.TB, port int) {
	t.Helper()
	if output, err := exec.Command(Script("jars"), "kafka-old").CombinedOutput(); err != nil {
		t.Fatalf("fetching ZooKeeper: %v\n%s", err, output)
	}
	Start(t, Script("zookeeper"), Options{Args: []string{t.TempDir(), strconv.Itoa(port)}})
	agenttest.Eventually(t, "ZooKeeper to serve", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err != nil {
			return false
		}
		defer func() { _ = conn.Close() }()
		// Any failure here shows as a reply with no mode.
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		_, _ = io.WriteString(conn, "srvr")
		reply, _ := io.ReadAll(conn)
		return bytes.Contains(reply, []byte("Mode: standalone"))
	})
}
