// Package hadoop is the config filter that reads Hadoop's credential stores.
package hadoop

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
	"github.com/flumec/flumec/runtime/value/late"
)

// Config describes a filter whose keys are the aliases that `hadoop credential`
// stores. The stores' password is $HADOOP_CREDSTORE_PASSWORD, or else that of the
// password file, or else Hadoop's default.
//
//flumec:component configfilter hadoop org.apache.flume.configfilter.HadoopCredentialStoreConfigFilter
type Config struct {
	// The stores, such as jceks://file/etc/flume/secrets.jceks. The default is
	// hadoop.security.credential.provider.path in Hadoop's XML files.
	Providers []string `key:"credential.provider.path" sep:","`
	// A store under jceks://hdfs or jceks://viewfs links the HDFS client.
	Remote Remote `key:"credential.provider.path" kind:"credentialstore" pick:"(?i)jceks://(hdfs|viewfs)\\b"`
	// A file that holds the password. A relative name is in Hadoop's configuration folder.
	PasswordFile string `key:"credstore.java-keystore-provider.password-file"`
}

// Remote reads stores that are not on this host.
type Remote interface {
	ReadFile(url string) ([]byte, error)
}

type filter struct{ config Config }

// New returns a hadoop filter.
func New(c Config) late.Filter { return filter{c} }

func (f filter) Lookup(key string) (string, error) {
	conf, err := hadoopconf.Load(nil)
	if err != nil {
		return "", err
	}
	providers := conf.Providers()
	providers.PasswordFile = cmp.Or(conf.Path(f.config.PasswordFile), providers.PasswordFile)
	if len(f.config.Providers) > 0 {
		providers.URLs = f.config.Providers
	}
	if len(providers.URLs) == 0 {
		return "", errors.New("the config filter has no credential.provider.path")
	}
	if f.config.Remote != nil {
		providers.ReadRemote = f.config.Remote.ReadFile
	}
	secret, found, err := providers.Lookup(key)
	if err == nil && !found {
		err = fmt.Errorf("no store of %v has the alias %s", providers.URLs, key)
	}
	return secret, err
}
