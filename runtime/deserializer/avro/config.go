// Package avro makes an event of each record of an Avro container file.
package avro

// Config describes a deserializer of Avro container files, in any of Avro's
// codecs. Each body is one record in Avro's binary encoding.
//
//flumec:component deserializer avro org.apache.flume.serialization.AvroEventDeserializer$Builder
//flumec:sets flume.avro.schema.hash flume.avro.schema.literal
type Config struct {
	// Whether the header is flume.avro.schema.hash, the schema's fingerprint, or
	// flume.avro.schema.literal, the schema itself.
	SchemaType string `key:"schemaType" default:"HASH" oneof:"HASH LITERAL"`
}
