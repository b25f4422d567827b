package dfs

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
)

// A namenode gives a file to whoever asks once its lease is a minute old.
const renewEvery = 20 * time.Second

// Client talks to one namenode, or to those of one nameservice. It is safe for
// concurrent use.
type Client struct {
	conf     *hadoopconf.Conf
	settings settings
	user     *User
	owner    string // the name under which it holds leases
	timeout  time.Duration

	namenodes *namenodes
	excluded  exclusions
	openFiles atomic.Int64

	lifetime    context.Context // ends at Close
	endLifetime context.CancelFunc

	// What the client has learnt of the cluster. A nil pointer means "ask again".
	noKerberos  atomic.Bool // The login fell back to simple authentication.
	defaults    atomic.Pointer[serverDefaults]
	transferKey atomic.Pointer[transferKey]

	keyServer func() (*keyServer, error) // made for the first file in an encryption zone
}

// New returns a client for the host, host:port or nameservice of an hdfs: URL.
// It connects when it is first used. It holds files open under the name owner,
// which must be unique. Each wait for a server is limited by timeout.
func New(conf *hadoopconf.Conf, authority string, user *User, owner string, timeout time.Duration) (*Client, error) {
	settings, err := readSettings(conf)
	if err != nil {
		return nil, err
	}
	addresses, err := findNamenodes(conf, authority)
	if err != nil {
		return nil, err
	}
	c := &Client{
		conf:      conf,
		settings:  settings,
		user:      user,
		owner:     owner,
		timeout:   timeout,
		namenodes: newNamenodes(addresses),
	}
	c.keyServer = sync.OnceValues(func() (*keyServer, error) { return newKeyServer(c) })
	c.lifetime, c.endLifetime = context.WithCancel(context.Background())
	go c.maintain(c.lifetime)
	return c, nil
}

// Close ends the client's connection to the namenode, and lets its leases lapse.
func (c *Client) Close() {
	c.endLifetime()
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
		}
		if c.openFiles.Load() > 0 {
			_ = c.renewLease(ctx) // If the lease is lost, the writer's own next call says so.
		}
		c.readmit(ctx)
	}
}

// serverDefaults returns the namenode's settings, and asks for them if they may have changed.
func (c *Client) serverDefaults(ctx context.Context) (serverDefaults, error) {
	known := c.defaults.Load()
	if known != nil && time.Now().Before(known.expiry) {
		return *known, nil
	}
	fresh, err := c.getServerDefaults(ctx)
	if err != nil {
		return serverDefaults{}, err
	}
	fresh.expiry = time.Now().Add(c.settings.defaultsValidity)
	c.defaults.Store(&fresh)
	return fresh, nil
}
