// Package producer writes events to Kafka, for the sink and the channel.
//
// Add encodes events into a queue of record batches for each partition, and Send empties
// the queues. Every event that is added leaves in exactly one of three ways: a broker takes
// its batch, it is named by Refusals, or it is named by Discard.
//
// A partition has one batch in flight, so a retry never changes the order of its records.
//
// A Producer is used by one goroutine. Within Send, each broker is served by a goroutine of
// its own, which writes only to its link and to the partitions that the broker leads.
//
// # Files
//
//	queueing   add, format, hash, partitioner, queue
//	sending    send, produce, review, idempotence
//	metadata   topic
package producer
