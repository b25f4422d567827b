package avroclient

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/magiconair/properties"

	"github.com/flumec/flumec/runtime/client"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/feature/secure/tlsclient"
	"github.com/flumec/flumec/runtime/value/setting"
)

func readProperties(path string) (map[string]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	if !utf8.Valid(data) {
		loader.Encoding = properties.ISO_8859_1
	}
	// The library ends a value at a backslash before CRLF.
	p, err := loader.LoadBytes(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p.Map(), nil
}

// keys are the settings that have not been read yet.
type keys struct {
	unread map[string]string
	err    error
}

func (k *keys) text(key string) string {
	defer delete(k.unread, key)
	return setting.Trim(k.unread[key])
}

func (k *keys) check(key string, err error) {
	if err != nil {
		k.err = errors.Join(k.err, fmt.Errorf("%s %w", key, err))
	}
}

func (k *keys) number(key string, high int64) int {
	n, err := setting.Int(cmp.Or(k.text(key), "0"), 0, high)
	k.check(key, err)
	return int(n)
}

func (k *keys) millis(key string) time.Duration {
	return time.Duration(k.number(key, math.MaxInt32)) * time.Millisecond
}

// choice returns one of the choices, by default the first.
func (k *keys) choice(key string, choices ...string) string {
	chosen, err := setting.OneOf(cmp.Or(k.text(key), choices[0]), choices...)
	k.check(key, err)
	return chosen
}

func (k *keys) flag(key string) bool { return k.choice(key, "false", "true") == "true" }

// ReadConfig reads the file that Flume's RpcClientFactory takes. Defines are
// name=value. Keys that have no effect are reported to warnings.
func ReadConfig(path string, defines []string, warnings io.Writer) (c client.Config, err error) {
	k := new(keys)
	if k.unread, err = readProperties(path); err != nil {
		return c, err
	}
	for _, name := range strings.Fields(k.text("hosts")) {
		if c.Hosts = append(c.Hosts, k.text("hosts."+name)); c.Hosts[len(c.Hosts)-1] == "" {
			k.check("hosts."+name, errors.New("is missing"))
		}
	}
	if len(c.Hosts) == 0 {
		k.check("hosts", errors.New("is missing"))
	}
	c.BatchSize = cmp.Or(k.number("batch-size", math.MaxInt32), 100)
	c.ConnectTimeout, c.RequestTimeout = k.millis("connect-timeout"), k.millis("request-timeout")
	k.readType(&c)
	if c.Protocol == client.Avro && k.choice("compression-type", "none", "deflate") == "deflate" {
		c.Deflate = cmp.Or(k.number("compression-level", 9), 6)
	}
	if k.flag("kerberos") {
		k.check("kerberos", errors.New("is not supported by this command"))
	}
	if k.flag("ssl") {
		k.readTLS(&c, defines)
	}
	if k.err != nil {
		return c, fmt.Errorf("%s: %w", path, k.err)
	}
	for _, key := range slices.Sorted(maps.Keys(k.unread)) {
		fmt.Fprintf(warnings, "%s: warning: %q has no effect\n", path, key)
	}
	return c, nil
}

func (k *keys) readType(c *client.Config) {
	switch k.choice("client.type", "default", "default_failover", "default_loadbalance", "thrift") {
	case "default_failover":
		c.MaxAttempts = k.number("max-attempts", math.MaxInt32)
	case "default_loadbalance":
		if c.Strategy = client.RoundRobin; k.choice("host-selector", "round_robin", "random") == "random" {
			c.Strategy = client.Random
		}
		if k.flag("backoff") {
			c.MaxBackoff = cmp.Or(k.millis("maxBackoff"), 30*time.Second)
		}
	case "thrift":
		if c.Protocol = client.ThriftCompact; k.choice("protocol", "compact", "binary") == "binary" {
			c.Protocol = client.ThriftBinary
		}
		fallthrough
	default:
		c.Hosts = c.Hosts[:min(len(c.Hosts), 1)]
	}
}

func (k *keys) readTLS(c *client.Config, defines []string) {
	global := component.Properties{}
	for _, define := range defines {
		name, value, _ := strings.Cut(define, "=")
		global[name] = value
	}
	list := func(key string) []string { return setting.List(k.text(key), "") }
	tls := tlsclient.New(tlsclient.Config{
		Truststore: k.text("truststore"), TruststorePassword: k.text("truststore-password"), TruststoreType: k.text("truststore-type"),
		TrustAllCerts: c.Protocol == client.Avro && k.flag("trust-all-certs"),
		Policy: secure.Policy{
			IncludeProtocols: list("include-protocols"), ExcludeProtocols: list("exclude-protocols"),
			IncludeCipherSuites: list("include-cipher-suites"), ExcludeCipherSuites: list("exclude-cipher-suites"),
		},
	})
	k.check("ssl:", tls.Load(global))
	c.TLS = tls
}
