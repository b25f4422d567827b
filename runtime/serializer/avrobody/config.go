// Package avrobody is the serializer for bodies that are Avro records already.
package avrobody

import "github.com/flumec/flumec/runtime/serializer/container"

// Config describes an Avro container file whose records are the bodies. An
// event's schema is named by its header flume.avro.schema.url, or else given by
// flume.avro.schema.literal, or else named by schemaURL. Another schema begins
// another file, and a body that does not fit its schema is set aside.
//
//flumec:component serializer org.apache.flume.sink.hdfs.AvroEventSerializer$Builder
type Config struct {
	Options container.Options
	// The schema of events that name none: an hdfs:, file:, http: or https: URL.
	SchemaURL string `key:"schemaURL"`
	// The URLs that a header may name, besides schemaURL and those that static
	// interceptors of this agent set. One that ends in a slash allows all under it.
	SchemaLocations []string `key:"schemaLocations"`
}
