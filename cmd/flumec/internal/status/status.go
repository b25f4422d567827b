// Package status fetches the state of a running agent from its monitoring port.
package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/agent"
)

const (
	defaultPort = "41414"
	timeout     = 5 * time.Second
	maxReply    = 16 << 20
)

// URL returns where an agent serves its status, given a port, a host, both or a URL.
func URL(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		scheme, rest = "http", address
	}
	rest, _, _ = strings.Cut(rest, "/")
	host, port, err := net.SplitHostPort(rest)
	switch {
	case strings.Trim(rest, "0123456789") == "":
		host, port = "", rest
	case err != nil:
		host, port = strings.Trim(rest, "[]"), defaultPort
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return scheme + "://" + net.JoinHostPort(host, port) + "/status"
}

// Fetch asks an agent for its status.
func Fetch(ctx context.Context, url string) (s agent.Status, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return s, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return s, fmt.Errorf("%w\nAn agent answers if it was built with --metrics, and started with -Dflume.monitoring.type=http", err)
	}
	defer func() { err = errors.Join(err, response.Body.Close()) }()
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(&s); err != nil || s.Agent == "" {
		return s, fmt.Errorf("%s answers %s, but not as an agent of flumec's does", url, response.Status)
	}
	return s, nil
}
