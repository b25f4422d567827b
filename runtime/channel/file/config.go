// Package file is the channel that survives a power cut.
//
// A put is on the disk before any sender is told so, or any position moves past
// it. A crash may repeat what was being delivered, and loses nothing. Started on
// the folders of Flume's file channel, it delivers that backlog first.
package file

import (
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/flumelog"
	"github.com/flumec/flumec/runtime/internal/store/journal"
)

// Config describes a queue on disk, which survives a crash or a power cut. It
// takes over the backlog of a Flume file channel in the same folders.
//
//flumec:component channel file org.apache.flume.channel.file.FileChannel
//flumec:exact if Storage.FsyncPerTransaction=true
//flumec:stores
//flumec:loses if Storage.FsyncPerTransaction=false -- a power cut loses what came since the last sync
//flumec:ignore checkpointInterval checkpointOnClose useDualCheckpoints compressBackupCheckpoint -- Each commit updates the checkpoint, which has two slots and a copy.
//flumec:ignore use-fast-replay use-log-replay-v1 write-timeout checkpoint-timeout -- A start replays no log.
type Config struct {
	// The most events that the channel holds.
	Capacity int `key:"capacity" default:"1000000" min:"1" flags:"fallback"`
	// The most events in one put or take.
	TransactionCapacity int `key:"transactionCapacity" default:"10000" min:"1" atmost:"Capacity" flags:"batch-limit fallback"`
	// How long a sender that gets an answer waits for room before it is refused.
	KeepAlive time.Duration `key:"keep-alive" default:"3" unit:"s" min:"0"`
	Storage   Storage
}

// Storage holds the keys that every channel on disk has.
type Storage struct {
	// The folder that records what is delivered. The default is
	// .flume/file-channel/checkpoint in the home folder.
	CheckpointDir string `key:"checkpointDir" flags:"state identity"`
	// The folders that hold the events, separated by commas. Files go to each in
	// turn. The default is .flume/file-channel/data in the home folder.
	DataDirs []string `key:"dataDirs" sep:"," flags:"state"`
	// Flume's second checkpoint, which is read only to take over its backlog.
	BackupCheckpointDir string `key:"backupCheckpointDir"`
	// The largest file, unless one batch is larger. Files end at 16 MiB in any case.
	MaxFileSize int64 `key:"maxFileSize" default:"1623195647" unit:"bytes" min:"1"`
	// Puts are refused while every data folder has less than this free. Delivery goes on.
	MinimumRequiredSpace int64 `key:"minimumRequiredSpace" default:"524288000" unit:"bytes"`
	// Whether a sender is answered only after a sync. If not, a power cut may lose
	// what was acknowledged since the last one.
	FsyncPerTransaction bool `key:"fsyncPerTransaction" default:"true"`
	// How often to sync in that case.
	FsyncInterval time.Duration `key:"fsyncInterval" default:"5" unit:"s" min:"0"`
	// Where the keys for encryption come from.
	KeyProvider Keys `key:"encryption.keyProvider" kind:"keyprovider"`
	// The alias of the key that new events are encrypted with.
	ActiveKey string `key:"encryption.activeKey" when:"KeyProvider" flags:"required"`
	// Flume's cipher. Its files are read with that, and new ones use AES-GCM.
	CipherProvider string `key:"encryption.cipherProvider" oneof:"AESCTRNOPADDING" when:"KeyProvider"`
}

// Keys is a key store.
type Keys interface {
	// Cipher returns a cipher that seals with one key, and unseals with any.
	Cipher(activeAlias string) (channel.Cipher, error)
	// LogDecrypter returns a function that decrypts, in place, a record of Flume's.
	LogDecrypter(alias string, iv []byte) (func(record []byte), error)
}

// leastFreeSpace is the lowest minimumRequiredSpace that is honoured.
const leastFreeSpace = 1 << 20

// New returns a file channel.
func New(c Config) channel.Channel {
	storage := c.Storage
	options := journal.Options{
		FS:            disk.OS{},
		CheckpointDir: storage.CheckpointDir,
		DataDirs:      storage.DataDirs,
		FlumeBackup:   storage.BackupCheckpointDir,
		FlumeHolder:   flumelog.Holder,
		Limits:        channel.Limits{Capacity: c.Capacity, TransactionCapacity: c.TransactionCapacity, KeepAlive: c.KeepAlive},
		MaxFileSize:   storage.MaxFileSize,
		MinFree:       max(storage.MinimumRequiredSpace, leastFreeSpace),
		Keys:          storage.KeyProvider,
		ActiveKey:     storage.ActiveKey,
	}
	if !storage.FsyncPerTransaction {
		options.SyncEvery = max(storage.FsyncInterval, time.Second)
	}
	return journal.New(options)
}
