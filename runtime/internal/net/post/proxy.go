package post

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/flumec/flumec/runtime/component"
)

// localHosts is Java's default for http.nonProxyHosts.
const localHosts = "localhost|127.*|[::1]|0.0.0.0|[::0]"

// proxyFor returns the proxy that Java's properties choose for a scheme and a host, or nil.
func proxyFor(properties component.Properties, scheme, host string) (*url.URL, error) {
	if isExempt(properties, host) {
		return nil, nil
	}
	usualPort := map[string]string{"http": "80", "https": "443"}[scheme]
	for _, kind := range []struct{ prefix, scheme, port string }{
		{scheme + ".proxy", "http", cmp.Or(properties["proxyPort"], usualPort)},
		{"proxy", "http", usualPort},
		{"socksProxy", "socks5", "1080"},
	} {
		name := properties[kind.prefix+"Host"]
		if name == "" {
			continue
		}
		port := cmp.Or(properties[kind.prefix+"Port"], kind.port)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return nil, fmt.Errorf("-D%sPort is not a port", kind.prefix)
		}
		proxy := &url.URL{Scheme: kind.scheme, Host: net.JoinHostPort(strings.Trim(name, "[]"), port)}
		if user := properties[kind.prefix+"User"]; user != "" {
			proxy.User = url.UserPassword(user, properties[kind.prefix+"Password"])
		}
		return proxy, nil
	}
	return nil, nil
}

// isExempt applies http.nonProxyHosts, which serves https too. As in Java, this host
// is exempt unless the list is set to nothing.
func isExempt(properties component.Properties, host string) bool {
	list, given := properties["http.nonProxyHosts"]
	if given && list == "" {
		return false
	}
	host = strings.ToLower(host)
	for pattern := range strings.SplitSeq(strings.ToLower(list)+"|"+localHosts, "|") {
		if matches(strings.Trim(pattern, " []"), host) {
			return true
		}
	}
	return false
}

// matches reports whether a host fits a pattern, which may have a * at either end.
func matches(pattern, host string) bool {
	text, anyStart := strings.CutPrefix(pattern, "*")
	text, anyEnd := strings.CutSuffix(text, "*")
	switch {
	case anyStart && anyEnd:
		return strings.Contains(host, text)
	case anyStart:
		return strings.HasSuffix(host, text)
	case anyEnd:
		return strings.HasPrefix(host, text)
	}
	return host == text
}
