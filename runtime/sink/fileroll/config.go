// Package fileroll is the sink that writes local files.
package fileroll

import (
	"time"

	"github.com/flumec/flumec/runtime/serializer"
)

// Config describes a sink that writes events to files in a folder, and begins a
// new file at fixed intervals. Behind a durable channel it syncs before it commits.
//
//flumec:component sink file_roll org.apache.flume.sink.RollingFileSink
//flumec:undoes
//flumec:local
//flumec:destination folder Directory
type Config struct {
	// The folder, which is made if need be. It takes no escapes.
	Directory string `key:"sink.directory" flags:"required identity place path"`
	// How often to begin a new file, or 0 for never.
	RollInterval time.Duration `key:"sink.rollInterval" default:"30" unit:"s"`
	// The most events in one take.
	BatchSize int `key:"sink.batchSize" default:"100" min:"1" flags:"batch"`
	// The format of the files.
	Serializer serializer.Serializer `key:"sink.serializer" kind:"serializer" default:"text"`
	// How the files are named.
	PathManager PathManager `key:"sink.pathManager" kind:"pathmanager" default:"default"`
}

// PathManager names files.
type PathManager interface {
	// Next returns a name that it has not returned before.
	Next(now time.Time) string
}

// Affixes holds the keys that every path manager has.
type Affixes struct {
	// What each name begins with.
	Prefix string `key:"prefix"`
	// What each name ends with, after a dot.
	Extension string `key:"extension"`
}

// Around returns a name with the affixes.
func (a Affixes) Around(name string) string {
	if a.Extension != "" {
		name += "." + a.Extension
	}
	return a.Prefix + name
}
