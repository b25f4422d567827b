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
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
	"github.com/flumec/flumec/runtime/internal/security/kerberos"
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
	rules string          // hadoop.security.auth_to_local
	login *kerberos.Login // nil without Kerberos
}

// NewUser prepares a login, and contacts nobody. Where Hadoop's files ask for
// Kerberos and there is no keytab, it uses the tickets that kinit got.
func NewUser(conf *hadoopconf.Conf, id Identity, properties component.Properties) (*User, error) {
	setting := func(name string) string { return cmp.Or(os.Getenv(name), properties[name]) }
	u := &User{proxy: cmp.Or(id.ProxyUser, setting("HADOOP_PROXY_USER")), rules: conf.Get("hadoop.security.auth_to_local")}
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

// fullName returns who logs in, with the realm. Only a name that lacks one takes a login.
func (u *User) fullName() (string, error) {
	if u.login == nil || strings.Contains(u.name, "@") {
		return u.name, nil
	}
	c, err := u.login.Client()
	if err != nil {
		return "", err
	}
	return c.Credentials.CName().PrincipalNameString() + "@" + c.Credentials.Domain(), nil
}

// ShortName returns the name of the user's home folder.
func (u *User) ShortName() (string, error) {
	name := u.proxy
	if name == "" {
		var err error
		name, err = u.fullName()
		if err != nil {
			return "", err
		}
	}
	var defaultRealm string
	if u.login != nil && u.rules != "" {
		c, err := u.login.Client()
		if err != nil {
			return "", err
		}
		defaultRealm = c.Config.LibDefaults.DefaultRealm
	}
	return localName(u.rules, name, defaultRealm)
}

// information returns a UserInformationProto, or nil. Kerberos itself says who logged in.
func (u *User) information(kerberized bool) (message, error) {
	var m message
	if u.proxy != "" {
		m = m.PutText(1, u.proxy)
	}
	if kerberized {
		return m, nil
	}
	name, err := u.fullName()
	if u.proxy != "" {
		return m.PutText(2, name), err
	}
	return m.PutText(1, name), err
}
