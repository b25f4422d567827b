package producer

import (
	"encoding/binary"
	"fmt"
	"log/slog"
	"strconv"
	"time"
	"unicode/utf16"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
	"github.com/flumec/flumec/runtime/internal/wire/avroevent"
)

// Format says how an event becomes a record. Its key is the header "key".
type Format struct {
	Avro             bool // The value is the whole event, not just its body.
	PartitionHeader  string
	DefaultPartition *int
	TimeHeader       string
	Headers          []Mapping
	StringHash       bool // Keys are placed as by Kafka 0.8's client.
}

// Mapping copies an event's header to a record's.
type Mapping struct {
	Event, Record string
}

// shaper holds what an event's headers decide, so that a run of events which
// share them is looked at once.
type shaper struct {
	format Format
	env    *component.Env

	current bool // All below is up to date, and headers still alive.
	headers []event.Header
	now     int64

	shape          records.Shape
	ownTime        bool
	keyed          bool
	hash           uint32
	placed         bool
	placedByHeader bool
	partition      int
	err            error
}

func (s *shaper) load(e *event.Event) {
	if !s.current {
		s.now = time.Now().UnixMilli()
	}
	s.current, s.headers, s.err = true, e.Headers, nil

	var key []byte
	if key, s.keyed = e.Header("key"); !s.keyed {
		s.shape.Key = append(s.shape.Key[:0], records.NullField...)
	} else if s.shape.Key = records.AppendField(s.shape.Key[:0], key); s.format.StringHash {
		s.hash = stringHash(key) & 0x7fffffff
	} else {
		s.hash = murmur2(key) & 0x7fffffff
	}
	if s.shape.Counted = s.format.Avro; s.format.Avro {
		s.shape.Prefix = avroevent.AppendHeaders(s.shape.Prefix[:0], e.Headers)
	}
	s.loadTime(e)
	s.loadPartition(e)

	var count int64
	for _, m := range s.format.Headers {
		if e.Has(m.Event) {
			count++
		}
	}
	s.shape.Headers = binary.AppendVarint(s.shape.Headers[:0], count)
	for _, m := range s.format.Headers {
		if value, ok := e.Header(m.Event); ok {
			s.shape.Headers = records.AppendField(records.AppendField(s.shape.Headers, m.Record), value)
		}
	}
}

func (s *shaper) loadTime(e *event.Event) {
	s.shape.Time, s.ownTime = s.now, false
	if name := s.format.TimeHeader; name != "" && e.Has(name) {
		if millis, err := strconv.ParseInt(string(e.Value(name)), 10, 64); err == nil && millis >= 0 {
			s.shape.Time, s.ownTime = millis, true
		} else {
			s.env.Warn("timestampHeader is not a count of milliseconds, so the record gets the present time", slog.String("header", name))
		}
	}
}

func (s *shaper) loadPartition(e *event.Event) {
	name := s.format.PartitionHeader
	s.placedByHeader = name != "" && e.Has(name)
	s.placed = s.placedByHeader || s.format.DefaultPartition != nil
	if s.placedByHeader {
		n, err := strconv.ParseInt(string(e.Value(name)), 10, 32)
		if s.partition = int(n); err != nil || n < 0 {
			s.err = fmt.Errorf("header %s is %.40q, which is not a partition's number", name, e.Value(name))
		}
	} else if s.placed {
		s.partition = *s.format.DefaultPartition
	}
}

// murmur2 is the 32-bit MurmurHash2 with the seed of Kafka's Java client.
func murmur2(key []byte) uint32 {
	const seed, m = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(key))
	for ; len(key) >= 4; key = key[4:] {
		k := binary.LittleEndian.Uint32(key) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(key) > 0 {
		var tail [4]byte
		copy(tail[:], key)
		h = (h ^ binary.LittleEndian.Uint32(tail[:])) * m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}

// stringHash is Java's String.hashCode.
func stringHash(key []byte) (h uint32) {
	for _, r := range string(key) {
		if utf16.RuneLen(r) == 2 {
			high, low := utf16.EncodeRune(r)
			h, r = 31*h+uint32(high), low
		}
		h = 31*h + uint32(r)
	}
	return h
}
