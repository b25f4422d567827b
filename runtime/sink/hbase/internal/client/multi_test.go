package client

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

func TestNoRowCountsAsStoredOnADamagedReply(t *testing.T) {
	const regionField, rowField, indexField, unusedField = 1, 1, 1, 9
	stored := func(i int) message { return message{}.PutInt(indexField, i) }
	for name, c := range map[string]struct {
		second message
		want   error
	}{
		"sound":   {stored(1), nil},
		"damaged": {stored(1).PutHead(unusedField, 5), protobuf.ErrDamaged},
	} {
		reply := message{}.PutBytes(regionField, message{}.PutBytes(rowField, stored(0)).PutBytes(rowField, c.second))
		const callID = 1
		frame := protobuf.Delimit(protobuf.Delimit(nil, message{}.PutUint(callID, 1)), reply)
		socket, other := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, other) }()
		go func() { _, _ = other.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)) }()

		table := New(Options{Family: "f", Timeout: time.Minute})
		server := table.conn("a pipe")
		server.socket, server.used = socket, time.Now()
		table.regions = []*region{{server: server}}
		rows := []Row{{Key: []byte("a")}, {Key: []byte("b")}}
		err := table.Send(t.Context(), rows)
		table.Close()
		if err != nil || !errors.Is(rows[0].Err, c.want) || !errors.Is(rows[1].Err, c.want) {
			t.Errorf("%s: %v, and the rows have %v and %v", name, err, rows[0].Err, rows[1].Err)
		}
	}
}
