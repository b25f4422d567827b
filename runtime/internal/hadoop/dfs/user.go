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
	name  string          // a user's or a principal's; empty with the tickets of kinit
	proxy string          // the user on whose behalf it acts, if any
	rules string          // hadoop.security.auth_to_local
	login *kerberos.Login // nil without Kerberos
}

// NewUser prepares a login, and contacts nobody. Where Hadoop's files ask for
// Kerberos and there is no keytab, it uses the tickets that kinit got.
func NewUser(conf *hadoopconf.Conf, id Identity, properties component.Properties) (u *User, err error) {
	if (id.Principal == "") != (id.Keytab == "") {
		return nil, errors.New("a kerberos principal and a keytab must be given together")
	}
	u = &User{
		proxy: cmp.Or(id.ProxyUser, variableOrProperty("HADOOP_PROXY_USER", properties)),
		rules: conf.Get("hadoop.security.auth_to_local"),
	}
	usesKerberos := id.Principal != "" || conf.Is("hadoop.security.authentication", "kerberos")
	if !usesKerberos {
		u.name, err = simpleName(properties)
		return u, err
	}
	u.name, err = replaceHost(id.Principal)
	if err != nil {
		return nil, err
	}
	u.login, err = kerberos.New(kerberos.Identity{Principal: u.name, Keytab: id.Keytab}, properties)
	return u, err
}

func variableOrProperty(name string, properties component.Properties) string {
	return cmp.Or(os.Getenv(name), properties[name])
}

// simpleName returns who a client with no login claims to be.
func simpleName(properties component.Properties) (string, error) {
	if name := variableOrProperty("HADOOP_USER_NAME", properties); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("set HADOOP_USER_NAME, since this user has no name: %w", err)
	}
	return current.Username, nil
}

// replaceHost puts this host's full name in place of a principal's _HOST.
func replaceHost(principal string) (string, error) {
	if !strings.Contains(principal, "/_HOST") {
		return principal, nil
	}
	host, err := escape.FQDN()
	if err != nil {
		return "", fmt.Errorf("replacing _HOST in %s: %w", principal, err)
	}
	return strings.Replace(principal, "/_HOST", "/"+strings.ToLower(host), 1), nil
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

// caller is what a namenode is told of a connection's user. Either name may be empty.
type caller struct {
	effective string // whose rights count
	real      string // who acts for that user
}

func (u *User) introduce(kerberized bool) (caller, error) {
	if kerberized {
		return caller{effective: u.proxy}, nil // Kerberos itself says who logged in.
	}
	name, err := u.fullName()
	if err != nil {
		return caller{}, err
	}
	if u.proxy != "" {
		return caller{effective: u.proxy, real: name}, nil
	}
	return caller{effective: name}, nil
}
