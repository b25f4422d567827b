//go:build integration && slow && linux

package hdfs

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/flumec/flumec/internal/harness"
)

// toParquet has the default columns, and a path that begins with a scheme.
func toParquet(scheme string) string {
	return tail + `
a1.sources.r1.channels = c1
a1.channels = c1
a1.channels.c1.type = file
a1.channels.c1.checkpointDir = checkpoint
a1.channels.c1.dataDirs = data
a1.sinks = k1
a1.sinks.k1.type = hdfs
a1.sinks.k1.channel = c1
a1.sinks.k1.hdfs.path = ` + scheme + `${sys:path}/%{key}
a1.sinks.k1.hdfs.rollSize = 0
a1.sinks.k1.hdfs.rollInterval = 0
a1.sinks.k1.hdfs.rollCount = ${sys:rollCount:-0}
a1.sinks.k1.hdfs.fileType = Parquet
a1.sinks.k1.hdfs.codeC = ${sys:codec:-zstd}
`
}

// readParquet returns the columns and the sorted rows that a reader finds under a folder.
func readParquet(t *testing.T, reader, dir string) (columns string, rows []string) {
	t.Helper()
	command := exec.Command(harness.Script("parquet-readers"), reader, dir)
	command.Stderr = t.Output()
	output, err := command.Output()
	must(t, err)
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return lines[0], slices.Sorted(slices.Values(lines[1:]))
}

// holdsParquet checks that both readers find each line once, and that there is no other file.
func holdsParquet(t *testing.T, dir string, lines []string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, d os.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !strings.HasSuffix(path, ".parquet") {
			t.Errorf("%s is left", path)
		}
		return err
	}))
	var want []string
	for _, line := range lines {
		const row = `["2024-03-05T01:07:05.678000", [["timestamp", "1709600825678"], ["key", %q]], %q]`
		want = append(want, fmt.Sprintf(row, strings.Fields(line)[1], line))
	}
	slices.Sort(want)
	for _, reader := range []string{"duckdb", "pyarrow"} {
		if _, got := readParquet(t, reader, dir); !slices.Equal(got, want) {
			t.Errorf("%s finds %d rows, which are not the %d that were sent, such as %s", reader, len(got), len(want), got[0])
		}
	}
}

// awaitPosition waits until the source will not read its lines again.
func (f *flow) awaitPosition() {
	position := fmt.Sprintf(`"pos":%d`, len(strings.Join(f.sent, "\n"))+1)
	eventually(f.t, "the source's position", func() bool { return strings.Contains(readText(f.options.Dir+"/position.json"), position) })
}

// drain ends the agent with nothing left in its channel.
func (f *flow) drain() {
	f.t.Helper()
	f.awaitPosition()
	f.stop()
	options := f.options
	options.Args = append([]string{"--drain"}, options.Args...)
	if status := harness.Start(f.t, f.binary, options).Wait(); status != 0 {
		f.t.Fatalf("--drain ended with status %d", status)
	}
}

// sendAndKill kills the agent again and again while its sink finishes files.
func (f *flow) sendAndKill() {
	const recovered = "finished a file that was left in use"
	random := rand.New(rand.NewPCG(1, 2))
	count := 0
	for range 5 {
		f.send(6000, "a", "b", "c")
		f.awaitPosition()
		eventually(f.t, "a spooled file", func() bool { return hasSpooledFile(f.options.Dir) })
		f.Kill()
		f.start()
		// The second kill comes while the rest are being delivered.
		for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline) && !strings.Contains(f.Log(), recovered); {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
		f.Kill()
		count += strings.Count(f.Log(), recovered)
		f.start()
	}
	f.t.Logf("%d files were finished between two kills", count)
	f.drain()
}

func hasSpooledFile(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error { // Files may be removed meanwhile.
		found = found || filepath.Base(filepath.Dir(path)) == "parquet-1"
		return nil
	})
	return found
}

func TestParquetSurvivesKillsOnDisk(t *testing.T) {
	out := t.TempDir()
	f := newFlow(t, toParquet("file://"), "", out, "-DrollCount=30")
	f.sendAndKill()
	holdsParquet(t, out, f.sent)
}

func TestParquetSurvivesKillsInHDFS(t *testing.T) {
	c, err := newCluster("plain", []string{"namenode 1", "datanode 1"}, "dfs.replication=1")
	must(t, err)
	defer c.node("namenode 1").kill()
	defer c.node("datanode 1").kill()
	f := newFlow(t, toParquet(""), c.conf(t), "/parquet", "-DrollCount=100")
	appendLines(t, f.options.Dir, "1 no:colon")
	f.WaitLog("aside")
	f.sent = []string{"1 no:colon"}
	f.sendAndKill()
	out := filepath.Join(t.TempDir(), "copy")
	c.fs(t, "-get", "/parquet", out)
	holdsParquet(t, out, f.sent[1:])
}

