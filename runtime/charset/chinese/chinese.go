// Package chinese has the charsets of simplified Chinese.
package chinese

import (
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/internal/table"
)

// GBK returns GBK.
func GBK() charset.Charset { return charset.New("GBK", &table.Table{Base: simplifiedchinese.GBK, Keep: []table.Range{{First: 0x81, Last: 0xFEFE}}}) }

// GB18030 returns GB18030.
func GB18030() charset.Charset { return charset.New("GB18030", &table.Table{Base: simplifiedchinese.GB18030, Keep: []table.Range{{First: 0x81, Last: 0xFEFE}}}) }

// GB2312 returns GB2312.
func GB2312() charset.Charset { return charset.New("GB2312", &table.Table{Base: simplifiedchinese.GBK, Keep: []table.Range{{First: 0x81, Last: 0xFEFE}}}) }
