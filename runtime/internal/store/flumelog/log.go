package flumelog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// version is that of the logs and checkpoints of Flume 1.6 to 1.11.
const version = 3

// log is one open log-N file.
type log struct {
	id       int32
	file     *os.File
	size     int64
	modified time.Time
	decrypt  func([]byte) // nil if the log is in clear
	meta
}

// meta is the content of log-N.meta.
type meta struct {
	version int64
	logID   int64
	marks   [2]mark // of the last checkpoint and the one before

	encrypted     bool
	cipher, alias string
	iv            []byte
}

// mark says that the records before offset are older than a checkpoint.
type mark struct{ offset, order int64 }

// openLogs adds every log to logs, and returns those of each directory, oldest first.
func openLogs(options Options, logs map[int32]*log) (dirs [][]*log, err error) {
	for _, dir := range options.DataDirs {
		names, err := list(dir)
		if err != nil {
			return nil, err
		}
		var own []*log
		for _, name := range names {
			id, suffix, ok := logName(name)
			if !ok || suffix != "" {
				continue
			}
			path := filepath.Join(dir, name)
			info, err := os.Stat(path)
			if err != nil {
				return nil, err
			}
			if twin := logs[id]; twin != nil {
				if other, err := twin.file.Stat(); err == nil && os.SameFile(info, other) {
					continue // The directory is listed twice.
				}
				return nil, fmt.Errorf("%s and %s have one number, so they belong to different channels", twin.file.Name(), path)
			}
			file, err := os.Open(path)
			if err != nil {
				return nil, err
			}
			l := &log{id: id, file: file, size: info.Size(), modified: info.ModTime()}
			logs[id], own = l, append(own, l)
			if err := l.prepare(options); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		slices.SortFunc(own, func(a, b *log) int { return cmp.Compare(a.id, b.id) })
		dirs = append(dirs, own)
	}
	return dirs, nil
}

// prepare reads the log's meta file, and makes sure that its records can be read.
func (l *log) prepare(options Options) error {
	var w window
	start, err := w.get(l, 0, peekSize, 0)
	if err != nil {
		return err
	}
	start = bytes.Clone(start)
	if len(start) == 0 || start[0] == markUnused {
		if used, found, err := w.search(l, 0); err != nil || !found && used == 0 {
			return err // Flume wrote nothing to it.
		}
	}

	var unreadable error
	switch l.meta, err = readMeta(l.file.Name(), l.id); {
	case err != nil && bytes.HasPrefix(start, []byte{0, 0, 0, 2}):
		return errors.New("it is a version 2 log, from a very old Flume: let Flume deliver its events first")
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, errMeta):
		options.Damage(fmt.Errorf("%s is read as if it were not encrypted: %w", l.file.Name(), err))
		unreadable = fmt.Errorf("it may be encrypted, and cannot be read without its meta file: %w", err)
	case err != nil:
		return err
	case l.version != version:
		return fmt.Errorf("it is a version %d log, and only version %d can be read", l.version, version)
	case !l.encrypted:
		return nil
	case !strings.EqualFold(l.cipher, "AESCTRNOPADDING") && !strings.HasSuffix(l.cipher, ".AESCTRNoPaddingProvider"):
		return fmt.Errorf("it is encrypted with the unknown cipher %q", l.cipher)
	case options.Keys == nil:
		return fmt.Errorf("it is encrypted with key %q, and the channel has no encryption.keyProvider", l.alias)
	default:
		if l.decrypt, err = options.Keys.LogDecrypter(l.alias, l.iv); err != nil {
			return err
		}
		unreadable = fmt.Errorf("key %q of the key store is not the one that it was encrypted with", l.alias)
	}

	// Nothing but a readable header shows that the key is right.
	if _, ok := parseHeader(w.decrypted(l, start[min(frameSize, len(start)):])); ok {
		return nil
	}
	used, found, err := w.search(l, 0)
	if err == nil && !found && used >= frameSize+headerSize {
		return unreadable
	}
	return err
}

var errMeta = errors.New("the meta file is damaged")

// readMeta also tries the names that a meta file has while Flume replaces it.
func readMeta(path string, id int32) (meta, error) {
	var first error
	for _, suffix := range metaSuffixes {
		data, err := os.ReadFile(path + suffix)
		if err == nil {
			m, damage := parseMeta(data)
			if damage == nil && m.logID == int64(id) {
				return m, nil
			}
			err = errMeta
		}
		first = cmp.Or(first, err)
	}
	return meta{}, first
}

func parseMeta(data []byte) (meta, error) {
	encoded, _, err := protobuf.Undelimit(data)
	if err != nil {
		return meta{}, err
	}
	return protobuf.Decode(encoded, decodeMeta)
}

// decodeMeta reads Flume's LogFileMetaData message.
func decodeMeta(f protobuf.Fields) meta {
	const (
		versionField          = 1
		logIDField            = 2
		checkpointOffsetField = 3
		checkpointOrderField  = 4
		encryptionField       = 5
		backupOffsetField     = 6
		backupOrderField      = 7
	)
	const ( // of a LogFileEncryption
		cipherField     = 1
		keyAliasField   = 2
		parametersField = 3
	)
	encryption := f.Message(encryptionField)
	return meta{
		version: f.Fixed(versionField),
		logID:   f.Fixed(logIDField),
		marks: [2]mark{
			{offset: f.Fixed(checkpointOffsetField), order: f.Fixed(checkpointOrderField)},
			{offset: f.Fixed(backupOffsetField), order: f.Fixed(backupOrderField)},
		},
		encrypted: f.Has(encryptionField),
		cipher:    encryption.Text(cipherField),
		alias:     encryption.Text(keyAliasField),
		iv:        encryption.Bytes(parametersField),
	}
}

// since returns an offset before which no record is newer than order, and
// whether the log is known to have existed then.
func (l *log) since(order int64) (offset int64, existed bool) {
	for _, m := range l.marks {
		if m.order > 0 && m.order <= order && m.offset >= 0 {
			return min(m.offset, l.size), true
		}
	}
	return 0, false
}
