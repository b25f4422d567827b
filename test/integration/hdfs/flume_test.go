//go:build integration && unix

package hdfs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

// variants are sinks, as settings between commas.
func variants() map[string]string {
	const stream, avro = "hdfs.fileType=DataStream,", "hdfs.fileType=DataStream,serializer=avro_event,"
	sinks := map[string]string{
		"defaults": "hdfs.rollCount=10,hdfs.rollSize=1024",
		"seqtext":  "hdfs.writeFormat=Text",
		"size":     stream + "hdfs.rollCount=0,hdfs.rollSize=700,hdfs.fileSuffix=.log,hdfs.inUsePrefix=.",
		"evict":    stream + "hdfs.maxOpenFiles=1",
		"headers":  stream + "serializer.appendNewline=false,hdfs.filePrefix=%{key}-%y%j",
		"rounded":  stream + "hdfs.round=true,hdfs.roundUnit=minute,hdfs.roundValue=25,hdfs.timeZone=Asia/Kolkata,hdfs.filePrefix=%a%b%e_%I%M%S%p%z_%s",
		"avro":     avro,
	}
	for _, codec := range []string{"deflate", "snappy", "bzip2"} {
		sinks["avro"+codec] = avro + "serializer.compressionCodec=" + codec
	}
	// Hadoop has the last three only with native libraries, or from aircompressor.
	for i, codec := range []string{"gzip", "deflate", "bzip2", "snappy", "lz4",
		"io.airlift.compress.zstd.ZstdCodec", "io.airlift.compress.lzo.LzoCodec", "io.airlift.compress.lzo.LzopCodec"} {
		sinks[fmt.Sprint("stream", i)] = "hdfs.fileType=CompressedStream,hdfs.codeC=" + codec
		sinks[fmt.Sprint("seq", i)] = "hdfs.codeC=" + codec + []string{"", ",hdfs.writeFormat=Text"}[i%2]
	}
	sinks["seq7"] += ",hdfs.fileSuffix=.lzo"
	return sinks
}

func TestSameFilesAsFlume(t *testing.T) {
	c, sinks := ha(t), variants()
	config, names := tail, ""
	for name, settings := range sinks {
		names += " " + name
		config += fmt.Sprintf("a1.channels.%s.type = memory\na1.channels.%[1]s.capacity = 1000\na1.sinks.%[1]s.channel = %[1]s\n", name)
		for s := range strings.SplitSeq("type=hdfs,hdfs.path=${sys:path}/"+name+"/%{key}/%Y-%m-%d/%H,hdfs.batchSize=7,hdfs.minBlockReplicas=1,"+
			"hdfs.callTimeout=120000,hdfs.rollInterval=0,hdfs.rollSize=0,hdfs.rollCount=25,"+strings.TrimSuffix(settings, ","), ",") {
			config += "a1.sinks." + name + "." + s + "\n"
		}
	}
	config += "a1.sinks =" + names + "\na1.channels =" + names + "\na1.sources.r1.channels =" + names + "\n"
	var lines []string
	for i := range 70 {
		lines = append(lines, fmt.Sprintf("%d %s é %s", 1709600825678+i*55_000, []string{"web", "db"}[i/20%2], strings.Repeat("x", i*i%190)))
	}
	lines[50] += strings.Repeat(" longer than a block of any codec", 10_000)

	// run feeds an agent. Once a later batch has begun, the one before is committed.
	run := func(dir, root string, p *harness.Process) {
		appendLines(t, dir, lines...)
		for _, key := range []string{"end1", "end2"} {
			appendLines(t, dir, "1709600825678 "+key)
			eventually(t, key+" from each sink in "+root, func() bool {
				return len(slices.DeleteFunc(c.files(root), func(path string) bool { return !strings.Contains(path, key) })) == len(sinks)
			})
		}
		p.Stop()
	}
	dir := t.TempDir()
	// Hadoop cannot read what Flume makes of a SequenceFile with lzop.
	const lzoSequence = "seq7.hdfs.codeC=io.airlift.compress.lzo.Lzo"
	harness.WriteFile(t, dir+"/flume.properties", strings.NewReplacer("${sys:path}", "/flume", "${sys:user.dir}", dir, lzoSequence+"p", lzoSequence).Replace(config))
	flume := harness.Start(t, harness.Script("hdfs"), harness.Options{Dir: dir, Args: []string{c.dir, "flume", dir + "/flume.properties"}})
	ours := newFlow(t, config, c.conf(t), "/ours")
	run(ours.options.Dir, "/ours", ours.Process)
	run(dir, "/flume", flume)

	number := regexp.MustCompile(`\.\d{13}`)
	// Avro does not order a map.
	headers := regexp.MustCompile(`("timestamp":"\d+"),("key":"\w+")`)
	read := func(root string) (files []string) {
		for _, path := range c.files(root) {
			if !strings.Contains(path, "/end") {
				text := headers.ReplaceAllString(c.fs(t, "-text", path), "$2,$1")
				files = append(files, number.ReplaceAllString(strings.TrimPrefix(path, root), ".N")+"\n"+text)
			}
		}
		return files
	}
	for name := range sinks {
		got, want := read("/ours/"+name), read("/flume/"+name)
		if len(got) < 3 || !slices.Equal(got, want) {
			t.Errorf("%s: our %d files differ from Flume's %d:\n%.300q\n%.300q", name, len(got), len(want), got, want)
		}
	}
}

