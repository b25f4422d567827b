// Package agent runs the components that generated code wires together. It owns
// every goroutine's lifetime, all waiting, retries, transactions and the common
// counters, so that components need not.
//
// # The way of an event
//
// On the goroutine of its source:
//
//	output.go       The source hands over a batch.
//	claims.go       Events that a file channel has had before a crash are recognised.
//	stages.go       Interceptors in Java see the whole batch first.
//	intercept.go    Interceptors and the selector give each event a route.
//	route.go        The batch is divided into a share for each channel (see loan.go).
//	reserve.go      Room is reserved in all required channels or in none (see waitqueue.go).
//	gate.go         The shares are put, and a trickle waits a little before sinks are woken.
//
// On the goroutine of its sink, or of its sink group:
//
//	runner.go       A sink is chosen, and retried after a failure.
//	transaction.go  It takes leases, writes and flushes. They are committed or rolled back.
//	notes.go        A file channel stores the sink's note with the commit.
//	hold.go         Events that cannot go now stay leased, so that later ones can pass (see carry.go).
//	aside.go        Those that can never go are stored (see panics.go and replay.go).
//
// And back:
//
//	sync.go         A sink of local files syncs what it has delivered.
//	marks.go        The source learns how far its position may move.
//
// Around that: start.go and stop.go; save.go, restore.go and bookmark.go for what a
// stop leaves to the next start; state.go, place.go and survey.go for where that is
// kept; and main.go, signals.go, check.go and command*.go for the command line.
//
// succession_unix.go takes sockets from the last agent, and leaves them to the next.
//
// To see inside: steps.go counts for each interceptor, tap.go samples events, status*.go
// reads and shows the counters, and socket.go serves both to command_live.go.
//
// # Terms
//
// A position counts the events that a channel has been given. A mark counts the puts of
// a source. A lease is a run of events that a sink has taken, and that are still in the
// channel. An event is safe once no crash can lose it: a durable channel has synced it,
// or its destination has it.
//
// # Invariants
//
//   - A put is in all of its required channels or in none.
//   - Nobody waits while holding room, or a source's mutex, so sources cannot block each other.
//   - A source is told that a mark is safe only when every put up to it is.
//   - A lease ends in exactly one commit or rollback. An event is committed only after it
//     was delivered or set aside.
//   - After a stop, each accepted event is delivered, on a disk, or ahead of its source's
//     position. Otherwise Stop fails, with the count.
//   - Any doubt leads to a repeat, and never to a loss.
package agent
