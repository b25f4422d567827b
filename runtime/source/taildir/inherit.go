package taildir

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/internal/packed"
)

// inherited is a channel's claim from before this start.
type inherited struct {
	stream uint64
	from   int64
	end    position
	// The file in which the last line was read.
	inode      uint64
	generation uint32
	since      int64 // See progress.
	alias
}

// A proof is an inode, its generation, the sums head and tail, and since. Then comes a
// path, a NUL, and where that path leads.
const proofNumbersSize = 8 + 4 + 4 + 4 + 8

func (in *inherited) encodeProof() []byte {
	proof := make([]byte, 0, proofNumbersSize+len(in.path)+1+len(in.target))
	proof = binary.LittleEndian.AppendUint64(proof, in.inode)
	proof = binary.LittleEndian.AppendUint32(proof, in.generation)
	proof = binary.LittleEndian.AppendUint32(proof, in.end.head)
	proof = binary.LittleEndian.AppendUint32(proof, in.end.tail)
	proof = binary.LittleEndian.AppendUint64(proof, uint64(in.since))
	proof = append(proof, in.path...)
	proof = append(proof, 0)
	return append(proof, in.target...)
}

// parseClaim returns nil for a claim that is not a tailer's.
func parseClaim(claim source.Claim) *inherited {
	number, err := strconv.ParseUint(claim.Stream, 36, 64)
	proof := claim.Proof
	if err != nil || len(proof) < proofNumbersSize {
		return nil
	}
	path, target, _ := strings.Cut(string(proof[proofNumbersSize:]), "\x00")
	return &inherited{
		stream:     number,
		from:       int64(claim.From),
		inode:      binary.LittleEndian.Uint64(proof),
		generation: binary.LittleEndian.Uint32(proof[8:]),
		end:        position{offset: int64(claim.End), head: binary.LittleEndian.Uint32(proof[12:]), tail: binary.LittleEndian.Uint32(proof[16:])},
		since:      int64(binary.LittleEndian.Uint64(proof[20:])),
		alias:      alias{path: path, target: target},
	}
}

// inheritClaims keeps the claims that an operator has not overruled, and returns the
// entries to begin with.
func (t *tailer) inheritClaims(saved []entry) []entry {
	out, ok := t.out.(source.Claimer)
	if !ok || !out.Claiming() {
		return saved
	}
	c := &t.claims
	c.out = out
	c.opened = time.Now()
	t.store.durable = true

	below := map[string]uint64{}
	for i := range saved {
		e := &saved[i]
		c.last = max(c.last, e.Stream)
		if e.Stream != 0 {
			below[streamName(e.Stream)] = uint64(e.Pos) // A crash may have come right after the save.
		}
	}
	for _, claim := range out.Claims() {
		in := parseClaim(claim)
		if in == nil || t.store.wasMissing || in.isOverruled(saved) {
			below[claim.Stream] = source.AllOfIt
			continue
		}
		c.last = max(c.last, in.stream)
		c.inherited = append(c.inherited, in)
	}
	out.Forget(below)

	// The top of a file needs no sums. The next start can then tell it from an edit.
	saved = slices.Clone(saved)
	for i := range saved {
		if saved[i].Pos == 0 {
			saved[i].known = true
		}
	}
	return c.withUnsaved(saved)
}

// isOverruled reports whether the position of the claim's file has been edited. One that
// we have not saved may also be Flume's, but that is where the claim begins.
func (in *inherited) isOverruled(saved []entry) bool {
	for i := range saved {
		e := &saved[i]
		if !e.known && uint64(e.Inode) == in.inode && (e.Pos == 0 || e.Pos != in.from) {
			return true
		}
	}
	return false
}

// withUnsaved adds an entry for each log that was begun too shortly before a crash to be
// saved. Nothing else would lead to its rotations, or keep skipToEnd from skipping it.
func (c *claims) withUnsaved(saved []entry) []entry {
	for _, in := range c.inherited {
		isSaved := false
		for i := range saved {
			isSaved = isSaved || saved[i].Stream == in.stream || uint64(saved[i].Inode) == in.inode && saved[i].File == in.path
		}
		if !isSaved && in.from == 0 && in.since != 0 {
			saved = append(saved, entry{
				place{Inode: int64(in.inode), File: in.path},
				proof{Generation: in.generation, Target: in.target, Unread: in.end.offset, Since: in.since, Stream: in.stream, known: true},
			})
		}
	}
	return saved
}

