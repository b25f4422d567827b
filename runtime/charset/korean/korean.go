// Package korean has the charsets of Korean.
package korean

import (
	"golang.org/x/text/encoding/korean"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/internal/table"
)

// EUCKR returns EUC-KR.
func EUCKR() charset.Charset { return charset.New("EUC-KR", &table.Table{Base: korean.EUCKR, Keep: []table.Range{{First: 0x81, Last: 0xFEFE}}}) }

// Windows949 returns x-windows-949.
func Windows949() charset.Charset { return charset.New("x-windows-949", &table.Table{Base: korean.EUCKR, Keep: []table.Range{{First: 0x81, Last: 0xFEFE}}}) }
