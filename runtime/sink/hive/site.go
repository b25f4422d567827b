package hive

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
	"github.com/flumec/flumec/runtime/internal/security/kerberos"
	"github.com/flumec/flumec/runtime/sink/hive/address"
	"github.com/flumec/flumec/runtime/sink/hive/internal/metastore"
)

// options adds to the configuration who the sink is, and what hive-site.xml says of security.
func (c *Config) options(properties component.Properties) (o metastore.Options, err error) {
	o = metastore.Options{
		Database: strings.ToLower(c.Database), Table: strings.ToLower(c.Table), Timeout: c.CallTimeout,
		User: cmp.Or(os.Getenv("HADOOP_USER_NAME"), properties["HADOOP_USER_NAME"]),
	}
	for _, url := range c.Metastores {
		hostPort, err := address.Parse(url)
		if err != nil {
			return o, fmt.Errorf("hive.metastore: %w", err)
		}
		o.Addresses = append(o.Addresses, hostPort)
	}
	if len(o.Addresses) == 0 {
		return o, errors.New("hive.metastore is empty")
	}
	if o.User == "" {
		u, err := user.Current()
		if err != nil {
			return o, fmt.Errorf("set HADOOP_USER_NAME: %w", err)
		}
		o.User = u.Username
	}
	if o.Host, err = os.Hostname(); err != nil {
		return o, err
	}

	dir := hadoopconf.HiveFolder()
	if dir == "" {
		return o, nil
	}
	site, err := hadoopconf.LoadFile(filepath.Join(dir, "hive-site.xml"), properties)
	if err != nil {
		return o, err
	}
	get := func(key string) string { return site.Get("metastore."+key, "hive.metastore."+key) }
	for _, key := range []string{"use.SSL", "thrift.framed.transport.enabled", "thrift.compact.protocol.enabled"} {
		if strings.EqualFold(get(key), "true") {
			return o, fmt.Errorf("hive-site.xml in %s turns on hive.metastore.%s, which this sink cannot honour", dir, key)
		}
	}
	if !strings.EqualFold(get("sasl.enabled"), "true") {
		return o, nil
	}
	if o.Principal = get("kerberos.principal"); !strings.Contains(o.Principal, "/") {
		return o, fmt.Errorf("hive-site.xml in %s must give hive.metastore.kerberos.principal as service/host@REALM", dir)
	}
	o.Login, err = kerberos.New(kerberos.Identity{}, properties)
	return o, err
}
