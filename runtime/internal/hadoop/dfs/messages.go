package dfs

import (
	"io/fs"
	"net"
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// These are the messages that namenodes give out. Each type has only the fields that
// this client uses. One that must be passed on to another server is also kept as it came.

type (
	message = protobuf.Message
	fields  = protobuf.Fields
)

// aesCTR is the CipherSuiteProto of AES/CTR/NoPadding.
const aesCTR = 2

// encodePermission returns an FsPermissionProto.
func encodePermission(mode fs.FileMode) message {
	const modeField = 1
	return message{}.PutUint(modeField, uint64(mode))
}

// fileStatus is an HdfsFileStatusProto.
type fileStatus struct {
	id         uint64 // the inode's number
	isFile     bool
	size       int64 // of an open file, only as far as the namenode has been told
	blockSize  int64
	encryption *fileEncryption // nil outside an encryption zone
}

func decodeFileStatus(f fields) fileStatus {
	const (
		typeField       = 1
		lengthField     = 3
		blockSizeField  = 11
		fileIDField     = 13
		encryptionField = 15

		typeFile = 2
	)
	status := fileStatus{
		id:        f.Uint(fileIDField),
		isFile:    f.Uint(typeField) == typeFile,
		size:      int64(f.Uint(lengthField)),
		blockSize: int64(f.Uint(blockSizeField)),
	}
	if f.Has(encryptionField) {
		status.encryption = decodeFileEncryption(f.Message(encryptionField))
	}
	return status
}

// fileEncryption is a FileEncryptionInfoProto.
type fileEncryption struct {
	suite        uint64
	encryptedKey []byte // the file's own, which only the key server can decrypt
	iv           []byte
	// These name the zone's key.
	keyName, keyVersion string
}

func decodeFileEncryption(f fields) *fileEncryption {
	const (
		suiteField      = 1
		keyField        = 3
		ivField         = 4
		keyNameField    = 5
		keyVersionField = 6
	)
	return &fileEncryption{
		suite:        f.Uint(suiteField),
		encryptedKey: f.Bytes(keyField),
		iv:           f.Bytes(ivField),
		keyName:      f.Text(keyNameField),
		keyVersion:   f.Text(keyVersionField),
	}
}

// block is an ExtendedBlockProto.
type block struct {
	pool       string
	id         uint64
	generation uint64
	size       int64
}

const (
	blockPoolField       = 1
	blockIDField         = 2
	blockGenerationField = 3
	blockLengthField     = 4
)

func decodeBlock(f fields) block {
	return block{
		pool:       f.Text(blockPoolField),
		id:         f.Uint(blockIDField),
		generation: f.Uint(blockGenerationField),
		size:       int64(f.Uint(blockLengthField)),
	}
}

func (b block) encode() message {
	return message{}.
		PutText(blockPoolField, b.pool).
		PutUint(blockIDField, b.id).
		PutUint(blockGenerationField, b.generation).
		PutUint(blockLengthField, uint64(b.size))
}

// locatedBlock is a LocatedBlockProto: a block, its datanodes, and the right to use it.
type locatedBlock struct {
	block block
	token blockToken
	nodes []datanode
	// These say which of its disks each node is to use.
	storageTypes []uint64
	storageIDs   []string
}

func decodeLocatedBlock(f fields) locatedBlock {
	const (
		blockField        = 1
		nodesField        = 3
		tokenField        = 5
		storageTypesField = 7
		storageIDsField   = 8
	)
	located := locatedBlock{
		block:        decodeBlock(f.Message(blockField)),
		token:        decodeBlockToken(f.Message(tokenField)),
		storageTypes: f.Uints(storageTypesField),
		storageIDs:   f.Texts(storageIDsField),
	}
	for node := range f.Messages(nodesField) {
		located.nodes = append(located.nodes, decodeDatanode(node))
	}
	return located
}

// locatedFile is a LocatedBlocksProto.
type locatedFile struct {
	size         int64
	blocks       []locatedBlock
	open         bool
	erasureCoded bool
	encryption   *fileEncryption // nil outside an encryption zone
}

func decodeLocatedFile(f fields) locatedFile {
	const (
		lengthField            = 1
		blocksField            = 2
		underConstructionField = 3
		encryptionField        = 6
		erasurePolicyField     = 7
	)
	file := locatedFile{
		size:         int64(f.Uint(lengthField)),
		open:         f.Bool(underConstructionField),
		erasureCoded: f.Has(erasurePolicyField),
	}
	for located := range f.Messages(blocksField) {
		file.blocks = append(file.blocks, decodeLocatedBlock(located))
	}
	if f.Has(encryptionField) {
		file.encryption = decodeFileEncryption(f.Message(encryptionField))
	}
	return file
}

// blockToken is a TokenProto. Its identifier is empty in a cluster that checks no tokens.
type blockToken struct {
	identifier, password []byte
	encoded              message
}

func decodeBlockToken(f fields) blockToken {
	const (
		identifierField = 1
		passwordField   = 2
	)
	return blockToken{identifier: f.Bytes(identifierField), password: f.Bytes(passwordField), encoded: f.Encoded()}
}

// datanode is a DatanodeInfoProto.
type datanode struct {
	ip, hostname string
	port         uint64
	encoded      message
}

func decodeDatanode(f fields) datanode {
	const idField = 1
	const ( // of a DatanodeIDProto
		ipField           = 1
		hostnameField     = 2
		transferPortField = 4
	)
	id := f.Message(idField)
	return datanode{
		ip:       id.Text(ipField),
		hostname: id.Text(hostnameField),
		port:     id.Uint(transferPortField),
		encoded:  f.Encoded(),
	}
}

func (d datanode) ipAddress() string { return net.JoinHostPort(d.ip, strconv.FormatUint(d.port, 10)) }

func (d datanode) namedAddress() string { return d.hostname + ":" + strconv.FormatUint(d.port, 10) }

func (d datanode) String() string { return d.ipAddress() }

// serverDefaults is an FsServerDefaultsProto. A restart of the namenode may change it.
type serverDefaults struct {
	encryptsTransfers bool
	keyServerURL      string

	expiry time.Time // is this client's own
}

func decodeServerDefaults(f fields) serverDefaults {
	const (
		encryptTransferField = 6
		keyProviderField     = 9
	)
	return serverDefaults{encryptsTransfers: f.Bool(encryptTransferField), keyServerURL: f.Text(keyProviderField)}
}

// transferKey is a DataEncryptionKeyProto, the login to datanodes under dfs.encrypt.data.transfer.
type transferKey struct {
	id            int32
	pool          string
	nonce, secret []byte
	expiry        time.Time
	cipher        string // empty if the namenode has no wish
}

func decodeTransferKey(f fields) transferKey {
	const (
		idField        = 1
		poolField      = 2
		nonceField     = 3
		keyField       = 4
		expiryField    = 5
		algorithmField = 6
	)
	return transferKey{
		id:     int32(f.Uint(idField)),
		pool:   f.Text(poolField),
		nonce:  f.Bytes(nonceField),
		secret: f.Bytes(keyField),
		expiry: time.UnixMilli(int64(f.Uint(expiryField))),
		cipher: f.Text(algorithmField),
	}
}
