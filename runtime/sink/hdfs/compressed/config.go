// Package compressed is the file type that is a serializer's output through a codec.
package compressed

import (
	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

// Config describes compressed files, which can be read up to the last commit while they are in use.
//
//flumec:component filetype CompressedStream
//flumec:ignore hdfs.writeFormat -- Only a SequenceFile has a choice.
type Config struct {
	// The format of events.
	Serializer serializer.Serializer `key:"serializer" kind:"serializer" default:"text"`
	// The compression.
	Codec codec.Codec `key:"hdfs.codeC" kind:"codec" flags:"required"`
}

// New returns the CompressedStream file type.
func New(c Config) hdfs.FileType {
	return hdfs.Layout{Serializer: c.Serializer, Codec: c.Codec, Extension: c.Codec.Format().Extension}
}
