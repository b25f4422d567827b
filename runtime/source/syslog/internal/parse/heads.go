package parse

import (
	"bytes"
	"encoding/binary"
	"math"
	"sync"

	"github.com/flumec/flumec/runtime/event"
)

// head is all that comes before the body of a message. In heavy traffic many
// messages have the same one, since it holds only a priority, a time and a host.
// They are parsed once, and share their headers.
type head struct {
	text    []byte
	kept    []byte // what keepFields puts before the body
	headers []event.Header
}

// begins reports whether line is this head and a body.
func (h *head) begins(line []byte) bool {
	return len(h.text) > 0 && len(line) > len(h.text) && string(line[:len(h.text)]) == string(h.text)
}

// heads remembers those of one batch.
type heads struct {
	slots [math.MaxUint8 + 1]head
	used  []uint8
}

var headsPool = sync.Pool{New: func() any { return new(heads) }}

// slotOf hashes the start of a line, and the end of what is likely its host. A
// wrong guess costs only time.
func slotOf(line []byte) uint8 {
	const inHost = len("<134>Dec 20 10:00:00 ")
	if len(line) <= inHost {
		return 0
	}
	end := inHost + max(bytes.IndexByte(line[inHost:], ' '), 0)
	const spread = 0x9e3779b97f4a7c15
	return uint8((binary.LittleEndian.Uint64(line)*spread + binary.BigEndian.Uint64(line[end-8:])) * spread >> 56)
}

func (h *heads) claim(slot uint8) *head {
	if h.slots[slot].text == nil {
		h.used = append(h.used, slot)
	}
	return &h.slots[slot]
}

func (h *heads) release() {
	for _, slot := range h.used {
		h.slots[slot] = head{}
	}
	h.used = h.used[:0]
	headsPool.Put(h)
}
