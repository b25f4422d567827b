package dfstest

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"
	"slices"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

const chunkSize = 512

// Health is how a datanode behaves.
type Health int

// The states of a datanode.
const (
	Healthy    Health = iota
	Dead              // It hangs up on every request.
	Tearing           // It stores half of the next packet, hangs up, and is then healthy.
	Corrupting        // It changes a byte of what it reads.
)

// Datanode answers for the whole of a pipeline that it leads.
type Datanode struct {
	cluster *Cluster
	address *net.TCPAddr
	health  Health
}

// Set changes how the datanode behaves.
func (d *Datanode) Set(h Health) {
	d.cluster.mu.Lock()
	defer d.cluster.mu.Unlock()
	d.health = h
}

func (d *Datanode) is(h Health) bool {
	d.cluster.mu.Lock()
	defer d.cluster.mu.Unlock()
	return d.health == h
}

func (d *Datanode) serve(conn net.Conn) {
	const opWrite = 80
	in := bufio.NewReader(conn)
	var versionAndOp [3]byte
	if _, err := io.ReadFull(in, versionAndOp[:]); err != nil || d.is(Dead) {
		return
	}
	size, err := binary.ReadUvarint(in)
	if err != nil {
		return
	}
	request := make(message, size)
	if _, err := io.ReadFull(in, request); err != nil {
		return
	}
	block := request.Bytes(1).Bytes(1).Bytes(1).Uint(2)
	if versionAndOp[2] == opWrite {
		d.write(conn, in, block, request)
	} else {
		d.read(conn, block, request.Uint(2), request.Uint(3))
	}
}

func send(conn net.Conn, m message) { _, _ = conn.Write(protobuf.Delimit(nil, m)) } // The next read fails too.

func checksums(data []byte) (sums []byte) {
	for chunk := range slices.Chunk(data, chunkSize) {
		sums = binary.BigEndian.AppendUint32(sums, crc32.Checksum(chunk, crc32.MakeTable(crc32.Castagnoli)))
	}
	return sums
}

func (d *Datanode) write(conn net.Conn, in io.Reader, block uint64, request message) {
	const success, failure = 0, 1
	pipeline := []*Datanode{d}
	for _, target := range request.All(2) {
		i := slices.IndexFunc(d.cluster.Datanodes, func(n *Datanode) bool { return uint64(n.address.Port) == target.Bytes(1).Uint(4) })
		pipeline = append(pipeline, d.cluster.Datanodes[i])
	}
	if i := slices.IndexFunc(pipeline, func(n *Datanode) bool { return n.is(Dead) }); i >= 0 {
		send(conn, message{}.PutUint(1, failure).PutText(2, pipeline[i].address.String()))
		return
	}
	send(conn, message{}.PutUint(1, success))
	for {
		var lengths struct {
			Payload uint32
			Header  uint16
		}
		if binary.Read(in, binary.BigEndian, &lengths) != nil {
			return
		}
		packet := make([]byte, int(lengths.Header)+int(lengths.Payload)-4)
		if _, err := io.ReadFull(in, packet); err != nil {
			return
		}
		header := message(packet[:lengths.Header])
		dataAt := len(packet) - int(header.Uint(4))
		if !slices.Equal(packet[lengths.Header:dataAt], checksums(packet[dataAt:])) {
			d.cluster.t.Error("a packet has wrong checksums")
		}
		if !d.store(block, header.Uint(1), packet[dataAt:]) {
			return
		}
		ack := message{}.PutSigned(1, int64(header.Uint(2)))
		for _, node := range pipeline {
			if node.is(Dead) {
				ack = ack.PutUint(2, failure)
			} else {
				ack = ack.PutUint(2, success)
			}
		}
		send(conn, ack)
	}
}

// store reports whether it took all of the data.
func (d *Datanode) store(block, offset uint64, data []byte) bool {
	c := d.cluster
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(data) == 0 {
		return true
	}
	// A packet begins with the last chunk again, if that was not full.
	fresh := data[uint64(len(c.blocks[block]))-offset:]
	torn := d.health == Tearing
	if torn {
		d.health = Healthy
		fresh = fresh[:len(fresh)/2]
	}
	c.blocks[block] = append(c.blocks[block], fresh...)
	return !torn
}

func (d *Datanode) read(conn net.Conn, block, offset, size uint64) {
	const crc32c = 2
	d.cluster.mu.Lock()
	stored := d.cluster.blocks[block]
	// A datanode sends whole chunks.
	end := min((offset+size+chunkSize-1)/chunkSize*chunkSize, uint64(len(stored)))
	data := slices.Clone(stored[offset:end])
	d.cluster.mu.Unlock()

	sums := checksums(data)
	if d.is(Corrupting) {
		data[0]++
	}
	send(conn, message{}.PutUint(1, 0).PutBytes(4, message{}.PutBytes(1, message{}.PutUint(1, crc32c).PutUint(2, chunkSize))))
	header := message{}.PutFixed64(1, offset).PutFixed32(4, uint32(len(data)))
	lengths := binary.BigEndian.AppendUint32(nil, uint32(4+len(sums)+len(data)))
	lengths = binary.BigEndian.AppendUint16(lengths, uint16(len(header)))
	_, _ = conn.Write(slices.Concat(lengths, header, sums, data)) // The client reports a failure.
}
