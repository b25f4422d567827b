package sql

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/internal/wire/javatext"
)

// kind is what a column's type adds to the Go type of its values.
type kind uint8

const (
	other kind = iota
	numeric
	single
	date
	clock
	dateTime
	instant // a time with a zone
	characters
	blob
	bit
	year
	guid
)

func kindOf(databaseType string) kind {
	switch strings.TrimPrefix(strings.ToUpper(databaseType), "UNSIGNED ") {
	case "DECIMAL", "NUMERIC", "NUMBER", "BIGINT", "MONEY":
		return numeric
	case "CHAR", "VARCHAR", "BPCHAR", "NCHAR", "NVARCHAR", "VARCHAR2", "NVARCHAR2", "NAME", "ENUM",
		"TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT", "NTEXT":
		return characters
	case "FLOAT4", "REAL":
		return single
	case "DATE":
		return date
	case "TIME":
		return clock
	case "DATETIME", "TIMESTAMP":
		return dateTime
	case "TIMESTAMPTZ", "DATETIMEOFFSET", "TIMESTAMPTZ_DTY":
		return instant
	case "BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "GEOMETRY", "BYTEA", "IMAGE", "RAW", "LONGRAW", "OCIBLOBLOCATOR":
		return blob
	case "BIT":
		return bit
	case "YEAR":
		return year
	case "UNIQUEIDENTIFIER":
		return guid
	}
	return other
}

// isBound reports whether an index of this kind is a parameter even if it looks like a number.
func (k kind) isBound() bool { return k == characters || k == blob }

// cell is one column of the present row, as Java would print it.
type cell struct {
	kind       kind
	timedDates bool // as in Oracle
	text       []byte

	null, isNumber, isTime bool
	moment                 time.Time // of an instant
}

// Scan implements sql.Scanner.
func (c *cell) Scan(value any) error {
	c.text, c.null, c.isNumber, c.isTime = c.text[:0], false, c.kind == numeric, c.kind == date || c.kind == dateTime
	switch v := value.(type) {
	case nil:
		c.null = true
	case string:
		c.text = append(c.text, v...)
	case []byte:
		c.setBytes(v)
	case bool:
		c.text = strconv.AppendBool(c.text, v)
	case int64:
		if c.text, c.isNumber = strconv.AppendInt(c.text, v, 10), c.kind != year; c.kind == year {
			c.text = append(c.text, "-01-01"...)
		}
	case float32:
		c.text, c.isNumber = javatext.AppendFloat(c.text, float64(v), 32), true
	case float64:
		bits := 64
		if c.kind == single {
			bits = 32
		}
		c.text, c.isNumber = javatext.AppendFloat(c.text, v, bits), true
	case time.Time:
		c.setTime(v)
	default:
		c.text = fmt.Append(c.text, v)
	}
	if c.kind == clock && len(c.text) > len(time.TimeOnly) && c.text[len(time.TimeOnly)] == '.' {
		c.text = c.text[:len(time.TimeOnly)] // Java's Time has no fraction.
	}
	return nil
}

func (c *cell) setBytes(v []byte) {
	switch {
	case c.kind == bit && len(v) == 1 && v[0] <= 1:
		c.text = strconv.AppendBool(c.text, v[0] == 1)
	case c.kind == guid && len(v) == 16:
		c.text = fmt.Appendf(c.text, "%X-%X-%X-%X-%X", v[:4], v[4:6], v[6:8], v[8:10], v[10:])
	case c.kind == blob || c.kind == bit:
		c.text = hex.AppendEncode(c.text, v)
	case c.kind == dateTime:
		c.text = append(c.text, v...)
		c.endFraction()
	default:
		c.text = append(c.text, v...)
	}
}

func (c *cell) setTime(t time.Time) {
	switch c.isTime, c.moment = true, t; {
	case c.kind == date && !c.timedDates:
		c.text = t.AppendFormat(c.text, time.DateOnly)
	case c.kind == clock:
		c.text = t.AppendFormat(c.text, time.TimeOnly)
	default:
		if c.kind == instant {
			t = t.Local()
		}
		c.text = t.AppendFormat(c.text, time.DateTime+".999999999")
		c.endFraction()
	}
}

// endFraction gives a time a fraction with no needless zero, but at least one digit.
func (c *cell) endFraction() {
	if bytes.IndexByte(c.text, '.') < 0 {
		c.text = append(c.text, '.')
	}
	if c.text = bytes.TrimRight(c.text, "0"); c.text[len(c.text)-1] == '.' {
		c.text = append(c.text, '0')
	}
}

// appendIndex appends the cell as the next query must have it.
func (c *cell) appendIndex(dst []byte) []byte {
	if c.kind == instant && c.isTime {
		return c.moment.UTC().AppendFormat(dst, time.DateTime+".999999999-07:00")
	}
	if c.kind == year {
		return append(dst, bytes.TrimSuffix(c.text, []byte("-01-01"))...)
	}
	return append(dst, c.text...)
}

// appendCSV appends a cell's text, in quotes if it must or always is set.
func appendCSV(dst, text, delimiter []byte, always bool) []byte {
	if !always && !bytes.ContainsAny(text, "\"\r\n") && !bytes.Contains(text, delimiter) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for at := bytes.IndexByte(text, '"'); at >= 0; at = bytes.IndexByte(text, '"') {
		dst, text = append(append(dst, text[:at+1]...), '"'), text[at+1:]
	}
	return append(append(dst, text...), '"')
}
