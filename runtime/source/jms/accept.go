package jms

import (
	"encoding/binary"
	"reflect"

	"github.com/Azure/go-amqp"

	"github.com/flumec/flumec/runtime/source"
)

// The library accepts one message at a time, each by way of four goroutines. AMQP
// can accept a range in one frame, so this source writes that frame itself. The
// library needs no word of it: under manual credit it keeps nothing of a message.

// deliveryField is where the library keeps a message's delivery-id, which it does not export.
var deliveryField, _ = reflect.TypeFor[amqp.Message]().FieldByName("deliveryID")

func deliveryID(m *amqp.Message) uint32 {
	return uint32(reflect.ValueOf(m).Elem().FieldByIndex(deliveryField.Index).Uint())
}

// span is deliveries with consecutive ids, which are safe once their mark is.
type span struct {
	mark        source.Mark
	first, last uint32
}

// appendSpans starts a new span at a gap, and where the ids wrap round.
func appendSpans(spans []span, mark source.Mark, ids []uint32) []span {
	for i, id := range ids {
		if i > 0 && id == ids[i-1]+1 && id != 0 {
			spans[len(spans)-1].last = id
		} else {
			spans = append(spans, span{mark, id, id})
		}
	}
	return spans
}

// appendAccept appends a disposition frame for the connection's first session.
func (s span) appendAccept(dst []byte) []byte {
	const (
		header     = "\x00\x00\x00\x1e\x02\x00\x00\x00" // 30 bytes in all, on channel 0
		opening    = "\x00\x53\x15\xc0\x11\x05\x41"     // a disposition of five fields, from the receiver
		uintFormat = 0x70
		outcome    = "\x41\x00\x53\x24\x45" // settled, and accepted
	)
	dst = append(dst, header+opening...)
	dst = binary.BigEndian.AppendUint32(append(dst, uintFormat), s.first)
	dst = binary.BigEndian.AppendUint32(append(dst, uintFormat), s.last)
	return append(dst, outcome...)
}
