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
	Garbling          // It ends each acknowledgement within a field.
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
	decode(d.cluster.t, request, func(f fields) bool {
		block := f.Message(operationHeader).Message(operationHeaderBase).Message(baseHeaderBlock).Uint(blockID)
		if versionAndOp[2] == opWrite {
			d.write(conn, in, block, f)
		} else {
			d.read(conn, block, f.Uint(readOffset), f.Uint(readLength))
		}
		return true
	})
}

func send(conn net.Conn, m message) { _, _ = conn.Write(protobuf.Delimit(nil, m)) } // The next read fails too.

func checksums(data []byte) (sums []byte) {
	for chunk := range slices.Chunk(data, chunkSize) {
		sums = binary.BigEndian.AppendUint32(sums, crc32.Checksum(chunk, crc32.MakeTable(crc32.Castagnoli)))
	}
	return sums
}

type packetHeader struct{ offset, number, dataLength int64 }

func (d *Datanode) write(conn net.Conn, in io.Reader, block uint64, request fields) {
	pipeline := []*Datanode{d}
	for target := range request.Messages(writeTargets) {
		i := slices.IndexFunc(d.cluster.Datanodes, func(n *Datanode) bool { return n.address.Port == portOf(target) })
		pipeline = append(pipeline, d.cluster.Datanodes[i])
	}
	if i := slices.IndexFunc(pipeline, func(n *Datanode) bool { return n.is(Dead) }); i >= 0 {
		send(conn, message{}.PutUint(responseStatus, failure).PutText(responseFirstBadLink, pipeline[i].address.String()))
		return
	}
	send(conn, message{}.PutUint(responseStatus, success))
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
		header := decode(d.cluster.t, packet[:lengths.Header], func(f fields) packetHeader {
			return packetHeader{offset: f.Fixed(packetOffset), number: f.Fixed(packetNumber), dataLength: f.Fixed(packetDataLength)}
		})
		dataAt := len(packet) - int(header.dataLength)
		if !slices.Equal(packet[lengths.Header:dataAt], checksums(packet[dataAt:])) {
			d.cluster.t.Error("a packet has wrong checksums")
		}
		if !d.store(block, uint64(header.offset), packet[dataAt:]) {
			return
		}
		ack := message{}.PutSigned(ackNumber, header.number)
		for _, node := range pipeline {
			if node.is(Dead) {
				ack = ack.PutUint(ackStatus, failure)
			} else {
				ack = ack.PutUint(ackStatus, success)
			}
		}
		if d.is(Garbling) {
			ack = garble(ack)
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
	checksum := message{}.PutUint(checksumAlgorithm, crc32c).PutUint(checksumChunkSize, chunkSize)
	readInfo := message{}.PutBytes(readInfoChecksum, checksum)
	send(conn, message{}.PutUint(responseStatus, success).PutBytes(responseReadInfo, readInfo))
	header := message{}.PutFixed64(packetOffset, offset).PutFixed32(packetDataLength, uint32(len(data)))
	lengths := binary.BigEndian.AppendUint32(nil, uint32(4+len(sums)+len(data)))
	lengths = binary.BigEndian.AppendUint16(lengths, uint16(len(header)))
	_, _ = conn.Write(slices.Concat(lengths, header, sums, data)) // The client reports a failure.
}
