package event

// Provenance is what the agent must know of where a batch came from.
type Provenance struct {
	// Singly is set if Flume would hand the events to interceptors one at a time, as after an RPC append.
	Singly bool
	// Ticket, unless it is 0, finds the Java objects that the events are copies of.
	Ticket int64
	// Runs, if there are any, cover all the batch's events in order. With them a file
	// channel recognises events that it has had before.
	Runs []Run
}

// Run is neighbouring events of a batch that come from one stream, such as a file or a partition.
//
// A stream and a position must always mean the same event, or the second is lost.
type Run struct {
	Stream string
	// Positions has that of each event. They rise, and need not be consecutive.
	Positions []uint64

	// Ordered is set if the source reads the stream from Saved onward, and skips nothing.
	Ordered bool
	// Saved is where the source would begin after a crash. See source.Claimer.
	Saved uint64
	// Proof, which may be nil, returns what tells this stream from others up to the end of
	// the run's first n events. It is called before the put returns, and the result is kept.
	Proof func(n int) []byte
}
