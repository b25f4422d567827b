package dfs

import (
	"context"
	"errors"
	"fmt"
)

const (
	// maxRead is the largest file that ReadFile reads.
	maxRead = 16 << 20
	// readPiece is how much of a block is asked for at once. It is whole chunks, so
	// that a datanode's answer begins exactly where it is asked to.
	readPiece = 1 << 20
)

// ReadFile returns all of a small, closed file, such as a schema.
func (c *Client) ReadFile(ctx context.Context, name string) ([]byte, error) {
	file, err := c.locate(ctx, name, maxRead)
	if err != nil {
		return nil, err
	}
	if file.size > maxRead {
		return nil, fmt.Errorf("it is larger than %d bytes", maxRead)
	}
	var data []byte
	err = c.read(ctx, file, file.size, func(piece []byte) error {
		data = append(data, piece...)
		return nil
	})
	return data, err
}

// CopyStart implements filesystem.Copier.
func (c *Client) CopyStart(ctx context.Context, from, to string, size int64, trailer string) error {
	original, err := c.locate(ctx, from, size)
	if err != nil {
		return err
	}
	// An earlier try may have left part of a copy.
	if err := c.Remove(ctx, to); err != nil {
		return err
	}
	w, err := c.Create(ctx, to)
	if err != nil {
		return err
	}
	defer w.Abort()

	err = c.read(ctx, original, size, func(piece []byte) error { return w.Write(ctx, piece) })
	if err != nil {
		return err
	}
	if err := w.Write(ctx, []byte(trailer)); err != nil {
		return err
	}
	return w.Close(ctx)
}

// locate finds the first size bytes of a file, and fails if this client cannot read it.
func (c *Client) locate(ctx context.Context, name string, size int64) (locatedFile, error) {
	file, err := c.getBlockLocations(ctx, name, size)
	switch {
	case err != nil:
		return locatedFile{}, err
	case file.open:
		return locatedFile{}, errors.New("it is still being written")
	case file.erasureCoded:
		return locatedFile{}, errors.New("it is erasure-coded, and only replicated files can be read")
	}
	return file, nil
}

// read hands the first size bytes of a file to use, piece by piece and in clear.
func (c *Client) read(ctx context.Context, file locatedFile, size int64, use func(piece []byte) error) error {
	keyStream, err := c.fileKeyStream(ctx, file.encryption, 0)
	if err != nil {
		return err
	}
	left := size
	for _, located := range file.blocks {
		wanted := min(left, located.block.size)
		for offset := int64(0); offset < wanted; offset += readPiece {
			piece, err := c.readFromAny(ctx, located, offset, min(readPiece, wanted-offset))
			if err != nil {
				return err
			}
			if keyStream != nil {
				keyStream.XORKeyStream(piece, piece)
			}
			if err := use(piece); err != nil {
				return err
			}
			left -= int64(len(piece))
		}
	}
	if left != 0 {
		return fmt.Errorf("its blocks lack %d bytes", left)
	}
	return nil
}

// readFromAny reads part of a block from the first datanode that has a sound copy.
func (c *Client) readFromAny(ctx context.Context, located locatedBlock, offset, size int64) ([]byte, error) {
	lastFailure := errors.New("no datanode has it")
	for _, node := range located.nodes {
		data, err := c.readFrom(ctx, node, located, offset, size)
		if err == nil {
			return data, nil
		}
		lastFailure = fmt.Errorf("datanode %v: %w", node, err)
	}
	return nil, lastFailure
}

func (c *Client) readFrom(ctx context.Context, node datanode, located locatedBlock, offset, size int64) ([]byte, error) {
	login, err := c.credentialsFor(ctx, node, located.token)
	if err != nil {
		return nil, err
	}
	conn, response, err := c.startOperation(ctx, node, login, c.encodeReadBlock(located, offset, size))
	if err != nil {
		return nil, err
	}
	defer conn.close()
	stop := closeOnCancel(ctx, conn.socket)
	defer stop()
	if response.checksum.chunkSize <= 0 {
		return nil, errMalformed
	}

	var all []byte
	for int64(len(all)) < size {
		checksums, data, err := readPacket(conn.in)
		if err != nil {
			return nil, err
		}
		if !response.checksum.matches(checksums, data) {
			return nil, errors.New("it has a damaged copy")
		}
		all = append(all, data...)
	}
	return all[:size], nil // The datanode sends whole chunks.
}

// encodeReadBlock returns the operation with an OpReadBlockProto.
func (c *Client) encodeReadBlock(located locatedBlock, offset, size int64) []byte {
	const (
		headerField = 1
		offsetField = 2
		lengthField = 3
	)
	request := message{}.
		PutBytes(headerField, operationHeader{block: located.block, token: located.token, owner: c.owner}.encode()).
		PutUint(offsetField, uint64(offset)).
		PutUint(lengthField, uint64(size))
	return encodeOperation(opReadBlock, request)
}
