package thrift

// The field numbers that every Thrift service has.
const (
	// FirstArgumentField is in the struct of a call.
	FirstArgumentField = 1
	// ResultField is in the struct of a reply. Any other there is an exception that the method declares.
	ResultField = 0
	// ExceptionTextField is in the struct of a message whose Kind is Exception.
	ExceptionTextField = 1
	exceptionCodeField = 2
)

// The fields of Flume's ThriftFlumeEvent.
const (
	EventHeadersField = 1
	EventBodyField    = 2
)
