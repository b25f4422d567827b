// Package jdbc reads JDBC URLs. It imports no driver, so that the compiler can
// check a URL. No error quotes a URL, which may hold a password.
package jdbc

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// TLS is how much a connection insists on encryption.
type TLS uint8

// The levels, from the weakest.
const (
	Off        TLS = iota
	Preferred      // if the server offers it, with any certificate
	Required       // with any certificate
	VerifyCA       // with a certificate that a trusted authority signed
	VerifyFull     // that also names the host
)

// URL is the address of a database, and how to connect.
type URL struct {
	Scheme         string // in lower case, such as mysql
	Host, Port     string // SQL Server's port is empty if Instance is to give it.
	Database       string // Oracle's service
	Instance       string // SQL Server's instance, or Oracle's SID
	Descriptor     string // Oracle's (DESCRIPTION=...), in place of all those
	Schema         string
	User, Password string

	TLS      TLS
	RootCert string // a PEM file of authorities, in place of the host's

	ConnectTimeout time.Duration
	QueryTimeout   time.Duration // or 0
	TinyIntIsBool  bool

	// Unused names the parameters that have an effect in Java and none here.
	Unused []string
}

// Address returns the host and the port.
func (u *URL) Address() string { return net.JoinHostPort(u.Host, u.Port) }

var (
	outline = regexp.MustCompile(`^(?is)jdbc:(\w+):(.*)$`)
	address = regexp.MustCompile(`^(?:\[([\w:.%]+)\]|([\pL\d_.-]*))(?:\\([\w$-]+))?(?::(\d{1,5}))?$`)
	thin    = regexp.MustCompile(`^(?is)thin:(?:([^/@]+)/([^@]*))?@(.+)$`)
	withSID = regexp.MustCompile(`^(.+:\d+):([\w$#.]+)$`)
)

// Parse reads a URL of MySQL, MariaDB, PostgreSQL, SQL Server or Oracle.
func Parse(text string) (*URL, error) {
	m := outline.FindStringSubmatch(text)
	if m == nil {
		return nil, errors.New("does not begin with jdbc:, a kind of database and a colon")
	}
	u := &URL{Scheme: strings.ToLower(m[1]), ConnectTimeout: 30 * time.Second, TinyIntIsBool: true}
	switch rest := m[2]; u.Scheme {
	case "mysql":
		u.TLS = Preferred
		return u, u.hierarchical(rest, "3306")
	case "mariadb":
		return u, u.hierarchical(rest, "3306")
	case "postgresql":
		u.TLS = Preferred
		return u, u.hierarchical(rest, "5432")
	case "sqlserver":
		return u, u.sqlServer(rest)
	case "oracle":
		return u, u.oracle(rest)
	}
	return u, fmt.Errorf("is for %s, which has no driver", u.Scheme)
}

func (u *URL) setAddress(text, port string) error {
	m := address.FindStringSubmatch(text)
	if m == nil || m[3] != "" && u.Scheme != "sqlserver" {
		return errors.New("must name one server, as host or host:port")
	}
	if n, _ := strconv.Atoi(m[4]); n > 65535 {
		return errors.New("has a port above 65535")
	}
	u.Host, u.Instance, u.Port = cmp.Or(m[1], m[2], "localhost"), m[3], cmp.Or(m[4], port)
	return nil
}

// hierarchical reads //host:port/database?name=value&name=value.
func (u *URL) hierarchical(rest, port string) error {
	rest, ok := strings.CutPrefix(rest, "//")
	if !ok {
		return fmt.Errorf("must have the form jdbc:%s://host:port/database", u.Scheme)
	}
	rest, query, _ := strings.Cut(rest, "?")
	server, database, _ := strings.Cut(rest, "/")
	u.Database = unescape(database)
	var all parameters
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		all.add(name, unescape(value))
	}
	return cmp.Or(u.setAddress(server, port), u.apply(all))
}

// unescape leaves a stray % as it is, as MySQL's driver does.
func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

var property = regexp.MustCompile(`;([^=;]*)(?:=\s*(?:\{((?:[^}]|\}\})*)\}|([^;]*)))?`)

// sqlServer reads //host\instance:port;name=value;name={value}.
func (u *URL) sqlServer(rest string) error {
	rest, ok := strings.CutPrefix(rest, "//")
	if !ok {
		return errors.New("must have the form jdbc:sqlserver://host:port;databaseName=name")
	}
	var all parameters
	for _, m := range property.FindAllStringSubmatch(rest, -1) {
		all.add(m[1], strings.ReplaceAll(m[2], "}}", "}")+strings.TrimSpace(m[3]))
	}
	server, _, _ := strings.Cut(rest, ";")
	err := cmp.Or(u.setAddress(server, ""), u.apply(all))
	if u.Instance == "" {
		u.Port = cmp.Or(u.Port, "1433")
	}
	return err
}

// oracle reads thin:@host:port:SID, thin:@//host:port/service or thin:@(DESCRIPTION=...).
func (u *URL) oracle(rest string) error {
	bad := errors.New("must have the form jdbc:oracle:thin:@//host:port/service, @host:port:SID or @(DESCRIPTION=...)")
	m := thin.FindStringSubmatch(rest)
	if m == nil {
		return bad
	}
	if u.User, u.Password, rest = m[1], m[2], m[3]; strings.HasPrefix(rest, "(") {
		u.Descriptor = rest
		return nil
	}
	if after, secure := strings.CutPrefix(rest, "tcps:"); secure {
		rest, u.TLS = after, VerifyFull
	}
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, "tcp:"), "//")
	if m := withSID.FindStringSubmatch(rest); m != nil {
		err := u.setAddress(m[1], "")
		u.Instance = m[2]
		return err
	}
	server, service, _ := strings.Cut(rest, "/")
	if u.Database = service; service == "" || strings.ContainsAny(service, "?/:") {
		return bad
	}
	return u.setAddress(server, "1521")
}
