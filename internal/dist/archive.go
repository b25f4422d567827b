package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"maps"
	"os"
	"slices"
	"time"
)

// contents is the files of an archive, by slash-separated path.
type contents map[string]entry

// entry is a file on this machine, or else data.
type entry struct {
	source     string
	data       []byte
	executable bool
}

func (e entry) read() ([]byte, error) {
	if e.source == "" {
		return e.data, nil
	}
	return os.ReadFile(e.source)
}

// One time for all files makes an archive the same wherever it is made.
var fileTime = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

// writeArchive writes a .tar.gz that has the files in the folder top.
func (c contents) writeArchive(path, top string) (err error) {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	compressor := gzip.NewWriter(f)
	archive := tar.NewWriter(compressor)
	defer func() { err = errors.Join(err, archive.Close(), compressor.Close(), f.Close()) }()

	for _, name := range slices.Sorted(maps.Keys(c)) {
		data, err := c[name].read()
		if err != nil {
			return err
		}
		header := tar.Header{Name: top + "/" + name, Size: int64(len(data)), Mode: 0o644, ModTime: fileTime}
		if c[name].executable {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := archive.Write(data); err != nil {
			return err
		}
	}
	return nil
}
