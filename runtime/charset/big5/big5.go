// Package big5 has the charset of traditional Chinese.
package big5

import (
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/internal/table"
)

// Big5 returns Big5.
func Big5() charset.Charset { return charset.New("Big5", &table.Table{Base: traditionalchinese.Big5, Keep: []table.Range{{First: 0x81, Last: 0xFEFE}}}) }
