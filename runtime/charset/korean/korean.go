// Package korean has the charsets of Korean.
package korean

import (
	"golang.org/x/text/encoding/korean"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/internal/table"
)

// EUCKR returns EUC-KR.
func EUCKR() charset.Charset {
	return charset.New("EUC-KR", &table.Table{
		Base:     korean.EUCKR,
		Keep:     []table.Range{{0xA1A1, 0xFEFE}},
		MinTrail: 0xA1,
		Adjust:   func(t *table.Table) { t.Set(table.Pair{0xA2E8, 0x327E}) },
	})
}

// Windows949 returns Microsoft's extension of EUC-KR, which has every syllable.
func Windows949() charset.Charset {
	return charset.New("x-windows-949", &table.Table{
		Base: korean.EUCKR,
		Keep: []table.Range{{0x8141, 0xFEFE}},
		Adjust: func(t *table.Table) {
			t.Fill(table.Range{0xFEA1, 0xFEFE}, t.Fill(table.Range{0xC9A1, 0xC9FE}, 0xE000))
		},
	})
}
