// Package cluster is the file system of hdfs: and viewfs: paths, and of those with no scheme.
package cluster

import (
	"time"

	"github.com/flumec/flumec/runtime/internal/hadoop/dfs"
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopfs"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

// Config describes HDFS, directly or through a mount table. Hadoop's XML files are
// read when the agent starts, from $HADOOP_CONF_DIR or wherever flume-ng finds them.
//
//flumec:component filesystem hdfs viewfs
type Config struct {
	// Who logs in to Kerberos. _HOST stands for this host's full name.
	KerberosPrincipal string `key:"kerberosPrincipal"`
	// The keytab of that principal.
	KerberosKeytab string `key:"kerberosKeytab" when:"KerberosPrincipal" flags:"required"`
	// The user on whose behalf files are written.
	ProxyUser string `key:"proxyUser"`
}

type cluster struct{ identity dfs.Identity }

// New returns the file system.
func New(c Config) hdfs.FileSystem {
	return cluster{dfs.Identity{Principal: c.KerberosPrincipal, Keytab: c.KerberosKeytab, ProxyUser: c.ProxyUser}}
}

func (c cluster) Open(env sink.Env, root filesystem.URL, timeout time.Duration) (filesystem.FS, error) {
	files, err := hadoopfs.Open(root, hadoopfs.Options{Identity: c.identity, Properties: env.Properties, Timeout: timeout, Sync: env.Durable})
	if err != nil {
		return nil, err
	}
	if root.Scheme == "" && files.IsLocal() {
		env.Log.Warn("writing to this host's own disk: hdfs.path has no scheme, and fs.defaultFS names no cluster " + files.Source())
	}
	return files, nil
}