// TestAvroFiles has both agents read our container files, in each codec.
func TestAvroFiles(t *testing.T) {
	c := ha(t)
	const schema = `{"type":"record","name":"Event","fields":[{"name":"headers","type":{"type":"map","values":"string"}},{"name":"body","type":"bytes"}]}`
	write, read := tail+"a1.sources.r1.channels = c0 c1 c2 c3 c4 c5\na1.channels = c0 c1 c2 c3 c4 c5\na1.sinks = k0 k1 k2 k3 k4 k5\n", `
a1.sources = r1
a1.sources.r1.type = spooldir
a1.sources.r1.spoolDir = spool
a1.sources.r1.deserializer = avro
a1.sources.r1.channels = c1
a1.channels = c1
a1.channels.c1.type = memory
a1.channels.c1.capacity = 1000
a1.sinks = k1
a1.sinks.k1.type = file_roll
a1.sinks.k1.channel = c1
a1.sinks.k1.sink.directory = out
a1.sinks.k1.sink.serializer = header_and_text
`
	for i, codec := range []string{"null", "deflate", "snappy", "bzip2", "xz", "zstandard"} {
		write += strings.NewReplacer("#", fmt.Sprint(i), "CODEC", codec).Replace(`a1.channels.c#.type = memory
a1.sinks.k#.type = file_roll
a1.sinks.k#.channel = c#
a1.sinks.k#.sink.directory = spool
a1.sinks.k#.sink.rollInterval = 0
a1.sinks.k#.sink.pathManager.prefix = CODEC
a1.sinks.k#.sink.serializer = avro_event
a1.sinks.k#.sink.serializer.compressionCodec = CODEC
`)
	}
	spool := func() *flow {
		f := newFlow(t, write, "", "")
		appendLines(t, f.options.Dir, "no headers", "so that a record has one encoding")
		eventually(t, "six files", func() bool { return len(c.files("file://"+f.options.Dir+"/spool")) == 6 })
		f.stop()
		return f
	}
	theirs, ours := spool().options, spool().options
	harness.WriteFile(t, theirs.Dir+"/out/empty", "")
	// Flume's zstd-jni is too old for its Avro. Every file has the same two records.
	unreadable, _ := filepath.Glob(theirs.Dir + "/spool/zstandard*")
	must(t, os.Remove(unreadable[0]))
	harness.StartFlume(t, read, harness.Options{Dir: theirs.Dir})
	harness.StartAgent(t, build(t, read), ours)
	if got, want := harness.WaitLines(t, ours.Dir+"/out", 12), harness.WaitLines(t, theirs.Dir+"/out", 10); !slices.Equal(got, slices.Concat(want, want[:2])) {
		t.Errorf("we read\n%q\nand Flume reads\n%q", got, want)
	}

	// The same records go to HDFS under a schema that is there.
	ours = spool().options
	harness.WriteFile(t, ours.Dir+"/event.avsc", schema)
	c.fs(t, "-put", ours.Dir+"/event.avsc", "/event.avsc")
	ours.Env = []string{"HADOOP_CONF_DIR=" + c.conf(t)}
	source, _, _ := strings.Cut(read, "a1.sinks.k1.type")
	p := harness.StartAgent(t, build(t, source+`
a1.sources.r1.interceptors = i1
a1.sources.r1.interceptors.i1.type = static
a1.sources.r1.interceptors.i1.key = flume.avro.schema.url
a1.sources.r1.interceptors.i1.value = hdfs:///event.avsc
a1.sinks.k1.type = hdfs
a1.sinks.k1.channel = c1
a1.sinks.k1.hdfs.path = /records
a1.sinks.k1.hdfs.fileType = DataStream
a1.sinks.k1.serializer = org.apache.flume.sink.hdfs.AvroEventSerializer$Builder
`), ours)
	eventually(t, "a second file", func() bool { return len(c.files("/records")) == 2 })
	p.Stop()
	if lines, err := c.text("/records"); err != nil || len(lines) < 11 || lines[0] != `{"headers":{},"body":"no headers"}` {
		t.Errorf("Hadoop reads %q: %v", lines, err)
	}
}
