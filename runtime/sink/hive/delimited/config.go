// Package delimited is the hive serializer for bodies whose fields have a delimiter between them.
package delimited

// Config describes a serializer that splits the body into columns. There is no
// quoting. \N is NULL, and so is a field that is not of its column's type.
//
//flumec:component hive-serializer DELIMITED org.apache.flume.sink.hive.HiveDelimitedTextSerializer
type Config struct {
	// A column for each field, separated by commas. An empty name skips its field.
	FieldNames string `key:"fieldnames" flags:"required"`
	// What separates the fields, perhaps in double quotes. More than one character is a regular expression.
	Delimiter string `key:"delimiter" default:"," flags:"early quoted"`
	// A character, perhaps in single quotes; Ctrl-A if absent. If it is the delimiter and
	// fieldnames begin as the table does, fields fill all columns in order, and may be fewer.
	SerdeSeparator string `key:"serdeSeparator" flags:"quoted"`
}
