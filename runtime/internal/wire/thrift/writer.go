package thrift

import (
	"encoding/binary"
	"slices"
)

// writer appends a message.
type writer struct {
	p       []byte
	compact bool
}

func compactType(t Type) byte { return byte(slices.Index(compactTypes[:], t)) }

func (w *writer) header(h Header) {
	if w.compact {
		w.p = binary.AppendUvarint(append(w.p, compactID, byte(h.Kind)<<5|1), uint64(uint32(h.Serial)))
		w.bytes(h.Name)
		return
	}
	w.p = binary.BigEndian.AppendUint32(w.p, binaryVersion<<16|uint32(h.Kind))
	w.bytes(h.Name)
	w.i32(h.Serial)
}

// field begins a field. The fields of a struct must be numbered from 1 with no
// gap, unless its only field is ResultField.
func (w *writer) field(id byte, t Type) {
	switch {
	case !w.compact:
		w.p = append(w.p, byte(t), 0, id)
	case id == ResultField:
		w.p = append(w.p, compactType(t), 0)
	default:
		w.p = append(w.p, 1<<4|compactType(t))
	}
}

func (w *writer) stop() { w.p = append(w.p, byte(Stop)) }

func (w *writer) i32(n int32) {
	if w.compact {
		w.p = binary.AppendVarint(w.p, int64(n))
	} else {
		w.p = binary.BigEndian.AppendUint32(w.p, uint32(n))
	}
}

func (w *writer) size(n int) {
	if w.compact {
		w.p = binary.AppendUvarint(w.p, uint64(n))
	} else {
		w.i32(int32(n))
	}
}

func (w *writer) bytes(p []byte) {
	w.size(len(p))
	w.p = append(w.p, p...)
}

func (w *writer) string(s string) {
	w.size(len(s))
	w.p = append(w.p, s...)
}

// structs begins a list of n structs.
func (w *writer) structs(n int) {
	if !w.compact {
		w.p = append(w.p, byte(Struct))
		w.size(n)
		return
	}
	w.p = append(w.p, byte(min(n, longList))<<4|compactType(Struct))
	if n >= longList {
		w.size(n)
	}
}

// pairs begins a map of n strings to strings.
func (w *writer) pairs(n int) {
	if !w.compact {
		w.p = append(w.p, byte(String), byte(String))
	}
	w.size(n)
	if w.compact && n > 0 {
		w.p = append(w.p, compactType(String)<<4|compactType(String))
	}
}

// beginFrame leaves room for a length, and drops what dst held.
func beginFrame(dst []byte) []byte { return append(dst[:0], 0, 0, 0, 0) }

func endFrame(frame []byte) []byte {
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame
}
