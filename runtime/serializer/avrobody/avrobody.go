package avrobody

import (
	"errors"
	"fmt"
	"sync"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopfs"
	"github.com/flumec/flumec/runtime/internal/wire/avroschema"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/serializer/container"
)

// maxSchemas bounds what is remembered, since senders choose schemas.
const maxSchemas = 64

var (
	errNoSchema = errors.New("the event has neither flume.avro.schema.url nor flume.avro.schema.literal, and there is no schemaURL")
	errHashOnly = fmt.Errorf("%w; set deserializer.schemaType = LITERAL on its source", errNoSchema)
	errMisfit   = errors.New("the body is not one Avro datum of its schema")
)

// origin is where a schema comes from.
type origin struct {
	literal bool
	text    string
}

type format struct {
	config   Config
	fallback []byte // SchemaURL
	readHDFS func(url string) ([]byte, error)

	mu    sync.Mutex
	known map[origin]*avroschema.Schema
}

// New returns the serializer.
func New(c Config) serializer.Serializer {
	return &format{config: c, fallback: []byte(c.SchemaURL), readHDFS: hadoopfs.ReadFile, known: map[origin]*avroschema.Schema{}}
}

func (f *format) FetchWith(read func(url string) ([]byte, error)) { f.readHDFS = read }

func (f *format) NewEncoder() serializer.Encoder {
	return &encoder{Writer: container.Writer{Options: f.config.Options}, format: f}
}

func (f *format) schema(from origin) (*avroschema.Schema, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.known[from]; s != nil {
		return s, nil
	}
	load := f.fetch
	if from.literal {
		load = func(text string) (*avroschema.Schema, error) { return avroschema.Parse([]byte(text)) }
	}
	s, err := load(from.text)
	if err != nil {
		return nil, err
	}
	if len(f.known) == maxSchemas {
		clear(f.known)
	}
	f.known[from] = s
	return s, nil
}

type encoder struct {
	container.Writer
	format *format

	from   origin             // of the last event
	schema *avroschema.Schema // from there
}

func (w *encoder) Append(dst []byte, e *event.Event) ([]byte, error) {
	text, named := e.Header("flume.avro.schema.url")
	literal := false
	if !named {
		text, literal = e.Header("flume.avro.schema.literal")
	}
	if !named && !literal {
		if text = w.format.fallback; len(text) == 0 && e.Has("flume.avro.schema.hash") {
			return dst, errHashOnly
		} else if len(text) == 0 {
			return dst, errNoSchema
		}
	}
	if w.schema == nil || literal != w.from.literal || string(text) != w.from.text {
		from := origin{literal, string(text)}
		schema, err := w.format.schema(from)
		if err != nil {
			return dst, err
		}
		w.from, w.schema = from, schema
	}
	if _, rest, ok := w.schema.Cut(e.Body); !ok || len(rest) > 0 {
		return dst, errMisfit
	}
	if w.Schema != "" && w.Schema != w.schema.JSON {
		return dst, serializer.ErrNewFile
	}
	w.Schema = w.schema.JSON
	return w.Add(dst, e, appendBody), nil
}

func appendBody(dst []byte, e *event.Event) []byte { return append(dst, e.Body...) }
