// Package dfs is a client that writes files to HDFS 2.6 and later.
//
// Flush is Hadoop's hflush: it returns when every datanode of the pipeline has
// acknowledged the bytes, and waits for no disk. A broken pipeline is not
// rebuilt. The file fails, what was flushed stays, and Recover closes it.
// Datanodes that fail are kept out of later pipelines.
package dfs

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
	"github.com/flumec/flumec/runtime/internal/security/kerberos"
)

// A namenode gives a file to whoever asks once its lease is a minute old.
const renewEvery = 20 * time.Second

// Client talks to one namenode, or to those of one nameservice. It is safe for
// concurrent use.
type Client struct {
	conf    *hadoopconf.Conf
	user    *User
	name    string // under which it holds leases
	timeout time.Duration
	settings

	namenodes namenodes
	excluded  exclusions
	writing   atomic.Int64    // open files
	alive     context.Context // ends at Close
	stop      context.CancelFunc

	simple    atomic.Bool // The cluster has turned out not to use Kerberos.
	defaults  atomic.Pointer[serverDefaults]
	wireKey   atomic.Pointer[message] // for dfs.encrypt.data.transfer
	keyServer func() (*keyServer, error)
}

// settings are those of Hadoop's files.
type settings struct {
	replication, blockSize int64
	umask                  fs.FileMode
	idleLimit              time.Duration // after which a datanode hangs up
	heartbeat              time.Duration // of datanodes
	defaultsLife           time.Duration
	aesBits                int64 // 0 unless AES is asked for
	rpc, transfer          []kerberos.Protection
}

// New returns a client for the host, host:port or nameservice of an hdfs: URL.
// It connects when it is first used. It holds files open under the name owner,
// which must be unique. Each wait for a server is limited by timeout.
func New(conf *hadoopconf.Conf, authority string, user *User, owner string, timeout time.Duration) (*Client, error) {
	c := &Client{conf: conf, user: user, name: owner, timeout: timeout}
	if err := c.readSettings(); err != nil {
		return nil, err
	}
	addresses, err := findNamenodes(conf, authority)
	if err != nil {
		return nil, err
	}
	c.namenodes.init(addresses)
	c.keyServer = sync.OnceValues(func() (*keyServer, error) { return newKeyServer(c) })
	c.alive, c.stop = context.WithCancel(context.Background())
	go c.maintain(c.alive)
	return c, nil
}

func (c *Client) readSettings() (err error) {
	if c.replication, err = c.conf.Size(3, "dfs.replication"); err != nil {
		return err
	}
	if c.blockSize, err = c.conf.Size(128<<20, "dfs.blocksize", "dfs.block.size"); err != nil {
		return err
	}
	if c.blockSize%chunkSize != 0 {
		return fmt.Errorf("dfs.blocksize must be a multiple of %d", chunkSize)
	}
	if c.umask, err = parseUmask(cmp.Or(c.conf.Get("fs.permissions.umask-mode"), "022")); err != nil {
		return err
	}
	if c.idleLimit, err = c.conf.Duration("dfs.client.socket-timeout", time.Minute, time.Millisecond); err != nil {
		return err
	}
	if c.heartbeat, err = c.conf.Duration("dfs.heartbeat.interval", 3*time.Second, time.Second); err != nil {
		return err
	}
	c.defaultsLife, err = c.conf.Duration("dfs.client.server-defaults.validity.period.ms", time.Hour, time.Millisecond)
	if err != nil {
		return err
	}
	if c.conf.Get("dfs.encrypt.data.transfer.cipher.suites") != "" {
		c.aesBits, err = c.conf.Size(128, "dfs.encrypt.data.transfer.cipher.key.bitlength")
		if err != nil {
			return err
		}
	}
	if c.rpc, err = protections(c.conf, "hadoop.rpc.protection"); err != nil {
		return err
	}
	if c.rpc == nil {
		c.rpc = []kerberos.Protection{kerberos.Authentication}
	}
	c.transfer, err = protections(c.conf, "dfs.data.transfer.protection")
	return err
}

