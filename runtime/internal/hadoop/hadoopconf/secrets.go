package hadoopconf

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flumec/flumec/runtime/internal/security/keystore/jks"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// Providers are Hadoop's credential stores.
type Providers struct {
	// URLs are such as jceks://file/etc/flume.jceks or jceks://hdfs@server/flume.jceks.
	URLs []string
	// PasswordFile holds the stores' password, unless $HADOOP_CREDSTORE_PASSWORD does.
	PasswordFile string
	// ReadRemote reads a store that is not on this host. It may be nil.
	ReadRemote func(url string) ([]byte, error)
}

// Providers returns the stores that the configuration names.
func (c *Conf) Providers() Providers {
	return Providers{
		URLs:         c.List("hadoop.security.credential.provider.path"),
		PasswordFile: c.Path(c.Get("hadoop.security.credstore.java-keystore-provider.password-file")),
	}
}

// Path returns where a file is that Hadoop would look for on its class path.
func (c *Conf) Path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(cmp.Or(firstWith(c.folders, name), c.Dir), name)
}

// Lookup returns the secret from the first store that has this alias.
func (p Providers) Lookup(alias string) (secret string, found bool, err error) {
	for _, url := range p.URLs {
		if secret, found, err = p.lookupIn(url, alias); err != nil {
			return "", false, fmt.Errorf("credential store %s: %w", url, err)
		} else if found {
			break
		}
	}
	return secret, found, nil
}

func (p Providers) lookupIn(url, alias string) (secret string, found bool, err error) {
	u := filesystem.ParseURL(url)
	scheme, server, _ := strings.Cut(u.Authority, "@")
	var data []byte
	switch {
	case u.Scheme == "user":
		return "", false, nil // These are a running job's.
	case u.Scheme != "jceks" && u.Scheme != "localjceks":
		return "", false, errors.New("it must begin with jceks:// or localjceks://")
	case scheme == "file":
		data, err = os.ReadFile(u.Path)
	case p.ReadRemote == nil:
		return "", false, errors.New("only a store under jceks://file/ can be read here")
	default:
		data, err = p.ReadRemote(scheme + "://" + server + u.Path)
	}
	if errors.Is(err, fs.ErrNotExist) && len(p.URLs) > 1 {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	password, err := p.password()
	if err != nil {
		return "", false, err
	}
	store, err := jks.Parse(data, password)
	if _, ok := store.Find(jks.SecretKey, alias); err != nil || !ok {
		return "", false, err
	}
	key, err := store.SecretKey(alias, password)
	return string(key), err == nil, err
}

func (p Providers) password() (string, error) {
	if password := os.Getenv("HADOOP_CREDSTORE_PASSWORD"); password != "" || p.PasswordFile == "" {
		return cmp.Or(password, "none"), nil
	}
	text, err := os.ReadFile(p.PasswordFile)
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")), err
}
