// Package address reads where a Hive metastore is, for the sink and for the compiler.
package address

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Parse returns the host and port of a thrift: URL.
func Parse(url string) (string, error) {
	address, isThrift := strings.CutPrefix(strings.TrimSuffix(strings.TrimSpace(url), "/"), "thrift://")
	host, port, _ := net.SplitHostPort(address) // After an error both are empty.
	if n, err := strconv.ParseUint(port, 10, 16); !isThrift || host == "" || strings.ContainsAny(host, "/@ ") || err != nil || n == 0 {
		return "", fmt.Errorf("%q is not of the form thrift://host:port", url)
	}
	return address, nil
}