func protections(conf *hadoopconf.Conf, key string) (list []kerberos.Protection, err error) {
	for _, word := range conf.List(key) {
		i := slices.Index([]string{"authentication", "integrity", "privacy"}, strings.ToLower(word))
		if i < 0 {
			return nil, fmt.Errorf("%s has %q, which is not authentication, integrity or privacy", key, word)
		}
		list = append(list, kerberos.Authentication<<i)
	}
	return list, nil
}

// parseUmask reads 027, or what it allows: u=rwx,g=rx,o=.
func parseUmask(text string) (fs.FileMode, error) {
	if n, err := strconv.ParseUint(text, 8, 9); err == nil {
		return fs.FileMode(n), nil
	}
	bits := map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777, 'r': 0o444, 'w': 0o222, 'x': 0o111}
	union := func(letters string) (mode fs.FileMode) {
		for _, letter := range letters {
			mode |= bits[letter]
		}
		return mode
	}
	umask := fs.ModePerm
	for clause := range strings.SplitSeq(text, ",") {
		who, what, ok := strings.Cut(strings.TrimSpace(clause), "=")
		if !ok || strings.Trim(who, "ugoa") != "" || strings.Trim(what, "rwx") != "" {
			return 0, fmt.Errorf("fs.permissions.umask-mode is %q: write it as 027 or as u=rwx,g=rx,o=", text)
		}
		umask &^= union(cmp.Or(who, "a")) & union(what)
	}
	return umask, nil
}

// findNamenodes returns the addresses behind a URL's authority.
func findNamenodes(conf *hadoopconf.Conf, authority string) (addresses []string, err error) {
	host, port, err := net.SplitHostPort(authority)
	if err != nil {
		host, port = strings.Trim(authority, "[]:"), ""
	}
	for _, id := range conf.List("dfs.ha.namenodes." + host) {
		key := "dfs.namenode.rpc-address." + host + "." + id
		if conf.Get(key) == "" {
			return nil, fmt.Errorf("nameservice %s has the namenode %s, and %s lacks %s", host, id, conf.Dir, key)
		}
		addresses = append(addresses, conf.Get(key))
	}
	if addresses == nil {
		addresses = []string{cmp.Or(conf.Get("dfs.namenode.rpc-address."+host), net.JoinHostPort(host, cmp.Or(port, "8020")))}
	}
	for i, address := range addresses {
		if !strings.Contains(address, ":") {
			addresses[i] += ":8020"
		}
	}
	return addresses, nil
}

// Close ends the client's connection to the namenode, and lets its leases lapse.
func (c *Client) Close() {
	c.stop()
	c.namenodes.close()
}

// maintain keeps the leases alive, and looks for datanodes that are back.
func (c *Client) maintain(ctx context.Context) {
	ticker := time.NewTicker(renewEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if c.writing.Load() > 0 {
				// If the lease is lost, the writer's own next call says so.
				_, _ = c.call(ctx, "renewLease", message{}.PutText(1, c.name))
			}
			c.readmit(ctx)
		}
	}
}

// serverDefaults is what the namenode last said of its settings, which a restart may change.
type serverDefaults struct {
	fields message
	expiry time.Time
}

// serverDefaults returns an FsServerDefaultsProto.
func (c *Client) serverDefaults(ctx context.Context) (message, error) {
	if known := c.defaults.Load(); known != nil && time.Now().Before(known.expiry) {
		return known.fields, nil
	}
	reply, err := c.call(ctx, "getServerDefaults", nil)
	if err != nil {
		return nil, err
	}
	defaults := reply.Bytes(1)
	c.defaults.Store(&serverDefaults{fields: defaults, expiry: time.Now().Add(c.defaultsLife)})
	return defaults, nil
}
