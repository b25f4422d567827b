// Package hdfs is the sink that writes files to HDFS and to the other file
// systems that Hadoop's paths can name.
//
// Events are sorted into buckets, each with one open file. A bucket succeeds or
// fails on its own. Every file is in a journal from before it exists until it
// has its last name, so the next start can finish what a crash left open.
package hdfs

import (
	"time"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink"
)

// Config describes a sink that writes events to files in HDFS, in S3 or on this
// host. A file ends at the first of rollInterval, rollSize, rollCount and
// idleTimeout, and each must be set to 0 to turn it off.
//
//flumec:component sink hdfs org.apache.flume.sink.hdfs.HDFSEventSink
//flumec:undoes
//flumec:zone
//flumec:local if Path=file:*
//flumec:destination path Path file=FilePrefix zone=TimeZone round=Round unit=RoundUnit every=RoundValue
//flumec:ignore hdfs.threadsPoolSize hdfs.rollTimerPoolSize -- There are no pools to size.
//flumec:ignore hdfs.minBlockReplicas -- A file never rolls for want of replicas.
//flumec:ignore hdfs.closeTries hdfs.retryInterval -- Closing and renaming are tried until they succeed.
//flumec:ignore hdfs.useRawLocalFileSystem -- Local files never have a .crc file.
//flumec:warn hdfs.replication hdfs.blockSize -- Flume has no such key either; set dfs.replication or dfs.blocksize in hdfs-site.xml.
type Config struct {
	// The folder, with escapes. Without a scheme it is on Hadoop's fs.defaultFS.
	Path escape.Template `key:"hdfs.path" clock:"UseLocalTimeStamp" flags:"required identity place"`
	// The scheme of the path chooses the file system.
	FileSystem FileSystem `key:"hdfs.path" kind:"filesystem" pick:"^([A-Za-z][A-Za-z0-9+.-]+):" default:"hdfs" prefix:"hdfs."`
	// The format of the files.
	FileType FileType `key:"hdfs.fileType" kind:"filetype" default:"SequenceFile" prefix:""`

	// What a file's name begins with, with escapes. A dot and a number follow.
	FilePrefix escape.Template `key:"hdfs.filePrefix" clock:"UseLocalTimeStamp" default:"FlumeData" flags:"place"`
	// What follows the number, in place of the codec's extension. No dot is added.
	FileSuffix string `key:"hdfs.fileSuffix"`
	// What goes before the name while a file is written.
	InUsePrefix string `key:"hdfs.inUsePrefix"`
	// What goes after the name while a file is written.
	InUseSuffix string `key:"hdfs.inUseSuffix" default:".tmp"`
	// Whether to have no inUseSuffix.
	EmptyInUseSuffix bool `key:"hdfs.emptyInUseSuffix" default:"false"`

	// How long after its first event a file ends, or 0 for no limit.
	RollInterval time.Duration `key:"hdfs.rollInterval" default:"30" unit:"s"`
	// The size of bodies, before compression, at which a file is full, or 0 for no limit.
	RollSize int64 `key:"hdfs.rollSize" default:"1024" unit:"bytes"`
	// The count at which a file is full, or 0 for no limit.
	RollCount int64 `key:"hdfs.rollCount" default:"10" unit:"events"`
	// How long after its last event a file ends, or 0 for no limit.
	IdleTimeout time.Duration `key:"hdfs.idleTimeout" default:"0" unit:"s"`
	// The most open files. Beyond it, the one that was used longest ago ends.
	MaxOpenFiles int `key:"hdfs.maxOpenFiles" default:"5000" min:"1"`

	// The most events in one take.
	BatchSize int `key:"hdfs.batchSize" default:"100" min:"1" flags:"batch"`
	// How long a server may be silent, or 0 for no limit.
	CallTimeout time.Duration `key:"hdfs.callTimeout" default:"30000" unit:"ms"`

	// Whether time escapes take the time of writing, and not the timestamp header.
	UseLocalTimeStamp bool `key:"hdfs.useLocalTimeStamp" default:"false"`
	// The zone of time escapes, if not the agent's.
	TimeZone string `key:"hdfs.timeZone"`
	// Whether the time of escapes is rounded down.
	Round bool `key:"hdfs.round" default:"false"`
	// The field that is rounded: second, minute or hour. Any other word turns rounding off.
	RoundUnit string `key:"hdfs.roundUnit" default:"second" when:"Round"`
	// What that field becomes a multiple of. For hours it is at most 24.
	RoundValue int `key:"hdfs.roundValue" default:"1" min:"1" max:"60" when:"Round"`
}

// FileSystem is a kind of place for files.
type FileSystem interface {
	// Open prepares to write under the scheme and authority of root. It contacts nobody.
	Open(env sink.Env, root filesystem.URL, timeout time.Duration) (filesystem.FS, error)
}

// FileType is a format of files.
type FileType interface {
	Layout() Layout
}

// Layout says how events become the bytes of a file.
type Layout struct {
	Serializer serializer.Serializer
	// Codec, unless it is nil, compresses what the serializer makes.
	Codec     codec.Codec
	Extension string
}

// Layout implements FileType.
func (l Layout) Layout() Layout { return l }
