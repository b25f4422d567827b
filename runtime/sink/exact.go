package sink

// Commits is what a sink can ask of a channel that stores a note with each commit.
type Commits interface {
	// LastNote returns the note of the sink's last commit, or nil if that is not known.
	LastNote() []byte
	// StoreNote replaces the note between transactions, and syncs it.
	StoreNote(note []byte) error
	// Sync makes all commits so far survive a power cut. It may be called from any goroutine.
	Sync() error
}

// Committer is a sink that has a note stored with each commit, by which it can undo after a
// crash what it had written and not committed. It is called only if Env.Commits is set.
type Committer interface {
	// AppendNote follows each transaction, even one that has failed. The note must describe
	// the destination with just those events that are delivered: all, or those settled.
	AppendNote(dst []byte) []byte

	// Committed follows once the channel has the note. After a stop that could not wait for
	// the transaction, it does not, and the events come again at the next start.
	Committed()
}

// Origin says where some neighbouring events of a batch lay in their channel. No other
// events ever have the same, so a receiver can recognise those that are sent again.
type Origin struct {
	Epoch  uint64 // 0 if these events have no such name
	First  uint64 // the position of the first
	Events int
}

// OriginUser is a sink whose batches get Origins, if their channel has any.
type OriginUser interface {
	UsesOrigins()
}
