// Package client writes to one HBase table, over HBase's own RPC protocol.
package client

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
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

// AppendCell appends a column and its value to a row's cells.
func AppendCell[T string | []byte](cells []byte, column T, value []byte) []byte {
	cells = message(cells).PutHead(2, protobuf.BytesSize(len(column))+protobuf.BytesSize(len(value)))
	return append(message(cells).PutHead(1, len(column)), column...).PutBytes(2, value)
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
	r := t.regions[0]
	get := message{}.PutText(1, string(r.start)+"\x00").PutBytes(2, message{}.PutText(1, t.Family))
	_, err := r.server.call(ctx, "Get", message{}.PutBytes(1, r.specifier).PutBytes(2, get))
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

// multi sends the rows of one server's regions.
func (t *Table) multi(ctx context.Context, c *conn, rows []Row) {
	c.request = c.request[:0]
	for _, r := range c.regions {
		size := protobuf.BytesSize(len(r.specifier))
		for n, i := range r.rows {
			_, _, action := t.sizes(&rows[i], n)
			size += protobuf.BytesSize(action)
		}
		c.request = message(c.request).PutHead(1, size).PutBytes(1, r.specifier)
		for n, i := range r.rows {
			c.request = t.appendAction(c.request, &rows[i], n)
		}
	}
	reply, err := c.call(ctx, "Multi", c.request)

	fail := func(r *region, err error) {
		for _, i := range r.rows {
			rows[i].Err = err
		}
	}
	unanswered := c.regions
	for _, results := range reply.All(1) {
		if len(unanswered) == 0 {
			break
		}
		r := unanswered[0]
		if unanswered = unanswered[1:]; results.Bytes(2) != nil {
			fail(r, fmt.Errorf("region server %s: %w", c.address, newError(results.Bytes(2))))
			continue
		}
		for _, result := range results.All(1) {
			if n := result.Uint(1); n < uint64(len(r.rows)) {
				if rows[r.rows[n]].Err = nil; result.Bytes(3) != nil {
					rows[r.rows[n]].Err = newError(result.Bytes(3))
				}
			}
		}
	}
	for _, r := range c.regions {
		if err != nil {
			fail(r, err)
		}
		r.rows = r.rows[:0]
	}
	c.regions = c.regions[:0]
}

// sizes returns those of the three messages that nest around a row's cells.
func (t *Table) sizes(r *Row, index int) (family, mutation, action int) {
	family = protobuf.BytesSize(len(t.Family)) + len(r.Cells)
	mutation = protobuf.BytesSize(len(r.Key)) + 2 + protobuf.BytesSize(family) + 2
	if r.Nonce != 0 {
		mutation += len(message{}.PutUint(9, r.Nonce))
	}
	return family, mutation, protobuf.IntSize(index) + protobuf.BytesSize(mutation)
}

func (t *Table) appendAction(dst []byte, r *Row, index int) []byte {
	const increment, put, skipWAL, syncWAL = 1, 2, 1, 3
	family, mutation, action := t.sizes(r, index)
	dst = message(dst).PutHead(3, action).PutUint(1, uint64(index)).PutHead(2, mutation).PutBytes(1, r.Key)
	if r.Nonce != 0 {
		dst = message(dst).PutUint(2, increment).PutUint(9, r.Nonce)
	} else {
		dst = message(dst).PutUint(2, put)
	}
	if dst = append(message(dst).PutHead(3, family).PutText(1, t.Family), r.Cells...); t.SkipWAL {
		return message(dst).PutUint(6, skipWAL)
	}
	return message(dst).PutUint(6, syncWAL)
}
