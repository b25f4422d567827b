// Package packed recognises compressed files, and reads those in gzip's format.
package packed

import (
	"bytes"
	"errors"
	"io"
)

// Format is the name of a kind of compressed file.
type Format string

// The formats that callers tell apart. Any other cannot be read.
const (
	Plain Format = ""
	Gzip  Format = "gzip"
)

// signatures are what compressed files begin with. None is the beginning of a text.
var signatures = []struct {
	magic  string
	format Format
}{
	{"\x1f\x8b\x08", Gzip},
	{"\x1f\x9d\x90", "compress"},
	{"\xfd7zXZ\x00", "xz"},
	{"\x5d\x00\x00\x80\x00", "lzma"},
	{"\x28\xb5\x2f\xfd", "zstd"},
	{"\x04\x22\x4d\x18", "lz4"},
	{"\x89LZO\x00", "lzop"},
	{"LZIP\x01", "lzip"},
	{"PK\x03\x04", "zip"},
	{"7z\xbc\xaf\x27\x1c", "7z"},
	{"\xff\x06\x00\x00sNaPpY", "snappy"},
}

// FormatOf tells a file's format from its first bytes, whatever it is called.
func FormatOf(file io.ReaderAt) (Format, error) {
	var buffer [10]byte
	n, err := file.ReadAt(buffer[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return Plain, err
	}
	head := buffer[:n]
	for _, s := range signatures {
		if bytes.HasPrefix(head, []byte(s.magic)) {
			return s.format, nil
		}
	}
	// After "BZh" and a level comes the mark of a block, or of the end.
	if n == len(buffer) && string(head[:3]) == "BZh" && (string(head[4:]) == "1AY&SY" || string(head[4:]) == "\x17rE8P\x90") {
		return "bzip2", nil
	}
	return Plain, nil
}
