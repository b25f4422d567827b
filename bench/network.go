//go:build linux

package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

var syslog = workload{name: "syslog", prepare: choosePort, feed: feedSyslog, config: `
a1.sources = r1
a1.sources.r1.type = multiport_syslogtcp
a1.sources.r1.host = 127.0.0.1
a1.sources.r1.ports = ${sys:port}
a1.sources.r1.batchSize = 1000
a1.sources.r1.readBufferBytes = 65536
a1.sources.r1.eventSize = 16384
a1.sources.r1.channels = c1
` + bigMemory + bigToFile}

var hop = workload{name: "hop", prepare: choosePort, config: `
a1.sources = r1 r2
a1.sources.r1.type = TAILDIR
a1.sources.r1.filegroups = f1
a1.sources.r1.filegroups.f1 = ${sys:user.dir}/in/.*
a1.sources.r1.positionFile = ${sys:user.dir}/position.json
a1.sources.r1.batchSize = 1000
a1.sources.r1.channels = c1
a1.sources.r2.type = avro
a1.sources.r2.bind = 127.0.0.1
a1.sources.r2.port = ${sys:port}
a1.sources.r2.channels = c2

a1.channels = c1 c2
a1.channels.c1.type = memory
a1.channels.c1.capacity = 100000
a1.channels.c1.transactionCapacity = 1000
a1.channels.c2.type = memory
a1.channels.c2.capacity = 100000
a1.channels.c2.transactionCapacity = 1000

a1.sinks = k1 k2
a1.sinks.k1.type = avro
a1.sinks.k1.hostname = 127.0.0.1
a1.sinks.k1.port = ${sys:port}
a1.sinks.k1.batch-size = 1000
a1.sinks.k1.channel = c1
a1.sinks.k2.type = file_roll
a1.sinks.k2.sink.directory = out
a1.sinks.k2.sink.rollInterval = 0
a1.sinks.k2.sink.batchSize = 1000
a1.sinks.k2.channel = c2
`}

var hopOverTLS = workload{name: "tls", servers: makeKeystore, prepare: choosePort, config: hop.config + `
a1.sources.r2.ssl = true
a1.sources.r2.keystore = ${sys:keystore}
a1.sources.r2.keystore-type = PKCS12
a1.sources.r2.keystore-password = ${sys:password}
a1.sinks.k1.ssl = true
a1.sinks.k1.truststore = ${sys:keystore}
a1.sinks.k1.truststore-type = PKCS12
a1.sinks.k1.truststore-password = ${sys:password}
`}

// makeKeystore makes a key and its certificate, which both ends use. The properties
// are "keystore" and "password".
func makeKeystore(ctx context.Context, dir string) (map[string]string, func() error, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, nil, err
	}
	path := filepath.Join(dir, "keystore.p12")
	password := rand.Text()
	keytool := exec.CommandContext(ctx, "keytool", "-genkeypair", "-keyalg", "RSA", "-dname", "CN=localhost",
		"-ext", "SAN=ip:127.0.0.1", "-storetype", "PKCS12", "-keystore", path, "-storepass", password)
	output, err := keytool.CombinedOutput()
	if err != nil {
		return nil, nil, fmt.Errorf("keytool: %w: %s", err, output)
	}
	stop := func() error { return os.RemoveAll(dir) }
	return map[string]string{"keystore": path, "password": password}, stop, nil
}

// connect dials the agent's port, and gives it a minute to start listening.
func (t *trial) connect(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var dialer net.Dialer
	for {
		conn, err := dialer.DialContext(ctx, "tcp", "127.0.0.1:"+t.properties["port"])
		if !errors.Is(err, syscall.ECONNREFUSED) {
			return conn, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func choosePort(_ context.Context, t *trial) error {
	port, err := harness.ReservePort()
	t.properties["port"] = strconv.Itoa(port)
	return err
}

// feedSyslog sends a part on one connection, as a relay for eight web servers
// would. So neighbouring messages differ in their headers.
func feedSyslog(ctx context.Context, t *trial, p part) error {
	conn, err := t.connect(ctx)
	if err != nil {
		return err
	}
	out, start, n := bufio.NewWriterSize(conn, 256<<10), time.Now().UTC(), 0
	var prefix []byte
	err = eachLineOf(p.path, func(line []byte) {
		if n%1000 == 0 {
			prefix = append(start.Add(time.Duration(n)*time.Millisecond).AppendFormat([]byte("<134>"), time.Stamp), " web0 "...)
		}
		prefix[len(prefix)-2] = '0' + byte(n%8)
		n++
		_, _ = out.Write(append(append(append(out.AvailableBuffer(), prefix...), line...), '\n')) // Flush has the error.
	})
	return errors.Join(err, out.Flush(), conn.Close())
}
