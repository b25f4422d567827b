package dfs

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// Each method in this file is the one of the same name in Hadoop's ClientProtocol.
// It codes the request and the reply, and decides nothing.

// The bits of a CreateFlagProto.
const (
	flagCreate    = 0x01
	flagAppend    = 0x04
	flagNewBlock  = 0x20
	flagReplicate = 0x80 // even in a folder with erasure coding
)

// resultField is where most replies have their one value.
const resultField = 1

// ask calls a method, and decodes the reply.
func ask[T any](ctx context.Context, c *Client, method string, request message, decode func(reply fields) T) (T, error) {
	reply, err := c.call(ctx, method, request)
	if err != nil {
		var none T
		return none, err
	}
	result, err := protobuf.Decode(reply, decode)
	if err != nil {
		// The call may well have had its effect.
		return result, fmt.Errorf("%w: the namenode's answer to %s: %w", filesystem.ErrUncertain, method, err)
	}
	return result, nil
}

// askWhether calls a method that answers yes or no.
func (c *Client) askWhether(ctx context.Context, method string, request message) (bool, error) {
	return ask(ctx, c, method, request, func(reply fields) bool { return reply.Bool(resultField) })
}

// tell calls a method whose reply is of no use.
func (c *Client) tell(ctx context.Context, method string, request message) error {
	_, err := c.call(ctx, method, request)
	return err
}

func (c *Client) getServerDefaults(ctx context.Context) (serverDefaults, error) {
	return ask(ctx, c, "getServerDefaults", nil, func(reply fields) serverDefaults {
		return decodeServerDefaults(reply.Message(resultField))
	})
}

func (c *Client) getDataEncryptionKey(ctx context.Context) (transferKey, error) {
	return ask(ctx, c, "getDataEncryptionKey", nil, func(reply fields) transferKey {
		return decodeTransferKey(reply.Message(resultField))
	})
}

// checkAccess fails unless the user may write in a folder.
func (c *Client) checkAccess(ctx context.Context, path string) error {
	const (
		pathField = 1
		modeField = 2

		writeAndExecute = 3
	)
	return c.tell(ctx, "checkAccess", message{}.PutText(pathField, path).PutUint(modeField, writeAndExecute))
}

// getFileInfo returns fs.ErrNotExist if there is no such file or folder.
func (c *Client) getFileInfo(ctx context.Context, path string) (fileStatus, error) {
	const pathField = 1
	var exists bool
	status, err := ask(ctx, c, "getFileInfo", message{}.PutText(pathField, path), func(reply fields) fileStatus {
		exists = reply.Has(resultField)
		return decodeFileStatus(reply.Message(resultField))
	})
	if err == nil && !exists {
		return fileStatus{}, fs.ErrNotExist
	}
	return status, err
}

// getBlockLocations lists the blocks that hold the first size bytes of a file.
func (c *Client) getBlockLocations(ctx context.Context, path string, size int64) (locatedFile, error) {
	const (
		pathField   = 1
		offsetField = 2
		lengthField = 3
	)
	request := message{}.PutText(pathField, path).PutUint(offsetField, 0).PutUint(lengthField, uint64(size))
	return ask(ctx, c, "getBlockLocations", request, func(reply fields) locatedFile {
		return decodeLocatedFile(reply.Message(resultField))
	})
}

// create makes a file and its folders, and takes the lease. It replaces nothing.
func (c *Client) create(ctx context.Context, path string) (fileStatus, error) {
	const (
		pathField          = 1
		maskedModeField    = 2
		ownerField         = 3
		flagsField         = 4
		createParentField  = 5
		replicationField   = 6
		blockSizeField     = 7
		cryptoVersionField = 8
		unmaskedModeField  = 9 // counts in a folder with a default ACL

		encryptionZones = 2 // a CryptoProtocolVersionProto
		mode            = 0o666
	)
	request := message{}.
		PutText(pathField, path).
		PutBytes(maskedModeField, encodePermission(mode&^c.settings.umask)).
		PutText(ownerField, c.owner).
		PutUint(flagsField, flagCreate|flagReplicate).
		PutBool(createParentField, true).
		PutUint(replicationField, uint64(c.settings.replication)).
		PutUint(blockSizeField, uint64(c.settings.blockSize)).
		PutUint(cryptoVersionField, encryptionZones).
		PutBytes(unmaskedModeField, encodePermission(mode))
	return ask(ctx, c, "create", request, func(reply fields) fileStatus {
		return decodeFileStatus(reply.Message(resultField))
	})
}

// openedFile is a file on which this client has the lease.
type openedFile struct {
	status    fileStatus
	lastBlock *block // nil unless the namenode names one
}

