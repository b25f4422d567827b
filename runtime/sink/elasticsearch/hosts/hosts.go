// Package hosts reads the entries of hostNames, for the compiler and the agent alike.
package hosts

import (
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// Parse returns the base URL of an entry. With neither a scheme nor a port, it
// means port 80 to Flume's rest client, and otherwise the standard HTTP port of
// Elasticsearch. Errors do not repeat the entry, which may hold a password.
func Parse(entry string, rest bool) (*url.URL, error) {
	bare := !strings.Contains(entry, "://")
	if bare {
		entry = "http://" + entry
	}
	u, err := url.Parse(entry)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("each of hostNames must be host, host:port, or a URL that begins with http:// or https://; commas separate them")
	case u.User != nil:
		return nil, errors.New("hostNames cannot hold a login; set username and password")
	case u.Port() != "":
		if port, err := strconv.ParseUint(u.Port(), 10, 16); err != nil || port == 0 {
			return nil, errors.New("a port in hostNames must be from 1 to 65535")
		}
	case bare && !rest:
		u.Host = net.JoinHostPort(u.Hostname(), "9200")
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), ""
	return u, nil
}

// HTTPAddress returns where HTTP usually is, if u has a port of the range that
// Elasticsearch gives to its transport protocol.
func HTTPAddress(u *url.URL) (address string, transport bool) {
	port, _ := strconv.Atoi(u.Port())
	return net.JoinHostPort(u.Hostname(), strconv.Itoa(port-100)), port/100 == 93
}
