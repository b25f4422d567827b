// Package sequence is the file type of Hadoop's SequenceFile.
package sequence

import "github.com/flumec/flumec/runtime/feature/codec"

// Config describes Hadoop's binary files of keys and values. The key is the
// timestamp header, or else the time of writing, and the value is the body.
//
//flumec:component filetype SequenceFile
type Config struct {
	// Whether a value is a BytesWritable or a Text.
	WriteFormat string `key:"hdfs.writeFormat" default:"Writable" oneof:"Writable Text"`
	// The compression of blocks of records.
	Codec codec.Codec `key:"hdfs.codeC" kind:"codec" none:"None"`
	// If the codec is named by its class, that is what the file tells readers to use.
	CodecName string `key:"hdfs.codeC"`
}
