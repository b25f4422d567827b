//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

const eventsPerFile = 100_000

// Without useRawLocalFileSystem, Flume would keep the end of each batch in a buffer.
var gzipped = workload{
	name: "gzip",
	config: bigTail + bigMemory + `
a1.sinks = k1
a1.sinks.k1.type = hdfs
a1.sinks.k1.hdfs.path = file://${sys:user.dir}/out
a1.sinks.k1.hdfs.useRawLocalFileSystem = true
a1.sinks.k1.hdfs.fileType = CompressedStream
a1.sinks.k1.hdfs.codeC = gzip
a1.sinks.k1.hdfs.batchSize = 1000
a1.sinks.k1.hdfs.rollSize = 0
a1.sinks.k1.hdfs.rollInterval = 0
a1.sinks.k1.hdfs.rollCount = ` + strconv.Itoa(eventsPerFile) + `
a1.sinks.k1.channel = c1
`,
	jars:          "hadoop",
	alsoOnOneCore: true,
	progress:      progressOfGzip,
	verify:        verifyGzip,
}

// progressOfGzip counts files, since to unpack them would take a core from the agent.
// It unpacks only the last one, when that has stopped growing.
func progressOfGzip(_ context.Context, t *trial, parts []part) (float64, error) {
	files, err := t.outputs()
	if err != nil {
		return 0, err
	}
	files = slices.DeleteFunc(files, isBeingRenamed(files))
	if len(files) == 0 {
		return 0, nil
	}
	want := parts[len(parts)-1].want.lines
	lines := int64(len(files)-1) * eventsPerFile
	newest := files[len(files)-1]
	if want-lines <= eventsPerFile && isStill(newest) {
		var sum digest
		// An error is a piece that is half written, or a file that has just been renamed.
		if eachGzipLine(newest, sum.add) == nil {
			lines += sum.lines
		}
	}
	return float64(lines) / float64(want), nil
}

// isBeingRenamed tells the old name of a file that a listing has met under both.
func isBeingRenamed(files []string) func(string) bool {
	all := slices.Clone(files)
	return func(file string) bool {
		final, inUse := strings.CutSuffix(file, ".tmp")
		return inUse && slices.Contains(all, final)
	}
}

func isStill(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) > 50*time.Millisecond
}

func eachGzipLine(path string, f func(line []byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	plain, err := gzip.NewReader(bufio.NewReader(file))
	if err == nil {
		err = eachLine(plain, f)
	}
	return errors.Join(err, file.Close())
}

func verifyGzip(_ context.Context, t *trial, parts []part) error {
	files, err := t.outputs()
	if err != nil {
		return err
	}
	var got digest
	for _, file := range files {
		if err := eachGzipLine(file, got.add); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	if want := parts[len(parts)-1].want; got != want {
		return fmt.Errorf("wrong output: %+v, and not %+v", got, want)
	}
	return nil
}
