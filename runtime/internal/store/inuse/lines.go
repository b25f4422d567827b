package inuse

import (
	"fmt"
	"strconv"
)

// A journal begins with one of these.
const (
	version1 = "flumec in-use files 1\n"
	version2 = "flumec in-use files 2\n"
)

// The rest is lines of text. Each but the run changes one entry, whose key is its first
// number. Version 1 has no run, number, local, sum or synced lines.
const (
	runLine    = "run %d\n"
	openLine   = "open %d %q %q %q %d %q %q\n" // name, owner, stem, number, suffix, trailer
	localLine  = "local %d %q %q %d\n"         // head, terminator, its first offset
	numberLine = "number %d %d\n"
	idLine     = "id %d %d\n"
	markLine   = "mark %d %d %d\n"   // flushed, sent
	sumLine    = "sum %d %d %d\n"    // size, checksum
	syncedLine = "synced %d %d %d\n" // size, checksum
	doneLine   = "done %d\n"
)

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

func (e *Entry) appendDone(dst []byte) []byte { return appendLine(dst, "done", e.key) }

// appendLine makes the frequent lines, which fmt would allocate for.
func appendLine(dst []byte, word string, numbers ...int64) []byte {
	dst = append(dst, word...)
	for _, n := range numbers {
		dst = append(dst, ' ')
		dst = strconv.AppendInt(dst, n, 10)
	}
	return append(dst, '\n')
}
