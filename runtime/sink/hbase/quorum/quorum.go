// Package quorum reads zookeeperQuorum, for the compiler and the agent alike.
package quorum

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Address returns an entry as host:port.
func Address(entry, defaultPort string) (string, error) {
	host, port, err := net.SplitHostPort(entry)
	if err != nil {
		host, port = entry, defaultPort
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" || strings.ContainsAny(host, "/ ;") {
		return "", fmt.Errorf("%q is not of the form host or host:port; commas separate the servers, and a path belongs in znodeParent", entry)
	}
	return net.JoinHostPort(host, port), nil
}