// guide lends the sums of claims to the saved positions at the top of the same lines.
func (t *tailer) guide(restored []*file) {
	byStream := map[uint64]*file{}
	// These were saved before their first line was read.
	unread := map[uint64][]*file{}
	for _, f := range restored {
		if f.savedStream != 0 {
			byStream[f.savedStream] = f
		} else if f.isFresh() {
			unread[f.id.inode] = append(unread[f.id.inode], f)
		}
	}
	// Of the streams that began in one file, a position belongs to the first.
	inherited := t.claims.inherited
	sort.Slice(inherited, func(i, j int) bool { return inherited[i].stream < inherited[j].stream })
	for _, in := range inherited {
		f := cmp.Or(byStream[in.stream], in.fileAmong(unread[in.inode]))
		if f == nil || !f.isFresh() || in.from != 0 {
			continue
		}
		f.guided = true
		f.savedStream = in.stream
		t.advance(f, in.end)
	}
}

// fileAmong returns the claim's file, or nil, of some that have had its inode.
func (in *inherited) fileAmong(files []*file) *file {
	for _, f := range files {
		isOfLog := f.path == in.path || f.isOfTheSameLog(in.path)
		if isOfLog && (f.generation == 0 || f.generation == in.generation) {
			return f
		}
	}
	return nil
}

// takeUpClaims gives a file the latest inherited stream that is its own, or a new one.
// No other file can have that stream afterwards, so files that are alike are each read.
func (t *tailer) takeUpClaims(f *file) {
	c := &t.claims
	var number uint64
	for _, in := range c.inherited {
		// A stream before the saved one has been passed over by an earlier start.
		isCandidate := in.stream > number && in.stream >= f.savedStream
		if isCandidate && t.isHeir(f, in) && t.fitsStream(f, in.stream) {
			number = in.stream
		}
	}
	if number == 0 {
		t.beginStream(f, c.newNumber(), f.begunAt)
		return
	}
	t.beginStream(f, number, f.begunAt)
	others := c.inherited[:0]
	for _, in := range c.inherited {
		if in.stream == number {
			f.stream.held = append(f.stream.held, in.end)
		} else {
			others = append(others, in)
		}
	}
	c.inherited = others
	f.seen = f.read.offset

	// A position at the top has no sums, so its search cannot tell that the lines are here.
	for other := range t.allFiles() {
		if other != f && other.savedStream == number && other.isFresh() && !other.state.isNamed() {
			other.extent = 0
		}
	}
}

// fitsStream reports whether a file has the lines that each channel has had of a stream,
// and has not been moved back.
func (t *tailer) fitsStream(f *file, number uint64) bool {
	for _, in := range t.claims.inherited {
		if in.stream == number && (f.begunAt < in.from || !t.holds(f.handle.text, in.end)) {
			return false
		}
	}
	return true
}

// isHeir reports whether a file is that of a claim, or stands in for it, if its lines fit.
func (t *tailer) isHeir(f *file, in *inherited) bool {
	if f.savedStream == in.stream {
		return true
	}
	generationsKnown := f.generation != 0 && in.generation != 0
	if f.id.inode == in.inode && generationsKnown && f.generation == in.generation {
		return true
	}
	if f.location == in.path {
		if f.id.inode == in.inode && !generationsKnown {
			return true
		}
		// Another file has been moved into its place.
		old := &file{progress: progress{read: in.end}}
		return t.continues(old, f.status, f.handle.text)
	}
	isRotation := f.path == in.path || in.isOfTheSameLog(f.location)
	return isRotation && !t.stillHasLines(in)
}

// stillHasLines reports whether the file of a claim is where and as it was.
func (t *tailer) stillHasLines(in *inherited) (has bool) {
	now, err := statPath(in.path)
	if err != nil || now.id.inode != in.inode {
		return false
	}
	err = withText(&sighting{in.alias, now}, func(text io.ReaderAt, _ packed.Format) { has = t.holds(text, in.end) })
	return has || err != nil
}
