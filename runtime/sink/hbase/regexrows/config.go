// Package regexrows is the HBase serializer that splits the body into columns.
package regexrows

import (
	"errors"
	"strconv"
	"strings"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/regex"
	"github.com/flumec/flumec/runtime/sink/hbase"
)

// Config describes a serializer that puts each group of a pattern in a column.
// An event that does not match is set aside.
//
//flumec:component hbase-serializer regex org.apache.flume.sink.hbase.RegexHbaseEventSerializer org.apache.flume.sink.hbase2.RegexHBase2EventSerializer
type Config struct {
	// Whether the pattern ignores the case of ASCII letters.
	IgnoreCase bool `key:"regexIgnoreCase" default:"false" flags:"early"`
	// The pattern, which must match the whole body. A dot matches a line break too.
	Regex regex.Searcher `key:"regex" default:"(.*)" flags:"whole dotall" nocase:"IgnoreCase"`
	// One column for each group, separated by commas. A space is part of a name.
	Columns string `key:"colNames" default:"payload" flags:"early"`
	// Which group, from 0, is the row key. Its column must be called ROW_KEY.
	// With -1, the key is the time in milliseconds with a unique ending.
	RowKeyIndex int `key:"rowKeyIndex" default:"-1" min:"-1" flags:"early"`
	// Whether each header becomes a column as well.
	DepositHeaders bool `key:"depositHeaders" default:"false"`
	// The encoding of the body, and of the column names and headers in HBase. Groups are stored as UTF-8.
	Charset charset.Charset `key:"charset" default:"UTF-8"`
}

var errNoMatch = errors.New("the body does not match serializer.regex")

type serializer struct {
	config            Config
	columns           [][]byte
	text, name, value []byte
}

// New returns a regex serializer.
func New(c Config) hbase.Serializer {
	s := &serializer{config: c}
	for name := range strings.SplitSeq(strings.TrimRight(c.Columns, ","), ",") {
		s.columns = append(s.columns, c.Charset.AppendEncode(nil, []byte(name)))
	}
	return s
}

func (s *serializer) Serialize(row *hbase.Row, e *event.Event) error {
	c, text := &s.config, e.Body
	if !c.Charset.IsUTF8() {
		s.text, _ = c.Charset.AppendDecode(s.text[:0], text, charset.Replace) // It cannot fail.
		text = s.text
	}
	spans, err := c.Regex.Search(text, 0)
	if err != nil {
		return err
	} else if len(spans) != 2*len(s.columns)+2 {
		return errNoMatch
	}
	if c.RowKeyIndex < 0 {
		row.Key = hbase.AppendUnique(strconv.AppendInt(row.Key, row.Millis, 10))
	}
	for i, column := range s.columns {
		switch start, end := spans[2*i+2], spans[2*i+3]; {
		case start < 0:
		case i == c.RowKeyIndex:
			row.Key = append(row.Key, text[start:end]...)
		default:
			row.Set(column, text[start:end])
		}
	}
	if c.DepositHeaders {
		for _, h := range e.Headers {
			s.value = append(s.value[:0], h.Name...)
			s.name = c.Charset.AppendEncode(s.name[:0], s.value)
			s.value = c.Charset.AppendEncode(s.value[:0], h.Value)
			row.Set(s.name, s.value)
		}
	}
	return nil
}
