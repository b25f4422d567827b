// Package hadoopfs is the file systems that Hadoop's configuration can lead to:
// HDFS, the local one, and viewfs mount tables of those.
package hadoopfs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/hadoop/dfs"
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// Options say how files are written.
type Options struct {
	Identity   dfs.Identity
	Properties component.Properties
	// Timeout limits each wait for a server. The default is 30 s.
	Timeout time.Duration
	// Sync is that of filesystem.NewLocal.
	Sync bool
}

// FS is a filesystem.FS whose names are hdfs: URLs and local paths.
type FS struct {
	conf    *hadoopconf.Conf
	options Options
	owner   string
	user    func() (*dfs.User, error)
	local   filesystem.Local

	root   filesystem.URL
	mounts []mount // if root is a viewfs

	mu      sync.Mutex
	clients map[string]*dfs.Client // by authority
}

// Open reads Hadoop's configuration, and contacts nobody. What the scheme and the
// authority of root leave out comes from fs.defaultFS.
func Open(root filesystem.URL, o Options) (*FS, error) {
	conf, err := hadoopconf.Load(o.Properties)
	if err != nil {
		return nil, err
	}
	o.Timeout = cmp.Or(o.Timeout, 30*time.Second)
	f := &FS{conf: conf, options: o, owner: "flumec_" + rand.Text(), local: filesystem.NewLocal(o.Sync), clients: map[string]*dfs.Client{}}
	f.user = sync.OnceValues(func() (*dfs.User, error) { return dfs.NewUser(conf, o.Identity, o.Properties) })
	if f.root, err = f.qualify(root); err != nil {
		return nil, err
	}
	switch f.root.Scheme {
	case "hdfs":
		_, err = f.client(f.root.Authority)
	case "viewfs":
		if f.mounts, err = readMounts(conf, f.root.Authority); err == nil {
			_, err = f.user()
		}
	}
	return f, err
}

// qualify fills in a URL from fs.defaultFS.
func (f *FS) qualify(u filesystem.URL) (filesystem.URL, error) {
	named := f.conf.Get("fs.defaultFS", "fs.default.name")
	if u.Scheme == "" && named == "" && !f.conf.IsStandalone() {
		// Events that were meant for a cluster would be committed to this host's disk.
		return u, fmt.Errorf("the path has no scheme, and fs.defaultFS is not set %s: "+
			"set HADOOP_CONF_DIR to the folder of the cluster's core-site.xml, or write file:// for this host's disk", f.Source())
	}
	standard := filesystem.ParseURL(cmp.Or(named, "file:///"))
	if u.Scheme == "" && u.Authority != "" {
		u.Scheme = standard.Scheme
	} else if u.Scheme == "" || u.Scheme == standard.Scheme && u.Authority == "" {
		u.Scheme, u.Authority = standard.Scheme, standard.Authority
	}
	// As in Hadoop, the default file system lends its port.
	if u.Scheme == standard.Scheme && strings.HasPrefix(standard.Authority, u.Authority+":") {
		u.Authority = standard.Authority
	}
	switch {
	case u.Scheme == "hdfs" && u.Authority == "":
		return u, fmt.Errorf("hdfs:// names no namenode, and neither does fs.defaultFS %s", f.Source())
	case u.Scheme != "hdfs" && u.Scheme != "viewfs" && u.Scheme != "file":
		return u, fmt.Errorf("the path leads to %s://%s, which this agent was not built for: only hdfs, viewfs and file can be chosen when it starts", u.Scheme, u.Authority)
	}
	return u, nil
}

// Source says where the configuration comes from.
func (f *FS) Source() string {
	if f.conf.Dir == "" {
		return "(no configuration of Hadoop was found)"
	}
	return "in " + f.conf.Dir
}

// IsLocal reports whether paths lead to this host's own files.
func (f *FS) IsLocal() bool { return f.root.Scheme == "file" }

func (f *FS) client(authority string) (*dfs.Client, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if c := f.clients[authority]; c != nil {
		return c, nil
	}
	user, err := f.user()
	if err != nil {
		return nil, err
	}
	c, err := dfs.New(f.conf, authority, user, f.owner, f.options.Timeout)
	if err == nil {
		f.clients[authority] = c
	}
	return c, err
}

// Resolve implements filesystem.FS.
func (f *FS) Resolve(name string) (string, error) {
	if f.IsLocal() {
		return f.local.Resolve(name)
	}
	if !path.IsAbs(name) {
		user, err := f.user()
		if err != nil {
			return "", err
		}
		home, err := user.ShortName()
		if err != nil {
			return "", err
		}
		name = path.Join(cmp.Or(f.conf.Get("dfs.user.home.dir.prefix"), "/user"), home, name)
	}
	u := filesystem.URL{Scheme: f.root.Scheme, Authority: f.root.Authority, Path: path.Clean(name)}
	if u.Scheme == "viewfs" {
		target, err := follow(f.mounts, u.Path)
		if err == nil {
			u, err = f.qualify(target)
		}
		if err != nil {
			return "", err
		}
	}
	if u.Scheme == "file" {
		return f.local.Resolve(u.Path)
	}
	return u.Scheme + "://" + u.Authority + u.Path, nil
}

