package source

// Rereader is a source that can read its events again, such as one that follows
// a file. It saves its own position only as far as Output.Safe, whatever else
// happens, so it loses nothing even if the agent's state folder is lost.
//
// That alone would repeat events after a stop: the channels may have delivered
// some that lie past the position. So a stopping agent saves the undelivered
// events up to some point, and a bookmark that lets the source skip to that point.
//
// The agent saves all the undelivered events of a source that is no Rereader.
type Rereader interface {
	Source

	// ReadsAgain reports false if the source's settings keep it from reading again.
	// The other two methods are then never called.
	ReadsAgain() bool

	// Bookmark is called at a stop, when Safe is final, and before Close. No event
	// of a put after the mark reached has been delivered. The result says where the
	// next start will go on, which should be at that mark or later.
	Bookmark(reached Mark) Bookmark

	// Resume is called before Open, with the data of the last stop's bookmark, if
	// the agent still has the events that were saved with it. They count as put with
	// the mark m. So the source goes on reading from the bookmark, and moves its
	// position there once m is safe.
	//
	// It must ignore the bookmark if its position is no longer the one that it had
	// then, as when an operator has asked for everything to be read again.
	Resume(data []byte, m Mark)
}

// Bookmark is where a source will go on after a stop.
type Bookmark struct {
	// Mark is the last put that the source will not read again. The agent saves the
	// undelivered events up to it, and drops the later ones.
	Mark Mark
	// Data is for Resume. It is empty if there is nothing to skip.
	Data []byte
}

// Everything is a mark that covers every put.
const Everything = ^Mark(0)

// Tracker is what every Output of an agent can do besides. It tells apart two
// steps that are one for most sinks. A sink that writes local files behind a memory
// channel first delivers events, and makes them safe later, with a sync. Asking for
// Safe brings that about, for a Rereader at most once a second.
type Tracker interface {
	Output

	// Delivered is like Safe, but needs no sync by a sink, and causes none.
	Delivered() Mark

	// Sync has the sinks sync what they have delivered, and waits for that.
	Sync()
}
