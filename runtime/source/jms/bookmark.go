package jms

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"slices"
	"sort"

	"github.com/Azure/go-amqp"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// fingerprint tells a message from others when the broker sends it again. It is 0 for
// one with no id, which cannot be told.
type fingerprint uint64

func fingerprintOf(m *amqp.Message, e *event.Event) fingerprint {
	if m.Properties == nil || m.Properties.MessageID == nil {
		return 0
	}
	hash := fnv.New64a()
	// The sender chooses the id, and may use one twice.
	fmt.Fprint(hash, m.Properties.MessageID, crc32.ChecksumIEEE(e.Body))
	return fingerprint(hash.Sum64())
}

// ReadsAgain implements source.Rereader. A topic does not send a message again unless
// the subscription is durable.
func (s *jmsSource) ReadsAgain() bool { return s.config.Type != "topic" || s.config.Durable }

// Bookmark implements source.Rereader. It lists the messages that stay unacknowledged,
// and belong to puts of which some event was delivered.
func (s *jmsSource) Bookmark(reached source.Mark) source.Bookmark {
	safe := s.out.Safe()
	s.forgetUpTo(safe)
	var ids []fingerprint
	for _, u := range s.unsafe {
		if u.mark <= reached {
			ids = append(ids, u.id)
		}
	}
	if slices.Contains(ids, 0) {
		// Saving an event that cannot be skipped would only repeat it.
		ids = nil
		reached = safe
	}
	if safe < s.resumeMark {
		ids = append(ids, s.skipped...)
	}
	// A message that a working subscription has not brought went to another consumer.
	if safe < s.resumeMark || !s.received {
		for id, n := range s.skips {
			ids = append(ids, slices.Repeat([]fingerprint{id}, n)...)
		}
	}
	b := source.Bookmark{Mark: reached}
	if len(ids) > 0 {
		b.Data, _ = json.Marshal(ids) // Numbers cannot fail.
	}
	return b
}

// Resume implements source.Rereader.
func (s *jmsSource) Resume(data []byte, m source.Mark) {
	var ids []fingerprint
	if json.Unmarshal(data, &ids) != nil {
		return // That only repeats messages.
	}
	s.resumeMark = m
	s.skips = map[fingerprint]int{}
	for _, id := range ids {
		s.skips[id]++
	}
}

// history is what the source must know to make a bookmark, and to use one.
type history struct {
	unsafe     []unsafeMessage     // by rising mark
	skips      map[fingerprint]int // of the bookmark, and not yet seen again
	skipped    []fingerprint       // of the bookmark, and seen again
	resumeMark source.Mark
	received   bool // A message has come that is not in the bookmark.
}

// unsafeMessage is a message whose put is not known to be safe.
type unsafeMessage struct {
	id   fingerprint
	mark source.Mark
}

// skip reports whether the agent has the message from before the last stop.
func (h *history) skip(id fingerprint) bool {
	if h.skips[id] == 0 {
		h.received = true
		return false
	}
	h.skips[id]--
	h.skipped = append(h.skipped, id)
	return true
}

func (h *history) notePut(mark source.Mark, ids []fingerprint) {
	for _, id := range ids {
		h.unsafe = append(h.unsafe, unsafeMessage{id, mark})
	}
}

func (h *history) forgetUpTo(safe source.Mark) {
	n := sort.Search(len(h.unsafe), func(i int) bool { return h.unsafe[i].mark > safe })
	h.unsafe = slices.Delete(h.unsafe, 0, n)
}
