// Package big5 has the charset of traditional Chinese.
package big5

import (
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/internal/table"
)

// Big5 returns Big5, without Microsoft's or Hong Kong's additions.
func Big5() charset.Charset {
	return charset.New("Big5", &table.Table{
		Base:   traditionalchinese.Big5,
		Keep:   []table.Range{{0xA140, 0xA3BF}, {0xA440, 0xC67E}, {0xC940, 0xF9D5}},
		Adjust: adjust,
	})
}

func adjust(t *table.Table) {
	t.Set([]table.Pair{
		{0xA145, 0x2022}, {0xA14E, 0xFF64}, {0xA1C2, 0x203E}, {0xA1C3, 0}, {0xA1C5, 0}, {0xA1E3, 0x223C},
		{0xA1F2, 0x2641}, {0xA1F3, 0x2609}, {0xA1FE, 0x2571}, {0xA240, 0x2572}, {0xA241, 0xFF0F}, {0xA242, 0xFF3C},
		{0xA244, '¥'}, {0xA246, '¢'}, {0xA247, '£'}, {0xA15A, 0xFF3F},
	}...)
	t.Encode([]table.Pair{{0xA1C4, 0xFF3F}, {0xA2AC, 0x2571}, {0xA2AD, 0x2572}, {0xA451, '十'}, {0xA4CA, '卅'}}...)

	// Kana, Cyrillic and numbers in circles and brackets.
	for _, run := range [][3]uint16{
		{0xC6A1, 0xC6A1, 'ヾ'}, {0xC6A2, 0xC6A3, 'ゝ'}, {0xC6A4, 0xC6A4, '々'}, {0xC6A5, 0xC6F7, 'ぁ'},
		{0xC6F8, 0xC6FE, 'ァ'}, {0xC740, 0xC77E, 'エ'}, {0xC7A1, 0xC7B0, 'ョ'}, {0xC7B1, 0xC7B2, 'Д'},
		{0xC7B3, 0xC7B3, 'Ё'}, {0xC7B4, 0xC7BA, 'Ж'}, {0xC7BB, 0xC7CD, 'У'}, {0xC7CE, 0xC7CE, 'ё'},
		{0xC7CF, 0xC7E8, 'ж'}, {0xC7E9, 0xC7F2, '①'}, {0xC7F3, 0xC7FC, '⑴'},
	} {
		t.Fill(table.Range{run[0], run[1]}, rune(run[2]))
	}
}
