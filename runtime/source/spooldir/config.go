// Package spooldir is the source that reads finished files from a folder.
//
// A file is renamed, deleted or marked only once all of its events are safe.
// Later files are read meanwhile, and a bad file holds up no other.
package spooldir

import (
	"path/filepath"
	"time"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/deserializer"
	"github.com/flumec/flumec/runtime/regex"
)

// Config describes a source that reads each file put in a folder, and then
// renames, deletes or marks it.
//
//flumec:component source spooldir org.apache.flume.source.SpoolDirectorySource
//flumec:claims
//flumec:rereads
//flumec:ignore maxBackoff -- reading goes on as soon as the channel has room
//flumec:ignore bufferMaxLines -- it has no effect in Flume either
type Config struct {
	// The folder to read.
	SpoolDir string `key:"spoolDir" flags:"required identity place path"`
	// What is added to the name of a finished file. Names that end so are not read.
	FileSuffix string `key:"fileSuffix" default:".COMPLETED" flags:"state"`
	// Whether finished files are deleted. If so, trackingPolicy does not apply.
	DeletePolicy string `key:"deletePolicy" default:"never" oneof:"never immediate"`
	// Whether a finished file is renamed, or left alone and marked in trackerDir.
	TrackingPolicy string `key:"trackingPolicy" default:"rename" oneof:"rename tracker_dir" flags:"state"`
	// Where progress is saved. A relative path is under spoolDir. Each source
	// needs its own.
	TrackerDir string `key:"trackerDir" default:".flumespool" flags:"state"`
	// If set, only files whose whole name matches are read.
	IncludePattern regex.Matcher `key:"includePattern" flags:"whole"`
	// Files and folders whose whole name matches are not read.
	IgnorePattern regex.Matcher `key:"ignorePattern" flags:"whole"`
	// Whether to read the folders below spoolDir too.
	Recursive bool `key:"recursiveDirectorySearch" default:"false"`
	// Which file is read first, by modification time and then by name.
	ConsumeOrder string `key:"consumeOrder" default:"oldest" oneof:"oldest youngest random"`
	// The pause between looks for new files.
	PollDelay time.Duration `key:"pollDelay" default:"500" unit:"ms" min:"0"`
	// How long a file must have been unchanged before it is read. 0 suits files
	// that are moved in whole. Flume has no such key.
	SettleTime time.Duration `key:"settleTime" default:"1000" unit:"ms" min:"0"`
	// How long a finished file is watched for more lines, where the system cannot
	// say that its writer has closed it. 0 suits files that are moved in whole.
	// Flume has no such key.
	LateWriteTime time.Duration `key:"lateWriteTime" default:"60000" unit:"ms" min:"0"`
	// Checked against the channels as in Flume. Transactions are as large as the
	// channels allow.
	BatchSize int `key:"batchSize" default:"100" min:"1" flags:"batch"`
	// Whether to set a header to the absolute path of the file.
	FileHeader bool `key:"fileHeader" default:"false"`
	// The name of that header.
	FileHeaderKey string `key:"fileHeaderKey" default:"file" when:"FileHeader" flags:"header"`
	// Whether to set a header to the name of the file.
	BasenameHeader bool `key:"basenameHeader" default:"false"`
	// The name of that header.
	BasenameHeaderKey string `key:"basenameHeaderKey" default:"basename" when:"BasenameHeader" flags:"header"`
	// The encoding of text files. Under UTF-8, a byte order mark may name another.
	InputCharset charset.Charset `key:"inputCharset" default:"UTF-8"`
	// What becomes of bytes that are not valid in inputCharset. FAIL stops at
	// that line of that file, REPLACE puts U+FFFD, and IGNORE leaves them out.
	DecodeErrorPolicy string `key:"decodeErrorPolicy" default:"FAIL" oneof:"FAIL REPLACE IGNORE"`
	// The format of the files.
	Deserializer deserializer.Deserializer `key:"deserializer" kind:"deserializer" default:"line"`
	// An old key that, if set, replaces deserializer.maxLineLength.
	BufferMaxLineLength *int `key:"bufferMaxLineLength" unit:"characters" min:"1"`
}

// trackerFolder returns trackerDir as a path from the working folder.
func (c *Config) trackerFolder() string {
	if filepath.IsAbs(c.TrackerDir) {
		return c.TrackerDir
	}
	return filepath.Join(c.SpoolDir, c.TrackerDir)
}

func (c *Config) policy() charset.Policy {
	switch c.DecodeErrorPolicy {
	case "REPLACE":
		return charset.Replace
	case "IGNORE":
		return charset.Ignore
	}
	return charset.Fail
}
