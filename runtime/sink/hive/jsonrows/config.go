// Package jsonrows is the hive serializer for bodies that are JSON objects.
package jsonrows

// Config describes a serializer that puts each member of a JSON object in the
// column of its name. Other members are left out, and other columns are NULL.
//
//flumec:component hive-serializer JSON org.apache.flume.sink.hive.HiveJsonSerializer
type Config struct{}
