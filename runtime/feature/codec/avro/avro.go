// Package avro defines the codecs of Avro's container files, whose framing is not Hadoop's.
package avro

// Codec compresses the blocks of a container file.
type Codec interface {
	// Name returns the value of avro.codec in the file's header.
	Name() string
	// Append appends src as one block. It is safe for concurrent use.
	Append(dst, src []byte) []byte
}

// Named returns the codec that compress implements.
func Named(name string, compress func(dst, src []byte) []byte) Codec { return named{name, compress} }

type named struct {
	name     string
	compress func(dst, src []byte) []byte
}

func (n named) Name() string                  { return n.name }
func (n named) Append(dst, src []byte) []byte { return n.compress(dst, src) }
