package jms

import (
	"slices"
	"sort"
	"sync"

	"github.com/Azure/go-amqp"

	"github.com/flumec/flumec/runtime/source"
)

// owed is the messages that the broker has sent, and that are not yet acknowledged.
// The goroutine that receives adds to it, and the one that acknowledges takes from it.
type owed struct {
	mu   sync.Mutex
	puts []owedPut // by rising mark
}

// owedPut is messages that may be acknowledged once their mark is safe.
type owedPut struct {
	mark     source.Mark
	messages []*amqp.Message
}

// add copies the list of messages. Marks may come in any order: a message that a
// bookmark skips has the mark of the events that were saved at the last stop.
func (o *owed) add(mark source.Mark, messages []*amqp.Message) {
	if len(messages) == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.puts = slices.Insert(o.puts, o.putsUpTo(mark), owedPut{mark, slices.Clone(messages)})
}

// countUpTo returns how many messages have a mark up to the given one.
func (o *owed) countUpTo(mark source.Mark) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	count := 0
	for _, put := range o.puts[:o.putsUpTo(mark)] {
		count += len(put.messages)
	}
	return count
}

// takeUpTo removes and returns those messages.
func (o *owed) takeUpTo(mark source.Mark) []*amqp.Message {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := o.putsUpTo(mark)
	var messages []*amqp.Message
	for _, put := range o.puts[:n] {
		messages = append(messages, put.messages...)
	}
	o.puts = slices.Delete(o.puts, 0, n)
	return messages
}

func (o *owed) putsUpTo(mark source.Mark) int {
	return sort.Search(len(o.puts), func(i int) bool { return o.puts[i].mark > mark })
}

// dropContent frees what a message carries, once its event has a copy. The message
// itself is kept until it is acknowledged, and no channel counts its bytes.
func dropContent(m *amqp.Message) {
	m.Data, m.Value, m.Sequence = nil, nil, nil
	m.Properties, m.ApplicationProperties = nil, nil
	m.Annotations, m.DeliveryAnnotations, m.Footer = nil, nil, nil
}
