package hive

import (
	"cmp"
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopfs"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// warehouse is the file systems that the metastore's locations lead to.
type warehouse struct {
	options hadoopfs.Options
	systems map[filesystem.URL]filesystem.FS // by scheme and authority
}

func newWarehouse(properties component.Properties, timeout time.Duration) warehouse {
	// Local files are synced behind any channel: a committed file that a power cut tore would fail every query.
	return warehouse{hadoopfs.Options{Properties: properties, Timeout: timeout, Sync: true}, map[filesystem.URL]filesystem.FS{}}
}

// find returns the file system of a location, and its name there.
func (w warehouse) find(location string) (files filesystem.FS, name string, err error) {
	u := filesystem.ParseURL(location)
	if u.Scheme != "hdfs" && u.Scheme != "viewfs" && u.Scheme != "file" {
		return nil, "", fmt.Errorf("it is stored at %s, and this sink writes only to hdfs, viewfs and file", cmp.Or(location, "no location"))
	}
	root := filesystem.URL{Scheme: u.Scheme, Authority: u.Authority}
	if files = w.systems[root]; files == nil {
		if files, err = hadoopfs.Open(root, w.options); err != nil {
			return nil, "", err
		}
		w.systems[root] = files
	}
	name, err = files.Resolve(u.Path)
	return files, name, err
}

func (w warehouse) close() {
	for _, files := range w.systems {
		files.Close()
	}
}
