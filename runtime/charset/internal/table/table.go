// Package table makes codecs for charsets with one or two bytes to a character.
//
// The mappings come from golang.org/x/text, which follows the web's encoding
// standard. Java's charsets of the same names cover other ranges and differ in a
// few characters, so each is described as a selection and a list of changes. The
// result is two flat arrays, built on first use.
package table

import (
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/flumec/flumec/runtime/charset"
)

// Range is the codes from the first to the second, inclusive. A code is a
// character's bytes as a big-endian number: one byte if below 0x100, else two.
type Range [2]uint16

// Pair is a code and its character.
type Pair [2]uint16

// Table is a charset's mapping above ASCII. It implements charset.Codec.
type Table struct {
	// Base gives the characters of the codes in Keep.
	Base encoding.Encoding
	Keep []Range
	// MinTrail leaves out the two-byte codes whose second byte is lower.
	MinTrail byte
	// Adjust changes the mapping that Base gives.
	Adjust func(t *Table)

	once   sync.Once
	runes  *[1 << 16]uint16 // by code; 0 if there is none
	codes  *[1 << 16]uint16 // by character; 0 if there is none
	isLead [256]bool
}

// Load builds the table, unless that is done.
func (t *Table) Load() { t.once.Do(t.build) }

func (t *Table) build() {
	t.runes, t.codes = new([1 << 16]uint16), new([1 << 16]uint16)
	decoder := NewDecoder(t.Base)
	var buf [2]byte
	for _, keep := range t.Keep {
		for code := int(keep[0]); code <= int(keep[1]); code++ {
			if r, ok := decoder.Decode(appendCode(buf[:0], uint16(code))); ok && r <= 0xFFFF && byte(code) >= t.MinTrail {
				t.runes[code] = uint16(r)
				if t.codes[r] == 0 {
					t.codes[r] = uint16(code)
				}
			}
		}
	}
	if t.Adjust != nil {
		t.Adjust(t)
	}
	for code := 0x8000; code <= 0xFFFF; code++ {
		if t.runes[code] != 0 {
			t.isLead[code>>8] = true
		}
	}
}

// Set makes each pair hold in both directions, in place of what its code meant.
// A character of 0 removes the code. Only Adjust may call it.
func (t *Table) Set(pairs ...Pair) {
	for _, p := range pairs {
		code, r := p[0], p[1]
		if old := t.runes[code]; t.codes[old] == code {
			t.codes[old] = 0
		}
		t.runes[code] = r
		if r != 0 {
			t.codes[r] = code
		}
	}
}

// Encode makes each pair hold for encoding alone. Only Adjust may call it.
func (t *Table) Encode(pairs ...Pair) {
	for _, p := range pairs {
		code, r := p[0], p[1]
		t.codes[r] = code
	}
}

// Fill gives consecutive characters, from next on, to the codes whose lead and
// trail bytes lie between those of block's ends, but for the trail 0x7F. A
// code that has a character keeps it, and one is passed over. Fill returns the
// character after the last. Only Adjust may call it.
func (t *Table) Fill(block Range, next rune) rune {
	for lead := block[0] >> 8; lead <= block[1]>>8; lead++ {
		for trail := block[0] & 0xFF; trail <= block[1]&0xFF; trail++ {
			if trail == 0x7F {
				continue
			}
			if code := lead<<8 | trail; t.runes[code] == 0 {
				t.Set(Pair{code, uint16(next)})
			}
			next++
		}
	}
	return next
}

// Rune returns the character of a code, or 0. Only Adjust may call it.
func (t *Table) Rune(code uint16) rune { return rune(t.runes[code]) }

// DecodeRune implements charset.Codec. After a lead byte, a byte that could
// begin a character of its own is not skipped with it.
func (t *Table) DecodeRune(src []byte) (rune, int) {
	t.Load()
	lead := src[0]
	switch {
	case lead < utf8.RuneSelf:
		return rune(lead), 1
	case t.runes[lead] != 0:
		return rune(t.runes[lead]), 1
	case !t.isLead[lead]:
		return charset.Malformed, 1
	case len(src) < 2:
		return charset.Incomplete, 1
	}
	trail := src[1]
	if r := t.runes[uint16(lead)<<8|uint16(trail)]; r != 0 {
		return rune(r), 2
	}
	if trail < utf8.RuneSelf || t.isLead[trail] || t.runes[trail] != 0 {
		return charset.Malformed, 1
	}
	return charset.Malformed, 2
}

// AppendRune implements charset.Codec.
func (t *Table) AppendRune(dst []byte, r rune) []byte {
	if out, ok := t.TryAppend(dst, r); ok {
		return out
	}
	return append(dst, '?')
}

// TryAppend appends the code of r, if it has one.
func (t *Table) TryAppend(dst []byte, r rune) ([]byte, bool) {
	t.Load()
	if r < utf8.RuneSelf {
		return append(dst, byte(r)), true
	}
	if r > 0xFFFF || t.codes[r] == 0 {
		return dst, false
	}
	return appendCode(dst, t.codes[r]), true
}

func appendCode(dst []byte, code uint16) []byte {
	if code < 0x100 {
		return append(dst, byte(code))
	}
	return append(dst, byte(code>>8), byte(code))
}

// Decoder asks an encoding about one character at a time.
type Decoder struct {
	decoder *encoding.Decoder
	out     [4 * utf8.UTFMax]byte
}

// NewDecoder returns a Decoder for e.
func NewDecoder(e encoding.Encoding) *Decoder { return &Decoder{decoder: e.NewDecoder()} }

// Decode returns the character that src stands for, if it is exactly one.
func (d *Decoder) Decode(src []byte) (rune, bool) {
	n, _, err := d.decoder.Transform(d.out[:], src, true)
	r, size := utf8.DecodeRune(d.out[:n])
	return r, err == nil && size == n && r != utf8.RuneError
}
