// Package datastream is the file type that is a serializer's output as it is.
package datastream

import (
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

// Config describes files that hold what the serializer makes.
//
//flumec:component filetype DataStream
//flumec:ignore hdfs.writeFormat -- Only a SequenceFile has a choice.
//flumec:refuse hdfs.codeC -- a DataStream is not compressed; set hdfs.fileType = CompressedStream.
type Config struct {
	// The format of events.
	Serializer serializer.Serializer `key:"serializer" kind:"serializer" default:"text"`
}

// New returns the DataStream file type.
func New(c Config) hdfs.FileType { return hdfs.Layout{Serializer: c.Serializer} }
