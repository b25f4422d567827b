package hbase

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
	"github.com/flumec/flumec/runtime/sink/hbase/internal/client"
	"github.com/flumec/flumec/runtime/sink/hbase/quorum"
)

// options fills what the configuration leaves open from hbase-site.xml, and
// returns the size of the largest cell as well.
func (c Config) options(properties component.Properties) (o client.Options, maxCell int64, err error) {
	site := &hadoopconf.Conf{}
	dir := hadoopconf.HBaseFolder()
	if dir != "" {
		if site, err = hadoopconf.LoadFile(filepath.Join(dir, "hbase-site.xml"), properties); err != nil {
			return o, 0, err
		}
	}
	for _, secure := range [][2]string{{"hbase.security.authentication", "kerberos"}, {"hbase.client.netty.tls.enabled", "true"}} {
		if site.Is(secure[0], secure[1]) {
			return o, 0, fmt.Errorf("hbase-site.xml in %s sets %s to %s, which this sink cannot honour", dir, secure[0], secure[1])
		}
	}

	o = client.Options{
		Name: strings.TrimPrefix(c.Table, "default:"), Family: c.ColumnFamily, Timeout: c.Timeout, SkipWAL: !c.EnableWAL,
		Znode: cmp.Or(c.ZnodeParent, site.Get("zookeeper.znode.parent"), "/hbase"),
		User:  cmp.Or(os.Getenv("HADOOP_USER_NAME"), properties["HADOOP_USER_NAME"]),
	}
	if o.User == "" {
		u, err := user.Current()
		if err != nil {
			return o, 0, fmt.Errorf("set HADOOP_USER_NAME: %w", err)
		}
		o.User = u.Username
	}
	entries := c.Quorum
	if len(entries) == 0 {
		entries = strings.Split(cmp.Or(site.Get("hbase.zookeeper.quorum"), "127.0.0.1"), ",")
	}
	for _, entry := range entries {
		address, err := quorum.Address(strings.TrimSpace(entry), cmp.Or(site.Get("hbase.zookeeper.property.clientPort"), "2181"))
		if err != nil {
			return o, 0, fmt.Errorf("ZooKeeper's quorum: %w", err)
		}
		o.Quorum = append(o.Quorum, address)
	}
	const sizeKey, largestRequest = "hbase.client.keyvalue.maxsize", 128 << 20
	if size := site.Get(sizeKey); size == "0" || strings.HasPrefix(size, "-") {
		return o, largestRequest, nil
	}
	maxCell, err = site.Size(10<<20, sizeKey)
	return o, maxCell, err
}
