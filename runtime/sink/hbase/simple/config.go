// Package simple is the HBase serializer that stores the whole body.
package simple

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink/hbase"
)

// Config describes a serializer that puts the body in one column of a new row,
// and counts the rows in a cell.
//
//flumec:component hbase-serializer simple org.apache.flume.sink.hbase.SimpleHbaseEventSerializer org.apache.flume.sink.hbase2.SimpleHBase2EventSerializer org.apache.flume.sink.hbase.SimpleAsyncHbaseEventSerializer
type Config struct {
	// The column of the body.
	PayloadColumn string `key:"payloadColumn" default:"pCol"`
	// The column of the counter.
	IncrementColumn string `key:"incrementColumn" default:"iCol"`
	// The row of the counter.
	IncrementRow string `key:"incrementRow" default:"incRow"`
	// What each row key begins with.
	RowPrefix string `key:"rowPrefix" default:"default"`
	// What follows: a UUID, a random number, the time in milliseconds with a unique
	// ending, or the time in nanoseconds.
	Suffix string `key:"suffix" default:"uuid" oneof:"uuid random timestamp nano" flags:"fallback"`
}

type serializer struct {
	config Config
	column []byte
}

// New returns a simple serializer.
func New(c Config) hbase.Serializer { return &serializer{c, []byte(c.PayloadColumn)} }

// Counter implements hbase.Counting.
func (s *serializer) Counter() (row, column string) {
	return s.config.IncrementRow, s.config.IncrementColumn
}

func (s *serializer) Serialize(row *hbase.Row, e *event.Event) error {
	key := append(row.Key, s.config.RowPrefix...) //nolint:gocritic // It goes back to row.Key below.
	switch s.config.Suffix {
	case "random":
		row.Key = strconv.AppendInt(key, int64(rand.Uint64()), 10)
	case "timestamp":
		row.Key = hbase.AppendUnique(strconv.AppendInt(key, row.Millis, 10))
	case "nano":
		row.Key = strconv.AppendInt(key, nextNano(), 10)
	default:
		row.Key = appendUUID(key)
	}
	row.Set(s.column, e.Body)
	return nil
}

var lastNano atomic.Int64

// nextNano returns the time, and never the same one twice, however coarse the clock.
func nextNano() int64 {
	for {
		last := lastNano.Load()
		if next := max(time.Now().UnixNano(), last+1); lastNano.CompareAndSwap(last, next) {
			return next
		}
	}
}

func appendUUID(dst []byte) []byte {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], rand.Uint64()&^0xF000|0x4000)
	binary.BigEndian.PutUint64(id[8:], rand.Uint64()>>2|1<<63)
	for _, part := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		dst = append(hex.AppendEncode(dst, part), '-')
	}
	return hex.AppendEncode(dst, id[10:])
}
