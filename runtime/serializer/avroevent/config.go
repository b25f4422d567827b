// Package avroevent is the serializer that writes whole events as Avro records.
package avroevent

import (
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/wire/avroevent"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/serializer/container"
)

const schema = `{"type":"record","name":"Event","fields":[{"name":"headers","type":{"type":"map","values":"string"}},{"name":"body","type":"bytes"}]}`

// Config describes an Avro container file whose records hold the headers and the body.
//
//flumec:component serializer avro_event org.apache.flume.serialization.FlumeEventAvroEventSerializer$Builder
type Config struct {
	Options container.Options
}

type format struct{ options container.Options }

// New returns an avro_event serializer.
func New(c Config) serializer.Serializer { return format{c.Options} }

func (f format) NewEncoder() serializer.Encoder {
	return &encoder{container.Writer{Options: f.options, Schema: schema}}
}

type encoder struct{ container.Writer }

func (w *encoder) Append(dst []byte, e *event.Event) ([]byte, error) {
	return w.Add(dst, e, avroevent.Append), nil
}
