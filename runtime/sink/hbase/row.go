package hbase

import (
	"crypto/rand"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink/hbase/internal/client"
)

// Serializer turns events into rows.
type Serializer interface {
	// Serialize gives an empty row its key and cells. An error sets the event aside.
	Serialize(row *Row, e *event.Event) error
}

// Counting is a serializer that also counts its rows in a cell.
type Counting interface {
	// Counter returns the row and the column of that cell.
	Counter() (row, column string)
}

// Row is the row that an event becomes.
type Row struct {
	// Key is the row key. Append to it.
	Key []byte
	// Millis is the time at which the batch was taken.
	Millis int64

	cells   []byte
	largest int
}

// Set gives a column a value. It copies both.
func (r *Row) Set(column, value []byte) {
	r.cells, r.largest = client.AppendCell(r.cells, column, value), max(r.largest, len(column)+len(value))
}

var (
	processKey = sync.OnceValue(func() string { return rand.Text()[:10] })
	keyCount   atomic.Int64
)

// AppendUnique appends what no other row of any agent has: a dash, ten characters
// that are fixed for this process, a dash and a count.
func AppendUnique(key []byte) []byte {
	key = append(append(append(key, '-'), processKey()...), '-')
	return strconv.AppendInt(key, keyCount.Add(1)-1, 10)
}
