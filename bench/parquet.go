//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

// toParquet is to be compared with gzipped, whose flow it has. A full file ends only when
// another event comes, so the last one of each part needs the idle timer.
var toParquet = workload{
	name: "parquet",
	config: bigTail + bigMemory + `
a1.sinks = k1
a1.sinks.k1.type = hdfs
a1.sinks.k1.hdfs.path = file://${sys:user.dir}/out
a1.sinks.k1.hdfs.fileType = Parquet
a1.sinks.k1.hdfs.codeC = zstd
a1.sinks.k1.hdfs.batchSize = 1000
a1.sinks.k1.hdfs.rollSize = 0
a1.sinks.k1.hdfs.rollInterval = 0
a1.sinks.k1.hdfs.idleTimeout = 1
a1.sinks.k1.hdfs.rollCount = ` + strconv.Itoa(eventsPerFile) + `
a1.sinks.k1.channel = c1
`,
	alone:    true,
	progress: progressOfParquet,
	verify:   verifyParquet,
}

// eachParquetFile opens the finished files, in order.
func eachParquetFile(t *trial, f func(*parquet.File) error) error {
	paths, err := filepath.Glob(filepath.Join(t.dir, "out", "*.parquet"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := withParquetFile(path, f); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func withParquetFile(path string, f func(*parquet.File) error) (err error) {
	stored, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stored.Close()) }()
	info, err := stored.Stat()
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(stored, info.Size(), parquet.SkipPageIndex(true))
	if err != nil {
		return err
	}
	return f(file)
}

// progressOfParquet reads only the footers.
func progressOfParquet(_ context.Context, t *trial, parts []part) (float64, error) {
	var rows int64
	err := eachParquetFile(t, func(file *parquet.File) error {
		rows += file.NumRows()
		return nil
	})
	return float64(rows) / float64(parts[len(parts)-1].want.lines), err
}

func verifyParquet(_ context.Context, t *trial, parts []part) error {
	type row struct {
		Body []byte `parquet:"body,optional"`
	}
	var got digest
	rows := make([]row, 1000)
	err := eachParquetFile(t, func(file *parquet.File) error {
		reader := parquet.NewGenericReader[row](file)
		for {
			n, err := reader.Read(rows)
			for _, r := range rows[:n] {
				got.add(r.Body)
			}
			if errors.Is(err, io.EOF) {
				return reader.Close()
			}
			if err != nil {
				return err
			}
		}
	})
	if want := parts[len(parts)-1].want; err == nil && got != want {
		err = fmt.Errorf("wrong output: %+v, and not %+v", got, want)
	}
	return err
}
