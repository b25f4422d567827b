package jar

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// flumeCore is a class of the jar by which Flume's own folder is known.
const flumeCore = "org.apache.flume.channel.ChannelProcessor"

// Required are classes without which no class can be hosted, each from another of Flume's jars.
var Required = []string{
	flumeCore, "org.apache.flume.Context", "org.apache.flume.Event", "com.google.common.base.Preconditions", "org.slf4j.Logger",
}

// families are the jars in Flume's folder that serve its own components, by the start of
// their names. The jars of a family load each other by name, so they stay or go together.
var families = [][]string{
	{"flume-avro-source", "flume-thrift-source"}, {"flume-dataset-sink"}, {"flume-file-channel"}, {"flume-hdfs-sink"}, {"flume-hive-sink"},
	{"flume-http-sink"}, {"flume-irc-sink", "irclib-"}, {"flume-jdbc-channel"}, {"flume-jms-source"}, {"flume-kafka-channel"},
	{"flume-kafka-source"}, {"flume-kudu-sink"}, {"flume-ng-elasticsearch-sink"}, {"flume-ng-hbase"}, {"flume-ng-kafka-sink"},
	{"flume-ng-log4jappender"}, {"flume-ng-morphline-solr-sink"}, {"flume-ng-node"}, {"flume-scribe-source"}, {"flume-shared-kafka"},
	{"flume-spillable-memory-channel"}, {"flume-taildir-source"}, {"flume-tools"}, {"flume-twitter-source", "twitter4j-"},
	{"asynchbase-", "async-"}, {"avro-ipc", "velocity-"}, {"curator-"}, {"derby-"}, {"jetty-"}, {"kafka-clients-"},
	{"kafka_", "kafka-raft-", "zkclient-", "jopt-simple-"}, {"kite-", "parquet-"}, {"kudu-"}, {"libthrift-", "tomcat-"},
	{"log4j-api-", "log4j-core-", "log4j-1.2-api-"}, {"lz4-"}, {"mapdb-"}, {"mina-"}, {"netty-"}, {"scala-", "jackson-module-scala"},
	{"snappy-"}, {"zookeeper-"}, {"zstd-"},
}

// logBindings would compete with the one that joins the classes' log to the agent's.
var logBindings = []string{"log4j-slf4j-impl-", "slf4j-log4j12-", "slf4j-reload4j-"}

// Needed returns the jars to carry. Classes can be loaded by any name, so it leaves out only
// a jar that is optional or known to serve Flume's own components, and that nothing
// reaches from the roots. Those are class names, or any text that might be one.
func (p *ClassPath) Needed(roots []string) []*Jar {
	w := walk{path: p, seen: map[string]bool{}, reached: map[*Jar]bool{}}
	if core := p.entries[flumeCore].jar; core != nil {
		w.flumeFolder = filepath.Dir(core.Path)
	}
	w.add(roots...)
	for len(w.queue) > 0 {
		name := w.queue[len(w.queue)-1]
		w.queue = w.queue[:len(w.queue)-1]
		w.visit(name)
	}

	return slices.DeleteFunc(slices.Clone(p.jars), func(j *Jar) bool {
		if j.IsFolder {
			return len(j.archive.File) == 0
		}
		return hasName(j, logBindings) || w.isDispensable(j) && !w.reached[j]
	})
}

func hasName(j *Jar, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(filepath.Base(j.Path), prefix) })
}

// walk follows the uses of classes.
type walk struct {
	path        *ClassPath
	flumeFolder string
	queue       []string
	seen        map[string]bool
	reached     map[*Jar]bool
}

func (w *walk) familyOf(j *Jar) []string {
	i := slices.IndexFunc(families, func(family []string) bool { return hasName(j, family) })
	if i < 0 || filepath.Dir(j.Path) != w.flumeFolder {
		return nil
	}
	return families[i]
}

func (w *walk) isDispensable(j *Jar) bool { return j.OptionalWith != "" || w.familyOf(j) != nil }

func (w *walk) add(names ...string) {
	for _, name := range names {
		if !w.seen[name] {
			w.seen[name] = true
			w.queue = append(w.queue, name)
		}
	}
}

func (w *walk) visit(name string) {
	if name == "java.sql.DriverManager" {
		w.reachDrivers()
	}
	class, _ := w.path.Find(name) // One that cannot be read cannot be loaded, and so uses nothing.
	if class == nil || hasName(class.Jar, logBindings) {
		return
	}
	w.add(class.references()...)
	w.add(class.mentions()...)
	// Flume's API lists the names of all its components.
	if !strings.HasPrefix(name, "org.apache.flume.") || w.isDispensable(class.Jar) {
		w.add(class.literals()...)
	}
	if w.isDispensable(class.Jar) {
		w.reach(class.Jar)
	}
}

// reach keeps a jar with its family, and with all that any class of theirs uses.
func (w *walk) reach(first *Jar) {
	if w.reached[first] {
		return
	}
	family := w.familyOf(first)
	for _, j := range w.path.jars {
		isRelated := j == first || hasName(j, family) || j.OptionalWith != "" && j.OptionalWith == first.OptionalWith
		if !isRelated || w.reached[j] {
			continue
		}
		w.reached[j] = true
		for _, file := range j.archive.File {
			// Optional jars are many, and bring all that they need.
			if name, isClass := classOf(file); isClass && j.OptionalWith == "" {
				w.add(name)
			}
		}
	}
}

// reachDrivers keeps the JDBC drivers, which Java finds by a URL.
func (w *walk) reachDrivers() {
	for _, j := range w.path.jars {
		if file, err := j.archive.Open("META-INF/services/java.sql.Driver"); err == nil && j.OptionalWith == "" {
			_ = file.Close() // Nothing was read.
			w.reach(j)
		}
	}
}

// maxTotalSize is half of what the Go linker can embed.
const maxTotalSize = 1 << 30

// ReadAll returns the contents of jars.
func ReadAll(jars []*Jar) (contents [][]byte, err error) {
	total := int64(0)
	for _, j := range jars {
		if j.IsFolder {
			total += int64(len(j.packed))
			contents = append(contents, j.packed)
			continue
		}
		info, err := os.Stat(j.Path)
		if err != nil {
			return nil, err
		}
		total += info.Size()
		if total > maxTotalSize {
			return nil, fmt.Errorf("an agent can carry %d MB of jars, and %s is past that; name only those that are needed", maxTotalSize>>20, j.Path)
		}
		data, err := os.ReadFile(j.Path)
		if err != nil {
			return nil, err
		}
		contents = append(contents, data)
	}
	return contents, nil
}