func TestParquetSurvivesKillsInS3(t *testing.T) {
	port := strconv.Itoa(freePorts())
	server, err := launch(exec.Command(harness.Script("seaweedfs"), scratch+"/s3-parquet", port), "Start Seaweed S3 API Server")
	must(t, err)
	defer server.kill()
	client, err := minio.New("127.0.0.1:"+port, &minio.Options{Creds: credentials.NewStaticV4("test", "testsecret", "")})
	must(t, err)
	eventually(t, "a bucket", func() bool { return client.MakeBucket(t.Context(), "logs", minio.MakeBucketOptions{}) == nil })
	conf := site(t, "", "fs.s3a.endpoint=http://127.0.0.1:"+port, "fs.s3a.path.style.access=true", "fs.s3a.access.key=test", "fs.s3a.secret.key=testsecret")

	f := newFlow(t, toParquet("s3a://logs/"), conf, "parquet", "-DrollCount=100")
	f.sendAndKill()
	out := t.TempDir()
	for object := range client.ListObjects(t.Context(), "logs", minio.ListObjectsOptions{Recursive: true}) {
		must(t, object.Err)
		must(t, client.FGetObject(t.Context(), "logs", object.Key, filepath.Join(out, object.Key), minio.GetObjectOptions{}))
	}
	holdsParquet(t, out, f.sent)
}

func TestParquetCodecs(t *testing.T) {
	out := t.TempDir()
	var sent []string
	for _, codec := range []string{"zstd", "snappy", "gzip", "none"} {
		f := newFlow(t, toParquet("file://"), "", out, "-Dcodec="+codec)
		f.send(5000, codec)
		f.drain()
		sent = append(sent, f.sent...)
	}
	holdsParquet(t, out, sent)
}

func TestParquetWithAThousandBuckets(t *testing.T) {
	out := t.TempDir()
	f := newFlow(t, toParquet("file://")+"a1.channels.c1.type = memory\n", "", out)
	const buckets, each = 1000, 200
	padding := strings.Repeat("x", 1000)
	var size int
	for bucket := range buckets {
		line := fmt.Sprint("1709600825678 ", bucket, " ", padding)
		appendLines(t, f.options.Dir, slices.Repeat([]string{line}, each)...)
		size += each * (len(line) + 1)
	}
	eventually(t, "the source's position", func() bool {
		return strings.Contains(readText(f.options.Dir+"/position.json"), fmt.Sprintf(`"pos":%d`, size))
	})

	// The peak is read until the process is gone, since the stop is when the files are made.
	var peakKB int
	f.Signal(syscall.SIGTERM)
	for !f.Exited() {
		_, status, _ := strings.Cut(readText(fmt.Sprintf("/proc/%d/status", f.Process.Process.Pid)), "VmHWM:")
		_, _ = fmt.Sscan(status, &peakKB) // A process that is ending has no such line.
		time.Sleep(20 * time.Millisecond)
	}
	t.Logf("%d MB of events took %d MB of memory", size>>20, peakKB>>10)
	files, err := filepath.Glob(out + "/*/*.parquet")
	must(t, err)
	if len(files) != buckets || peakKB == 0 || peakKB > 100<<10 {
		t.Errorf("there are %d files, and the peak was %d KB", len(files), peakKB)
	}
}

func TestParquetExample(t *testing.T) {
	example, dir := filepath.Join(harness.Root(), "examples", "parquet"), t.TempDir()
	harness.WriteFile(t, dir+"/requests.log", readText(example+"/requests.log"))
	agent := harness.StartAgent(t, build(t, readText(example+"/agent.properties")), harness.Options{Dir: dir})
	eventually(t, "a file for each hour", func() bool {
		files, _ := filepath.Glob(dir + "/out/requests/day=2024-03-05/hour=1[01]/*.parquet") // The pattern is valid.
		return len(files) == 2
	})
	agent.WaitLog("column status")
	agent.Stop()

	want := []string{
		`["2024-03-05T10:58:01.250000", "/cart", 200, 12.5, false, "Zo\u00eb"]`,
		`["2024-03-05T10:59:59.999000", "/logo.png", 200, 0.5, true, null]`,
		`["2024-03-05T11:00:07.040000", "/pay", 502, 803.0, false, "Ravi"]`,
	}
	for reader, wantColumns := range map[string]string{
		"duckdb":  `["timestamp TIMESTAMP WITH TIME ZONE", "url VARCHAR", "status INTEGER", "millis DOUBLE", "cached BOOLEAN", "user VARCHAR"]`,
		"pyarrow": `["timestamp timestamp[us, tz=UTC]", "url string", "status int32", "millis double", "cached bool", "user string"]`,
	} {
		columns, rows := readParquet(t, reader, dir+"/out/requests")
		if columns != wantColumns || !slices.Equal(rows, want) {
			t.Errorf("%s finds %s: %q", reader, columns, rows)
		}
	}
}
