package producer

import (
	"fmt"
	"slices"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// A batch that a broker finds too large lowers the limit for later ones, but
// not below leastBatchLimit.
const leastBatchLimit = 4 << 10

// reviewRound acts on the errors of a round. It returns what stands in the way, or nil if all
// is sent or another round is worth making at once.
func (p *Producer) reviewRound() (obstacle error) {
	progressed := false
	for _, part := range p.active {
		if part.err == nil {
			continue
		}
		if part.batchIsToBlame() {
			p.narrowDown(part)
			progressed = true
			continue
		}
		p.reviewFailure(part)
		// Trouble with the cluster outranks trouble with one topic.
		if obstacle == nil || IsTopicError(obstacle) {
			obstacle = part.err
		}
	}
	p.active = slices.DeleteFunc(p.active, func(part *partition) bool { return len(part.batches) == 0 })
	if progressed {
		return nil
	}
	return obstacle
}

// batchIsToBlame reports whether the broker has refused the first batch for what it holds.
func (part *partition) batchIsToBlame() bool {
	if IsTopicError(part.err) {
		return false
	}
	switch broker.CodeOf(part.err) {
	case broker.MessageTooLarge, broker.RecordListTooLarge, broker.InvalidRecord, broker.CorruptMessage:
		return true
	case broker.InvalidTimestamp:
		// If the times are ours, a clock is wrong, and that is an outage.
		return part.batches[0].hasOwnTime
	}
	return false
}

// reviewFailure acts on an error that is no event's fault, and has it say what it concerns.
func (p *Producer) reviewFailure(part *partition) {
	if IsTopicError(part.err) {
		return
	}
	code := broker.CodeOf(part.err)
	if code == broker.TopicAuthorizationFailed || code == broker.InvalidTopic {
		part.err = part.topic.wrap(part.err)
		return
	}
	p.reviewIdentity(part, code)
	noLeaderAnswers := code == broker.NoCode || code == broker.LeaderNotAvailable
	part.noteOffline(noLeaderAnswers)
	part.err = fmt.Errorf("partition %d of %s: %w", part.index, part.topic.name, part.err)
}

// narrowDown looks for the event that is to blame for a refused batch. A broker refuses
// a batch as a whole, so it is halved until one event is refused alone.
func (p *Producer) narrowDown(part *partition) {
	refused := part.batches[0]
	if len(refused.ids) == 1 {
		reason := fmt.Errorf("topic %s refuses its record of %d bytes: %w", part.topic.name, len(refused.packed), part.err)
		p.refuse(int(refused.ids[0]), reason)
		part.batches = slices.Delete(part.batches, 0, 1)
	} else {
		head, tail := p.halve(refused)
		part.batches = slices.Replace(part.batches, 0, 1, head, tail)
		code := broker.CodeOf(part.err)
		if code == broker.MessageTooLarge || code == broker.RecordListTooLarge {
			part.topic.batchLimit = min(part.topic.batchLimit, max(refused.Len()/2, leastBatchLimit))
		}
	}
	part.err = nil
	if part.inDoubt {
		// The first batch is now another, and must not get the old one's number.
		p.abandonSequence(part)
	}
	p.batches.put(refused)
}

func (p *Producer) halve(whole *batch) (head, tail *batch) {
	half := len(whole.ids) / 2
	head = p.batches.get()
	tail = p.batches.get()
	whole.Split(half, &head.Builder, &tail.Builder)
	head.inherit(whole, whole.ids[:half])
	tail.inherit(whole, whole.ids[half:])
	return head, tail
}
