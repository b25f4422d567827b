package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

// The checkpoint has two slots, and its space is claimed at the start, so that
// it can be written on a full disk. A slot is
//
//	preamble | size u32 | checksum u32 | that many bytes of uvarints
//
// and those are: oldest, stored, the fingerprint, the count of folders and each
// folder, then for each span its distance from the last and its length. The
// fingerprint and the folders are a length and that many bytes.
const (
	checkpointName = "flumec.checkpoint"
	// A copy in the first data folder lets the checkpoint's own folder change. It has
	// as many slots as the spans need, so it is also written while they overflow one.
	copyName = "flumec.checkpoint.copy"
	slotSize = 32 << 10
	slotHead = record.PreambleSize + 8
)

// state is what a slot holds.
type state struct {
	// Segments held the positions from oldest up to stored.
	oldest, stored uint64
	// fingerprint names the backlog of Flume's that low positions refer to.
	fingerprint string
	// folders are the checkpoint's own, then those that have segments.
	folders   []string
	delivered channel.Spans
}

// appendSlot appends a slot with as many of some spans as fit, and returns the others.
func (s *state) appendSlot(dst []byte, spans channel.Spans) (_ []byte, rest channel.Spans) {
	start := len(dst)
	dst = record.AppendPreamble(dst)
	dst = append(dst, make([]byte, slotHead-record.PreambleSize)...)
	dst = binary.AppendUvarint(dst, s.oldest)
	dst = binary.AppendUvarint(dst, s.stored)
	dst = appendText(dst, s.fingerprint)
	dst = binary.AppendUvarint(dst, uint64(len(s.folders)))
	for _, folder := range s.folders {
		dst = appendText(dst, folder)
	}
	var last uint64
	for len(spans) > 0 && len(dst)-start+2*binary.MaxVarintLen64 <= slotSize {
		dst = binary.AppendUvarint(dst, spans[0].Start-last)
		dst = binary.AppendUvarint(dst, spans[0].End-spans[0].Start)
		last = spans[0].End
		spans = spans[1:]
	}
	slot := dst[start:]
	binary.LittleEndian.PutUint32(slot[slotHead-8:], uint32(len(slot)-slotHead))
	binary.LittleEndian.PutUint32(slot[slotHead-4:], record.Checksum(slot[slotHead:]))
	return dst, spans
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// whole returns as many slots as it takes to list all that is delivered.
func (s *state) whole() (slots []byte) {
	spans := s.delivered
	for {
		before := len(spans)
		slots, spans = s.appendSlot(slots, spans)
		if len(spans) == 0 || len(spans) == before {
			return slots
		}
		padding := -len(slots) & (slotSize - 1)
		slots = append(slots, make([]byte, padding)...)
	}
}

func parseSlot(slot []byte) (s state, ok bool) {
	if len(slot) < slotHead {
		return s, false
	}
	size, body := binary.LittleEndian.Uint32(slot[slotHead-8:]), slot[slotHead:]
	if size == 0 || int64(size) > int64(len(body)) || record.Checksum(body[:size]) != binary.LittleEndian.Uint32(slot[slotHead-4:]) {
		return s, false
	}
	body, ok = body[:size], true
	number := func() uint64 {
		n, size := binary.Uvarint(body)
		ok, body = ok && size > 0, body[max(size, 0):]
		return n
	}
	text := func() (t string) {
		n := min(number(), uint64(len(body)))
		t, body = string(body[:n]), body[n:]
		return t
	}
	s.oldest, s.stored, s.fingerprint = number(), number(), text()
	for n := number(); n > 0 && ok; n-- {
		s.folders = append(s.folders, text())
	}
	for last := uint64(0); len(body) > 0 && ok; {
		start := last + number()
		last = start + number()
		s.delivered.Add(start, last)
	}
	return s, ok && len(s.folders) > 0
}

// loadStates returns every intact slot of the checkpoint and its copies. Each is
// true, though some say less than others. Damage is passed to damaged.
func loadStates(o *Options, damaged func(error)) (states []state, err error) {
	paths := []string{filepath.Join(o.CheckpointDir, checkpointName)}
	for _, dir := range o.DataDirs {
		paths = append(paths, filepath.Join(dir, copyName))
	}
	for _, path := range paths {
		data, err := disk.ReadFile(o.FS, path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		before := len(states)
		for slot := range slices.Chunk(data, slotSize) {
			if err := record.CheckPreamble(slot); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			if s, ok := parseSlot(slot); ok {
				states = append(states, s)
			}
		}
		if len(states) == before && slices.ContainsFunc(data, func(b byte) bool { return b != 0 }) {
			damaged(fmt.Errorf("%s is damaged, so some events may be delivered again", path))
		}
	}
	return states, nil
}

// checkpoint is the open checkpoint file. Each commit writes it, which is all
// that a killed process needs. Writes go to one slot until that is synced, and
// then to the other, so a power cut always leaves one whole.
type checkpoint struct {
	mu     sync.Mutex
	file   disk.File
	slot   int64
	state  state
	buffer []byte
	dirty  atomic.Bool // Something is not synced.
	// overflows is set if the slot in buffer lacks some of the spans.
	overflows bool
}

// save writes the present state.
func (j *Journal) save() {
	c := &j.marks
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := j.saveLocked(); err != nil {
		j.checkpointFailed(err)
	}
}

func (j *Journal) checkpointFailed(err error) {
	j.env.Counter("CheckpointWriteErrorCount").Add(1)
	j.env.Warn("cannot write the checkpoint, so a restart may repeat events", component.Err(err))
}

func (j *Journal) saveLocked() error {
	c, s := &j.marks, &j.marks.state
	j.mu.Lock()
	if s.oldest, s.stored = j.synced, j.synced; len(j.segments) > 0 {
		s.oldest = j.segments[0].first
	}
	// Damage and mixed-up folders leave holes, which must not pile up for ever.
	if own := slices.IndexFunc(j.delivered, func(span channel.Span) bool { return span.Start >= separate }); own >= 0 &&
		len(j.delivered)-own > 64 && j.delivered[own].End <= s.oldest {
		j.delivered = slices.Delete(j.delivered, own, own+1)
	}
	s.delivered = append(s.delivered[:0], j.delivered...)
	j.mu.Unlock()

	c.dirty.Store(true)
	var rest channel.Spans
	c.buffer, rest = s.appendSlot(c.buffer[:0], s.delivered)
	c.overflows = len(rest) > 0
	if c.file == nil {
		return c.create(j.options.FS, filepath.Join(j.options.CheckpointDir, checkpointName))
	}
	_, err := c.file.WriteAt(c.buffer, c.slot*slotSize)
	return err
}

// create opens the file and writes the state, in place if the file is whole.
func (c *checkpoint) create(fsys disk.FS, path string) error {
	f, err := fsys.OpenFile(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	size, err := f.Size()
	// Both slots get it, one after the other, since either may be the whole one.
	for slot := int64(0); slot < 2 && err == nil; slot++ {
		data := c.buffer
		if size < 2*slotSize {
			data = append(slices.Clone(data), make([]byte, max(slotSize-len(data), 0))...)
		}
		if _, err = f.WriteAt(data, slot*slotSize); err == nil {
			err = f.Sync()
		}
	}
	if err == nil {
		err = fsys.SyncDir(filepath.Dir(path))
	}
	if err != nil {
		return errors.Join(err, f.Close())
	}
	c.file = f
	c.dirty.Store(false)
	return nil
}

// syncCheckpoint makes the present state survive a power cut, in the copy too if asked.
func (j *Journal) syncCheckpoint(withCopy bool) {
	c := &j.marks
	c.mu.Lock()
	defer c.mu.Unlock()
	err := j.saveLocked()
	if err == nil {
		err = c.file.Sync()
	}
	if err == nil {
		c.slot = 1 - c.slot
		c.dirty.Store(false)
	}
	if withCopy || c.overflows {
		err = errors.Join(err, disk.WriteFile(j.options.FS, filepath.Join(j.options.DataDirs[0], copyName), c.state.whole()))
	}
	if err != nil {
		j.checkpointFailed(err)
	}
}
