//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/internal/harness"
)

// jsonEvents writes the extracted header too, so that the check of the output covers it.
var jsonEvents = workload{
	name: "json",
	config: bigTail + `
a1.sources.r1.interceptors = valid time
a1.sources.r1.interceptors.valid.type = Json$Filter
a1.sources.r1.interceptors.time.type = Json$Extractor
a1.sources.r1.interceptors.time.headers.timestamp = ts
a1.sources.r1.interceptors.time.unit.timestamp = seconds
` + bigMemory + bigToFile + "a1.sinks.k1.sink.serializer = header_and_text\n",
	types:   map[string]string{"Json$Filter": "json_filter", "Json$Extractor": "json_extractor"},
	write:   writeJSON,
	servers: compileInterceptors,
	prepare: func(_ context.Context, t *trial) error {
		t.env = append(t.env, "FLUME_CLASSPATH="+t.properties["classes"])
		return nil
	},
	expect: func(line []byte) []byte {
		var fields struct{ TS int64 }
		if json.Unmarshal(line, &fields) != nil {
			return nil
		}
		return fmt.Appendf(nil, "{timestamp=%d} %s", fields.TS*1000, line)
	},
}

func compileInterceptors(ctx context.Context, dir string) (map[string]string, func() error, error) {
	jars, err := exec.CommandContext(ctx, harness.Script("jars"), "flume").Output()
	if err != nil {
		return nil, nil, fmt.Errorf("fetching Flume: %w", err)
	}
	javac := exec.CommandContext(ctx, "javac", "-proc:none", "-d", dir, "-cp", strings.TrimSpace(string(jars))+"/*", filepath.Join(harness.Root(), "bench", "java", "Json.java"))
	javac.Stderr = os.Stderr
	return map[string]string{"classes": dir}, func() error { return nil }, javac.Run()
}

// writeJSON writes page views of about 220 bytes, with the time last. One in a
// hundred is cut short.
func writeJSON(path string, first, events int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, random := bufio.NewWriterSize(file, 1<<20), rand.New(rand.NewPCG(2, uint64(first)))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	var line []byte
	for n := first; n < first+events; n++ {
		line = fmt.Appendf(line[:0], `{"id":%d,"client":{"ip":"10.%d.%d.%d","agent":%q},"page":{"path":"/%s/%x","status":%d,"cached":%t},"ts":%d}`,
			n, random.IntN(256), random.IntN(256), random.IntN(256), pick(browsers), pick(sections), random.Uint64(),
			statuses[random.IntN(len(statuses))], random.IntN(2) == 0, 1709632800+n/1000)
		if random.IntN(100) == 0 {
			line = line[:1+random.IntN(len(line)-1)]
		}
		fmt.Fprintf(out, "%s\n", line)
	}
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}
