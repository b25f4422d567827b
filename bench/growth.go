//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// job is something that comes in a size. It is run at a tenth of that too.
type job struct {
	name string
	size int
	run  func(ctx context.Context, g *growing) error
}

// growing is one run of a job.
type growing struct {
	*session
	*trial
	n     int
	agent *process
	// The job ends with the agent still running, and may say more here.
	remark string
}

var jobs = []job{
	{"tailed files", 10_000, func(ctx context.Context, g *growing) error { return g.files(ctx, bigTail, 100) }},
	{"spooled files", 100_000, func(ctx context.Context, g *growing) error { return g.files(ctx, spool, 10) }},
	{"connections", 10_000, connections},
	{"partitions", 100, partitions},
	{"queued events", 20_000_000, backlog},
	{"components", 500, components},
}

const spool = `
a1.sources = r1
a1.sources.r1.type = spooldir
a1.sources.r1.spoolDir = in
a1.sources.r1.channels = c1
`

// growth shows how flumec's time and memory follow the size of a job.
func (s *session) growth(ctx context.Context, out io.Writer) error {
	fmt.Fprintln(out, "\n| Job | Size | CPU-seconds | Peak MB | |\n| --- | ---: | ---: | ---: | --- |")
	for _, j := range jobs {
		for _, n := range []int{j.size / 10, j.size} {
			if err := s.grow(ctx, out, j, n); err != nil {
				return fmt.Errorf("%d %s: %w", n, j.name, err)
			}
		}
	}
	return nil
}

func (s *session) grow(ctx context.Context, out io.Writer, j job, n int) (err error) {
	t, err := s.newTrial(nil)
	if err != nil {
		return err
	}
	g := &growing{session: s, trial: t, n: n}
	defer func() {
		if g.agent != nil {
			g.agent.stop()
			err = g.agent.explain(err)
		}
		err = errors.Join(err, os.RemoveAll(t.dir))
	}()
	if err := errors.Join(choosePort(ctx, t), j.run(ctx, g)); err != nil {
		return err
	}
	cpu, cpuErr := cpuTime(g.agent.Process.Pid)
	peak, peakErr := peakMB(g.agent.Process.Pid)
	fmt.Fprintf(out, "| %s | %d | %.2f | %.0f | %s |\n", j.name, n, cpu.Seconds(), peak, g.remark)
	return errors.Join(cpuErr, peakErr)
}

func (g *growing) build(ctx context.Context, config string) (contender, error) {
	alone := *g.session
	alone.alone = true
	all, err := alone.contenders(ctx, workload{name: "growth", config: config})
	if err != nil {
		return contender{}, err
	}
	return all[0], nil
}

func (g *growing) launch(ctx context.Context, config string) error {
	c, err := g.build(ctx, config)
	if err == nil {
		g.agent, err = g.start(c)
	}
	return err
}

// numbered returns lines of 200 bytes, and adds them to a digest.
func numbered(first, lines int, sum *digest) (text []byte) {
	for n := first; n < first+lines; n++ {
		start := len(text)
		text = fmt.Appendf(text, "%0199d\n", n)
		sum.add(text[start : len(text)-1])
	}
	return text
}

// await waits for the output, in any order.
func (g *growing) await(ctx context.Context, want digest) error {
	if err := g.agent.waitFor(ctx, 50*time.Millisecond, func() (bool, error) {
		size, err := g.outputSize()
		return size >= want.bytes, err
	}); err != nil {
		return err
	}
	got, err := g.outputDigest()
	if got.ordered = want.ordered; err == nil && got != want {
		err = fmt.Errorf("wrong output: %+v, and not %+v", got, want)
	}
	return err
}

func (g *growing) files(ctx context.Context, source string, lines int) error {
	var want digest
	for i := range g.n {
		if err := os.WriteFile(filepath.Join(g.trial.dir, "in", strconv.Itoa(i)), numbered(i*lines, lines, &want), 0o666); err != nil {
			return err
		}
	}
	if err := g.launch(ctx, source+bigMemory+bigToFile); err != nil {
		return err
	}
	return g.await(ctx, want)
}

func (g *growing) dial(ctx context.Context) (conn net.Conn, err error) {
	err = g.agent.waitFor(ctx, time.Millisecond, func() (bool, error) {
		conn, _ = net.Dial("tcp", "127.0.0.1:"+g.properties["port"]) // It may not listen yet.
		return conn != nil, nil
	})
	return conn, err
}

