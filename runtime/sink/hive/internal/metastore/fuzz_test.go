package metastore

import (
	"bytes"
	"net"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/internal/wire/thrift"
)

// deaf is a connection that takes any request.
type deaf struct{ net.Conn }

func (deaf) Write(p []byte) (int, error) { return len(p), nil }
func (deaf) SetDeadline(time.Time) error { return nil }
func (deaf) Close() error                { return nil }

func FuzzReply(f *testing.F) {
	storage := fields{}.list(1, thrift.Struct, 1).text(1, "id").text(2, "int").end().text(2, "/t").i32(6, 2).texts(8, []string{"id"}).end()
	table := append(fields{}.tag(1, thrift.Struct).tag(7, thrift.Struct), storage...).end()
	f.Add([]byte(append(fields{}.tag(0, thrift.Struct), table...).end().end()))
	f.Add([]byte(fields{}.tag(2, thrift.Struct).text(1, "no such table").end().end()))
	f.Fuzz(func(t *testing.T, result []byte) {
		c := New(Options{Addresses: []string{"no port, so no second connection"}, Timeout: time.Minute})
		c.conn, c.in = deaf{}, bytes.NewReader(append(fields{0x80, 1, 0, byte(thrift.Reply)}.sized("get_table_req").size(0), result...))
		if got, err := c.Table(t.Context()); (got == nil) == (err == nil) || got != nil && len(got.Columns) > len(result) {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
