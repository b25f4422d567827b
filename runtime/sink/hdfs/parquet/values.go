package parquet

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/interceptor/jsonextractor"
	"github.com/flumec/flumec/runtime/internal/scan"
)

// Many readers fail on a time outside the years 1 to 9999. These are in microseconds.
const (
	earliestTime = -62_135_596_800_000_000
	latestTime   = 253_402_300_799_999_999
)

// appendValue appends text as a value of the column's type, unless it does not fit.
func (c *column) appendValue(dst, text []byte) ([]byte, error) {
	var (
		number uint64
		fits   bool
		wanted string
	)
	switch c.kind {
	case binaryKind:
		return appendBytes(dst, text), nil
	case stringKind:
		// One such value would have readers refuse the whole file.
		if scan.ValidUTF8(text) {
			return appendBytes(dst, text), nil
		}
		wanted = "UTF-8, which the type binary does not need"
	case intKind:
		number, fits = parseInteger(text, 32)
		wanted = "a whole number of 32 bits"
	case longKind:
		number, fits = parseInteger(text, 64)
		wanted = "a whole number of 64 bits"
	case doubleKind:
		number, fits = parseDouble(text)
		wanted = "a number that a double can hold"
	case booleanKind:
		number, fits = parseBoolean(text)
		wanted = "true or false"
	case timestampKind:
		micros, isTime := c.parseTime(text)
		number = uint64(micros)
		fits = isTime && earliestTime <= micros && micros <= latestTime
		wanted = "a time of the years 1 to 9999 in the column's unit or pattern"
	}
	if !fits {
		return nil, fmt.Errorf("%.40q is not %s", text, wanted)
	}
	return appendNumber(dst, number), nil
}

// parseInteger also takes 200.0, which is how some writers of JSON put 200.
func parseInteger(text []byte, bits int) (uint64, bool) {
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	n, err := strconv.ParseInt(string(whole), 10, bits)
	return uint64(n), err == nil && len(bytes.TrimLeft(fraction, "0")) == 0
}

func parseDouble(text []byte) (uint64, bool) {
	n, err := strconv.ParseFloat(string(text), 64)
	// These would pass as Go's own ways to write a number.
	return math.Float64bits(n), err == nil && !bytes.ContainsAny(text, "_xX")
}

func parseBoolean(text []byte) (uint64, bool) {
	if bytes.EqualFold(text, []byte("true")) {
		return 1, true
	}
	return 0, bytes.EqualFold(text, []byte("false"))
}

func (c *column) parseTime(text []byte) (micros int64, ok bool) {
	if c.pattern != nil {
		millis, err := c.pattern(text)
		// The range is tested before the product can overflow.
		return millis * 1000, err == nil && earliestTime/1000 <= millis && millis <= latestTime/1000
	}
	micros, ok = jsonextractor.Scale(text, c.shift)
	if ok {
		return micros, true
	}
	var t time.Time
	err := t.UnmarshalText(text)
	return t.UnixMicro(), err == nil
}
