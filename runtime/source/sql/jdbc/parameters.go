package jdbc

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

type parameter struct{ name, value string }

// parameters are those of a URL that nothing has taken yet.
type parameters []parameter

func (p *parameters) add(name, value string) {
	if name = strings.TrimSpace(name); name != "" {
		*p = append(*p, parameter{name, value})
	}
}

// take removes the parameters with these names, in any case, and returns the last value.
func (p *parameters) take(names ...string) (value string) {
	*p = slices.DeleteFunc(*p, func(one parameter) bool {
		found := slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, one.name) })
		if found {
			value = one.value
		}
		return found
	})
	return value
}

var (
	// These tune Java's driver, or ask for what is always so: Unicode, and reconnecting.
	harmless = regexp.MustCompile(`^(?i)(useUnicode|characterEncoding|autoReconnect\w*|failOverReadOnly|maxReconnects|allowPublicKeyRetrieval|` +
		`allowMultiQueries|rewriteBatchedStatements|useCursorFetch|default(Row)?FetchSize|useServerPrepStmts|cachePrepStmts|prepStmtCache\w+|` +
		`tcpKeepAlive|selectMethod|responseBuffering|nullCatalogMeansCurrent)$`)
	// To go on without one of these would be less secure than the URL asks.
	security = regexp.MustCompile(`(?i)ssl|tls|cert|trust|keystore|auth|security|gss|kerberos|encrypt|channelBinding`)

	modes = map[string]TLS{
		"disable": Off, "disabled": Off, "allow": Preferred, "prefer": Preferred, "preferred": Preferred,
		"require": Required, "required": Required, "trust": Required,
		"verify-ca": VerifyCA, "verify_ca": VerifyCA, "verify-full": VerifyFull, "verify_identity": VerifyFull,
	}
)

// apply takes the parameters that are honoured, and judges the rest.
func (u *URL) apply(p parameters) (err error) {
	flag := func(name string, absent bool) bool {
		switch strings.ToLower(p.take(name)) {
		case "":
			return absent
		case "true", "yes":
			return true
		case "false", "no":
		default:
			err = fmt.Errorf("has a value for %s that is neither true nor false", name)
		}
		return false
	}
	timeout := func(to *time.Duration, name string, unit time.Duration) {
		if n, bad := strconv.ParseUint(cmp.Or(p.take(name), "0"), 10, 31); bad != nil {
			err = fmt.Errorf("has a value for %s that is not a whole number", name)
		} else if n > 0 {
			*to = time.Duration(n) * unit
		}
	}

	u.User, u.Password = p.take("user", "userName"), p.take("password")
	switch u.Scheme {
	case "mysql", "mariadb":
		if !flag("useSSL", u.TLS != Off) {
			u.TLS = Off
		} else if u.Scheme == "mariadb" {
			u.TLS = VerifyFull
		}
		if flag("requireSSL", false) {
			u.TLS = max(u.TLS, Required)
		}
		if flag("verifyServerCertificate", false) {
			u.TLS = max(u.TLS, VerifyCA)
		}
		u.RootCert, u.TinyIntIsBool = p.take("serverSslCert"), flag("tinyInt1isBit", true)
		timeout(&u.ConnectTimeout, "connectTimeout", time.Millisecond)
		timeout(&u.QueryTimeout, "socketTimeout", time.Millisecond)
	case "postgresql":
		// A bare "ssl" turns it on too.
		if bare := slices.Contains(p, parameter{"ssl", ""}); flag("ssl", bare) {
			u.TLS = VerifyFull
		}
		u.RootCert, u.Schema = p.take("sslrootcert"), p.take("currentSchema")
		timeout(&u.ConnectTimeout, "connectTimeout", time.Second)
		timeout(&u.QueryTimeout, "socketTimeout", time.Second)
	case "sqlserver":
		// A server makes its own certificate unless it is given one, and drivers before 10.2
		// accept that. So it is verified only where the URL speaks of encryption.
		saysEncrypt := slices.ContainsFunc(p, func(one parameter) bool { return strings.EqualFold(one.name, "encrypt") })
		trusting := flag("trustServerCertificate", !saysEncrypt)
		switch encrypt := flag("encrypt", true); {
		case !encrypt:
			u.TLS = Preferred
		case trusting:
			u.TLS = Required
		default:
			u.TLS = VerifyFull
		}
		if flag("integratedSecurity", false) {
			return errors.New("asks for integratedSecurity, but the only login is a user and a password")
		}
		u.Database, u.Instance = p.take("databaseName", "database"), cmp.Or(p.take("instanceName"), u.Instance)
		u.Host, u.Port = cmp.Or(p.take("serverName"), u.Host), cmp.Or(p.take("portNumber", "port"), u.Port)
		timeout(&u.ConnectTimeout, "loginTimeout", time.Second)
		timeout(&u.QueryTimeout, "socketTimeout", time.Millisecond)
	}
	if mode := p.take("sslMode"); mode != "" {
		var known bool
		if u.TLS, known = modes[strings.ToLower(mode)]; !known {
			return errors.New("has an unknown sslMode")
		}
	}
	for _, one := range p {
		switch {
		case harmless.MatchString(one.name):
		case security.MatchString(one.name):
			return fmt.Errorf("has the security parameter %s, which cannot be honoured", one.name)
		default:
			u.Unused = append(u.Unused, one.name)
		}
	}
	return err
}
