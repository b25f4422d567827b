package hadoopconf

import (
	"path/filepath"

	"github.com/flumec/flumec/runtime/component"
)

// LoadFile reads one file of the same form, such as hbase-site.xml.
func LoadFile(path string, properties component.Properties) (*Conf, error) {
	c := &Conf{Dir: filepath.Dir(path), values: map[string]string{}, final: map[string]bool{}, properties: properties}
	return c, c.read(path, 0)
}
