//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/segmentio/kafka-go"
)

// lookEvery is how often a destination is looked at, and so the most by which a
// delay is overstated.
const lookEvery = 10 * time.Millisecond

// watchFiles reports the lines of the folder "out" as they appear.
func watchFiles(ctx context.Context, t *trial, l *ledger) error {
	return follow(ctx, t.outputs, l.arrive)
}

var blockName = regexp.MustCompile(`^blk_\d+$`)

// watchBlocks reports lines as they appear on the datanode, since a namenode would not
// know the length of an open file. The blocks of all contenders lie together.
func watchBlocks(ctx context.Context, t *trial, l *ledger) error {
	blocks := func() (paths []string, err error) {
		// An error below the top is a block or a folder that has just been moved.
		err = filepath.WalkDir(filepath.Join(t.properties["cluster"], "data-1"), func(path string, _ fs.DirEntry, _ error) error {
			if blockName.MatchString(filepath.Base(path)) {
				paths = append(paths, path)
			}
			return nil
		})
		return paths, err
	}
	return follow(ctx, blocks, func(line []byte) {
		if bytes.HasPrefix(line, l.tag) {
			l.arrive(line)
		}
	})
}

// follow calls f with each whole line that the listed files gain, until the context ends.
// A file may move to another folder.
func follow(ctx context.Context, list func() ([]string, error), f func(line []byte)) error {
	offsets := map[string]int64{} // by a file's name
	buffer := make([]byte, 256<<10)
	for ctx.Err() == nil {
		paths, err := list()
		if err != nil {
			return err
		}
		for _, path := range paths {
			name := filepath.Base(path)
			offsets[name], err = readOn(path, offsets[name], buffer, f)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		time.Sleep(lookEvery)
	}
	return nil
}

// readOn calls f with each whole line after an offset, and returns the offset after them.
func readOn(path string, offset int64, buffer []byte, f func(line []byte)) (int64, error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() == offset {
		return offset, err
	}
	file, err := os.Open(path)
	if err != nil {
		return offset, err
	}
	for {
		n, err := file.ReadAt(buffer, offset)
		whole := buffer[:bytes.LastIndexByte(buffer[:n], '\n')+1]
		for line := range bytes.Lines(whole) {
			f(line[:len(line)-1])
		}
		offset += int64(len(whole))
		switch {
		case errors.Is(err, io.EOF):
			return offset, file.Close()
		case err != nil:
			return offset, errors.Join(err, file.Close())
		case len(whole) == 0:
			return offset, errors.Join(errors.New("wrong output: a line has no end"), file.Close())
		}
	}
}

// watchTopic reports records as a consumer gets them.
func watchTopic(ctx context.Context, t *trial, l *ledger) error {
	client, topic := t.kafka()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failures := make(chan error, kafkaPartitions)
	for partition := range kafkaPartitions {
		go func() {
			request := &kafka.FetchRequest{Topic: topic, Partition: partition, MinBytes: 1, MaxBytes: 8 << 20, MaxWait: 5 * time.Second}
			var err error
			for err == nil {
				request.Offset, err = fetch(ctx, client, request, l.arrive)
				time.Sleep(lookEvery)
			}
			failures <- err
		}()
	}
	return <-failures
}
