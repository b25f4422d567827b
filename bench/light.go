//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
)

// cell is one flow at one light load.
type cell struct {
	flow   string
	rate   int // lines a second
	config string
	// jars and hosted are as in a workload.
	jars, hosted string
	// needs is the most that the flow needs running beside the agent.
	needs servers
	// open gives the way into the agent, and watch reports what comes out of it.
	open  func(ctx context.Context, t *trial) (inlet, error)
	watch func(ctx context.Context, t *trial, l *ledger) error
	// unordered is set if lines take several ways, and so may pass each other.
	unordered bool
	// batchesWhenLate is for a sender that awaits answers, and could not catch up line by line.
	batchesWhenLate bool
	// noise is the lines a second that go to a file that the agent should not read.
	noise int
}

func (c cell) String() string { return fmt.Sprintf("%s, %d", c.flow, c.rate) }

type servers int

const (
	noServers servers = iota
	kafkaOnly
	kafkaAndHDFS
)

const (
	kafkaSink = `
a1.sinks = k1
a1.sinks.k1.type = org.apache.flume.sink.kafka.KafkaSink
a1.sinks.k1.kafka.bootstrap.servers = ${sys:broker}
a1.sinks.k1.kafka.topic = ${sys:topic}
a1.sinks.k1.channel = c1
`
	kafkaSource = `
a1.sources = r1
a1.sources.r1.type = org.apache.flume.source.kafka.KafkaSource
a1.sources.r1.kafka.bootstrap.servers = ${sys:broker}
a1.sources.r1.kafka.topics = ${sys:topic}
a1.sources.r1.kafka.consumer.group.id = ${sys:topic}
a1.sources.r1.kafka.consumer.auto.offset.reset = earliest
a1.sources.r1.channels = c1
`
	syslogSource = `
a1.sources = r1
a1.sources.r1.type = multiport_syslogtcp
a1.sources.r1.host = 127.0.0.1
a1.sources.r1.ports = ${sys:port}
a1.sources.r1.channels = c1
`
	// By default the sink would begin a file every ten events, which nobody keeps.
	hdfsSink = `
a1.sinks = k1
a1.sinks.k1.type = hdfs
a1.sinks.k1.hdfs.path = hdfs://${sys:namenode}/${sys:topic}
a1.sinks.k1.hdfs.fileType = DataStream
a1.sinks.k1.hdfs.minBlockReplicas = 1
a1.sinks.k1.hdfs.rollCount = 0
a1.sinks.k1.hdfs.rollSize = 0
a1.sinks.k1.hdfs.rollInterval = 3600
a1.sinks.k1.channel = c1
`
	defaultFileSink = `
a1.sinks = k1
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = out
a1.sinks.k1.channel = c1
`
	tailLogs = `
a1.sources = r1
a1.sources.r1.type = TAILDIR
a1.sources.r1.filegroups = f1
a1.sources.r1.filegroups.f1 = ${sys:user.dir}/in/.*log
a1.sources.r1.positionFile = ${sys:user.dir}/position.json
a1.sources.r1.channels = c1
`
	tailToFile = tailLogs + smallMemory + defaultFileSink
)

// light measures the commonest flows, at the loads where most agents live.
func (s *session) light(ctx context.Context, out io.Writer) error {
	var toFiles, toTopics []cell
	for _, rate := range []int{10, 100, 1000, 10_000} {
		toFiles = append(toFiles, cell{flow: "to a file", rate: rate, config: tailToFile, open: openLogs(1), watch: watchFiles})
		toTopics = append(toTopics, cell{
			flow: "to Kafka", rate: rate, config: tailLogs + smallMemory + kafkaSink,
			needs: kafkaOnly, open: openLogs(1), watch: watchTopic, unordered: true,
		})
	}
	return s.measureCells(ctx, out, "light", append(toFiles, toTopics...))
}

// lightJava measures an agent with a Java interceptor.
func (s *session) lightJava(ctx context.Context, out io.Writer) error {
	config := tailToFile + fastjsonInterceptor + "a1.sources.r1.interceptors.time.wraps = true\n"
	var cells []cell
	for _, rate := range []int{10, 100, 1000} {
		cells = append(cells, cell{
			flow: "fastjson", rate: rate, config: config, jars: hostedJSON.jars, hosted: hostedJSON.hosted,
			open: openLogs(1), watch: watchFiles,
		})
	}
	return s.measureCells(ctx, out, "light-java", cells)
}

