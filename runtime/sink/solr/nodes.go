package solr

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"path"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/flumec/flumec/runtime/internal/net/zksession"
)

// request asks the node in use, then the others. Any node of a cluster passes a
// request on to the right one. ZooKeeper is read again once all have failed.
func (c *collection) request(ctx context.Context, path string, body []byte) (reply []byte, err error) {
	if len(c.nodes) == 0 {
		if c.nodes, err = c.find(ctx); err != nil {
			return nil, err
		}
	}
	for ; len(c.nodes) > 0; c.nodes = c.nodes[1:] {
		if reply, err = c.client.request(ctx, c.nodes[0]+path, body); err == nil {
			return reply, nil
		}
		if err = fmt.Errorf("%s: %w", c.nodes[0], err); mayBeDocument(err) {
			break
		}
	}
	return nil, err
}

// find returns the collection's URL at each live node, in an order that spreads agents over them.
func (l Locator) find(ctx context.Context) ([]string, error) {
	if l.URL != "" {
		return []string{l.URL}, nil
	}
	servers, root, _ := strings.Cut(l.ZooKeeper, "/")
	var errs []error
	for server := range strings.SplitSeq(servers, ",") {
		nodes, err := liveNodes(ctx, server, "/"+root)
		if err != nil {
			errs = append(errs, fmt.Errorf("ZooKeeper at %s: %w", server, err))
			continue
		}
		for i, node := range nodes {
			nodes[i] = node + "/" + l.Collection
		}
		rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
		return nodes, nil
	}
	return nil, errors.Join(errs...)
}

// nodeURL reads a name of the form host:port_context, whose context is escaped as in a query.
func nodeURL(scheme, name string) (string, bool) {
	colon := strings.LastIndexByte(name, ':') + 1
	port, escaped, found := strings.Cut(name[colon:], "_")
	folder, err := url.QueryUnescape(escaped)
	u := url.URL{Scheme: scheme, Host: name[:colon] + port, Path: folder}
	return u.String(), colon > 0 && found && err == nil
}

func liveNodes(ctx context.Context, server, root string) (urls []string, err error) {
	session, end, err := zksession.Open(ctx, server)
	if err != nil {
		return nil, err
	}
	defer end()

	live := path.Join(root, "live_nodes")
	names, _, err := session.Children(live)
	if errors.Is(err, zk.ErrNoNode) {
		return nil, fmt.Errorf("it has no %s; Solr has not started, or zkHost must end with its root, such as /solr", live)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", live, err)
	}
	var cluster struct{ URLScheme string }
	text, _, err := session.Get(path.Join(root, "clusterprops.json"))
	if err == nil && len(text) > 0 {
		err = json.Unmarshal(text, &cluster)
	}
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return nil, fmt.Errorf("clusterprops.json: %w", err)
	}
	for _, name := range names {
		if base, ok := nodeURL(cmp.Or(cluster.URLScheme, "http"), name); ok {
			urls = append(urls, base)
		}
	}
	if urls == nil {
		return nil, fmt.Errorf("%s lists no Solr that is running", live)
	}
	return urls, nil
}
