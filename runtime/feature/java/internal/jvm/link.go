package jvm

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"

	"github.com/flumec/flumec/runtime/event"
)

const (
	// maxMessage is twice the largest request that a source takes.
	maxMessage = 256 << 20
	// keptBuffer is the largest buffer that a link keeps for its next message.
	keptBuffer = 2 << 20
	sizeLength = 4
)

// The first number of a request.
const (
	requestOpen = iota + 1
	requestCall
	requestClose
)

// The first number of a reply. After Failed comes the reason.
const (
	Done = iota
	Failed
)

// Link is one connection to the JVM.
type Link struct {
	process *process
	conn    net.Conn
	input   *bufio.Reader
	writer  Writer
	reader  Reader
	buffer  []byte
}

// Begin starts a message with its first number.
func (l *Link) Begin(first int) *Writer {
	if cap(l.writer.data) > keptBuffer {
		l.writer.data = nil
	}
	l.writer.data = l.writer.data[:0]
	l.writer.Int(0) // The size goes here.
	l.writer.Int(first)
	return &l.writer
}

// Send sends the message that was begun.
func (l *Link) Send() error {
	data := l.writer.data
	binary.BigEndian.PutUint32(data, uint32(len(data)-sizeLength))
	_, err := l.conn.Write(data)
	return l.process.explain(err)
}

// Receive waits for a message. It lies in the batch's memory, or with no batch lasts
// until the next Receive.
func (l *Link) Receive(into *event.Batch) (*Reader, error) {
	header, err := l.input.Peek(sizeLength)
	if err != nil {
		return nil, l.process.explain(err)
	}
	size := int(binary.BigEndian.Uint32(header))
	if size < 0 || size > maxMessage {
		return nil, fmt.Errorf("a Java class has made %d bytes at once, and the limit is %d", uint(size), maxMessage)
	}
	_, _ = l.input.Discard(sizeLength) // They are in the buffer.

	var data []byte
	if into != nil {
		into.Spare(size)
		data = into.Use(size)
	} else {
		if size > cap(l.buffer) || cap(l.buffer) > keptBuffer {
			l.buffer = make([]byte, size)
		}
		data = l.buffer[:size]
	}
	if _, err := io.ReadFull(l.input, data); err != nil {
		return nil, l.process.explain(err)
	}
	l.reader.data = data
	l.reader.malformed = false
	return &l.reader, nil
}

// Close ends the conversation, and a Receive that waits.
func (l *Link) Close() { _ = l.conn.Close() } // All that matters has been answered.
