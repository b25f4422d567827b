package s3a

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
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

// noted is a sink, and the note that its channel has.
type noted struct {
	sink.Sink
	t    *testing.T
	note []byte
}

func (n *noted) LastNote() []byte { return n.note }
func (n *noted) Sync() error      { return nil }

func (n *noted) StoreNote(note []byte) error {
	n.note = note
	return nil
}

func openNoted(t *testing.T, state string, cipher channel.Cipher, note []byte) *noted {
	n := &noted{t: t, note: note, Sink: hdfs.New(hdfs.Config{
		Path: escape.Text("s3a://logs/"), FilePrefix: escape.Text("f"), MaxOpenFiles: 1, RollCount: 2, RollInterval: time.Minute,
		FileSystem: New(Config{}), FileType: hdfs.Layout{Serializer: text.New(text.Config{AppendNewline: true})},
	})}
	env := component.NewEnv(component.Sink, "k1", slog.New(slog.DiscardHandler), nil)
	must(t, n.Open(sink.Env{Env: env, Durable: true, Commits: n, Cipher: cipher, StateDir: func() (string, error) { return state, nil }}))
	return n
}

func (n *noted) flush(bodies ...string) {
	must(n.t, n.Write(n.t.Context(), &sink.Batch{Events: agenttest.Lines(bodies...)}))
	must(n.t, n.Flush(n.t.Context()))
}

func (n *noted) commit() {
	committer := n.Sink.(sink.Committer)
	n.note = committer.AppendNote(nil)
	committer.Committed()
}

func (m *mockStore) want(t *testing.T, contents ...string) {
	t.Helper()
	if got := m.contents(); !slices.Equal(got, contents) {
		t.Errorf("the store holds %q, want %q", got, contents)
	}
}

func TestOnlyWhatIsCommittedIsUploaded(t *testing.T) {
	for name, cipher := range map[string]channel.Cipher{"plain": nil, "encrypted": channelCipher(t)} {
		t.Run(name, func(t *testing.T) {
			m := &mockStore{objects: map[string]object{}}
			serve(t, m)
			state := t.TempDir()
			s := openNoted(t, state, cipher, nil)
			s.flush("a")
			s.commit()
			s.flush("b", "c", "d", "e")
			if s.Close(t.Context()) == nil {
				t.Error("all files were finished")
			}
			m.want(t)

			// As if a crash came between the upload and the removal from the spool.
			again := copyOf(t, state)
			for _, folder := range []string{state, again} {
				must(t, openNoted(t, folder, cipher, s.note).Close(t.Context()))
				m.want(t, "a\n")
			}
		})
	}
}

func TestAnUploadToASpareNameIsNotDoneTwice(t *testing.T) {
	m := &mockStore{objects: map[string]object{}}
	serve(t, m)
	state := t.TempDir()
	s := openNoted(t, state, nil, nil)
	s.flush("ours")
	s.commit()
	journal, err := os.ReadFile(state + "/in-use-files")
	must(t, err)
	_, name, _ := strings.Cut(string(journal), `"s3a:/`)
	name, _, _ = strings.Cut(name, `"`)

	m.mu.Lock()
	m.objects[name] = object{"another's", "theirs"}
	m.afterPut = func() { m.unanswered = true }
	m.mu.Unlock()
	must(t, s.Sink.(sink.Ticker).Tick(t.Context(), time.Now().Add(time.Hour)))
	agenttest.Eventually(t, "the upload", func() bool { return len(m.contents()) == 2 })
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if s.Close(ended) == nil {
		t.Fatal("the upload was answered")
	}

	m.mu.Lock()
	m.unanswered, m.afterPut = false, nil
	m.mu.Unlock()
	must(t, openNoted(t, state, nil, s.note).Close(t.Context()))
	m.want(t, "theirs", "ours\n")
}

// The fixture's note commits "a" of three files, and the first has been given a spare number.
func TestStateWithANote(t *testing.T) {
	const fixture = fixtures + "hdfs/state-2-noted"
	m := &mockStore{objects: map[string]object{}}
	serve(t, m)
	note, err := os.ReadFile(fixture + ".note")
	must(t, err)
	must(t, openNoted(t, copyOf(t, fixture), nil, note).Close(t.Context()))
	m.want(t, "a\n")
	if _, found := m.objects["/logs/f.7"]; !found {
		t.Errorf("the store holds %v", m.objects)
	}
}
