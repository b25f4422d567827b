package client

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"path"
	"sort"
	"strconv"

	"github.com/go-zookeeper/zk"

	"github.com/flumec/flumec/runtime/internal/net/zksession"
)

// region is a range of the table's rows.
type region struct {
	specifier  []byte
	start, end []byte
	server     *conn
	rows       []int // of the Send in progress
}

func specifier(name []byte) []byte { return message{}.PutUint(1, 1).PutBytes(2, name) }

// find returns the region of a row, or nil if it has no server for now.
func (t *Table) find(row []byte) *region {
	i := sort.Search(len(t.regions), func(i int) bool { return bytes.Compare(t.regions[i].start, row) > 0 }) - 1
	if i < 0 || len(t.regions[i].end) > 0 && bytes.Compare(row, t.regions[i].end) >= 0 {
		return nil
	}
	return t.regions[i]
}

// locate reads the table's regions from hbase:meta, unless they are known.
func (t *Table) locate(ctx context.Context) error {
	if t.regions != nil {
		return nil
	}
	address, err := t.metaServer(ctx)
	if err != nil {
		return err
	}
	var (
		regions []*region
		exists  bool
		// A row of meta is TABLE,START,ID, and the space sorts before any longer name.
		from, to = []byte(t.Name + ",,"), t.Name + " ,,"
	)
	for more := true; more; {
		// Each page has a scanner of its own, so none is left open.
		scan := message{}.PutBytes(1, message{}.PutText(1, "info")).PutBytes(3, from).PutText(4, to)
		request := message{}.PutBytes(1, specifier([]byte("hbase:meta,,1"))).PutBytes(2, scan)
		reply, err := t.conn(address).call(ctx, "Scan", request.PutUint(4, 1000).PutUint(5, 1))
		if err != nil {
			return err
		}
		more = false
		for _, row := range message(bytes.Clone(reply)).All(5) {
			more, exists = true, true
			from = append(bytes.Clone(row.Bytes(1).Bytes(1)), 0)
			if r := t.parseRegion(row); r != nil {
				regions = append(regions, r)
			}
		}
	}
	if !exists {
		return fmt.Errorf("HBase has no table %q", t.Name)
	}
	t.regions = regions
	return nil
}

// parseRegion returns nil for a region that is offline, split or unassigned.
func (t *Table) parseRegion(row message) *region {
	var info, server message
	for _, cell := range row.All(1) {
		switch string(cell.Bytes(3)) {
		case "regioninfo":
			info = bytes.TrimPrefix(cell.Bytes(6), []byte("PBUF"))
		case "server":
			server = cell.Bytes(6)
		}
	}
	if len(info) == 0 || len(server) == 0 || info.Uint(5) != 0 || info.Uint(6) != 0 {
		return nil
	}
	return &region{specifier: specifier(row.Bytes(1).Bytes(1)), start: info.Bytes(3), end: info.Bytes(4), server: t.conn(string(server))}
}

// metaServer asks each ZooKeeper in turn which server has hbase:meta.
func (t *Table) metaServer(ctx context.Context) (string, error) {
	node := path.Join("/", t.Znode, "meta-region-server")
	var errs []error
	for _, server := range t.Quorum {
		data, err := readNode(ctx, server, node)
		if errors.Is(err, zk.ErrNoNode) {
			return "", fmt.Errorf("ZooKeeper has no %s; HBase has not started, or znodeParent is wrong", node)
		} else if err != nil {
			errs = append(errs, fmt.Errorf("ZooKeeper at %s: %w", server, err))
			continue
		}
		// 0xFF and a length lead the writer's own identity.
		if len(data) > 5 && data[0] == 0xFF {
			data = data[min(5+uint64(binary.BigEndian.Uint32(data[1:])), uint64(len(data))):]
		}
		name := message(bytes.TrimPrefix(data, []byte("PBUF"))).Bytes(1)
		if name == nil {
			return "", fmt.Errorf("%s in ZooKeeper names no server", node)
		}
		return net.JoinHostPort(string(name.Bytes(1)), strconv.FormatUint(name.Uint(2), 10)), nil
	}
	return "", errors.Join(errs...)
}

func readNode(ctx context.Context, server, node string) ([]byte, error) {
	session, end, err := zksession.Open(ctx, server)
	if err != nil {
		return nil, err
	}
	defer end()
	data, _, err := session.Get(node)
	return data, err
}
