package source

// Claimer is what every Output of an agent can do besides. With it a source that reads
// again repeats nothing after a crash, as far as its channels are file channels.
//
// The source gives its batches event.Runs. Each file channel stores with a put how far it
// has then had the stream, and skips what it has had. After a crash the source begins at
// its own saved position as ever, which suits the channel that is furthest behind.
//
// The source must see to three things, or events are lost:
//
//   - It gives a stream an inherited name only if that claim's Proof fits what it reads now.
//   - If it begins before a claim's From, an operator has moved it back, and must be obeyed.
//   - It has the channels forget each claim that it does not take up. With a name that
//     never changes, it does so before its first put.
type Claimer interface {
	Output

	// Claiming reports whether any channel has a use for Runs.
	Claiming() bool

	// Claims returns what the channels have had. Several may have claims on one stream.
	Claims() []Claim

	// Forget has the channels forget each stream below a position. A source calls it once its
	// own position is durably saved there, so that a later move back is noticed.
	Forget(below map[string]uint64)
}

// AllOfIt is the position below which all of a stream lies.
const AllOfIt = ^uint64(0)

// Claim is how far one channel has had a stream.
type Claim struct {
	Stream string
	// From is where the source's own position was last known to be, and End is past the last event.
	From, End uint64
	Proof     []byte
	// IsEverywhere is set if each of the source's required channels has a claim on the stream.
	IsEverywhere bool
}
