package avro

import (
	"bytes"
	"io"
	"testing"

	"github.com/flumec/flumec/runtime/deserializer"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/serializer/avroevent"
)

func FuzzRead(f *testing.F) {
	encoder := avroevent.New(avroevent.Config{}).NewEncoder()
	file, err := encoder.Append(nil, &event.Event{Headers: []event.Header{{Name: "a", Value: []byte("b")}}, Body: []byte("up")})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(encoder.Flush(file))
	f.Fuzz(func(t *testing.T, file []byte) {
		r, err := New(Config{}).Open(deserializer.Input{File: io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))})
		for reads := 0; err == nil && reads < 10; reads++ {
			b := event.Of()
			var resume []int64
			if resume, err = r.Read(b, nil); len(resume) != len(b.Events) || err == nil && len(resume) == 0 {
				t.Fatalf("%d events and %d offsets, with %v", len(b.Events), len(resume), err)
			}
		}
	})
}