// find returns the client and the path for a name. The client is nil for a local one.
func (f *FS) find(name string) (*dfs.Client, string, error) {
	switch u := filesystem.ParseURL(name); u.Scheme {
	case "":
		return nil, name, nil
	case "hdfs":
		c, err := f.client(u.Authority)
		return c, u.Path, err
	}
	return nil, "", filesystem.ErrForeign
}

// Owner implements filesystem.FS.
func (f *FS) Owner() string { return f.owner }

// LocalPath implements filesystem.FS.
func (f *FS) LocalPath(name string) string { return f.local.LocalPath(name) }

// Confined implements filesystem.FS.
func (f *FS) Confined(err error) bool {
	remote, ok := errors.AsType[*dfs.Error](err)
	return ok && remote.Confined() || errors.Is(err, dfs.ErrKeyServer) || f.mounts != nil || f.IsLocal() && f.local.Confined(err)
}

// Create implements filesystem.FS.
func (f *FS) Create(ctx context.Context, name string) (filesystem.File, error) {
	c, name, err := f.find(name)
	if err != nil {
		return nil, err
	} else if c == nil {
		return f.local.Create(ctx, name)
	}
	w, err := c.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	return w, nil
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

func (f *FS) on(name string, do func(files closedFiles, path string) error) error {
	c, name, err := f.find(name)
	if err != nil {
		return err
	} else if c == nil {
		return do(f.local, name)
	}
	return do(c, name)
}

// Probe implements filesystem.FS.
func (f *FS) Probe(ctx context.Context, folder string) error {
	return f.on(folder, func(files closedFiles, folder string) error { return files.Probe(ctx, folder) })
}

// Rename implements filesystem.FS.
func (f *FS) Rename(ctx context.Context, from, to string) error {
	return f.on(from, func(files closedFiles, from string) error {
		return files.Rename(ctx, from, filesystem.ParseURL(to).Path)
	})
}

// Recover implements filesystem.FS.
func (f *FS) Recover(ctx context.Context, c filesystem.Claim) (size int64, err error) {
	err = f.on(c.Name, func(files closedFiles, name string) (err error) {
		c.Name = name
		size, err = files.Recover(ctx, c)
		return err
	})
	return size, err
}

// Truncate implements filesystem.FS.
func (f *FS) Truncate(ctx context.Context, name string, size int64) error {
	return f.on(name, func(files closedFiles, name string) error { return files.Truncate(ctx, name, size) })
}

// CopyStart implements filesystem.Copier.
func (f *FS) CopyStart(ctx context.Context, from, to string, size int64, trailer string) error {
	c, from, err := f.find(from)
	if err != nil {
		return err
	}
	if c == nil {
		return errors.ErrUnsupported
	}
	return c.CopyStart(ctx, from, filesystem.ParseURL(to).Path, size, trailer)
}

// Append implements filesystem.FS.
func (f *FS) Append(ctx context.Context, name string, p []byte) error {
	return f.on(name, func(files closedFiles, name string) error { return files.Append(ctx, name, p) })
}

// Remove implements filesystem.FS.
func (f *FS) Remove(ctx context.Context, name string) error {
	return f.on(name, func(files closedFiles, name string) error { return files.Remove(ctx, name) })
}

// Close implements filesystem.FS.
func (f *FS) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.clients {
		c.Close()
	}
}

// ReadFile returns all of a small file, from any file system that the same
// configuration knows, as the same user.
func (f *FS) ReadFile(ctx context.Context, url string) ([]byte, error) {
	u := filesystem.ParseURL(url)
	if u.Scheme == f.root.Scheme && u.Authority == "" {
		u.Authority = f.root.Authority
	}
	u, err := f.qualify(u)
	if err == nil && u.Scheme == "viewfs" {
		var mounts []mount
		if mounts, err = readMounts(f.conf, u.Authority); err == nil {
			u, err = follow(mounts, path.Clean(u.Path))
		}
	}
	if err != nil {
		return nil, err
	} else if u.Scheme == "file" {
		return os.ReadFile(u.Path)
	}
	c, name, err := f.find(u.Scheme + "://" + u.Authority + u.Path)
	if err != nil {
		return nil, err
	}
	return c.ReadFile(ctx, path.Clean(name))
}

// ReadFile returns all of a small file, read as the process's own user.
func ReadFile(url string) ([]byte, error) {
	f, err := Open(filesystem.URL{Scheme: "file"}, Options{})
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.ReadFile(context.Background(), url)
}
