// Package remote reads credential stores from HDFS.
package remote

import (
	"github.com/flumec/flumec/runtime/configfilter/hadoop"
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopfs"
)

// Config describes stores in HDFS. They are read when the agent starts, as
// $HADOOP_USER_NAME or with the tickets that kinit got.
//
//flumec:component credentialstore hdfs viewfs
type Config struct{}

type remote struct{}

// New returns a reader of such stores.
func New(Config) hadoop.Remote { return remote{} }

func (remote) ReadFile(url string) ([]byte, error) { return hadoopfs.ReadFile(url) }
