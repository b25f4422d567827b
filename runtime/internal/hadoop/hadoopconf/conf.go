// Package hadoopconf reads Hadoop's XML configuration.
package hadoopconf

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/value/setting"
)

// maxExpansions is how many references one value may need, as in Hadoop.
const maxExpansions = 20

// Conf is Hadoop's settings. It is safe for concurrent use.
type Conf struct {
	// Dir is the folder of the first file, or empty if none was found.
	Dir string

	folders    []string // in which files are looked for
	values     map[string]string
	final      map[string]bool
	properties component.Properties
}

// Load reads the files that flume-ng would find.
func Load(properties component.Properties) (*Conf, error) {
	folders, err := findFolders()
	if err != nil {
		return nil, err
	}
	c := &Conf{folders: folders, values: map[string]string{}, final: map[string]bool{}, properties: properties}
	for _, name := range []string{coreSite, hdfsSite, "ssl-client.xml"} {
		folder := firstWith(folders, name)
		if folder == "" {
			continue
		}
		c.Dir = cmp.Or(c.Dir, folder)
		if err := c.read(filepath.Join(folder, name), 0); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Get returns the value of the first of keys that has one, trimmed and with its
// references expanded.
func (c *Conf) Get(keys ...string) string {
	for _, key := range keys {
		if value := setting.Trim(c.expand(c.values[key])); value != "" {
			return value
		}
	}
	return ""
}

// expand replaces the innermost ${...} until one is unknown, and leaves that as it is.
func (c *Conf) expand(value string) string {
	for range maxExpansions {
		end := strings.IndexByte(value, '}')
		start := strings.LastIndex(value[:max(end, 0)], "${")
		if start < 0 {
			break
		}
		text, ok := c.lookup(value[start+2 : end])
		if !ok {
			break
		}
		value = value[:start] + text + value[end+1:]
	}
	return value
}

func (c *Conf) lookup(name string) (string, bool) {
	if variable, ok := strings.CutPrefix(name, "env."); ok {
		if variable, fallback, ok := strings.Cut(variable, ":-"); ok {
			return cmp.Or(os.Getenv(variable), fallback), true
		}
		variable, fallback, hasFallback := strings.Cut(variable, "-")
		if value, ok := os.LookupEnv(variable); ok {
			return value, true
		}
		return fallback, hasFallback
	}
	if value, ok := c.properties[name]; ok {
		return value, true
	}
	switch name {
	case "user.home":
		home, err := c.properties.Home()
		return home, err == nil
	case "user.name":
		if u, err := user.Current(); err == nil {
			return u.Username, true
		}
	}
	value, ok := c.values[name]
	return value, ok
}

// Is reports whether key has this value, in any case.
func (c *Conf) Is(key, value string) bool { return strings.EqualFold(c.Get(key), value) }

// List returns the items between the commas of a value.
func (c *Conf) List(keys ...string) []string { return setting.List(c.Get(keys...), ",") }

// Under returns, in order, the rest of each key that begins with prefix.
func (c *Conf) Under(prefix string) (names []string) {
	for key := range c.values {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Size returns a positive number, which may end in k, m, g or t.
func (c *Conf) Size(fallback int64, keys ...string) (int64, error) {
	text := strings.ToLower(c.Get(keys...))
	if text == "" {
		return fallback, nil
	}
	shift := 10 * (1 + strings.IndexByte("kmgt", text[len(text)-1]))
	if shift > 0 {
		text = text[:len(text)-1]
	}
	n, err := setting.Int(text, 1, 1<<(62-shift))
	if err != nil {
		return 0, fmt.Errorf("%s in %s %w", keys[0], c.Dir, err)
	}
	return n << shift, nil
}

// Duration returns a positive number of units, unless the value has a unit of its own.
func (c *Conf) Duration(key string, fallback, unit time.Duration) (time.Duration, error) {
	text := c.Get(key)
	d, err := time.ParseDuration(strings.ToLower(text))
	if n, notBare := strconv.ParseInt(cmp.Or(text, "0"), 10, 64); notBare == nil {
		d, err = setting.Duration(n, unit), nil
	}
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%s in %s is not a length of time", key, c.Dir)
	}
	return cmp.Or(d, fallback), nil
}
