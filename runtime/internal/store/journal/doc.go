// Package journal is the queue on disk behind the file, spillable and jdbc channels.
//
// Each event has a position, one more than that of the event before. Each put is
// appended as one record (see package record) to a segment, which is a file in a
// data folder. The checkpoint, another file, lists the positions that are delivered.
// Takes are never logged, and a segment is deleted whole once all of it is delivered.
//
// # The life of an event
//
//	queued     Put has given it a position, and encoded it in memory.
//	stored     The writer has appended it. Its sender is answered, and it can be taken.
//	synced     A power cut cannot lose it. This comes before stored, unless SyncEvery is set.
//	ready      It is in memory for Take, straight from the writer or read back by the reader.
//	leased     A sink has it. Rollback makes it ready again.
//	delivered  Commit has added it to the checkpoint.
//
// An event that the reader cannot find, because its file is damaged or missing, is
// lost. An event is finished when it is delivered or lost.
//
// # Invariants
//
//   - No sender is answered, and no sink sees an event, before a restart would find
//     it. So a segment's name is synced before any record goes into it, and records
//     are written and synced before they are published (see appendRecords).
//   - A position that was stored is never used again. A new journal starts at a
//     random position, so that its checkpoint says nothing of another journal's
//     segments, however folders are mixed up (see firstFreePosition).
//   - The checkpoint only ever understates what is delivered. Losing it, or its last
//     writes, repeats events and loses none. It does not list lost events, so a file
//     that comes back is still read.
//   - A segment is deleted only after the checkpoint that covers it has been synced, or
//     has failed to be. Otherwise a start would report it as lost (see deleteFinished).
//   - After a failed write or sync nobody knows what the segment holds. So its records
//     go to a new one, which overrides the old from its first position on (see storeGroup).
//
// # Goroutines and locks
//
// Sources call Put, and sinks call Take and Commit. The writer is the journal's only
// goroutine, and only it makes, extends and deletes segments. The writer, the reader and
// the checkpoint each have a mutex, which is taken before the journal's and never after.
//
// # Files
//
//	journal.go     the settings and the shared state
//	open.go        opening and closing
//	recover.go     learning what the folders hold
//	put.go         what sources call
//	writer.go      the writer's loop, and how it meets a full or failing disk
//	append.go      from queued to stored
//	ahead.go       writing a trickle of puts before their sync is due
//	take.go        what sinks call
//	reader.go      from a segment to ready
//	checkpoint.go  recording what is delivered, in the format of slot.go
//	exact.go       claims, notes and epochs, by which a crash repeats nothing
//	holdings.go    the sum of the claims
//	exact_slot.go  how a slot stores all those
//	segment.go     naming, listing and measuring segments
//	delete.go      deleting them
//	takeover.go    a backlog that Flume left in the folders
//	inspect.go     looking at a journal without changing it
package journal
