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
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// storedMagic comes before each message that HBase stores.
var storedMagic = []byte("PBUF")

// region is a range of the table's rows.
type region struct {
	specifier  []byte
	start, end []byte
	server     *conn
	rows       []int // of the Send in progress
}

// encodeSpecifier returns the RegionSpecifier by which a request names a region.
func encodeSpecifier(name []byte) message {
	const (
		typeField  = 1
		valueField = 2

		byName = 1
	)
	return message{}.PutUint(typeField, byName).PutBytes(valueField, name)
}

// encodeFamily returns a Column that stands for a whole family.
func encodeFamily(name string) message {
	const familyField = 1
	return message{}.PutText(familyField, name)
}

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
	rows, err := t.scanMeta(ctx, t.conn(address))
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return fmt.Errorf("HBase has no table %q", t.Name)
	}
	var regions []*region
	for _, row := range rows {
		info, err := protobuf.Decode(bytes.TrimPrefix(row.info, storedMagic), decodeRegionInfo)
		if err != nil {
			return fmt.Errorf("region %q in hbase:meta: %w", row.name, err)
		}
		isServed := len(row.info) > len(storedMagic) && row.server != "" && !info.offline && !info.split
		if isServed {
			regions = append(regions, &region{specifier: encodeSpecifier(row.name), start: info.start, end: info.end, server: t.conn(row.server)})
		}
	}
	t.regions = regions
	return nil
}

// scanMeta returns the table's rows in hbase:meta, in order.
func (t *Table) scanMeta(ctx context.Context, server *conn) (all []metaRow, err error) {
	// A row of meta is TABLE,START,ID, and the space sorts before any longer name.
	from, to := []byte(t.Name+",,"), []byte(t.Name+" ,,")
	for {
		reply, err := server.call(ctx, "Scan", encodeMetaScan(from, to))
		if err != nil {
			return nil, err
		}
		// The rows outlive the connection's buffer.
		page, err := protobuf.Decode(bytes.Clone(reply), decodeMetaRows)
		if err != nil {
			return nil, fmt.Errorf("reading hbase:meta: %w", err)
		}
		if len(page) == 0 {
			return all, nil
		}
		all = append(all, page...)
		last := page[len(page)-1].name
		from = append(bytes.Clone(last), 0)
	}
}

// encodeMetaScan returns a ScanRequest for one page. Each has a scanner of its own, so none is left open.
func encodeMetaScan(from, to []byte) message {
	const (
		regionField       = 1
		scanField         = 2
		rowCountField     = 4
		closeScannerField = 5

		pageSize = 1000
	)
	const ( // of a Scan
		columnField   = 1
		startRowField = 3
		stopRowField  = 4
	)
	scan := message{}.PutBytes(columnField, encodeFamily("info")).PutBytes(startRowField, from).PutBytes(stopRowField, to)
	return message{}.
		PutBytes(regionField, encodeSpecifier([]byte("hbase:meta,,1"))).
		PutBytes(scanField, scan).
		PutUint(rowCountField, pageSize).
		PutBool(closeScannerField, true)
}

// metaRow describes one region.
type metaRow struct {
	name   []byte
	info   []byte // a stored RegionInfo
	server string // empty while it is not assigned
}

// decodeMetaRows reads a ScanResponse.
func decodeMetaRows(f fields) (rows []metaRow) {
	const (
		resultsField = 5
		cellsField   = 1 // of a Result
	)
	const ( // of a Cell
		rowField       = 1
		qualifierField = 3
		valueField     = 6
	)
	for result := range f.Messages(resultsField) {
		var row metaRow
		for cell := range result.Messages(cellsField) {
			row.name = cell.Bytes(rowField)
			switch cell.Text(qualifierField) {
			case "regioninfo":
				row.info = cell.Bytes(valueField)
			case "server":
				row.server = cell.Text(valueField)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// regionInfo is a RegionInfo.
type regionInfo struct {
	start, end     []byte
	offline, split bool
}

func decodeRegionInfo(f fields) regionInfo {
	const (
		startKeyField = 3
		endKeyField   = 4
		offlineField  = 5
		splitField    = 6
	)
	return regionInfo{start: f.Bytes(startKeyField), end: f.Bytes(endKeyField), offline: f.Bool(offlineField), split: f.Bool(splitField)}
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
		address, err := protobuf.Decode(bytes.TrimPrefix(data, storedMagic), decodeMetaAddress)
		if err != nil {
			return "", fmt.Errorf("%s in ZooKeeper: %w", node, err)
		}
		if address == "" {
			return "", fmt.Errorf("%s in ZooKeeper names no server", node)
		}
		return address, nil
	}
	return "", errors.Join(errs...)
}

// decodeMetaAddress reads a MetaRegionServer, and returns "" if that names none.
func decodeMetaAddress(f fields) string {
	const serverField = 1
	const ( // of a ServerName
		hostField = 1
		portField = 2
	)
	if !f.Has(serverField) {
		return ""
	}
	server := f.Message(serverField)
	return net.JoinHostPort(server.Text(hostField), strconv.FormatUint(server.Uint(portField), 10))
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
