package consumer

// Members send each other subscriptions and assignments, which the coordinator only passes on.
// Java's assignors ignore the user data in them, where we put a fingerprint of the topics.

import (
	"fmt"
	"hash/fnv"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// groupMessageVersion is the one that we write. Later versions only add fields at the end.
const groupMessageVersion = 0

// fingerprint sums up some topics and the number of partitions in each.
func fingerprint(topics []string, sizes map[string]int) []byte {
	hash := fnv.New64a()
	for _, topic := range topics {
		fmt.Fprintln(hash, topic, sizes[topic])
	}
	return hash.Sum(nil)
}

func encodeSubscription(topics []string, userData []byte) []byte {
	var w broker.Writer
	w.Int16(groupMessageVersion)
	w.Count(len(topics))
	for _, topic := range topics {
		w.Text(topic)
	}
	w.Bytes(userData)
	return w
}

func decodeSubscription(data []byte) (topics []string, err error) {
	r := broker.Reader{Rest: data}
	r.Int16() // version
	for range r.Count() {
		topics = append(topics, r.Text())
	}
	return topics, r.Err
}

func encodeAssignment(partitions []TopicPartition, userData []byte) []byte {
	var w broker.Writer
	w.Int16(groupMessageVersion)
	broker.WriteByTopic(&w, partitions, topicOf, func(name TopicPartition) {
		w.Int32(name.Index)
	})
	w.Bytes(userData)
	return w
}

func decodeAssignment(data []byte) (partitions []TopicPartition, userData []byte, err error) {
	if len(data) == 0 {
		return nil, nil, nil // The leader has given us nothing.
	}
	r := broker.Reader{Rest: data}
	r.Int16() // version
	for range r.Count() {
		topic := r.Text()
		for range r.Count() {
			index := r.Int32()
			partitions = append(partitions, TopicPartition{topic, index})
		}
	}
	userData = r.Bytes()
	return partitions, userData, r.Err
}
