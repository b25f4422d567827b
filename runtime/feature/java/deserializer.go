package java

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/deserializer"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/java/internal/jvm"
)

var policyNames = map[charset.Policy]string{charset.Fail: "FAIL", charset.Replace: "REPLACE", charset.Ignore: "IGNORE"}

type hostedDeserializer struct{ session jvm.Session }

// Deserializer returns a format whose files a class reads.
func Deserializer(machine *JVM, class Class) deserializer.Deserializer {
	d := &hostedDeserializer{jvm.Session{
		Machine: machine, Kind: "deserializer", Owner: "the deserializer of source " + class.Name,
		Describe: func(w *jvm.Writer) { w.Class(class) },
	}}
	machine.OpenAtStart(&d.session)
	return d
}

func (d *hostedDeserializer) Open(in deserializer.Input) (deserializer.Reader, error) {
	return &hostedReader{session: &d.session, in: in, offset: in.Offset}, nil
}

type hostedReader struct {
	session *jvm.Session
	in      deserializer.Input
	offset  int64 // after the events so far
	begun   bool  // The JVM has the file open.
}

func (r *hostedReader) Read(b *event.Batch, resume []int64) ([]int64, error) {
	ctx := context.Background()
	if !r.session.IsOpen() {
		r.begun = false
	}
	if err := r.session.Open(ctx); err != nil {
		return resume, err
	}
	w := r.session.Begin()
	w.Bool(!r.begun)
	if !r.begun {
		w.Text(r.in.Path)
		w.Long(r.offset)
		w.Text(r.in.Charset.Name())
		w.Text(policyNames[r.in.Policy])
	}
	reply, err := r.session.Call(ctx, b)
	r.begun = err == nil
	if err != nil {
		return resume, fmt.Errorf("after byte %d: %w", r.offset, err)
	}

	end := reply.Long()
	reply.Events(b)
	if err := reply.Err(); err != nil {
		b.Events = b.Events[:0]
		return resume, err
	}
	if len(b.Events) == 0 {
		return resume, io.EOF
	}
	if end < r.offset {
		b.Events = b.Events[:0]
		return resume, errors.New("the deserializer has gone back in the file")
	}
	// The class tells its place only between calls.
	for range len(b.Events) - 1 {
		resume = append(resume, r.offset)
	}
	r.offset = end
	return append(resume, end), nil
}
