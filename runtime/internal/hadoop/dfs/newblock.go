package dfs

import (
	"context"
	"fmt"
)

// maxBlockTries is how many sets of datanodes are tried for one block.
const maxBlockTries = 5

// beginBlock adds a block to a file, on datanodes that work. Each failure excludes a
// datanode, so that the namenode picks others for the next try.
func (c *Client) beginBlock(ctx context.Context, file lease, previous *block) (*pipeline, error) {
	var lastFailure error
	for range maxBlockTries {
		excluded := c.excluded.list()
		located, err := c.addBlock(ctx, file, previous, excluded)

		// A namenode has no class of exception for "too few datanodes".
		noDatanodeLeft := len(excluded) > 0 && isException(err, "IOException")
		if noDatanodeLeft {
			// Those that failed are the only hope: at once if they failed before this
			// call, and otherwise at the caller's next try.
			for _, node := range excluded {
				c.excluded.remove(node)
			}
			if lastFailure != nil {
				return nil, lastFailure
			}
			lastFailure = err
			continue
		}
		if err != nil {
			return nil, err
		}

		opened, err := c.openPipeline(ctx, located)
		if err == nil {
			return opened, nil
		}
		lastFailure = err
		if err := c.abandonBlock(ctx, file, located.block); err != nil {
			return nil, lastFailure
		}
	}
	return nil, lastFailure
}

// openPipeline connects to the first datanode of a new block, which connects to the
// rest. It excludes the datanode that makes it fail.
func (c *Client) openPipeline(ctx context.Context, located locatedBlock) (*pipeline, error) {
	nodes := located.nodes
	if len(nodes) == 0 {
		return nil, errMalformed
	}
	login, err := c.credentialsFor(ctx, nodes[0], located.token)
	if err != nil {
		return nil, err
	}
	conn, response, err := c.startOperation(ctx, nodes[0], login, c.encodeWriteBlock(located))
	if err == nil {
		return &pipeline{client: c, conn: conn, block: located.block, nodes: nodes}, nil
	}

	foundSilent := c.excludeSilent(ctx, nodes, err)
	if foundSilent {
		return nil, fmt.Errorf("datanodes %v: %w", nodes, err)
	}
	bad := findBadNode(nodes, response.firstBadLink)
	c.excluded.add(bad)
	return nil, fmt.Errorf("datanode %v: %w", bad, err)
}

// findBadNode returns the node that the first one blames, or else the first one itself.
func findBadNode(nodes []datanode, blamed string) datanode {
	for _, node := range nodes {
		if blamed == node.ipAddress() || blamed == node.namedAddress() {
			return node
		}
	}
	return nodes[0]
}

// encodeWriteBlock returns the operation with an OpWriteBlockProto.
func (c *Client) encodeWriteBlock(located locatedBlock) []byte {
	const (
		headerField             = 1
		targetsField            = 2
		stageField              = 4
		pipelineSizeField       = 5
		minBytesReceivedField   = 6
		maxBytesReceivedField   = 7
		latestGenerationField   = 8
		checksumField           = 9
		storageTypeField        = 11
		targetStorageTypesField = 12
		storageIDField          = 16
		targetStorageIDsField   = 17

		stageCreate = 6
	)
	// A datanode reserves room by the block's length.
	full := located.block
	full.size = c.settings.blockSize

	request := message{}.
		PutBytes(headerField, operationHeader{block: full, token: located.token, owner: c.owner}.encode()).
		PutUint(stageField, stageCreate).
		PutInt(pipelineSizeField, len(located.nodes)).
		PutUint(minBytesReceivedField, 0).
		PutUint(maxBytesReceivedField, 0).
		PutUint(latestGenerationField, 0).
		PutBytes(checksumField, checksumKind{algorithm: checksumCRC32C, chunkSize: chunkSize}.encode())

	// The targets are the datanodes after the first, which has fields of its own.
	for _, node := range located.nodes[1:] {
		request = request.PutBytes(targetsField, node.encoded)
	}
	for i, storageType := range located.storageTypes {
		if i == 0 {
			request = request.PutUint(storageTypeField, storageType)
		} else {
			request = request.PutUint(targetStorageTypesField, storageType)
		}
	}
	for i, id := range located.storageIDs {
		if i == 0 {
			request = request.PutText(storageIDField, id)
		} else {
			request = request.PutText(targetStorageIDsField, id)
		}
	}
	return encodeOperation(opWriteBlock, request)
}
