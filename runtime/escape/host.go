package escape

import (
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
)

var hostname, address, canonicalName atomic.Pointer[string]

// remember keeps the first success of lookup. A failure is tried again.
func remember(cache *atomic.Pointer[string], escape string, lookup func() (string, error)) (string, error) {
	if known := cache.Load(); known != nil {
		return *known, nil
	}
	text, err := lookup()
	if err != nil {
		return "", fmt.Errorf("expanding %s: %w", escape, err)
	}
	cache.Store(&text)
	return text, nil
}

// Hostname returns %[localhost], this host's own name.
func Hostname() (string, error) { return remember(&hostname, "%[localhost]", os.Hostname) }

// IP returns %[IP], the address of Hostname. IPv4 comes first.
func IP() (string, error) { return remember(&address, "%[IP]", lookupIP) }

// FQDN returns %[FQDN]: the name of IP, or IP itself if it has none.
func FQDN() (string, error) { return remember(&canonicalName, "%[FQDN]", lookupFQDN) }

func lookupIP() (string, error) {
	name, err := os.Hostname()
	if err != nil {
		return "", err
	}
	ips, err := net.LookupIP(name)
	if err != nil {
		return "", err
	}
	for _, ip := range ips {
		if ip.To4() != nil {
			return ip.String(), nil
		}
	}
	return ips[0].String(), nil
}

func lookupFQDN() (string, error) {
	ip, err := lookupIP()
	if err != nil {
		return "", err
	}
	if names, _ := net.LookupAddr(ip); len(names) > 0 {
		return strings.TrimSuffix(names[0], "."), nil
	}
	return ip, nil
}
