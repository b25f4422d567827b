// Package taildir is the source that follows growing files.
//
// A file is known by its inode and its first bytes, whatever it is called, and
// each read checks that the bytes before it are still those read last. The saved
// position covers only events that are safe, so a crash repeats and never loses.
package taildir

import (
	"time"

	"github.com/flumec/flumec/runtime/regex"
	"github.com/flumec/flumec/runtime/source"
)

// Config describes a source that follows files as they grow and are rotated,
// and makes an event of each line. Bytes pass through undecoded, unless a byte
// order mark says that they are UTF-16 or UTF-32.
//
//flumec:component source TAILDIR org.apache.flume.source.taildir.TaildirSource
//flumec:claims
//flumec:varies field=FileHeaderKey
//flumec:sets byteoffset
//flumec:rereads
//flumec:loses -- lines are lost if their file is deleted or truncated, with no plain or gzip copy beside it, before they are read or, after a crash, delivered
type Config struct {
	// The names of the groups of files to follow.
	Groups []Group `key:"filegroups" flags:"required"`
	// Whether *, ? and [...] in the folder of a group are wildcards, as in a
	// shell, and ** stands for any number of folders. Flume has no such key.
	WildcardDirectories bool `key:"wildcardDirectories" default:"false"`
	// Where positions are saved. The default is .flume/taildir_position.json in
	// the home folder. Each source needs its own.
	PositionFile string `key:"positionFile" flags:"state identity place path"`
	// How often positions are saved while they move.
	WritePosInterval time.Duration `key:"writePosInterval" default:"3000" unit:"ms" min:"1"`
	// Whether to skip what files hold at the start, if they have no saved position.
	SkipToEnd bool `key:"skipToEnd" default:"false"`
	// How long a file stays open without growing. A last line with no line feed
	// is sent after this long, unless a writer is known to have the file open.
	IdleTimeout time.Duration `key:"idleTimeout" default:"120000" unit:"ms" min:"0"`
	// The unit of maxBatchCount. Transactions are as large as the channels allow.
	BatchSize int `key:"batchSize" default:"100" min:"1" flags:"batch"`
	// How many batches to read from one file while others wait. 0 or less means
	// all that it holds, for up to a second.
	MaxBatchCount int64 `key:"maxBatchCount" default:"0"`
	// Whether to set the header byteoffset to the offset of the line in its file.
	ByteOffsetHeader bool `key:"byteOffsetHeader" default:"false"`
	// Whether to set a header to the absolute path of the file.
	FileHeader bool `key:"fileHeader" default:"false"`
	// The name of that header.
	FileHeaderKey string `key:"fileHeaderKey" default:"file" when:"FileHeader" flags:"header"`
	// Whether a rescan reuses the listing of a folder whose modification time has
	// not changed. Turn it off where folders do not keep that time.
	CachePatternMatching bool `key:"cachePatternMatching" default:"true"`
	// The pause between rescans grows by this much while they find nothing.
	// Where the system reports changes, a new line does not wait for a rescan.
	RescanIncrement time.Duration `key:"backoffSleepIncrement" default:"1000" unit:"ms" min:"0"`
	// The longest pause between rescans.
	RescanMax time.Duration `key:"maxBackoffSleep" default:"5000" unit:"ms" min:"0"`
	// The longest event. A longer line or record is sent in pieces of this size.
	// Flume has no such key.
	MaxLineBytes int `key:"maxLineBytes" default:"8388608" unit:"bytes" min:"16" max:"1073741824"`

	Multiline Multiline `prefix:"multiline."`
}

// Group is a set of files, and the headers of their events.
type Group struct {
	Name string `flags:"name"`
	// A folder, then a regular expression for the whole of a file's name.
	Files source.FilePattern `key:"filegroups.$" flags:"skips identity"`
	// A header for each event of the group.
	Headers []Header `key:"headers.$.*"`
}

// Header is a fixed header.
type Header struct {
	Name  string `flags:"name header"`
	Value string `flags:"value"`
}

// Multiline joins lines into records. It is off unless a pattern is given.
type Multiline struct {
	// Joins lines: one in which this is found begins a record, and any other
	// belongs to the record before it. Flume has no such key.
	Start regex.Matcher `key:"start"`
	// Joins lines: one in which this is found belongs to the record before it,
	// whatever multiline.start says. Flume has no such key.
	Continue regex.Matcher `key:"continue"`
	// How long the last record of a file waits for more lines.
	Timeout time.Duration `key:"timeout" default:"1000" unit:"ms" min:"1"`
}
