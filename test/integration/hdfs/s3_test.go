//go:build integration && unix

package hdfs

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/flumec/flumec/internal/harness"
)

func TestS3(t *testing.T) {
	t.Parallel()
	port := strconv.Itoa(freePorts())
	server, err := launch(exec.Command(harness.Script("seaweedfs"), scratch+"/s3", port), "Start Seaweed S3 API Server")
	must(t, err)
	defer server.kill()
	client, err := minio.New("127.0.0.1:"+port, &minio.Options{Creds: credentials.NewStaticV4("test", "testsecret", "")})
	must(t, err)
	eventually(t, "a bucket", func() bool { return client.MakeBucket(t.Context(), "logs", minio.MakeBucketOptions{}) == nil })
	read := func(folder string) (lines []string) {
		for object := range client.ListObjects(t.Context(), "logs", minio.ListObjectsOptions{Prefix: folder, Recursive: true}) {
			must(t, object.Err)
			body, err := client.GetObject(t.Context(), "logs", object.Key, minio.GetObjectOptions{})
			must(t, err)
			plain, err := gzip.NewReader(body)
			must(t, err)
			text, err := io.ReadAll(plain)
			must(t, err)
			lines = append(lines, strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")...)
		}
		slices.Sort(lines)
		return lines
	}
	holds := func(folder string, want []string) {
		t.Helper()
		if got := read(folder); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s has %d lines, which are not the %d that were sent", folder, len(got), len(want))
		}
	}
	config := standard + "a1.sinks.k1.hdfs.path = s3a://logs/${sys:path}/%{key}\n"
	conf := func(secret string) string {
		return site(t, "", "fs.s3a.endpoint=http://127.0.0.1:"+port, "fs.s3a.path.style.access=true", "fs.s3a.access.key=test",
			"fs.s3a.secret.key=not-this-one", "fs.s3a.bucket.logs.secret.key="+secret)
	}
	committed := func(f *flow) {
		size := fmt.Sprintf(`"pos":%d`, len(strings.Join(f.sent, "\n"))+1)
		eventually(t, "a commit", func() bool { return strings.Contains(readText(f.options.Dir+"/position.json"), size) })
	}

	t.Log("committed events survive a kill and a wrong key")
	f := newFlow(t, config, conf("wrong"), "one")
	f.check("FAILED  sink k1")
	f.send(1000, "a", "b")
	committed(f)
	f.Kill()
	f.start().WaitLog("could not finish a file")
	f.send(10, "a")
	f.WaitLog("is not uploaded yet")
	f.Kill()
	f.options.Env = []string{"HADOOP_CONF_DIR=" + conf("testsecret")}
	f.check("ok      sink k1")
	committed(f.start())
	f.stop()
	holds("one", f.sent)

	t.Log("an outage")
	f = newFlow(t, config, conf("testsecret"), "two", "-DrollInterval=1", "-DcallTimeout=1000")
	must(t, server.Process.Signal(syscall.SIGSTOP))
	f.send(10, "a")
	f.WaitLog("could not finish a file")
	must(t, server.Process.Signal(syscall.SIGCONT))
	eventually(t, "the upload", func() bool { return len(read("two")) > 0 })
	f.stop()
	holds("two", f.sent)

	t.Log("no object is replaced")
	var taken []string
	f = newFlow(t, config, conf("testsecret"), "three", "-DrollCount=1")
	g := newFlow(t, config, conf("testsecret"), "three", "-DrollCount=1")
	for _, f := range []*flow{f, g} {
		f.send(40, "a")
		taken = append(taken, f.sent...)
	}
	committed(f)
	committed(g)
	f.stop()
	g.stop()
	holds("three", taken)
}

// readText returns nothing for a file that is not there yet.
func readText(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}
