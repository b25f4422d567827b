// Package inuse keeps track of the files that a sink has not finished, so that it
// can sync them on demand, and the next start can mend what a crash left.
//
// Mending cuts a file where a write ended. It must never cut an event that a source
// or a channel may have forgotten: one that was synced, or after a mere kill, one
// that was flushed. A power cut may leave the file and the journal at any points
// after their last syncs, either ahead of the other, and ending in NULs. So a local
// file is mended in one of two ways:
//
//   - If its format has a terminator, the file is cut after the last one. That needs
//     nothing recent from the journal, and so no more syncs than the file's own.
//   - Otherwise the journal gets a checksum before each write, and the file is cut at
//     the last one that it matches. Each sync of the file is followed by a synced line
//     in the journal, and only then counts as done. No cut goes below that line.
//
// The package uses only the standard library, as file_roll must.
package inuse

import (
	"fmt"
	"math/bits"
	"strconv"
)

// The journal is lines of text. The first number of each is the file's key.
// Version 1 has no local, sum or synced lines.
const (
	openLine   = "open %d %q %q %q %d %q %q\n" // name, owner, stem, number, suffix, trailer
	localLine  = "local %d %q %q %d\n"         // head, terminator, its first offset
	idLine     = "id %d %d\n"
	markLine   = "mark %d %d %d\n"   // flushed, sent
	sumLine    = "sum %d %d %d\n"    // size, checksum
	syncedLine = "synced %d %d %d\n" // size, checksum
	doneLine   = "done %d\n"
)

// Entry is what it takes to finish a file. Once it is in a journal, only this package changes it.
type Entry struct {
	// These three tell the file from another of the same name. ID is 0 until it is known to exist.
	Name, Owner string
	ID          uint64

	// If the file is to be renamed, its last name is these three.
	Stem   string
	Number int64
	Suffix string

	// Trailer is what a finished file ends with.
	Trailer string

	// The file can end at Flushed and at Sent, and nothing after Flushed is
	// committed until it reaches Sent. That stays true however old the two are,
	// so they need no sync: a file that ends between them can be cut at Flushed.
	Flushed, Sent int64

	key     int64    // 0 if no journal has it
	content *content // nil for a remote file, and for any from version 1
}

// content is what is known of the bytes of a local file.
type content struct {
	// head is how the file begins. A new file may get both the name and the ID of a deleted one.
	head string

	terminator string
	// firstTerminator is where the first one begins. Avro files with one schema differ only there.
	firstTerminator int64

	// These serve a format with no terminator.
	synced prefix
	sums   []prefix // in no order
	writes uint
}

// prefix is a file up to the end of a write.
type prefix struct {
	size     int64
	checksum uint32 // CRC-32C of it all
}

// Mendable reports whether Mend can be used.
func (e *Entry) Mendable() bool { return e.content != nil }

// summed reports whether the file is mended by its checksums.
func (e *Entry) summed() bool { return e.content != nil && e.content.terminator == "" }

// addSum keeps the last two sums, and ever fewer of the older ones: each place in
// the list is overwritten half as often as the one before. So the list stays short,
// and yet has a sum near wherever a power cut may end a file that is never synced.
func (c *content) addSum(p prefix) {
	c.writes++
	place := bits.TrailingZeros(c.writes)
	if place == len(c.sums) {
		c.sums = append(c.sums, p)
	} else {
		c.sums[place] = p
	}
}

// appendAll appends the lines that give the whole entry.
func (e *Entry) appendAll(dst []byte) []byte {
	dst = e.appendOpen(dst)
	dst = e.appendID(dst)
	dst = e.appendMark(dst)
	if e.summed() {
		dst = e.appendPrefix(dst, "synced", e.content.synced)
		for _, sum := range e.content.sums {
			dst = e.appendPrefix(dst, "sum", sum)
		}
	}
	return dst
}

func (e *Entry) appendOpen(dst []byte) []byte {
	return fmt.Appendf(dst, openLine, e.key, e.Name, e.Owner, e.Stem, e.Number, e.Suffix, e.Trailer)
}

// appendID puts the ID last, so that no crash leaves it without the content.
func (e *Entry) appendID(dst []byte) []byte {
	if e.content != nil {
		dst = fmt.Appendf(dst, localLine, e.key, e.content.head, e.content.terminator, e.content.firstTerminator)
	}
	return fmt.Appendf(dst, idLine, e.key, e.ID)
}

func (e *Entry) appendMark(dst []byte) []byte {
	return appendLine(dst, "mark", e.key, e.Flushed, e.Sent)
}

func (e *Entry) appendPrefix(dst []byte, word string, p prefix) []byte {
	return appendLine(dst, word, e.key, p.size, int64(p.checksum))
}

// appendLine makes the frequent lines, which fmt would allocate for.
func appendLine(dst []byte, word string, numbers ...int64) []byte {
	dst = append(dst, word...)
	for _, n := range numbers {
		dst = append(dst, ' ')
		dst = strconv.AppendInt(dst, n, 10)
	}
	return append(dst, '\n')
}
