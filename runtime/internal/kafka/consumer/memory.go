package consumer

// With auto.offset.reset = latest, a partition that has no offset is read from its end. That is
// right for one that was there before the group. But one that was added during a stop, or whose
// topic was made again, has only records that the group should get. Kafka does not say how old
// a partition is, so the bookmark remembers which there were.

import "slices"

// topicMemory is the part of a bookmark that describes the subscribed topics at a stop.
type topicMemory struct {
	// Servers are those of the settings. Under others, the topics may be another cluster's.
	Servers []string                   `json:"servers"`
	Topics  map[string]rememberedTopic `json:"topics"`
}

type rememberedTopic struct {
	Signature string `json:"signature"`
	// Partitions is how many the group knew of. Any further one is new to it.
	Partitions int `json:"partitions"`
}

// rememberTopicsLocked follows Run. It returns nil if the next start needs no memory.
func (c *Consumer) rememberTopicsLocked() *topicMemory {
	if c.settings.Reset == ResetEarliest {
		return nil
	}
	if len(c.group.subscribed) == 0 {
		return c.memory // The group was never joined, so we know no better than the last run.
	}
	memory := &topicMemory{Servers: c.settings.Servers, Topics: map[string]rememberedTopic{}}
	for _, name := range c.group.subscribed {
		memory.Topics[name] = rememberedTopic{
			Signature:  signatureFor(c.topicIDs[name]),
			Partitions: c.countKnownPartitionsLocked(name),
		}
	}
	return memory
}

// countKnownPartitionsLocked leaves out the new partitions that we have not yet committed an offset for.
func (c *Consumer) countKnownPartitionsLocked(topic string) int {
	known := max(c.group.topicSizes[topic], c.initialSizes[topic])
	for name, p := range c.partitions {
		hasNoOffset := p.deleted || p.committed == unknownOffset
		if name.Topic == topic && hasNoOffset && c.isNewLocked(name) {
			known = min(known, int(name.Index))
		}
	}
	return known
}

// applyMemoryLocked makes the partitions that have appeared since the last stop count as new.
func (c *Consumer) applyMemoryLocked() {
	if c.memory == nil || !slices.Equal(c.memory.Servers, c.settings.Servers) {
		return
	}
	for name, remembered := range c.memory.Topics {
		if isOfEarlierTopic(remembered.Signature, c.topicIDs[name]) {
			c.treatAsNewLocked(name)
		} else {
			c.initialSizes[name] = min(c.initialSizes[name], remembered.Partitions)
		}
	}
}
