//go:build linux

package simulation

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// config is a topology written as a properties file, with the flags for its late values.
type config struct {
	lines      []string
	flags      []string
	dir        string // where the agent's own folders are
	lateValues bool
}

func writeConfig(top *topology, dir string) *config {
	c := &config{dir: dir, lateValues: top.lateValues}
	c.set("sources", names(top.sources))
	c.set("channels", names(top.channels))
	c.set("sinks", names(top.sinks()))
	for _, s := range top.sources {
		c.source(s)
		c.interceptors(s)
		c.selector(s)
	}
	var groups []string
	for _, ch := range top.channels {
		c.channel(ch)
		for _, k := range ch.sinks {
			c.sink(k, ch)
		}
		if ch.processor != "" {
			groups = append(groups, c.group(ch))
		}
	}
	if len(groups) > 0 {
		c.set("sinkgroups", strings.Join(groups, " "))
	}
	return c
}

func names[T interface{ name() string }](components []T) string {
	var all []string
	for _, c := range components {
		all = append(all, c.name())
	}
	return strings.Join(all, " ")
}

func (c *config) text() string { return strings.Join(c.lines, "\n") + "\n" }

// set adds a key. Every agent is called a1, as most real ones are.
func (c *config) set(key, value string) { c.lines = append(c.lines, "a1."+key+" = "+value) }

// setLate adds a key that may be given at the start, so that an edit of it needs no build.
func (c *config) setLate(key, value string) {
	if !c.lateValues {
		c.set(key, value)
		return
	}
	c.set(key, "${sys:"+key+"}")
	c.flags = append(c.flags, "-D"+key+"="+value)
}

// inputDir is where the sender of a source writes files: those of one group, for TAILDIR.
func inputDir(dir string, s *source, group int) string {
	return filepath.Join(dir, fmt.Sprint(s.id, "-in", group))
}

func (c *config) source(s *source) {
	key := "sources." + s.name() + "."
	c.set(key+"type", string(s.typ))
	c.set(key+"channels", names(s.channels))
	switch s.typ {
	case taildirSource:
		c.setLate(key+"positionFile", filepath.Join(c.dir, s.id+"-position.json"))
		var groups []string
		for i := range s.groups {
			group := fmt.Sprint("g", i)
			groups = append(groups, group)
			c.set(key+"filegroups."+group, inputDir(c.dir, s, i)+"/.*log")
		}
		c.set(key+"filegroups", strings.Join(groups, " "))
	case spoolSource:
		c.setLate(key+"spoolDir", inputDir(c.dir, s, 0))
		if s.deletes {
			c.set(key+"deletePolicy", "immediate")
		}
	case syslogSource:
		c.set(key+"host", loopback)
		c.setLate(key+"port", strconv.Itoa(s.port))
	case httpSource, netcatSource:
		c.set(key+"bind", loopback)
		c.setLate(key+"port", strconv.Itoa(s.port))
	}
}

// interceptors adds only those that something needs, since a source without any takes another path.
func (c *config) interceptors(s *source) {
	key := "sources." + s.name() + ".interceptors"
	var chain []string
	add := func(name, typ string) (prefix string) {
		chain = append(chain, name)
		c.set(key+"."+name+".type", typ)
		return key + "." + name + "."
	}
	extract := func(header, pattern string) {
		prefix := add(header, "regex_extractor")
		c.set(prefix+"regex", pattern)
		c.set(prefix+"serializers", "s")
		c.set(prefix+"serializers.s.name", header)
	}
	if s.filters {
		prefix := add("quiet", "regex_filter")
		c.set(prefix+"regex", "^"+string(noise))
		c.set(prefix+"excludeEvents", "true")
	}
	if s.multiplexing {
		extract("lane", `^\\w+ (\\d) `)
	}
	if s.feeds(hdfsSink) {
		extract("class", `^(\\w+) `)
	}
	if s.needsTime || s.feeds(hdfsSink) {
		extract("timestamp", `^\\w+ \\d (\\d+) `)
	}
	if s.needsTime {
		prefix := add("year", "template")
		c.set(prefix+"headers.year", "%Y")
	}
	if len(chain) > 0 {
		c.set(key, strings.Join(chain, " "))
	}
}

func (c *config) selector(s *source) {
	if !s.multiplexing {
		return
	}
	key := "sources." + s.name() + ".selector."
	c.set(key+"type", "multiplexing")
	c.set(key+"header", "lane")
	c.set(key+"mapping.0", s.channels[0].name())
	c.set(key+"default", s.channels[1].name())
}

func (c *config) channel(ch *channel) {
	key := "channels." + ch.name() + "."
	c.set(key+"type", string(ch.typ))
	switch {
	case ch.capacity == 0:
	case ch.typ == spillableChannel:
		c.setLate(key+"memoryCapacity", strconv.Itoa(ch.capacity))
		c.set(key+"overflowTimeout", "0")
	default:
		c.setLate(key+"capacity", strconv.Itoa(ch.capacity))
	}
	if ch.transactionCapacity > 0 {
		c.set(key+"transactionCapacity", strconv.Itoa(ch.transactionCapacity))
	}
	if ch.byteCapacity > 0 {
		c.set(key+"byteCapacity", strconv.Itoa(ch.byteCapacity))
	}
	if ch.typ != memoryChannel {
		c.setLate(key+"checkpointDir", filepath.Join(c.dir, ch.id+"-checkpoint"))
		c.setLate(key+"dataDirs", filepath.Join(c.dir, ch.id+"-data"))
		c.set(key+"minimumRequiredSpace", "1048576")
	}
}

func (c *config) sink(k *sink, ch *channel) {
	key := "sinks." + k.name() + "."
	c.set(key+"type", string(k.typ))
	c.set(key+"channel", ch.name())
	address := k.receiver.address()
	switch k.typ {
	case rollSink:
		c.setLate(key+"sink.directory", address)
		if k.rollsSoon {
			c.set(key+"sink.rollInterval", "1")
		}
	case hdfsSink:
		path := "file://" + address + "/%{class}"
		if k.needsTime {
			path += "/%Y"
		}
		c.set(key+"hdfs.path", path)
		c.set(key+"hdfs.fileType", "DataStream")
		// The defaults would make a file of every ten events.
		c.set(key+"hdfs.rollCount", "0")
		c.set(key+"hdfs.rollSize", "0")
		if k.rollsSoon {
			c.set(key+"hdfs.rollInterval", "1")
		}
	case avroSink:
		c.set(key+"hostname", loopback)
		c.setLate(key+"port", strings.TrimPrefix(address, loopback+":"))
		c.set(key+"request-timeout", "5000")
	case httpSink:
		c.set(key+"endpoint", "http://"+address+"/")
		c.set(key+"rollback.2XX", "false")
		c.set(key+"backoff.2XX", "false")
	}
}

// group adds the group of a channel's sinks, and returns its name.
func (c *config) group(ch *channel) string {
	name := "g" + ch.id
	key := "sinkgroups." + name + "."
	c.set(key+"sinks", names(ch.sinks))
	c.set(key+"processor.type", ch.processor)
	if ch.processor == "failover" {
		// The default rest, of up to 30 s, would use half the patience.
		c.set(key+"processor.maxpenalty", "2000")
		for i, k := range ch.sinks {
			c.set(key+"processor.priority."+k.name(), strconv.Itoa(10-i))
		}
	}
	return name
}
