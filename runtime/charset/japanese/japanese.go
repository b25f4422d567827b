// Package japanese has the charsets of Japanese.
package japanese

import (
	"golang.org/x/text/encoding/japanese"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/internal/table"
)

// ShiftJIS returns Shift_JIS.
func ShiftJIS() charset.Charset { return charset.New("Shift_JIS", &table.Table{Base: japanese.ShiftJIS, Keep: []table.Range{{First: 0x81, Last: 0xFEFE}}}) }

// Windows31J returns windows-31j.
func Windows31J() charset.Charset { return charset.New("windows-31j", &table.Table{Base: japanese.ShiftJIS, Keep: []table.Range{{First: 0x81, Last: 0xFEFE}}}) }

// EUCJP returns EUC-JP.
func EUCJP() charset.Charset { return charset.New("EUC-JP", &table.Table{Base: japanese.EUCJP, Keep: []table.Range{{First: 0x81, Last: 0xFEFE}}}) }
