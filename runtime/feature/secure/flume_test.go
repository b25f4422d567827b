//go:build integration

package secure_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/feature/secure/tlsclient"
	"github.com/flumec/flumec/runtime/feature/secure/tlsserver"
)

// A line goes over TLS into Flume's syslog source, and out of its avro sink.
func TestThroughFlume(t *testing.T) {
	const suite = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"
	set, dir := certs.New(t), t.TempDir()
	server := tlsserver.New(tlsserver.Config{Keystore: set.Server.PKCS12, KeystorePassword: certs.Password})
	client := tlsclient.New(tlsclient.Config{Truststore: set.Trust.JKS, Policy: secure.Policy{IncludeCipherSuites: []string{suite}}})
	check(t, errors.Join(server.Load(nil), client.Load(nil)))
	in, out := listen(t).(*net.TCPListener), listen(t).(*net.TCPListener)
	check(t, in.Close())
	check(t, os.WriteFile(filepath.Join(dir, "a.properties"), fmt.Appendf(nil, `
a.sources = r
a.channels = c
a.sinks = k
a.channels.c.type = memory
a.sources.r.type = syslogtcp
a.sources.r.channels = c
a.sources.r.host = 127.0.0.1
a.sources.r.port = %d
a.sources.r.ssl = true
a.sources.r.keystore = %s
a.sources.r.keystore-password = %s
a.sinks.k.type = avro
a.sinks.k.channel = c
a.sinks.k.hostname = 127.0.0.1
a.sinks.k.port = %d
a.sinks.k.batch-size = 1
a.sinks.k.ssl = true
a.sinks.k.truststore = %s
`, in.Addr().(*net.TCPAddr).Port, set.Server.JKS, certs.Password, out.Addr().(*net.TCPAddr).Port, set.Trust.JKS), 0o600))
	script, err := filepath.Abs("../../../test/servers/flume")
	check(t, err)
	flume := exec.Command(script, "a.properties", "a")
	flume.Dir, flume.Stderr = dir, t.Output()
	check(t, flume.Start())
	t.Cleanup(func() {
		check(t, flume.Process.Kill())
		_ = flume.Wait()
	})

	deadline := time.Now().Add(5 * time.Minute) // The jars may have to be fetched.
	sender, err := net.Dial("tcp", in.Addr().String())
	for ; err != nil && time.Now().Before(deadline); sender, err = net.Dial("tcp", in.Addr().String()) {
		time.Sleep(100 * time.Millisecond)
	}
	check(t, err)
	check(t, errors.Join(sender.SetDeadline(deadline), out.SetDeadline(deadline)))
	sender, err = client.Handshake(t.Context(), sender, "127.0.0.1")
	check(t, err)
	_, err = io.WriteString(sender, "<13>there and back\n")
	check(t, errors.Join(err, sender.Close()))

	conn, err := out.Accept()
	check(t, err)
	check(t, conn.SetDeadline(deadline))
	conn = server.Conn(conn)
	var got []byte
	for buf := make([]byte, 4096); !bytes.Contains(got, []byte("there and back")); {
		n, err := conn.Read(buf)
		check(t, err)
		got = append(got, buf[:n]...)
	}
	check(t, conn.Close())
}
