// Package principal reads the names of Kerberos principals as Hadoop does.
package principal

import (
	"fmt"
	"strings"

	"github.com/flumec/flumec/runtime/escape"
)

// Expand puts this host's full name for _HOST in service/_HOST@REALM.
func Expand(name string) (string, error) {
	before, after, found := strings.Cut(name, "/_HOST")
	if !found || after != "" && after[0] != '@' {
		return name, nil
	}
	host, err := escape.FQDN()
	if err != nil {
		return "", fmt.Errorf("no host name for %s: %w", name, err)
	}
	return before + "/" + strings.ToLower(host) + after, nil
}
