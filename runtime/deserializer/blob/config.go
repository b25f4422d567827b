// Package blob makes one event of a whole file.
package blob

// Config describes a deserializer that makes one event of each file, with the
// bytes as they are.
//
//flumec:component deserializer blob org.apache.flume.sink.solr.morphline.BlobDeserializer$Builder
type Config struct {
	// The longest event. A longer file becomes several.
	MaxBlobLength int `key:"maxBlobLength" default:"100000000" unit:"bytes" min:"1" max:"2147483647"`
}
