//go:build linux

package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
)

// workload is one flow. Its file has the agent a1, and runs in a folder of its own.
type workload struct {
	name string
	// config is the properties file. ${sys:NAME} gets what servers and prepare set.
	config string
	// jars names a pom in test/servers whose jars Flume needs beside its own.
	jars string
	// types is the built-in that stands in for each Java class of the file.
	types map[string]string
	// hosted is a file in bench/java whose classes flumec and Flume both run, with the jars of the pom.
	hosted string
	// alsoOnOneCore has flumec's agent run a second time, with GOMAXPROCS=1.
	alsoOnOneCore bool
	// alone is set if Flume cannot run the file.
	alone bool
	// sustained has the agent fed for a time, and not a number of events.
	sustained bool

	// The rest may be nil, for input in the folder "in" and text in the folder "out".

	// write makes a file of input, of lines numbered from first.
	write func(path string, first, events int) error
	// servers starts what all runs share, and returns properties for the agents.
	servers func(ctx context.Context, dir string) (properties map[string]string, stop func() error, err error)
	// prepare comes before each agent starts. It may add properties.
	prepare func(ctx context.Context, t *trial) error
	// feed gives the running agent one part of the input.
	feed func(ctx context.Context, t *trial, p part) error
	// expect turns a line of input into its line of output, or nil if it is dropped.
	expect func(line []byte) []byte
	// progress returns the share, up to 1, of the parts so far that has arrived.
	progress func(ctx context.Context, t *trial, parts []part) (float64, error)
	// verify checks all that arrived, once the agent has stopped.
	verify func(ctx context.Context, t *trial, parts []part) error
}

const tail = `
a1.sources = r1
a1.sources.r1.type = TAILDIR
a1.sources.r1.filegroups = f1
a1.sources.r1.filegroups.f1 = ${sys:user.dir}/in/.*
a1.sources.r1.positionFile = ${sys:user.dir}/position.json
a1.sources.r1.channels = c1
`

const toFile = `
a1.sinks = k1
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = out
a1.sinks.k1.sink.rollInterval = 0
a1.sinks.k1.channel = c1
`

const (
	bigTail   = tail + "a1.sources.r1.batchSize = 1000\n"
	bigToFile = toFile + "a1.sinks.k1.sink.batchSize = 1000\n"
)

const bigMemory = `
a1.channels = c1
a1.channels.c1.type = memory
a1.channels.c1.capacity = 100000
a1.channels.c1.transactionCapacity = 1000
`

const smallMemory = `
a1.channels = c1
a1.channels.c1.type = memory
a1.channels.c1.capacity = 1000
`

const fileChannel = `
a1.channels = c1
a1.channels.c1.type = file
a1.channels.c1.checkpointDir = checkpoint
a1.channels.c1.dataDirs = data
`

const parsing = `
a1.sources.r1.interceptors = drop fields time
a1.sources.r1.interceptors.drop.type = regex_filter
a1.sources.r1.interceptors.drop.regex = "GET /health/\\S* HTTP
a1.sources.r1.interceptors.drop.excludeEvents = true
a1.sources.r1.interceptors.fields.type = regex_extractor
a1.sources.r1.interceptors.fields.regex = ^(\\S+) \\S+ \\S+ \\[([^\\]]+)\\] "(\\w+) (\\S+) [^"]*" (\\d{3})
a1.sources.r1.interceptors.fields.serializers = s1 s2 s3 s4 s5
a1.sources.r1.interceptors.fields.serializers.s1.name = client
a1.sources.r1.interceptors.fields.serializers.s2.name = date
a1.sources.r1.interceptors.fields.serializers.s3.name = method
a1.sources.r1.interceptors.fields.serializers.s4.name = path
a1.sources.r1.interceptors.fields.serializers.s5.name = status
a1.sources.r1.interceptors.time.type = timestamp
`

var workloads = []workload{
	{name: "copy", config: bigTail + bigMemory + bigToFile},
	{name: "defaults", config: tail + smallMemory + toFile},
	{name: "parse", config: bigTail + parsing + bigMemory + bigToFile, expect: func(line []byte) []byte {
		if bytes.Contains(line, []byte(`"GET /health/`)) {
			return nil
		}
		return line
	}},
	jsonEvents,
	hostedJSON,
	syslog,
	{name: "durable", config: bigTail + fileChannel + bigToFile},
	hop,
	hopOverTLS,
	posts,
	toKafka,
	toHDFS,
	gzipped,
	toParquet,
	{name: "sustained", config: bigTail + bigMemory + bigToFile, sustained: true},
}

// feedFile makes a part appear, whole, in the folder "in".
func feedFile(_ context.Context, t *trial, p part) error {
	return os.Link(p.path, filepath.Join(t.dir, "in", filepath.Base(p.path)))
}
