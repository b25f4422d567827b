//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"net"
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

func choosePort(_ context.Context, t *trial) error {
	port, err := harness.ReservePort()
	t.properties["port"] = strconv.Itoa(port)
	return err
}

// feedSyslog sends a part on one connection, as a relay for eight web servers
// would. So neighbouring messages differ in their headers.
func feedSyslog(ctx context.Context, t *trial, p part) error {
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "tcp", "127.0.0.1:"+t.properties["port"])
	for ; errors.Is(err, syscall.ECONNREFUSED); conn, err = dialer.DialContext(ctx, "tcp", "127.0.0.1:"+t.properties["port"]) {
		time.Sleep(20 * time.Millisecond)
	}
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