// append takes the lease on a closed file, which will go on in a new block.
func (c *Client) append(ctx context.Context, path string) (openedFile, error) {
	const (
		pathField  = 1
		ownerField = 2
		flagsField = 3
	)
	const ( // of the reply
		lastBlockField = 1
		statusField    = 2
	)
	request := message{}.PutText(pathField, path).PutText(ownerField, c.owner).PutUint(flagsField, flagAppend|flagNewBlock)
	return ask(ctx, c, "append", request, func(reply fields) openedFile {
		file := openedFile{status: decodeFileStatus(reply.Message(statusField))}
		if reply.Has(lastBlockField) {
			file.lastBlock = new(decodeLocatedBlock(reply.Message(lastBlockField)).block)
		}
		return file
	})
}

// lease names an open file, and who holds it.
type lease struct {
	path   string
	fileID uint64
	owner  string
}

// addBlock tells the final size of the previous block, if there is one, and asks for the next.
func (c *Client) addBlock(ctx context.Context, file lease, previous *block, excluded []datanode) (locatedBlock, error) {
	const (
		pathField     = 1
		ownerField    = 2
		previousField = 3
		excludedField = 4
		fileIDField   = 5
	)
	request := message{}.PutText(pathField, file.path).PutText(ownerField, file.owner).PutUint(fileIDField, file.fileID)
	if previous != nil {
		request = request.PutBytes(previousField, previous.encode())
	}
	for _, node := range excluded {
		request = request.PutBytes(excludedField, node.encoded)
	}
	return ask(ctx, c, "addBlock", request, func(reply fields) locatedBlock {
		return decodeLocatedBlock(reply.Message(resultField))
	})
}

// abandonBlock gives back a block that has no bytes.
func (c *Client) abandonBlock(ctx context.Context, file lease, b block) error {
	const (
		blockField  = 1
		pathField   = 2
		ownerField  = 3
		fileIDField = 4
	)
	request := message{}.
		PutBytes(blockField, b.encode()).
		PutText(pathField, file.path).
		PutText(ownerField, file.owner).
		PutUint(fileIDField, file.fileID)
	return c.tell(ctx, "abandonBlock", request)
}

// complete closes a file. The answer is no until a datanode has reported the last block.
func (c *Client) complete(ctx context.Context, file lease, last *block) (closed bool, err error) {
	const (
		pathField      = 1
		ownerField     = 2
		lastBlockField = 3
		fileIDField    = 4
	)
	request := message{}.PutText(pathField, file.path).PutText(ownerField, file.owner).PutUint(fileIDField, file.fileID)
	if last != nil {
		request = request.PutBytes(lastBlockField, last.encode())
	}
	return c.askWhether(ctx, "complete", request)
}

// renewLease keeps all of this client's open files its own.
func (c *Client) renewLease(ctx context.Context) error {
	const ownerField = 1
	return c.tell(ctx, "renewLease", message{}.PutText(ownerField, c.owner))
}

// recoverLease has the datanodes begin to agree on a file's length, after which it is closed.
func (c *Client) recoverLease(ctx context.Context, path string) error {
	const (
		pathField  = 1
		ownerField = 2
	)
	return c.tell(ctx, "recoverLease", message{}.PutText(pathField, path).PutText(ownerField, c.owner))
}

func (c *Client) isFileClosed(ctx context.Context, path string) (bool, error) {
	const pathField = 1
	return c.askWhether(ctx, "isFileClosed", message{}.PutText(pathField, path))
}

// truncate begins to shorten a file, which is open until that is done.
func (c *Client) truncate(ctx context.Context, path string, size int64) error {
	const (
		pathField   = 1
		lengthField = 2
		ownerField  = 3
	)
	request := message{}.PutText(pathField, path).PutUint(lengthField, uint64(size)).PutText(ownerField, c.owner)
	return c.tell(ctx, "truncate", request)
}

func (c *Client) rename2(ctx context.Context, from, to string) error {
	const (
		fromField      = 1
		toField        = 2
		overwriteField = 3
	)
	return c.tell(ctx, "rename2", message{}.PutText(fromField, from).PutText(toField, to).PutBool(overwriteField, false))
}

func (c *Client) mkdirs(ctx context.Context, path string) error {
	const (
		pathField         = 1
		maskedModeField   = 2
		createParentField = 3
		unmaskedModeField = 4

		mode = 0o777
	)
	request := message{}.
		PutText(pathField, path).
		PutBytes(maskedModeField, encodePermission(mode&^c.settings.umask)).
		PutBool(createParentField, true).
		PutBytes(unmaskedModeField, encodePermission(mode))
	return c.tell(ctx, "mkdirs", request)
}

func (c *Client) delete(ctx context.Context, path string) error {
	const (
		pathField      = 1
		recursiveField = 2
	)
	return c.tell(ctx, "delete", message{}.PutText(pathField, path).PutBool(recursiveField, false))
}
