package dfs

import (
	"context"
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

const (
	// maxRead is the largest file that ReadFile reads.
	maxRead = 16 << 20
	// readPiece is how much of a block is asked for at once. It is whole chunks.
	readPiece = 1 << 20
)

// ReadFile returns all of a small, closed file, such as a schema.
func (c *Client) ReadFile(ctx context.Context, name string) ([]byte, error) {
	blocks, err := c.locate(ctx, name, maxRead)
	if err != nil {
		return nil, err
	}
	if blocks.Uint(1) > maxRead {
		return nil, fmt.Errorf("it is larger than %d bytes", maxRead)
	}
	var data []byte
	err = c.read(ctx, blocks, blocks.Uint(1), func(piece []byte) error {
		data = append(data, piece...)
		return nil
	})
	return data, err
}

// CopyStart is that of filesystem.Copier.
func (c *Client) CopyStart(ctx context.Context, from, to string, size int64, trailer string) error {
	blocks, err := c.locate(ctx, from, uint64(size))
	if err != nil {
		return err
	}
	if err := c.Remove(ctx, to); err != nil {
		return err
	}
	w, err := c.Create(ctx, to)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := c.read(ctx, blocks, uint64(size), func(piece []byte) error { return w.Write(ctx, piece) }); err != nil {
		return err
	}
	if err := w.Write(ctx, []byte(trailer)); err != nil {
		return err
	}
	return w.Close(ctx)
}

// locate returns the LocatedBlocksProto of the start of a closed file.
func (c *Client) locate(ctx context.Context, name string, size uint64) (message, error) {
	reply, err := c.call(ctx, "getBlockLocations", message{}.PutText(1, name).PutUint(2, 0).PutUint(3, size))
	blocks := reply.Bytes(1)
	switch {
	case err != nil:
		return nil, err
	case blocks.Uint(3) != 0:
		return nil, errors.New("it is still being written")
	case blocks.Bytes(7) != nil:
		return nil, errors.New("it is erasure-coded, and only replicated files can be read")
	}
	return blocks, nil
}

// read hands the first size bytes of a file to use, piece by piece.
func (c *Client) read(ctx context.Context, blocks message, size uint64, use func(piece []byte) error) (err error) {
	var secret cipher.Stream
	if info := blocks.Bytes(6); info != nil {
		secret, err = c.fileStream(ctx, info, 0)
		if err != nil {
			return err
		}
	}
	for _, b := range blocks.All(2) {
		wanted := min(size, located(b).block().Uint(4))
		size -= wanted
		for offset := uint64(0); offset < wanted; offset += readPiece {
			piece, err := c.readReplica(ctx, located(b), offset, min(readPiece, wanted-offset))
			if err != nil {
				return err
			}
			if secret != nil {
				secret.XORKeyStream(piece, piece)
			}
			if err := use(piece); err != nil {
				return err
			}
		}
	}
	if size > 0 {
		return fmt.Errorf("its blocks lack %d bytes", size)
	}
	return nil
}

// readReplica reads from the first datanode that has a sound copy.
func (c *Client) readReplica(ctx context.Context, b located, offset, size uint64) (data []byte, err error) {
	err = errors.New("no datanode has it")
	for _, node := range b.nodes() {
		data, err = c.readBlock(ctx, b, node, offset, size)
		if err == nil {
			break
		}
	}
	return data, err
}

func (c *Client) readBlock(ctx context.Context, b located, node datanode, offset, size uint64) (data []byte, err error) {
	who, err := c.credentials(ctx, b, node)
	if err != nil {
		return nil, err
	}
	l, response, err := c.request(ctx, node, who, opRead, b, message{}.PutUint(2, offset).PutUint(3, size))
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
	return data[:size], nil // The datanode sends whole chunks.
}
