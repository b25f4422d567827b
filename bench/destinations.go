//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// destination is a workload of a sink that Flume lacks, so it is compared with copy.
type destination struct {
	name, sink string
	// eachBody takes a request apart.
	eachBody func(request []byte, f func(body []byte)) error
}

var (
	toHTTP = destination{name: "to_http", eachBody: eachJSONBody, sink: `
a1.sinks.k1.type = http
a1.sinks.k1.serializer = json
a1.sinks.k1.batchSize = 1000
`}
	toOTLP = destination{name: "to_otlp", eachBody: eachOTLPBody, sink: `
a1.sinks.k1.type = otlp
a1.sinks.k1.compression = none
`}
)

func (s *session) destinationStep(d destination) step {
	return step{name: d.name, run: func(ctx context.Context, out io.Writer) error {
		copying, err := s.copyRate(ctx)
		if err != nil {
			return err
		}
		r := &receiver{eachBody: d.eachBody}
		server := httptest.NewServer(r)
		defer server.Close()
		ours, err := s.measureAlone(ctx, workload{
			name:    d.name,
			config:  bigTail + bigMemory + d.sink + "a1.sinks = k1\na1.sinks.k1.channel = c1\na1.sinks.k1.endpoint = " + server.URL,
			prepare: r.reset, progress: r.progress, verify: r.verify,
		})
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(out, "\n`%s`: %s events per CPU-second, which is %.0f%% of `copy`'s %s; %.0f MB\n\n",
			d.name, thousands(ours.perCPU), 100*ours.perCPU/copying, thousands(copying), ours.peakMB)
		return err
	}}
}

// copyRate returns flumec's events per CPU-second in copy, which it runs if this session has not.
func (s *session) copyRate(ctx context.Context) (float64, error) {
	if i := slices.IndexFunc(s.rows, func(r row) bool { return r.workload == "copy" }); i >= 0 {
		return s.rows[i].results["flumec"].perCPU, nil
	}
	i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == "copy" })
	ours, err := s.measureAlone(ctx, workloads[i])
	return ours.perCPU, err
}

func (s *session) measureAlone(ctx context.Context, w workload) (result, error) {
	w.alone = true
	r, err := s.measure(ctx, w)
	return r.results["flumec"], err
}

// receiver is a server that sums up the bodies of the events that it gets.
type receiver struct {
	eachBody func(request []byte, f func(body []byte)) error

	mu      sync.Mutex
	request bytes.Buffer
	got     digest
	err     error
}

func (r *receiver) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.request.Reset()
	_, err := r.request.ReadFrom(request.Body)
	r.err = errors.Join(r.err, err, r.eachBody(r.request.Bytes(), r.got.add))
}

func (r *receiver) reset(context.Context, *trial) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.got, r.err = digest{}, nil
	return nil
}

func (r *receiver) progress(_ context.Context, _ *trial, parts []part) (float64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return float64(r.got.lines) / float64(parts[len(parts)-1].want.lines), r.err
}

func (r *receiver) verify(_ context.Context, _ *trial, parts []part) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if want := parts[len(parts)-1].want; r.got != want {
		return fmt.Errorf("wrong output: %+v, and not %+v", r.got, want)
	}
	return r.err
}

func eachJSONBody(request []byte, f func(body []byte)) error {
	for line := range bytes.Lines(request) {
		var e struct{ Body string }
		if err := json.Unmarshal(line, &e); err != nil {
			return err
		}
		f([]byte(e.Body))
	}
	return nil
}

func eachOTLPBody(request []byte, f func(body []byte)) error {
	const resourceLogs, scopeLogs, logRecords, body, stringValue = 1, 2, 2, 5, 1
	return eachAt(request, []uint64{resourceLogs, scopeLogs, logRecords, body, stringValue}, f)
}

// eachAt calls f for each value that a path of field numbers leads to in a protocol buffer.
func eachAt(message []byte, path []uint64, f func([]byte)) error {
	if len(path) == 0 {
		f(message)
		return nil
	}
	const wireFixed64, wireBytes = 1, 2 // These records have no other kind of field.
	for len(message) > 0 {
		// Every field is below 16, so its tag is one byte.
		field, wire, rest := uint64(message[0]>>3), message[0]&7, message[1:]
		size, sizeBytes := uint64(8), 0
		if wire != wireFixed64 {
			size, sizeBytes = binary.Uvarint(rest)
		}
		if wire != wireFixed64 && wire != wireBytes || sizeBytes < 0 || size > uint64(len(rest)-sizeBytes) {
			return errors.New("a request is damaged")
		}
		rest = rest[sizeBytes:]
		if field == path[0] {
			if err := eachAt(rest[:size], path[1:], f); err != nil {
				return err
			}
		}
		message = rest[size:]
	}
	return nil
}
