// Package chinese has the charsets of simplified Chinese.
package chinese

import (
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/internal/table"
)

// GBK returns GBK.
func GBK() charset.Charset {
	return charset.New("GBK", &table.Table{
		Base: simplifiedchinese.GBK,
		Keep: []table.Range{{0x8140, 0xA39F}, {0xA3A1, 0xA8BE}, {0xA8C0, 0xA988}, {0xA996, 0xFE4F}},
		Adjust: func(t *table.Table) {
			addPrivateUse(t)
			t.Set(table.Pair{0xA892, 0x2641})
		},
	})
}

// GB2312 returns GB 2312 in its EUC form.
func GB2312() charset.Charset {
	return charset.New("GB2312", &table.Table{
		Base:     simplifiedchinese.GBK,
		Keep:     []table.Range{{0xA1A1, 0xA1FE}, {0xA2B1, 0xA2E2}, {0xA2E5, 0xA6D8}, {0xA7A1, 0xA8BA}, {0xA8C5, 0xF7FE}},
		MinTrail: 0xA1,
		Adjust:   func(t *table.Table) { t.Set(table.Pair{0xA1A4, 0x30FB}, table.Pair{0xA1AA, 0x2015}) },
	})
}

// addPrivateUse gives private characters to the three areas that are left to
// users, and then to the gaps in GBK.
func addPrivateUse(t *table.Table) {
	next := rune(0xE000)
	for _, area := range []table.Range{
		{0xAAA1, 0xAFFE}, {0xF8A1, 0xFEFE}, {0xA140, 0xA7A0},
		{0xA2AB, 0xA2B0}, {0xA2E3, 0xA2E4}, {0xA2EF, 0xA2F0}, {0xA2FD, 0xA2FE}, {0xA4F4, 0xA4FE}, {0xA5F7, 0xA5FE},
		{0xA6B9, 0xA6C0}, {0xA6D9, 0xA6DF}, {0xA6EC, 0xA6ED}, {0xA6F3, 0xA6F3}, {0xA6F6, 0xA6FE}, {0xA7C2, 0xA7D0},
		{0xA7F2, 0xA7FE}, {0xA896, 0xA8A0}, {0xA8BC, 0xA8BC}, {0xA8BF, 0xA8BF}, {0xA8C1, 0xA8C4}, {0xA8EA, 0xA8FE},
		{0xA958, 0xA958}, {0xA95B, 0xA95B}, {0xA95D, 0xA95F}, {0xA989, 0xA995}, {0xA997, 0xA9A3}, {0xA9F0, 0xA9FE},
		{0xD7FA, 0xD7FE}, {0xFE50, 0xFEA0},
	} {
		next = t.Fill(area, next)
	}
}
