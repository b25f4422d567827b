package dfs

import (
	"fmt"
	"net"
	"time"

	"github.com/flumec/flumec/runtime/internal/budget/scratch"
)

const (
	maxPacketData = 256 << 10
	// maxUnacknowledged is how many packets may be under way before a write waits.
	maxUnacknowledged = 32
)

// pipeline writes one block to its datanodes.
//
// Packets are numbered from 0, and are acknowledged in that order, each once for all
// datanodes. None is kept to be sent again, so after any error the pipeline is useless.
type pipeline struct {
	client *Client
	conn   *datanodeConn // to the first of nodes
	block  block
	nodes  []datanode

	size int64 // the bytes of the block that have been sent
	// partialChunk is the last size%chunkSize of those bytes. A checksum covers a chunk
	// from its start, so the next packet begins with them again.
	partialChunk       []byte
	sent, acknowledged int64 // counts of packets

	// These are kept only so that a packet allocates nothing.
	ack      ack
	ackBytes []byte
	parts    [3][]byte
	buffers  net.Buffers
}

// roomInPacket returns the most that one write may be given.
func (p *pipeline) roomInPacket() int { return maxPacketData - len(p.partialChunk) }

// write sends data as one packet.
func (p *pipeline) write(data []byte) error {
	if err := p.await(p.sent - maxUnacknowledged); err != nil {
		return err
	}
	chunkStart := p.size - int64(len(p.partialChunk))
	if err := p.send(packet{number: p.sent, offset: chunkStart, repeated: p.partialChunk, data: data}); err != nil {
		return err
	}
	p.sent++
	p.size += int64(len(data))

	partial := int(p.size % chunkSize)
	if stillSameChunk := partial > len(data); stillSameChunk {
		p.partialChunk = append(p.partialChunk, data...)
	} else {
		p.partialChunk = append(p.partialChunk[:0], data[len(data)-partial:]...)
	}
	return nil
}

// finish ends the block, and returns once every datanode has all of it.
func (p *pipeline) finish() error {
	if err := p.send(packet{number: p.sent, offset: p.size, last: true}); err != nil {
		return err
	}
	p.sent++
	return p.awaitAll()
}

// heartbeat keeps the datanodes from hanging up.
func (p *pipeline) heartbeat() error {
	// Then the next acknowledgement can only be the heartbeat's.
	if err := p.awaitAll(); err != nil {
		return err
	}
	if err := p.send(packet{number: heartbeatNumber}); err != nil {
		return err
	}
	return p.readAck(heartbeatNumber)
}

func (p *pipeline) close() { p.conn.close() }

// send writes a packet without copying its data.
func (p *pipeline) send(next packet) error {
	head := scratch.Get()
	defer head.Release()
	head.B = next.appendHead(head.B)

	p.parts = [...][]byte{head.B, next.repeated, next.data}
	defer clear(p.parts[:]) // An idle file must not keep the caller's buffer alive.
	p.buffers = p.parts[:]

	if err := p.conn.socket.SetWriteDeadline(time.Now().Add(p.client.timeout)); err != nil {
		return err
	}
	return p.conn.send(&p.buffers)
}

func (p *pipeline) awaitAll() error { return p.await(p.sent) }

// await reads acknowledgements until the first count packets have them.
func (p *pipeline) await(count int64) error {
	for p.acknowledged < count {
		if err := p.readAck(p.acknowledged); err != nil {
			return err
		}
		p.acknowledged++
	}
	return nil
}

// readAck succeeds only if the next acknowledgement is for this packet, and has a success
// from each datanode. On that rests the promise of Flush.
func (p *pipeline) readAck(number int64) (err error) {
	if err := p.conn.socket.SetReadDeadline(time.Now().Add(p.client.timeout)); err != nil {
		return err
	}
	p.ackBytes, err = readDelimited(p.conn.in, p.ackBytes)
	if err != nil {
		return err
	}
	if err := p.ack.decode(p.ackBytes); err != nil {
		return fmt.Errorf("the acknowledgement of packet %d: %w", number, err)
	}

	statuses := p.ack.statuses
	for i := range min(len(statuses), len(p.nodes)) {
		if statuses[i] != statusSuccess {
			p.client.excluded.add(p.nodes[i])
			return fmt.Errorf("%v failed or is restarting, with status %d", p.nodes[i], statuses[i])
		}
	}
	enoughAnswers := len(statuses) == len(p.nodes) || number == heartbeatNumber
	if p.ack.number != number || !enoughAnswers {
		return fmt.Errorf("%d datanodes acknowledged packet %d, when %d was due", len(statuses), p.ack.number, number)
	}
	return nil
}
