package dfs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/internal/hadoopconf"
	"github.com/flumec/flumec/runtime/internal/kerberos"
)

// Identity is what a configuration says of who writes. Each part may be empty.
type Identity struct {
	Principal, Keytab string
	ProxyUser         string
}

// User is who logs in, and for whom it acts.
type User struct {
	name  string
	proxy string
	login *kerberos.Login // nil without Kerberos
}

// NewUser prepares a login, and contacts nobody. Where Hadoop's files ask for
// Kerberos and there is no keytab, it uses the tickets that kinit got.
func NewUser(conf *hadoopconf.Conf, id Identity, properties component.Properties) (*User, error) {
	setting := func(name string) string { return cmp.Or(os.Getenv(name), properties[name]) }
	u := &User{proxy: cmp.Or(id.ProxyUser, setting("HADOOP_PROXY_USER"))}
	if (id.Principal == "") != (id.Keytab == "") {
		return nil, errors.New("a kerberos principal and a keytab must be given together")
	}
	if id.Principal == "" && !conf.Is("hadoop.security.authentication", "kerberos") {
		if u.name = setting("HADOOP_USER_NAME"); u.name == "" {
			current, err := user.Current()
			if err != nil {
				return nil, fmt.Errorf("set HADOOP_USER_NAME, since this user has no name: %w", err)
			}
			u.name = current.Username
		}
		return u, nil
	}
	if strings.Contains(id.Principal, "/_HOST") {
		host, err := escape.FQDN()
		if err != nil {
			return nil, fmt.Errorf("replacing _HOST in %s: %w", id.Principal, err)
		}
		id.Principal = strings.Replace(id.Principal, "/_HOST", "/"+strings.ToLower(host), 1)
	}
	var err error
	u.name = id.Principal
	u.login, err = kerberos.New(kerberos.Identity{Principal: id.Principal, Keytab: id.Keytab}, properties)
	return u, err
}

// ShortName returns the name of the user's home folder.
func (u *User) ShortName() (string, error) {
	name := cmp.Or(u.proxy, u.name)
	if name == "" {
		c, err := u.login.Client()
		if err != nil {
			return "", err
		}
		name = c.Credentials.UserName()
	}
	return name[:strings.IndexAny(name+"@", "/@")], nil
}

// information returns a UserInformationProto. Kerberos itself says who logged in.
func (u *User) information() (m message) {
	switch {
	case u.proxy != "" && u.login == nil:
		return m.PutText(1, u.proxy).PutText(2, u.name)
	case u.proxy != "":
		return m.PutText(1, u.proxy)
	case u.login == nil:
		return m.PutText(1, u.name)
	}
	return nil
}
