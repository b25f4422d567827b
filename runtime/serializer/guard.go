package serializer

import (
	"fmt"

	"github.com/flumec/flumec/runtime/event"
)

// Guard turns a panic on one event into an error, so that the sink sets that
// event aside and its file stays whole. Generated code puts it around plug-ins.
func Guard(s Serializer) Serializer { return guarded{s} }

type guarded struct{ Serializer }

func (g guarded) NewEncoder() Encoder { return guardedEncoder{g.Serializer.NewEncoder()} }

type guardedEncoder struct{ Encoder }

func (g guardedEncoder) Terminator() string {
	if encoder, ok := g.Encoder.(Terminated); ok {
		return encoder.Terminator()
	}
	return ""
}

func (g guardedEncoder) Append(dst []byte, e *event.Event) (out []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			out, err = dst, fmt.Errorf("panic in the serializer: %v", cause)
		}
	}()
	return g.Encoder.Append(dst, e)
}
