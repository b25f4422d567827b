//go:build !linux

package localfile

import "os"

// WritePieces writes a few slices one after another.
func WritePieces(f *os.File, pieces [][]byte) error { return writeEach(f, pieces, 0) }
