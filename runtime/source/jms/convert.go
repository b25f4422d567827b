package jms

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/event"
)

// converter turns messages into events.
type converter struct {
	charset charset.Charset
	scratch []byte
}

func (c *converter) add(b *event.Batch, m *amqp.Message) {
	headers := b.NewHeaders(len(m.ApplicationProperties))
	for name, value := range m.ApplicationProperties {
		if value != nil {
			c.scratch = appendProperty(c.scratch[:0], value)
			headers = append(headers, event.Header{Name: name, Value: b.Copy(c.scratch)})
		}
	}
	slices.SortFunc(headers, func(a, b event.Header) int { return strings.Compare(a.Name, b.Name) })

	body := c.scratch[:0]
	switch value := m.Value.(type) {
	case nil:
		for _, part := range m.Data {
			body = append(body, part...)
		}
		if m.Sequence != nil {
			body = appendJSON(body, slices.Concat(m.Sequence...))
		}
	case []byte:
		body = append(body, value...)
	case string:
		if body = append(body, value...); !c.charset.IsUTF8() {
			body = c.charset.AppendEncode(nil, body)
		}
	default:
		body = appendJSON(body, value)
	}
	c.scratch = body
	b.Add(headers, b.Copy(body))
}

// appendJSON appends a map or a stream, or describes one that JSON cannot hold.
func appendJSON(dst []byte, value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Append(dst, value)
	}
	return append(dst, text...)
}

// appendProperty appends a value as Java's getStringProperty gives it.
func appendProperty(dst []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return append(dst, v...)
	case []byte:
		return append(dst, v...)
	case float32:
		return appendFloat(dst, float64(v), 32)
	case float64:
		return appendFloat(dst, v, 64)
	case time.Time:
		return strconv.AppendInt(dst, v.UnixMilli(), 10)
	}
	return fmt.Append(dst, value)
}

func appendFloat(dst []byte, v float64, bits int) []byte {
	format := byte('f')
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return append(dst, "NaN"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	case size >= 1e7 || size < 1e-3 && v != 0:
		format = 'E'
	}
	digits, exponent, scientific := bytes.Cut(strconv.AppendFloat(nil, v, format, -1, bits), []byte("E"))
	if dst = append(dst, digits...); !bytes.ContainsRune(digits, '.') {
		dst = append(dst, ".0"...)
	}
	if scientific {
		n, _ := strconv.Atoi(string(exponent))
		dst = strconv.AppendInt(append(dst, 'E'), int64(n), 10)
	}
	return dst
}
