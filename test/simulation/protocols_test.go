//go:build linux

package simulation

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net/http"
)

// protocol is the server's side of one connection from a sink.
type protocol interface {
	// read returns the bodies of the next request's events.
	read(*bufio.Reader) ([][]byte, error)
	// answer returns the reply to that request.
	answer(ok bool) []byte
}

type httpProtocol struct{}

func (httpProtocol) read(r *bufio.Reader) ([][]byte, error) {
	request, err := http.ReadRequest(r)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(request.Body)
	return [][]byte{body}, err
}

func (httpProtocol) answer(ok bool) []byte {
	if ok {
		return []byte("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
	}
	return []byte("HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n")
}

// avroProtocol is as much of Avro RPC as the avro sink uses. It shares no code with
// the agent's, and lets the server decide the fate of each request.
type avroProtocol struct {
	serial  uint32 // of the last request
	greeted bool   // the handshake has been answered
}

// avroHeader begins a message. Each of its frames is a length and that many bytes.
type avroHeader struct{ Serial, Frames uint32 }

func (p *avroProtocol) read(r *bufio.Reader) ([][]byte, error) {
	var header avroHeader
	if err := binary.Read(r, binary.BigEndian, &header); err != nil {
		return nil, err
	}
	p.serial = header.Serial
	var message avroMessage
	for range header.Frames {
		var length uint32
		if err := binary.Read(r, binary.BigEndian, &length); err != nil {
			return nil, err
		}
		if _, err := io.CopyN(&message.Buffer, r, int64(length)); err != nil {
			return nil, err
		}
	}
	if !p.greeted {
		message.skipHandshake()
	}
	message.skipMap() // the call's metadata
	var bodies [][]byte
	readEvent := func() {
		message.skipMap() // its headers
		bodies = append(bodies, message.bytes())
	}
	switch string(message.bytes()) {
	case "append":
		readEvent()
	case "appendBatch":
		message.each(readEvent)
	}
	return bodies, message.err
}

func (p *avroProtocol) answer(ok bool) []byte {
	const bothMatch, null, emptyMap, noError, statusOK, statusFailed = 0, 0, 0, 0, 0, 2
	var reply []byte
	if !p.greeted {
		reply = append(reply, bothMatch, null, null, null)
		p.greeted = true
	}
	status := byte(statusFailed)
	if ok {
		status = statusOK
	}
	reply = append(reply, emptyMap, noError, status)

	framed := binary.BigEndian.AppendUint32(nil, p.serial)
	framed = binary.BigEndian.AppendUint32(framed, 1)
	framed = binary.BigEndian.AppendUint32(framed, uint32(len(reply)))
	return append(framed, reply...)
}

// avroMessage decodes Avro's binary encoding, and remembers a failure.
type avroMessage struct {
	bytes.Buffer
	err error
}

func (m *avroMessage) long() int {
	n, err := binary.ReadVarint(m)
	if err != nil {
		m.err = err
		return 0
	}
	return int(n)
}

func (m *avroMessage) bytes() []byte { return m.Next(max(m.long(), 0)) }

// each calls readItem for every item of an array or a map.
func (m *avroMessage) each(readItem func()) {
	for count := m.long(); count > 0; count = m.long() {
		for range count {
			readItem()
		}
	}
}

func (m *avroMessage) skipMap() {
	m.each(func() {
		m.bytes()
		m.bytes()
	})
}

func (m *avroMessage) skipHandshake() {
	const hashSize, null = 16, 0
	m.Next(hashSize)
	clientProtocol := m.long()
	if clientProtocol != null {
		m.bytes()
	}
	m.Next(hashSize)
	metadata := m.long()
	if metadata != null {
		m.skipMap()
	}
}
