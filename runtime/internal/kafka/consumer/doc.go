// Package consumer reads Kafka as a member of a consumer group, for the source
// and the channel.
//
// # Offsets
//
// A record is fetched, then handed to the Receiver, then becomes safe when no crash can
// lose its event, and only then is its offset committed. So in each partition
//
//	committed <= safe <= handed <= fetched
//
// The receiver knows nothing of offsets. It gives each put a mark, and says up to which
// mark all is safe. Checkpoints turn those marks back into offsets.
//
// # Goroutines
//
// The goroutine that calls Run is the only one that talks to the group's coordinator. It joins,
// and then supervises: it sends heartbeats, commits and refreshes metadata. It never waits for
// the receiver, so a full channel does not cost the member its place.
//
// Each broker that leads one of our partitions has a fetcher. The fetchers share a batcher,
// which alone calls the receiver's Add and Put. All of them are stopped before a partition is
// given up or moved back.
//
// The batcher's mutex is taken before the consumer's. The consumer's is never held during a
// request, or during a call of the receiver.
//
// # Files
//
//	membership   consumer, generation, supervisor, group, assign, groupmessages
//	topics       metadata, deletion, memory
//	reading      pool, fetcher, fetch, pacing, batcher
//	positions    partition, checkpoint, commit, bookmark, migrate, lag
//	repositions  reset, truncation, rewind, epochs, listoffsets
package consumer
