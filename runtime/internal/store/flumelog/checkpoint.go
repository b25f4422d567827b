package flumelog

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// The checkpoint file is an array of words: a header, then a ring of pointers.
const (
	wordVersion    = 0
	wordOrder      = 1
	wordIncomplete = 4
	headerWords    = 1029
)

// checkpoint is the channel at one moment. The zero value is its beginning.
type checkpoint struct {
	order int64
	// queue begins with one free place for each pointer in takes.
	queue []pointer
	// The open transactions. Their events are in no order.
	puts, takes map[int64][]pointer
}

// findCheckpoint returns the checkpoint, its backup or the beginning, whichever
// is the first that can be trusted.
func findCheckpoint(options Options) checkpoint {
	dirs := []string{options.CheckpointDir, ""}
	if options.BackupDir != "" && exists(options.BackupDir, "backupComplete") {
		dirs[1] = options.BackupDir
	}
	for _, dir := range dirs {
		if dir == "" || !exists(dir, "checkpoint") && !exists(dir, "checkpoint.snappy") {
			continue
		}
		c, err := readCheckpoint(dir)
		if err == nil {
			return c
		}
		options.Damage(fmt.Errorf("the checkpoint in %s is not used, so delivered events may come again: %w", dir, err))
	}
	return checkpoint{}
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return !errors.Is(err, fs.ErrNotExist)
}

func readCheckpoint(dir string) (c checkpoint, err error) {
	if c.puts, err = readInflight(filepath.Join(dir, "inflightputs")); err != nil {
		return c, err
	}
	if c.takes, err = readInflight(filepath.Join(dir, "inflighttakes")); err != nil {
		return c, err
	}
	summary, err := readSummary(filepath.Join(dir, "checkpoint.meta"))
	if err != nil {
		return c, err
	}
	c.order = summary.order

	if !exists(dir, "checkpoint") {
		data, err := os.ReadFile(filepath.Join(dir, "checkpoint.snappy"))
		if err != nil {
			return c, err
		}
		if data, err = unsnappy(data); err != nil {
			return c, err
		}
		return c, c.readQueue(bytes.NewReader(data), int64(len(data)), summary)
	}
	file, err := os.Open(filepath.Join(dir, "checkpoint"))
	if err != nil {
		return c, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	info, err := file.Stat()
	if err != nil {
		return c, err
	}
	return c, c.readQueue(file, info.Size(), summary)
}

// summary is the content of checkpoint.meta.
type summary struct {
	order, size, head int64
	logs              map[int32]bool // those that the queue points into
}

func readSummary(path string) (summary, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return summary{}, err
	}
	encoded, _, err := protobuf.Undelimit(data)
	if err != nil {
		return summary{}, errMeta
	}
	s, err := protobuf.Decode(encoded, decodeSummary)
	if err != nil || s.order <= 0 || s.size < 0 || s.head < 0 {
		return summary{}, errMeta
	}
	return s, nil
}

// decodeSummary reads Flume's Checkpoint message.
func decodeSummary(f protobuf.Fields) summary {
	const (
		writeOrderField = 2
		queueSizeField  = 3
		queueHeadField  = 4
		activeLogsField = 5

		logIDField = 1 // of an ActiveLog
	)
	s := summary{
		order: f.Fixed(writeOrderField),
		size:  f.Fixed(queueSizeField),
		head:  f.Fixed(queueHeadField),
		logs:  map[int32]bool{},
	}
	for active := range f.Messages(activeLogsField) {
		s.logs[int32(active.Fixed(logIDField))] = true
	}
	return s
}

func (c *checkpoint) readQueue(words io.ReaderAt, size int64, s summary) error {
	buf := make([]byte, 64<<10)
	word := func(i int) int64 { return int64(binary.BigEndian.Uint64(buf[8*i:])) }
	capacity := size/8 - headerWords
	if capacity < max(s.size, s.head+1) || size%8 != 0 {
		return errors.New("it is cut short")
	}
	if _, err := words.ReadAt(buf[:8*headerWords], 0); err != nil {
		return err
	}
	switch {
	case word(wordVersion) != version:
		return fmt.Errorf("it has version %d", word(wordVersion))
	case word(wordIncomplete) != 0 || word(wordOrder) != s.order:
		return errors.New("it was not finished")
	}

	var taken int64
	for _, events := range c.takes {
		taken += int64(len(events))
	}
	c.queue = make([]pointer, taken, taken+s.size)
	last := int32(-1) // a log that the summary lists
	for done := int64(0); done < s.size; {
		first := (s.head + done) % capacity
		n := min(s.size-done, capacity-first, int64(len(buf)/8))
		if _, err := words.ReadAt(buf[:8*n], 8*(headerWords+first)); err != nil {
			return err
		}
		for i := range int(n) {
			p := pointer(word(i))
			if p.log() < 0 || p.log() != last && !s.logs[p.log()] {
				return errors.New("its queue is damaged")
			}
			c.queue, last = append(c.queue, p), p.log()
		}
		done += n
	}
	return nil
}

// readInflight reads a digest, then for each transaction its id, a count and
// that many pointers.
func readInflight(path string) (map[int64][]pointer, error) {
	data, err := os.ReadFile(path)
	if err != nil || len(data) == 0 {
		return nil, err
	}
	damaged := fmt.Errorf("%s is damaged", filepath.Base(path))
	if len(data) < md5.Size || md5.Sum(data[md5.Size:]) != [md5.Size]byte(data) {
		return nil, damaged
	}
	open := map[int64][]pointer{}
	for data = data[md5.Size:]; len(data) >= 16; {
		id, count := int64(binary.BigEndian.Uint64(data)), binary.BigEndian.Uint64(data[8:])
		if data = data[16:]; count > uint64(len(data)/8) {
			return nil, damaged
		}
		for range count {
			open[id], data = append(open[id], pointer(binary.BigEndian.Uint64(data))), data[8:]
		}
	}
	return open, nil
}
