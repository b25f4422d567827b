// Package client writes to one HBase table, over HBase's own RPC protocol.
package client

import (
	"context"
	"encoding/binary"
	"errors"
	"sync"
	"time"
)

const connectTimeout = 10 * time.Second

// Options says where the table is, and how to write to it.
type Options struct {
	Quorum       []string // host:port
	Znode, User  string
	Name, Family string
	Timeout      time.Duration // of one call
	SkipWAL      bool
}

// Table is a table's regions and connections. It is not safe for concurrent use.
type Table struct {
	Options
	regions []*region // in order; nil if they must be looked up
	conns   map[string]*conn
}

// New returns a table that has not connected.
func New(o Options) *Table { return &Table{Options: o, conns: map[string]*conn{}} }

func (t *Table) conn(address string) *conn {
	if t.conns[address] == nil {
		t.conns[address] = &conn{address: address, user: t.User, timeout: t.Timeout}
	}
	return t.conns[address]
}

// Close closes the connections.
func (t *Table) Close() {
	for _, c := range t.conns {
		c.close()
	}
}

// Row is a change to one row.
type Row struct {
	Key   []byte
	Cells []byte // from AppendCell
	// Nonce, unless 0, makes this an increment, which the server applies only once
	// if it comes again within half an hour.
	Nonce uint64
	// Err is what Send made of it.
	Err error
}

// Increment returns a row that adds n to a counter.
func Increment(key, column string, n int64, nonce uint64) Row {
	return Row{Key: []byte(key), Cells: AppendCell(nil, column, binary.BigEndian.AppendUint64(nil, uint64(n))), Nonce: nonce}
}

var (
	errNoRegion = errors.New("the row's region has no server")
	errNoResult = errors.New("the server did not answer for this row")
)

// Probe reads a row, which needs the table and the family to exist.
func (t *Table) Probe(ctx context.Context) error {
	if err := t.locate(ctx); err != nil {
		return err
	} else if len(t.regions) == 0 {
		return errNoRegion
	}
	const ( // of a GetRequest
		regionField = 1
		getField    = 2
	)
	const ( // of a Get
		rowField    = 1
		columnField = 2
	)
	r := t.regions[0]
	get := message{}.PutText(rowField, string(r.start)+"\x00").PutBytes(columnField, encodeFamily(t.Family))
	_, err := r.server.call(ctx, "Get", message{}.PutBytes(regionField, r.specifier).PutBytes(getField, get))
	if e, ok := errors.AsType[*Error](err); ok && e.Class == "org.apache.hadoop.hbase.security.AccessDeniedException" {
		return nil // The user may be allowed only to write.
	}
	return err
}

// Send makes one request to each server concerned, all at once, and sets Err in
// every row. It fails if the table cannot be found.
func (t *Table) Send(ctx context.Context, rows []Row) error {
	if err := t.locate(ctx); err != nil {
		return err
	}
	var servers []*conn
	for i := range rows {
		r := t.find(rows[i].Key)
		if r == nil {
			rows[i].Err = errNoRegion
			continue
		}
		if len(r.server.regions) == 0 {
			servers = append(servers, r.server)
		}
		if len(r.rows) == 0 {
			r.server.regions = append(r.server.regions, r)
		}
		r.rows, rows[i].Err = append(r.rows, i), errNoResult
	}
	var calls sync.WaitGroup
	for _, server := range servers {
		calls.Go(func() { t.multi(ctx, server, rows) })
	}
	calls.Wait()
	for i := range rows {
		if rows[i].Err != nil {
			t.regions = nil // They may have moved or split.
		}
	}
	return nil
}
