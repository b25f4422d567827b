package hadoopfs

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// mount leads the paths under a folder to another file system.
type mount struct {
	folder string // with a slash at its end
	target filesystem.URL
}

// readMounts returns a mount table, with the longest folder first.
func readMounts(conf *hadoopconf.Conf, table string) (mounts []mount, err error) {
	table, _, _ = strings.Cut(table, ":")
	prefix := "fs.viewfs.mounttable." + cmp.Or(table, conf.Get("fs.viewfs.mounttable.default.name.key"), "default") + "."
	for _, key := range conf.Under(prefix) {
		kind, folder, _ := strings.Cut(key, ".")
		switch kind {
		case "link", "linkFallback", "linkMergeSlash":
			mounts = append(mounts, mount{strings.TrimSuffix(path.Clean("/"+folder), "/") + "/", filesystem.ParseURL(conf.Get(prefix + key))})
		case "linkMerge", "linkNfly", "linkRegex":
			return nil, fmt.Errorf("%s%s is not supported: only link, linkFallback and linkMergeSlash are", prefix, key)
		}
	}
	if mounts == nil {
		return nil, fmt.Errorf("no key in Hadoop's configuration begins with %slink: check HADOOP_CONF_DIR", prefix)
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(b.folder) - len(a.folder) })
	return mounts, nil
}

func follow(mounts []mount, name string) (filesystem.URL, error) {
	for _, m := range mounts {
		if rest, ok := strings.CutPrefix(name, m.folder); ok {
			m.target.Path = path.Join("/", m.target.Path, rest)
			return m.target, nil
		}
	}
	return filesystem.URL{}, fmt.Errorf("the viewfs mount table has no link for %s", name)
}
