package kerberos

import (
	"context"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/config"
)

// lookupTime bounds the questions to DNS about one host.
const lookupTime = 5 * time.Second

// resolver is the part of net.Resolver that is needed.
type resolver interface {
	LookupHost(ctx context.Context, host string) (addresses []string, err error)
	LookupAddr(ctx context.Context, address string) (names []string, err error)
}

// hostNames returns the names that a host may have in a principal, best first. As in Java,
// an address stands for its name, and a name is replaced only by a longer form of itself,
// so that an alias in DNS cannot lead to another host's principal.
func hostNames(dns resolver, host string, lengthen bool) (names []string) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTime)
	defer cancel()
	host = plainName(host)
	if net.ParseIP(host) != nil {
		// A principal that names the address itself needs no trust in DNS.
		return append([]string{host}, namesOf(ctx, dns, host)...)
	}
	if lengthen {
		addresses, _ := dns.LookupHost(ctx, host) // The name as it is written is tried anyway.
		for _, address := range addresses {
			for _, name := range namesOf(ctx, dns, address) {
				if strings.HasPrefix(name, host+".") && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return append(names, host)
}

// namesOf returns those names of an address that lead back to it.
func namesOf(ctx context.Context, dns resolver, address string) (names []string) {
	claimed, _ := dns.LookupAddr(ctx, address) // Many addresses have none.
	for _, name := range claimed {
		addresses, _ := dns.LookupHost(ctx, name)
		if slices.ContainsFunc(addresses, func(a string) bool { return net.ParseIP(a).Equal(net.ParseIP(address)) }) {
			names = append(names, plainName(name))
		}
	}
	return names
}

func plainName(host string) string { return strings.ToLower(strings.TrimSuffix(host, ".")) }

// realmsOf returns the realms to ask for a service on a host. The first is Java's choice: that
// of [domain_realm], or else default_realm. The KDC of the user's realm may refer us elsewhere.
func realmsOf(conf *config.Config, host, usersRealm string) []string {
	realm := mappedRealm(conf.DomainRealm, host)
	if realm == "" {
		realm = conf.LibDefaults.DefaultRealm
	}
	if realm == "" || realm == usersRealm {
		return []string{usersRealm}
	}
	return []string{realm, usersRealm}
}

// mappedRealm looks up a host and then each of its domains, with and without the leading dot.
func mappedRealm(realms map[string]string, host string) string {
	for {
		if realm := realms[host]; realm != "" {
			return realm
		}
		_, domain, found := strings.Cut(host, ".")
		if !found {
			return ""
		}
		if realm := realms["."+domain]; realm != "" {
			return realm
		}
		host = domain
	}
}
