// Package hadoopfs is the file systems that Hadoop's configuration can lead to:
// HDFS, the local one, and viewfs mount tables of those.
package hadoopfs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path"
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
	f := &FS{
		conf:    conf,
		options: o,
		owner:   "flumec_" + rand.Text(),
		user:    sync.OnceValues(func() (*dfs.User, error) { return dfs.NewUser(conf, o.Identity, o.Properties) }),
		local:   filesystem.NewLocal(o.Sync),
		clients: map[string]*dfs.Client{},
	}
	f.root, err = f.qualify(root)
	if err != nil {
		return nil, err
	}
	// What is wrong in the settings should stop the start, and not each write.
	switch f.root.Scheme {
	case "hdfs":
		_, err = f.client(f.root.Authority)
	case "viewfs":
		f.mounts, err = readMounts(conf, f.root.Authority)
		if err == nil {
			_, err = f.user()
		}
	}
	return f, err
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

// Owner implements filesystem.FS.
func (f *FS) Owner() string { return f.owner }

// LocalPath implements filesystem.FS.
func (f *FS) LocalPath(name string) string { return f.local.LocalPath(name) }

// Confined implements filesystem.FS.
func (f *FS) Confined(err error) bool {
	if exception, ok := errors.AsType[*dfs.Error](err); ok && exception.Confined() {
		return true
	}
	// Other folders may lie outside the encryption zone, or be mounts of another cluster.
	if errors.Is(err, dfs.ErrKeyServer) || f.mounts != nil {
		return true
	}
	return f.IsLocal() && f.local.Confined(err)
}

// Create implements filesystem.FS.
func (f *FS) Create(ctx context.Context, name string) (filesystem.File, error) {
	client, path, err := f.findClient(name)
	if err != nil {
		return nil, err
	}
	if client == nil {
		return f.local.Create(ctx, path)
	}
	w, err := client.Create(ctx, path)
	if err != nil {
		return nil, err
	}
	return w, nil
}

// Probe implements filesystem.FS.
func (f *FS) Probe(ctx context.Context, folder string) error {
	files, path, err := f.findFiles(folder)
	if err != nil {
		return err
	}
	return files.Probe(ctx, path)
}

// Rename implements filesystem.FS.
func (f *FS) Rename(ctx context.Context, from, to string) error {
	files, path, err := f.findFiles(from)
	if err != nil {
		return err
	}
	return files.Rename(ctx, path, filesystem.ParseURL(to).Path)
}

// Recover implements filesystem.FS.
func (f *FS) Recover(ctx context.Context, claim filesystem.Claim) (size int64, err error) {
	files, path, err := f.findFiles(claim.Name)
	if err != nil {
		return 0, err
	}
	claim.Name = path
	return files.Recover(ctx, claim)
}

// Truncate implements filesystem.FS.
func (f *FS) Truncate(ctx context.Context, name string, size int64) error {
	files, path, err := f.findFiles(name)
	if err != nil {
		return err
	}
	return files.Truncate(ctx, path, size)
}

// CopyStart implements filesystem.Copier.
func (f *FS) CopyStart(ctx context.Context, from, to string, size int64, trailer string) error {
	client, path, err := f.findClient(from)
	if err != nil {
		return err
	}
	if client == nil {
		return errors.ErrUnsupported
	}
	return client.CopyStart(ctx, path, filesystem.ParseURL(to).Path, size, trailer)
}

// Append implements filesystem.FS.
func (f *FS) Append(ctx context.Context, name string, p []byte) error {
	files, path, err := f.findFiles(name)
	if err != nil {
		return err
	}
	return files.Append(ctx, path, p)
}

// Remove implements filesystem.FS.
func (f *FS) Remove(ctx context.Context, name string) error {
	files, path, err := f.findFiles(name)
	if err != nil {
		return err
	}
	return files.Remove(ctx, path)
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
	if err != nil {
		return nil, err
	}
	if u.Scheme == "viewfs" {
		mounts, err := readMounts(f.conf, u.Authority)
		if err != nil {
			return nil, err
		}
		u, err = follow(mounts, path.Clean(u.Path))
		if err != nil {
			return nil, err
		}
	}
	if u.Scheme == "file" {
		return os.ReadFile(u.Path)
	}
	client, name, err := f.findClient(u.Scheme + "://" + u.Authority + u.Path)
	if err != nil {
		return nil, err
	}
	return client.ReadFile(ctx, path.Clean(name))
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
