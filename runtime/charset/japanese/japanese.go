// Package japanese has the charsets of Japanese.
package japanese

import (
	"golang.org/x/text/encoding/japanese"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/internal/table"
)

// ShiftJIS returns Shift_JIS, without Microsoft's additions.
func ShiftJIS() charset.Charset {
	return charset.New("Shift_JIS", &table.Table{
		Base:   japanese.ShiftJIS,
		Keep:   []table.Range{{0xA1, 0xDF}, {0x8140, 0x84FC}, {0x8840, 0xEAFC}},
		Adjust: func(t *table.Table) { useJIS(t, [...]uint16{0x815C, 0x8160, 0x8161, 0x817C, 0x8191, 0x8192, 0x81CA}) },
	})
}

// useJIS gives the standard's characters to the seven codes for which Microsoft
// and the web have look-alikes.
func useJIS(t *table.Table, codes [7]uint16) {
	for i, r := range [...]uint16{0x2014, 0x301C, 0x2016, 0x2212, '¢', '£', '¬'} {
		t.Set(table.Pair{codes[i], r})
	}
	addRoman(t)
}

// addRoman writes the two characters that JIS X 0201 has in place of ASCII's.
func addRoman(t *table.Table) { t.Encode(table.Pair{'\\', '¥'}, table.Pair{'~', '‾'}) }

// Windows31J returns Microsoft's extension of Shift_JIS.
func Windows31J() charset.Charset {
	return charset.New("windows-31j", &table.Table{
		Base: japanese.ShiftJIS,
		// Of two codes for a character, the one that comes first here is written.
		Keep: []table.Range{{0xA1, 0xDF}, {0x8140, 0xEAFC}, {0xFA40, 0xFCFC}, {0xED40, 0xEEFC}},
		Adjust: func(t *table.Table) {
			t.Fill(table.Range{0xF040, 0xF9FC}, 0xE000)
			addRoman(t)
			t.Encode([]table.Pair{
				{0x8191, '¢'}, {0x8192, '£'}, {0x81E1, '«'}, {0x81CA, '¬'}, {0x8150, '¯'},
				{0x83CA, 0xB5}, {0x8145, 0xB7}, {0x8143, '¸'}, {0x81E2, '»'}, {0x8394, 'ゔ'},
			}...)
		},
	})
}
