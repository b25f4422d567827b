package japanese

import (
	"sync"

	"golang.org/x/text/encoding/japanese"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/internal/table"
)

// EUCJP returns EUC-JP.
func EUCJP() charset.Charset {
	return charset.New("EUC-JP", &eucJP{short: table.Table{
		Base:   japanese.EUCJP,
		Keep:   []table.Range{{0x8EA1, 0x8EDF}, {0xA1A1, 0xA8FE}, {0xB0A1, 0xF4FE}},
		Adjust: func(t *table.Table) { useJIS(t, [...]uint16{0xA1BD, 0xA1C1, 0xA1C2, 0xA1DD, 0xA1F1, 0xA1F2, 0xA2CC}) },
	}})
}

// shift precedes the two bytes of a character of JIS X 0212, which give its row
// and column in a square.
const (
	shift = 0x8F
	first = 0xA1
	side  = 94
)

type eucJP struct {
	short table.Table

	once  sync.Once
	runes []uint16 // by cell; 0 if there is none
	cells []uint16 // by character, plus 1; 0 if there is none
}

func (c *eucJP) build() {
	c.runes, c.cells = make([]uint16, side*side), make([]uint16, 1<<16)
	decoder := table.NewDecoder(japanese.EUCJP)
	var buf [3]byte
	for cell := range uint16(side * side) {
		if r, ok := decoder.Decode(appendLong(buf[:0], cell)); ok {
			c.runes[cell], c.cells[r] = uint16(r), cell+1
		}
	}
}

func appendLong(dst []byte, cell uint16) []byte {
	return append(dst, shift, byte(first+cell/side), byte(first+cell%side))
}

// DecodeRune skips as much of a bad character as Java does, but never a byte of
// ASCII, which may be the end of the line.
func (c *eucJP) DecodeRune(src []byte) (rune, int) {
	if src[0] < 0x80 {
		return rune(src[0]), 1
	}
	size := 2
	if src[0] == shift {
		size = 3
	}
	for i := 1; i < size; i++ {
		if i == len(src) {
			return charset.Incomplete, i
		}
		if src[i] < 0x80 {
			return charset.Malformed, i
		}
	}
	if size == 2 {
		r, _ := c.short.DecodeRune(src)
		return r, 2
	}
	c.once.Do(c.build)
	if row, column := int(src[1]-first), int(src[2]-first); row < side && column < side && c.runes[row*side+column] != 0 {
		return rune(c.runes[row*side+column]), 3
	}
	return charset.Malformed, 3
}

func (c *eucJP) AppendRune(dst []byte, r rune) []byte {
	if out, ok := c.short.TryAppend(dst, r); ok {
		return out
	}
	c.once.Do(c.build)
	if r > 0xFFFF || c.cells[r] == 0 {
		return append(dst, '?')
	}
	return appendLong(dst, c.cells[r]-1)
}