// lightOthers measures the other ways in which an agent might wake too often.
func (s *session) lightOthers(ctx context.Context, out io.Writer) error {
	// Flume's syslog source drops what a small channel has no room for, and its Kafka
	// source puts more at once than a small channel takes.
	return s.measureCells(ctx, out, "light-others", []cell{
		{flow: "syslog", rate: 100, config: syslogSource + bigMemory + defaultFileSink, open: openSyslog, watch: watchFiles},
		{flow: "syslog", rate: 1000, config: syslogSource + bigMemory + defaultFileSink, open: openSyslog, watch: watchFiles},
		{flow: "syslog to a file channel", rate: 100, config: syslogSource + fileChannel + defaultFileSink, open: openSyslog, watch: watchFiles},
		{flow: "Kafka source", rate: 100, config: kafkaSource + bigMemory + defaultFileSink, needs: kafkaOnly, open: openTopic, watch: watchFiles, unordered: true, batchesWhenLate: true},
		{flow: "file channel", rate: 100, config: tailLogs + fileChannel + defaultFileSink, open: openLogs(1), watch: watchFiles},
		{flow: "hdfs sink", rate: 100, config: tailLogs + smallMemory + hdfsSink, jars: "hadoop", needs: kafkaAndHDFS, open: openLogs(1), watch: watchBlocks},
		{flow: "1,000 files", rate: 100, config: tailToFile, open: openLogs(1000), watch: watchFiles, unordered: true},
		{flow: "beside a busy file", rate: 10, config: tailToFile, open: openLogs(1), watch: watchFiles, noise: 10_000},
	})
}

// measureCells runs every contender on every cell, all side by side, and prints a table.
func (s *session) measureCells(ctx context.Context, out io.Writer, name string, cells []cell) (err error) {
	pattern, err := regexp.Compile(s.cells)
	if err != nil {
		return err
	}
	cells = slices.DeleteFunc(cells, func(c cell) bool { return !pattern.MatchString(c.String()) })
	if len(cells) == 0 {
		return fmt.Errorf("no row matches %q", s.cells)
	}

	// Cells with the same file share one build.
	built := map[string][]contender{}
	needs := noServers
	for _, c := range cells {
		needs = max(needs, c.needs)
		if built[c.config] != nil {
			continue
		}
		built[c.config], err = s.contenders(ctx, workload{name: fmt.Sprint(name, "-", len(built)), config: c.config, jars: c.jars, hosted: c.hosted})
		if err != nil {
			return fmt.Errorf("%s: %w", c, err)
		}
	}

	properties, stop, err := needs.start(ctx, filepath.Join(s.dir, name+"-servers"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()

	rows := make([][]*trickle, len(cells))
	for i, c := range cells {
		for _, contender := range built[c.config] {
			rows[i] = append(rows[i], &trickle{cell: c, contender: contender})
		}
	}
	err = s.runTrickles(ctx, slices.Concat(rows...), properties)
	printCells(out, name, rows)
	return err
}

func (needed servers) start(ctx context.Context, dir string) (properties map[string]string, stop func() error, err error) {
	switch needed {
	case kafkaOnly:
		return startKafka(ctx, dir)
	case kafkaAndHDFS:
		return startWarehouse(ctx, dir)
	default:
		return nil, func() error { return nil }, nil
	}
}

// printCells writes a Markdown table. A row has flumec's run, and then Flume's if it ran.
func printCells(out io.Writer, name string, rows [][]*trickle) {
	fmt.Fprintf(out, "\n| %s | Lines a second | flumec, %% of a core | Flume | Share of Flume's | flumec, median and worst delay | Flume | flumec, peak MB |\n", name)
	fmt.Fprintln(out, "| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
	for _, row := range rows {
		ours := row[0].result
		var flume *trickleResult
		if len(row) > 1 {
			flume = row[1].result
		}
		share, peak := "-", "-"
		if ours != nil {
			peak = fmt.Sprintf("%.0f", ours.peakMB)
		}
		if ours != nil && flume != nil {
			share = fmt.Sprintf("%.2f", ours.percent/flume.percent)
		}
		fmt.Fprintf(out, "| %s | %d | %s | %s | %s | %s | %s | %s |\n", row[0].cell.flow, row[0].cell.rate,
			ours.cpuText(), flume.cpuText(), share, ours.delayText(), flume.delayText(), peak)
	}
}

func (r *trickleResult) cpuText() string {
	if r == nil {
		return "-"
	}
	return fmt.Sprintf("%.3f", r.percent)
}

func (r *trickleResult) delayText() string {
	if r == nil {
		return "-"
	}
	return fmt.Sprintf("%.2f s, %.2f s", r.medianDelay.Seconds(), r.worstDelay.Seconds())
}
