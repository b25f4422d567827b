package fileroll

import (
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/sink"
)

// appended is an event that a serializer.Remote has been given.
type appended struct {
	batch *sink.Batch
	index int
}

// exchange has a remote encoder do what it has been given.
func (r *roller) exchange() (err error) {
	if r.remote == nil {
		return nil
	}
	r.buffer, err = r.remote.Exchange(r.buffer, func(n int, reason error) {
		r.appended[n].batch.Reject(r.appended[n].index, reason)
	})
	r.appended = r.appended[:0]
	return err
}

// closeFile ends the present file, which has been flushed, with what its format puts last.
func (r *roller) closeFile() {
	if r.remote == nil || r.progress == nil {
		r.endFile()
		return
	}
	var err error
	r.buffer, err = r.remote.End(r.buffer)
	if err == nil {
		err = r.flush()
	}
	if err != nil {
		r.env.Warn("a file has all its events, but lacks the end of its format", component.Err(r.abandon(err)))
		return
	}
	r.endFile()
}
