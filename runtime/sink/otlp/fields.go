package otlp

import "github.com/flumec/flumec/runtime/internal/wire/protobuf"

// The fields of OTLP's messages, each named after its message.
const (
	requestResourceLogs protobuf.Field = 1 // of ExportLogsServiceRequest

	resourceLogsResource  protobuf.Field = 1
	resourceLogsScopeLogs protobuf.Field = 2
	resourceAttributes    protobuf.Field = 1
	scopeLogsRecords      protobuf.Field = 2

	recordTime           protobuf.Field = 1
	recordSeverityNumber protobuf.Field = 2
	recordSeverityText   protobuf.Field = 3
	recordBody           protobuf.Field = 5
	recordAttributes     protobuf.Field = 6
	recordObservedTime   protobuf.Field = 11

	keyValueKey    protobuf.Field = 1
	keyValueValue  protobuf.Field = 2
	anyValueString protobuf.Field = 1
	anyValueBytes  protobuf.Field = 7

	responsePartialSuccess protobuf.Field = 1 // of ExportLogsServiceResponse
	partialSuccessRejected protobuf.Field = 1
	partialSuccessMessage  protobuf.Field = 2

	statusMessage protobuf.Field = 2 // of google.rpc.Status, which comes with an error
)

// severities has OpenTelemetry's number for each of syslog's levels, and the level's name.
var severities = [...]struct {
	number uint64
	text   string
}{
	{21, "Emergency"}, {19, "Alert"}, {18, "Critical"}, {17, "Error"},
	{13, "Warning"}, {10, "Notice"}, {9, "Informational"}, {5, "Debug"},
}
