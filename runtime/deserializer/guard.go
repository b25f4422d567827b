package deserializer

import (
	"fmt"

	"github.com/flumec/flumec/runtime/event"
)

// Guard turns a panic into an error of the file being read, which then stays in
// place while other files go on. Generated code puts it around plug-ins.
func Guard(d Deserializer) Deserializer { return guarded{d} }

type guarded struct{ Deserializer }

func (g guarded) Open(in Input) (r Reader, err error) {
	defer func() { err = orPanic(err, recover()) }()
	r, err = g.Deserializer.Open(in)
	return guardedReader{r}, err
}

func (g guarded) ReadsInOrder() bool {
	sequential, ok := g.Deserializer.(Sequential)
	return ok && sequential.ReadsInOrder()
}

type guardedReader struct{ Reader }

func (g guardedReader) Read(b *event.Batch, resume []int64) (out []int64, err error) {
	before := len(b.Events)
	defer func() {
		if cause := recover(); cause != nil {
			b.Events, out, err = b.Events[:before], resume, orPanic(nil, cause)
		}
	}()
	return g.Reader.Read(b, resume)
}

func orPanic(err error, cause any) error {
	if cause != nil {
		return fmt.Errorf("panic in the deserializer: %v", cause)
	}
	return err
}
