package inuse

import "math/bits"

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

	toCommit int64    // the size for the next note
	key      int64    // 0 if no journal has it
	content  *content // nil for a remote file, and for any from version 1
}

// content is what is known of the bytes of a local file.
type content struct {
	// head is how the file begins. A new file may get both the name and the ID of a deleted one.
	head string

	terminator string
	// firstTerminator is where the first one begins. Avro files with one schema differ only there.
	firstTerminator int64

	// These serve a format with no terminator.
	synced prefix   // No cut may go below it.
	sums   []prefix // the ends of some writes, in no order
	writes uint     // how many sums there have been
}

// prefix is a file up to the end of a write.
type prefix struct {
	size     int64
	checksum uint32 // CRC-32C of it all
}

// Existed reports whether the file is known to have been made.
func (e *Entry) Existed() bool { return e.ID != 0 }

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
