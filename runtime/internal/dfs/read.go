package dfs

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

// maxRead is the largest file that ReadFile reads.
const maxRead = 16 << 20

// ReadFile returns all of a small, closed file, such as a schema.
func (c *Client) ReadFile(ctx context.Context, name string) ([]byte, error) {
	reply, err := c.call(ctx, "getBlockLocations", message{}.PutText(1, name).PutUint(2, 0).PutUint(3, maxRead))
	blocks := reply.Bytes(1)
	switch {
	case err != nil:
		return nil, err
	case blocks.Uint(1) > maxRead:
		return nil, fmt.Errorf("it is larger than %d bytes", maxRead)
	case blocks.Uint(3) != 0:
		return nil, errors.New("it is still being written")
	case blocks.Bytes(7) != nil:
		return nil, errors.New("it is erasure-coded, and only replicated files can be read")
	}
	var data []byte
	for _, b := range blocks.All(2) {
		var part []byte
		err := errors.New("no datanode has it")
		for _, node := range located(b).nodes() {
			if part, err = c.readBlock(ctx, located(b), node); err == nil {
				break
			}
		}
		if err != nil {
			return nil, err
		}
		data = append(data, part...)
	}
	if info := blocks.Bytes(6); info != nil {
		secret, err := c.fileStream(ctx, info, 0)
		if err != nil {
			return nil, err
		}
		secret.XORKeyStream(data, data)
	}
	return data, nil
}

func (c *Client) readBlock(ctx context.Context, b located, node datanode) (data []byte, err error) {
	who, err := c.credentials(ctx, b, node)
	if err != nil {
		return nil, err
	}
	size := b.block().Uint(4)
	l, response, err := c.request(ctx, node, who, opRead, b, message{}.PutUint(2, 0).PutUint(3, size))
	if err != nil {
		return nil, fmt.Errorf("datanode %v: %w", node, err)
	}
	defer l.close()
	defer interrupt(ctx, l.conn)()
	checksum := response.Bytes(4).Bytes(1)
	table, chunk := map[uint64]*crc32.Table{1: crc32.IEEETable, 2: castagnoli}[checksum.Uint(1)], int(checksum.Uint(2))
	for uint64(len(data)) < size {
		var lengths [6]byte
		if _, err := io.ReadFull(l.in, lengths[:]); err != nil {
			return nil, err
		}
		headerSize := uint64(binary.BigEndian.Uint16(lengths[4:]))
		packet, err := readSized(l.in, headerSize+uint64(binary.BigEndian.Uint32(lengths[:])-4), nil)
		if err != nil {
			return nil, err
		}
		sums, n := packet[headerSize:], message(packet[:headerSize]).Uint(4)
		if n == 0 || n > uint64(len(sums)) || chunk <= 0 {
			return nil, errMalformed
		}
		body := sums[len(sums)-int(n):]
		for part := range slices.Chunk(body, chunk) {
			if table == nil {
				break
			}
			if len(sums) < 4 || crc32.Checksum(part, table) != binary.BigEndian.Uint32(sums) {
				return nil, fmt.Errorf("datanode %v has a damaged copy", node)
			}
			sums = sums[4:]
		}
		data = append(data, body...)
	}
	return data, nil
}
