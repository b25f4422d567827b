package avrobody_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/deserializer"
	"github.com/flumec/flumec/runtime/deserializer/avro"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/serializer/avrobody"
	"github.com/flumec/flumec/runtime/serializer/container"
	"github.com/flumec/flumec/runtime/sink/fileroll"
	"github.com/flumec/flumec/runtime/sink/fileroll/sequence"
)

const (
	literal, url = "flume.avro.schema.literal", "flume.avro.schema.url"

	list = `{"type":"record","name":"Node","namespace":"n","fields":[{"name":"kind","type":{"type":"enum","name":"K","symbols":["A","B"]}},` +
		`{"name":"tags","type":{"type":"map","values":{"type":"array","items":{"type":"fixed","name":"F","size":2}}}},` +
		`{"name":"next","type":["null","Node"]}]}`
	twoNodes = "\x02\x02\x02k\x02xy\x00\x00\x02" + "\x00\x00\x00"
)

var options = container.Options{SyncInterval: 20}

func read(file []byte, offset int64) (events []event.Event, resume []int64, err error) {
	r, err := avro.New(avro.Config{SchemaType: "LITERAL"}).Open(deserializer.Input{
		File: io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), Offset: offset,
	})
	b := event.Of()
	if err == nil {
		resume, err = r.Read(b, nil)
	}
	return b.Events, resume, err
}

func TestRecordsComeBackFromAnyOffset(t *testing.T) {
	w, e := avrobody.New(avrobody.Config{Options: options}).NewEncoder(), agenttest.Event(twoNodes, literal, list)
	var file []byte
	for range 5 {
		file, _ = w.Append(file, &e)
	}
	file = w.Flush(file)
	events, resume, err := read(file, 0)
	if !errors.Is(err, io.EOF) || len(events) != 5 || events[4].String() != e.String() {
		t.Fatalf("got %q, %v", events, err)
	}
	// Blocks hold two records, and reading resumes at the start of one.
	for i, want := range []int{5, 3, 3, 1, 0} {
		if rest, _, err := read(file, resume[i]); !errors.Is(err, io.EOF) || len(rest) != want {
			t.Errorf("after event %d come %d, want %d: %v", i, len(rest), want, err)
		}
	}
	marker := file[len(file)-16:]
	for size := 1; size < len(file); size++ {
		if _, _, err := read(file[:size], 0); errors.Is(err, io.EOF) != bytes.HasSuffix(file[:size], marker) {
			t.Errorf("a file cut at %d bytes gives %v", size, err)
		}
	}
}

func TestFaults(t *testing.T) {
	dir := filepath.ToSlash(t.TempDir())
	if err := os.WriteFile(dir+"/s.avsc", []byte(` "string" `), 0o666); err != nil {
		t.Fatal(err)
	}
	s := avrobody.New(avrobody.Config{Options: options, SchemaURL: "file://" + dir + "/late.avsc", SchemaLocations: []string{"file://" + dir + "/"}})
	for _, test := range []struct {
		event.Event
		want   string
		outage bool
	}{
		{agenttest.Event("\x02a", url, "file://"+dir+"/s.avsc"), "", false},
		{agenttest.Event("\x02ab", url, "file://"+dir+"/s.avsc"), "not one Avro datum", false},
		{agenttest.Event("\x04\x00\x00", literal, list), "not one Avro datum", false},
		{agenttest.Event(strings.Repeat("\x00\x00\x02", 2000)+"\x00\x00\x00", literal, list), "not one Avro datum", false},
		{agenttest.Event("", literal, `{"type":"Other"}`), `"Other" is not defined`, false},
		{agenttest.Event("", url, "file://"+dir+"/../s.avsc"), "does not allow", false},
		{agenttest.Event("", url, "file://"+dir+"/absent.avsc"), "absent.avsc", false},
		{agenttest.Event(""), "late.avsc", true},
	} {
		_, err := s.NewEncoder().Append(nil, &test.Event)
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) || errors.Is(err, serializer.ErrUnavailable) != test.outage {
			t.Errorf("%.80q: got %v, want %q", test.String(), err, test.want)
		}
	}
}

func TestAnotherSchemaBeginsAnotherFile(t *testing.T) {
	dir := t.TempDir()
	f := (&agenttest.Flow{Sink: fileroll.New(fileroll.Config{
		Directory: dir, BatchSize: 10, Serializer: avrobody.New(avrobody.Config{Options: options}), PathManager: sequence.New(sequence.Config{}),
	})}).Start(t)
	f.Put(agenttest.Event("\x02", literal, `"int"`), agenttest.Event("\x04", literal, ` "int"`), agenttest.Event("\x02a", literal, `"string"`))
	f.Stop()
	paths, _ := filepath.Glob(dir + "/*")
	var got [][]string
	for _, path := range paths {
		file, _ := os.ReadFile(path)
		events, _, _ := read(file, 0)
		got = append(got, agenttest.Bodies(events))
	}
	if !slices.EqualFunc(got, [][]string{{"\x02", "\x04"}, {"\x02a"}}, slices.Equal) {
		t.Errorf("the files hold %q", got)
	}
}
