// Package inuse keeps track of the files that a sink has not finished, so that it
// can sync them on demand, and the next start can mend what a crash left.
//
// Mending cuts a file where a write ended. It must never cut an event that a source
// or a channel may have forgotten: one that was synced, or after a mere kill, one
// that was flushed. A power cut may leave the file and the journal at any points
// after their last syncs, either ahead of the other, and ending in NULs. So a local
// file is mended in one of two ways:
//
//   - If its format has a terminator, the file is cut after the last one. That needs
//     nothing recent from the journal, and so no more syncs than the file's own.
//   - Otherwise the journal gets a checksum before each write, and the file is cut at
//     the last one that it matches. Each sync of the file is followed by a synced line
//     in the journal, and only then counts as done. No cut goes below that line.
//
// A remote file is cut by two marks in the journal, which Entry describes.
//
// A sink's calls for one file come in this order:
//
//	Journal.BeginTransaction            at each Write
//	Journal.Add                         before the file is made
//	Files.Begin                         after that
//	File.BeforeWrite, File.AfterFlush   around its writes
//	Journal.Commit                      before a transaction is committed
//	File.Abandon                        if a write has failed
//	File.Release                        before the file is closed
//	Journal.AfterCommit, SyncCommits    before it gets its last name; see commits.go
//	Journal.Remove                      once it has its last name
//
// The package uses only the standard library, as file_roll must.
package inuse
