package consumer

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// member is one member of the group, as its leader sees it.
type member struct {
	id         string
	instanceID string // empty unless it is a static member
	topics     []string
	assigned   []TopicPartition
}

func (m *member) subscribes(topic string) bool { return slices.Contains(m.topics, topic) }

// assignor divides partitions as the Java class of the same protocol does, so that
// either kind of member may lead a group.
type assignor struct {
	protocol string
	class    string
	// divide gets the members in order, and the number of partitions in each topic.
	divide func(members []*member, sizes map[string]int)
}

var (
	rangeAssignor      = assignor{protocol: "range", class: "RangeAssignor", divide: divideByRange}
	roundRobinAssignor = assignor{protocol: "roundrobin", class: "RoundRobinAssignor", divide: divideRoundRobin}
)

// chooseAssignors returns at least one, from the value of partition.assignment.strategy.
func chooseAssignors(names []string) (chosen []assignor) {
	for _, name := range names {
		class := name[strings.LastIndex(name, ".")+1:]
		for _, a := range []assignor{rangeAssignor, roundRobinAssignor} {
			if name == a.protocol || class == a.class {
				chosen = append(chosen, a)
			}
		}
	}
	if len(chosen) == 0 {
		return []assignor{rangeAssignor}
	}
	return chosen
}

func (a assignor) assign(members []*member, sizes map[string]int) {
	slices.SortFunc(members, compareMembers)
	a.divide(members, sizes)
}

// compareMembers puts static members first, so that they keep their partitions.
func compareMembers(a, b *member) int {
	const afterAnyName = "\xff"
	byInstance := cmp.Compare(cmp.Or(a.instanceID, afterAnyName), cmp.Or(b.instanceID, afterAnyName))
	return cmp.Or(byInstance, cmp.Compare(a.id, b.id))
}

// divideByRange gives each subscriber of a topic a run of its partitions. The first
// runs are longer by one if the numbers do not divide.
func divideByRange(members []*member, sizes map[string]int) {
	for _, topic := range slices.Sorted(maps.Keys(sizes)) {
		var subscribers []*member
		for _, m := range members {
			if m.subscribes(topic) {
				subscribers = append(subscribers, m)
			}
		}
		var next int32
		for i, m := range subscribers {
			share := sizes[topic] / len(subscribers)
			if i < sizes[topic]%len(subscribers) {
				share++
			}
			for range share {
				m.assigned = append(m.assigned, TopicPartition{topic, next})
				next++
			}
		}
	}
}

// divideRoundRobin deals the partitions of all topics in turn, past members that do not subscribe.
func divideRoundRobin(members []*member, sizes map[string]int) {
	turn := 0
	for _, topic := range slices.Sorted(maps.Keys(sizes)) {
		for index := range int32(sizes[topic]) {
			for range members {
				m := members[turn%len(members)]
				turn++
				if m.subscribes(topic) {
					m.assigned = append(m.assigned, TopicPartition{topic, index})
					break
				}
			}
		}
	}
}
