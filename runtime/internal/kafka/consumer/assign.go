package consumer

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// member is one member of the group, as its leader sees it.
type member struct {
	id, instance string
	topics       []string
	assigned     []Partition
}

// assignor divides partitions as the Java class of the same protocol does.
// sizes holds the number of partitions in each topic.
type assignor struct {
	protocol, class string
	divide          func(members []*member, sizes map[string]int)
}

var assignors = []assignor{{"range", "RangeAssignor", byRange}, {"roundrobin", "RoundRobinAssignor", byTurns}}

func chooseAssignors(classes []string) (chosen []assignor) {
	for _, class := range classes {
		for _, a := range assignors {
			if class == a.protocol || strings.HasSuffix("."+class, "."+a.class) {
				chosen = append(chosen, a)
			}
		}
	}
	if len(chosen) == 0 {
		return assignors[:1]
	}
	return chosen
}

func (a assignor) assign(members []*member, sizes map[string]int) {
	// Members with lasting names come first, so that they keep their partitions.
	slices.SortFunc(members, func(x, y *member) int {
		return cmp.Or(cmp.Compare(cmp.Or(x.instance, "\xff"), cmp.Or(y.instance, "\xff")), cmp.Compare(x.id, y.id))
	})
	a.divide(members, sizes)
}

func byRange(members []*member, sizes map[string]int) {
	for _, topic := range slices.Sorted(maps.Keys(sizes)) {
		takers := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return !slices.Contains(m.topics, topic) })
		next := 0
		for i, m := range takers {
			for range (sizes[topic] + len(takers) - 1 - i) / len(takers) {
				m.assigned = append(m.assigned, Partition{topic, int32(next)})
				next++
			}
		}
	}
}

func byTurns(members []*member, sizes map[string]int) {
	turn := 0
	for _, topic := range slices.Sorted(maps.Keys(sizes)) {
		for index := range int32(sizes[topic]) {
			for range members {
				m := members[turn%len(members)]
				if turn++; slices.Contains(m.topics, topic) {
					m.assigned = append(m.assigned, Partition{topic, index})
					break
				}
			}
		}
	}
}

// Subscriptions and assignments are written in version 0. Later versions only
// add fields at the end. Java's assignors ignore the user data, where we put a
// fingerprint of the member's topics.

func fingerprint(topics []string, sizes map[string]int) []byte {
	hash := fnv.New64a()
	for _, topic := range topics {
		fmt.Fprintln(hash, topic, sizes[topic])
	}
	return hash.Sum(nil)
}

func encodeSubscription(topics []string, userData []byte) []byte {
	var w broker.Writer
	w.Int16(0)
	w.Count(len(topics))
	for _, topic := range topics {
		w.Text(topic)
	}
	w.Count(len(userData))
	return append(w, userData...)
}

func decodeSubscription(data []byte) (topics []string, err error) {
	r := broker.Reader{Rest: data}
	r.Int16()
	for range r.Count() {
		topics = append(topics, r.Text())
	}
	return topics, r.Err
}

func topicOf(p Partition) string { return p.Topic }

func encodeAssignment(partitions []Partition, userData []byte) []byte {
	var w, topics broker.Writer
	count := 0
	broker.ByTopic(partitions, topicOf, func(topic string, run []Partition) {
		count++
		topics.Text(topic)
		topics.Count(len(run))
		for _, p := range run {
			topics.Int32(p.Index)
		}
	})
	w.Int16(0)
	w.Count(count)
	w = append(w, topics...)
	w.Count(len(userData))
	return append(w, userData...)
}

func decodeAssignment(data []byte) (partitions []Partition, userData []byte, err error) {
	if len(data) == 0 {
		return nil, nil, nil
	}
	r := broker.Reader{Rest: data}
	r.Int16()
	for range r.Count() {
		topic := r.Text()
		for range r.Count() {
			partitions = append(partitions, Partition{topic, r.Int32()})
		}
	}
	userData = r.Bytes()
	return partitions, userData, r.Err
}
