package hadoopfs

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/flumec/flumec/runtime/internal/hadoop/dfs"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// A path from the configuration becomes a name, which is a local path or a whole hdfs: URL.
// Names go into the journal, so they must not depend on fs.defaultFS or a mount table.

// qualify fills in a URL from fs.defaultFS.
func (f *FS) qualify(u filesystem.URL) (filesystem.URL, error) {
	setting := f.conf.Get("fs.defaultFS", "fs.default.name")
	if u.Scheme == "" && setting == "" && !f.conf.IsStandalone() {
		// Events that were meant for a cluster would be committed to this host's disk.
		return u, fmt.Errorf("the path has no scheme, and fs.defaultFS is not set %s: "+
			"set HADOOP_CONF_DIR to the folder of the cluster's core-site.xml, or write file:// for this host's disk", f.Source())
	}
	defaultFS := filesystem.ParseURL(cmp.Or(setting, "file:///"))
	u.Scheme = cmp.Or(u.Scheme, defaultFS.Scheme)
	// As in Hadoop, the default file system lends its server, or to that same server its port.
	lacksOnlyPort := strings.HasPrefix(defaultFS.Authority, u.Authority+":")
	if u.Scheme == defaultFS.Scheme && (u.Authority == "" || lacksOnlyPort) {
		u.Authority = defaultFS.Authority
	}
	switch {
	case u.Scheme == "hdfs" && u.Authority == "":
		return u, fmt.Errorf("hdfs:// names no namenode, and neither does fs.defaultFS %s", f.Source())
	case u.Scheme != "hdfs" && u.Scheme != "viewfs" && u.Scheme != "file":
		return u, fmt.Errorf("the path leads to %s://%s, which this agent was not built for: only hdfs, viewfs and file can be chosen when it starts", u.Scheme, u.Authority)
	}
	return u, nil
}

// Resolve implements filesystem.FS.
func (f *FS) Resolve(name string) (string, error) {
	if f.IsLocal() {
		return f.local.Resolve(name)
	}
	if !path.IsAbs(name) {
		home, err := f.homeFolder()
		if err != nil {
			return "", err
		}
		name = path.Join(home, name)
	}
	u := filesystem.URL{Scheme: f.root.Scheme, Authority: f.root.Authority, Path: path.Clean(name)}
	if u.Scheme == "viewfs" {
		target, err := follow(f.mounts, u.Path)
		if err != nil {
			return "", err
		}
		u, err = f.qualify(target)
		if err != nil {
			return "", err
		}
	}
	if u.Scheme == "file" {
		return f.local.Resolve(u.Path)
	}
	return u.Scheme + "://" + u.Authority + u.Path, nil
}

func (f *FS) homeFolder() (string, error) {
	user, err := f.user()
	if err != nil {
		return "", err
	}
	name, err := user.ShortName()
	if err != nil {
		return "", err
	}
	return path.Join(cmp.Or(f.conf.Get("dfs.user.home.dir.prefix"), "/user"), name), nil
}

// findClient returns the client and the path for a name. The client is nil for a local one.
func (f *FS) findClient(name string) (*dfs.Client, string, error) {
	u := filesystem.ParseURL(name)
	switch u.Scheme {
	case "":
		return nil, name, nil
	case "hdfs":
		client, err := f.client(u.Authority)
		return client, u.Path, err
	}
	return nil, "", filesystem.ErrForeign
}

// closedFiles is what HDFS and the local file system do alike.
type closedFiles interface {
	Probe(ctx context.Context, folder string) error
	Rename(ctx context.Context, from, to string) error
	Recover(ctx context.Context, c filesystem.Claim) (int64, error)
	Truncate(ctx context.Context, name string, size int64) error
	Append(ctx context.Context, name string, p []byte) error
	Remove(ctx context.Context, name string) error
}

// findFiles returns the file system and the path for a name.
func (f *FS) findFiles(name string) (closedFiles, string, error) {
	client, path, err := f.findClient(name)
	if err != nil {
		return nil, "", err
	}
	if client == nil {
		return f.local, path, nil
	}
	return client, path, nil
}
