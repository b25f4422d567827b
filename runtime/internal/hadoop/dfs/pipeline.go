package dfs

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/internal/budget/scratch"
)

const (
	chunkSize  = 512 // the bytes under one checksum
	packetSize = 256 << 10
	maxUnacked = 32 // packets

	heartbeatNumber = -1
	setupTries      = 5
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// pipeline writes one block to its datanodes.
type pipeline struct {
	*link
	client *Client
	block  message // an ExtendedBlockProto
	nodes  []datanode

	size        int64
	tail        []byte // the last chunk, if it is not full: the next packet begins with it again
	sent, acked int64  // packets
	ack         []byte
	parts       [3][]byte
	buffers     net.Buffers
}

// sized returns an ExtendedBlockProto with another length.
func sized(block message, size int64) message {
	return message{}.PutBytes(1, block.Bytes(1)).PutUint(2, block.Uint(2)).PutUint(3, block.Uint(3)).PutUint(4, uint64(size))
}

// addBlock begins the file's next block, on datanodes that work.
func (w *Writer) addBlock(ctx context.Context) (*pipeline, error) {
	c := w.client
	var cause error
	for range setupTries {
		request := message{}.PutText(1, w.path).PutText(2, c.name).PutUint(5, w.id)
		if w.previous != nil {
			request = request.PutBytes(3, w.previous)
		}
		excluded := c.excluded.list()
		for _, node := range excluded {
			request = request.PutBytes(4, node)
		}
		reply, err := c.call(ctx, "addBlock", request)
		if remote, ok := errors.AsType[*Error](err); ok && remote.Class == "IOException" && excluded != nil {
			// No datanode is left, so those that failed are the only hope.
			for _, node := range excluded {
				c.excluded.forget(node)
			}
			if cause != nil {
				break
			}
			cause = err
			continue
		} else if err != nil {
			return nil, err
		}
		b := located(reply.Bytes(1))
		p, err := c.openPipeline(ctx, b)
		if err == nil {
			return p, nil
		}
		cause = err
		if _, err := c.call(ctx, "abandonBlock", message{}.PutBytes(1, b.block()).PutText(2, w.path).PutText(3, c.name).PutUint(4, w.id)); err != nil {
			break
		}
	}
	return nil, cause
}

// openPipeline excludes the datanode that makes it fail.
func (c *Client) openPipeline(ctx context.Context, b located) (*pipeline, error) {
	const setupCreate, crc32c = 6, 2
	nodes := b.nodes()
	if len(nodes) == 0 {
		return nil, errMalformed
	}
	who, err := c.credentials(ctx, b, nodes[0])
	if err != nil {
		return nil, err
	}
	op := message{}.PutUint(4, setupCreate).PutUint(5, uint64(len(nodes))).PutUint(6, 0).PutUint(7, 0).PutUint(8, 0).
		PutBytes(9, message{}.PutUint(1, crc32c).PutUint(2, chunkSize))
	for _, node := range nodes[1:] {
		op = op.PutBytes(2, node)
	}
	// The first datanode's kind and id of storage have fields of their own.
	field := 11
	for kind := range message(b).All(7) {
		op, field = op.PutUint(field, kind), 12
	}
	field = 16
	for _, id := range message(b).All(8) {
		op, field = op.PutBytes(field, id), 17
	}
	// A datanode reserves room by the block's length.
	whole := located(message{}.PutBytes(1, sized(b.block(), c.blockSize)).PutBytes(5, b.token()))
	l, response, err := c.request(ctx, nodes[0], who, opWrite, whole, op)
	if err == nil {
		return &pipeline{link: l, client: c, block: b.block(), nodes: nodes}, nil
	}
	if c.excludeSilent(ctx, nodes, err) {
		return nil, fmt.Errorf("datanodes %v: %w", nodes, err)
	}
	bad := nodes[max(slices.IndexFunc(nodes, func(d datanode) bool {
		return response.Text(2) == d.address(false) || response.Text(2) == d.address(true)
	}), 0)]
	c.excluded.add(bad)
	return nil, fmt.Errorf("datanode %v: %w", bad, err)
}

// write sends as much of data as fits a packet and the block.
func (p *pipeline) write(data []byte, blockSize int64) (int, error) {
	data = data[:min(int64(len(data)), int64(packetSize-len(p.tail)), blockSize-p.size)]
	if err := p.await(p.sent - maxUnacked); err != nil {
		return 0, err
	}
	if err := p.packet(p.sent, p.size-int64(len(p.tail)), p.tail, data, false); err != nil {
		return 0, err
	}
	p.sent++
	p.size += int64(len(data))
	if partial := int(p.size % chunkSize); partial > len(data) {
		p.tail = append(p.tail, data...)
	} else {
		p.tail = append(p.tail[:0], data[len(data)-partial:]...)
	}
	return len(data), nil
}

// packet sends the bytes of tail and data, which begin a chunk at offset.
func (p *pipeline) packet(number, offset int64, tail, data []byte, last bool) error {
	buffer := scratch.Get()
	defer buffer.Release()
	size, flag := len(tail)+len(data), uint64(0)
	if last {
		flag = 1
	}
	head := message(append(buffer.B, 0, 0, 0, 0, 0, 0))
	head = head.PutFixed64(1, uint64(offset))
	head = head.PutFixed64(2, uint64(number))
	head = head.PutUint(3, flag).PutFixed32(4, uint32(size))
	sums := len(head)
	for rest, begun := data, tail; len(rest) > 0; begun = nil {
		n := min(len(rest), chunkSize-len(begun))
		var sum uint32
		if len(begun) > 0 {
			sum = crc32.Checksum(begun, castagnoli)
		}
		head, rest = binary.BigEndian.AppendUint32(head, crc32.Update(sum, castagnoli, rest[:n])), rest[n:]
	}
	binary.BigEndian.PutUint32(head, uint32(4+len(head)-sums+size))
	binary.BigEndian.PutUint16(head[4:], uint16(sums-6))
	buffer.B = head

	p.parts = [...][]byte{head, tail, data}
	defer clear(p.parts[:])
	p.buffers = p.parts[:]
	return cmp.Or(p.conn.SetWriteDeadline(time.Now().Add(p.client.timeout)), p.send(&p.buffers))
}

// await reads acknowledgements until the first n packets have them.
func (p *pipeline) await(n int64) error {
	for ; p.acked < n; p.acked++ {
		if err := p.readAck(p.acked); err != nil {
			return err
		}
	}
	return nil
}

func (p *pipeline) readAck(number int64) (err error) {
	if err = p.conn.SetReadDeadline(time.Now().Add(p.client.timeout)); err != nil {
		return err
	}
	if p.ack, err = readDelimited(p.in, p.ack); err != nil {
		return err
	}
	replies := 0
	for status := range message(p.ack).All(2) {
		if status != 0 && replies < len(p.nodes) {
			p.client.excluded.add(p.nodes[replies])
			return fmt.Errorf("%v failed or is restarting, with status %d", p.nodes[replies], status)
		}
		replies++
	}
	zigzag := message(p.ack).Uint(1)
	if got := int64(zigzag>>1) ^ -int64(zigzag&1); got != number || replies != len(p.nodes) && number != heartbeatNumber {
		return fmt.Errorf("%d datanodes acknowledged packet %d, when %d was due", replies, got, number)
	}
	return nil
}

// beat keeps the datanodes from hanging up.
func (p *pipeline) beat() error {
	if err := p.await(p.sent); err != nil {
		return err
	}
	if err := p.packet(heartbeatNumber, 0, nil, nil, false); err != nil {
		return err
	}
	return p.readAck(heartbeatNumber)
}

// finish ends the block.
func (p *pipeline) finish() error {
	if err := p.packet(p.sent, p.size, nil, nil, true); err != nil {
		return err
	}
	p.sent++
	return p.await(p.sent)
}
