package s3a

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/serializer/text"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

type object struct{ origin, content string }

// mockStore is just enough of S3.
type mockStore struct {
	mu         sync.Mutex
	objects    map[string]object
	unanswered bool // An upload is stored, and all requests fail from then on.
	noReading  bool
	afterPut   func()
}

func (m *mockStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	o, found := m.objects[r.URL.Path]
	switch {
	case r.Method == http.MethodPut:
		content, _ := io.ReadAll(r.Body)
		m.objects[r.URL.Path] = object{r.Header.Get("X-Amz-Meta-" + originKey), string(content)}
		if m.afterPut != nil {
			m.afterPut()
		}
		if m.unanswered {
			w.WriteHeader(http.StatusInternalServerError)
		}
	case !found:
		w.WriteHeader(http.StatusNotFound)
	case m.unanswered:
		w.WriteHeader(http.StatusInternalServerError)
	case m.noReading && r.Method == http.MethodGet:
		w.WriteHeader(http.StatusForbidden)
	default:
		w.Header().Set("X-Amz-Meta-"+originKey, o.origin)
		http.ServeContent(w, r, "", time.Now(), strings.NewReader(o.content))
	}
}

func (m *mockStore) contents() (all []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(m.objects)) {
		all = append(all, m.objects[key].content)
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, m *mockStore) {
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	conf := t.TempDir()
	must(t, os.WriteFile(conf+"/core-site.xml", []byte(`<configuration>
		<property name="fs.s3a.endpoint" value="`+server.URL+`"/><property name="fs.s3a.endpoint.region" value="test"/>
		<property name="fs.s3a.access.key" value="test"/><property name="fs.s3a.secret.key" value="test"/>
	</configuration>`), 0o666))
	t.Setenv("HADOOP_CONF_DIR", conf)
}

func open(t *testing.T, state string) sink.Sink { return openWith(t, state, nil) }

func openWith(t *testing.T, state string, cipher channel.Cipher) sink.Sink {
	s := hdfs.New(hdfs.Config{
		Path: escape.Text("s3a://logs/"), FilePrefix: escape.Text("f"), MaxOpenFiles: 1, RollInterval: time.Minute,
		FileSystem: New(Config{}), FileType: hdfs.Layout{Serializer: text.New(text.Config{AppendNewline: true})},
	})
	env := component.NewEnv(component.Sink, "k1", slog.New(slog.DiscardHandler), nil)
	must(t, s.Open(sink.Env{Env: env, Cipher: cipher, StateDir: func() (string, error) { return state, nil }}))
	return s
}

func copyOf(t *testing.T, folder string) string {
	state := t.TempDir()
	must(t, os.CopyFS(state, os.DirFS(folder)))
	return state
}

// finish runs a sink on a state folder, which it must leave with no file.
func finish(t *testing.T, state string, m *mockStore, want ...string) {
	t.Helper()
	must(t, open(t, state).Close(t.Context()))
	if got := m.contents(); !slices.Equal(got, want) {
		t.Errorf("the store holds %q, want %q", got, want)
	}
	must(t, filepath.WalkDir(state, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			t.Errorf("%s is left", path)
		}
		return err
	}))
}

func TestAnUnansweredUploadIsKnownFromAnotherFolder(t *testing.T) {
	m := &mockStore{objects: map[string]object{}, unanswered: true}
	serve(t, m)
	state := t.TempDir()
	s := open(t, state)
	must(t, s.Write(t.Context(), &sink.Batch{Events: agenttest.Lines("a")}))
	must(t, s.Flush(t.Context()))
	must(t, s.(sink.Ticker).Tick(t.Context(), time.Now().Add(time.Hour)))
	agenttest.Eventually(t, "the upload", func() bool { return m.contents() != nil })
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if s.Close(ended) == nil {
		t.Fatal("the upload was answered")
	}
	m.mu.Lock()
	m.unanswered = false
	m.mu.Unlock()
	finish(t, copyOf(t, state), m, "a\n")
}

func TestAnUnansweredUploadOfVersion1(t *testing.T) {
	const (
		fixture = "../../../../test/fixtures/hdfs/state-1"
		key     = "/logs/2024/f.1709600825679.lzo"
		whole   = "first\nsecond\n\x00\x00\x00\x00"
	)
	t.Run("after a move", func(t *testing.T) {
		m := &mockStore{objects: map[string]object{key: {"from the old path", whole}}}
		serve(t, m)
		finish(t, copyOf(t, fixture), m, whole)
	})
	t.Run("another's", func(t *testing.T) {
		theirs := strings.ToUpper(whole)
		m := &mockStore{objects: map[string]object{key: {"theirs", theirs}}}
		serve(t, m)
		finish(t, copyOf(t, fixture), m, theirs, whole)
	})
	t.Run("in place, with no right to read", func(t *testing.T) {
		state := copyOf(t, fixture)
		spooled, _ := filepath.Glob(state + "/spool-1/*")
		must(t, os.WriteFile(spooled[0], []byte(whole), 0o600))
		// With this mark the file needs no repair, so its time stays.
		journal, err := os.ReadFile(state + "/in-use-files")
		must(t, err)
		must(t, os.WriteFile(state+"/in-use-files", append(journal, "\nmark 2 0 13\n"...), 0o600))
		info, err := os.Stat(spooled[0])
		must(t, err)
		host, err := os.Hostname()
		must(t, err)
		origin := sha256.Sum256(fmt.Appendf(nil, "%s%s%d %d", host, spooled[0], info.ModTime().UnixNano(), info.Size()))
		m := &mockStore{objects: map[string]object{key: {fmt.Sprintf("%x", origin), whole}}, noReading: true}
		serve(t, m)
		finish(t, state, m, whole)
	})
}

// One file has a terminator. The other has checksums, and its last write is zeroed.
func TestStateOfVersion2(t *testing.T) {
	m := &mockStore{objects: map[string]object{}}
	serve(t, m)
	finish(t, copyOf(t, "../../../../test/fixtures/hdfs/state-2"), m, "first\nsecond\n", "firstsecond")
}