// connections has each sender write a few lines, ten times over.
func connections(ctx context.Context, g *growing) error {
	if err := g.launch(ctx, syslog.config); err != nil {
		return err
	}
	var want digest
	conns := make([]net.Conn, g.n)
	for i := range 10 * g.n {
		if i < g.n {
			conn, err := g.dial(ctx)
			if err != nil {
				return err
			}
			conns[i] = conn
			defer func() { _ = conn.Close() }() // The output shows what arrived.
		}
		for line := range bytes.Lines(numbered(3*i, 3, &want)) {
			if _, err := fmt.Fprintf(conns[i%g.n], "<134>Mar  5 10:00:00 web %s", line); err != nil {
				return err
			}
		}
	}
	return g.await(ctx, want)
}

// partitions sends a million events through a topic and back.
func partitions(ctx context.Context, g *growing) error {
	properties, stop, err := startKafka(ctx, filepath.Join(g.trial.dir, "kafka"), fmt.Sprint("num.partitions=", g.n))
	if err != nil {
		return err
	}
	var want digest
	g.properties["broker"] = properties["broker"]
	if err = os.WriteFile(filepath.Join(g.trial.dir, "in", "lines"), numbered(0, 1_000_000, &want), 0o666); err == nil {
		err = g.launch(ctx, bigTail+bigToFile+`
a1.channels = c1
a1.channels.c1.type = org.apache.flume.channel.kafka.KafkaChannel
a1.channels.c1.kafka.bootstrap.servers = ${sys:broker}
a1.channels.c1.kafka.consumer.auto.offset.reset = earliest
`)
	}
	if err == nil {
		err = g.await(ctx, want)
	}
	return errors.Join(err, stop())
}

// backlog fills a file channel, kills the agent, and has the next one deliver it all.
func backlog(ctx context.Context, g *growing) error {
	channel := fileChannel + fmt.Sprintf("a1.channels.c1.capacity = %d\n", g.n)
	if err := g.launch(ctx, channel+fmt.Sprintf(`
a1.sources = r1
a1.sources.r1.type = seq
a1.sources.r1.batchSize = 1000
a1.sources.r1.totalEvents = %d
a1.sources.r1.channels = c1
`, g.n+1)); err != nil {
		return err
	}
	if err := g.agent.waitLog(ctx, "full, so its sources wait"); err != nil {
		return err
	}
	time.Sleep(time.Second) // for the last sync
	if err := g.agent.Process.Kill(); err != nil {
		return err
	}
	<-g.agent.exited

	c, err := g.build(ctx, channel+bigToFile+`
a1.sources = r1
a1.sources.r1.type = netcat
a1.sources.r1.bind = 127.0.0.1
a1.sources.r1.port = ${sys:port}
a1.sources.r1.channels = c1
`)
	if err != nil {
		return err
	}
	began := time.Now()
	if g.agent, err = g.start(c); err != nil {
		return err
	}
	conn, err := g.dial(ctx)
	if err != nil {
		return err
	}
	g.remark = fmt.Sprintf("listening %d ms after its start", time.Since(began).Milliseconds())
	var want digest
	for n := range g.n {
		want.add(strconv.AppendInt(nil, int64(n), 10))
	}
	return errors.Join(conn.Close(), g.await(ctx, want))
}

// components runs flows of a source, two interceptors, a channel and a sink.
func components(ctx context.Context, g *growing) error {
	const flow = `
a1.sources.rN.type = TAILDIR
a1.sources.rN.filegroups = f
a1.sources.rN.filegroups.f = in/N
a1.sources.rN.positionFile = positions/N.json
a1.sources.rN.interceptors = keep time
a1.sources.rN.interceptors.keep.type = regex_filter
a1.sources.rN.interceptors.keep.regex = ^\\d+|flowN
a1.sources.rN.interceptors.time.type = timestamp
a1.sources.rN.channels = cN
a1.channels.cN.type = memory
a1.sinks.kN.type = file_roll
a1.sinks.kN.sink.directory = out
a1.sinks.kN.channel = cN
`
	var (
		config, names string
		want          digest
	)
	for i := range g.n / 5 {
		config, names = config+strings.ReplaceAll(flow, "N", strconv.Itoa(i)), names+" _"+strconv.Itoa(i)
		if err := os.WriteFile(filepath.Join(g.trial.dir, "in", strconv.Itoa(i)), numbered(i*10_000, 10_000, &want), 0o666); err != nil {
			return err
		}
	}
	for kind, letter := range map[string]string{"sources": "r", "channels": "c", "sinks": "k"} {
		config += "a1." + kind + " =" + strings.ReplaceAll(names, "_", letter) + "\n"
	}
	began := time.Now()
	if err := g.launch(ctx, config); err != nil {
		return err
	}
	g.remark = fmt.Sprintf("built in %.1f s", time.Since(began).Seconds())
	return g.await(ctx, want)
}
