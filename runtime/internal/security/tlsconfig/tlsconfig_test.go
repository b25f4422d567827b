package tlsconfig_test

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/security/tlsconfig"
)

type (
	server = tlsconfig.ServerSettings
	client = tlsconfig.ClientSettings
	policy = tlsconfig.Policy
)

func store(path string) tlsconfig.Store { return tlsconfig.Store{Path: path, Password: certs.Password} }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shake returns the protocol and suite that two ends agree on, or their errors.
func shake(t *testing.T, s, c *tls.Config) string {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", s)
	check(t, err)
	served := make(chan error)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			err = conn.(*tls.Conn).Handshake()
			_ = conn.Close()
		}
		served <- err
	}()
	raw, err := net.Dial("tcp", listener.Addr().String())
	check(t, err)
	conn := tls.Client(raw, c)
	err = errors.Join(conn.Handshake(), <-served)
	check(t, errors.Join(raw.Close(), listener.Close()))
	if err != nil {
		return err.Error()
	}
	state := conn.ConnectionState()
	return "ok " + tls.VersionName(state.Version) + " " + tls.CipherSuiteName(state.CipherSuite)
}

func connect(t *testing.T, s server, c client, host string) string {
	config, err := tlsconfig.NewServer(s)
	if err != nil {
		return err.Error()
	}
	dialer, err := tlsconfig.NewClient(c)
	if err != nil {
		return err.Error()
	}
	return shake(t, config, dialer.For(host))
}

func TestTrust(t *testing.T) {
	set, other := certs.New(t), certs.New(t)
	keys, trust, wrong := store(set.Server.JKS), store(set.Trust.JKS), store(other.Trust.JKS)
	bare := store(set.Issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: "broker"}}).PEM)
	expired := store(set.Issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: "old"}, NotAfter: time.Now().Add(-time.Hour)}).JKS)
	text, err := os.ReadFile(set.Trust.PEM)
	check(t, err)
	mutual := server{Keys: keys, Trust: trust, NeedClientAuth: true}
	optional := server{Keys: keys, Trust: trust, WantClientAuth: true}
	for name, c := range map[string]struct {
		server     server
		client     client
		host, want string
	}{
		"JKS":              {server{Keys: keys}, client{Trust: trust}, "localhost", "ok TLS 1.3"},
		"PKCS12":           {server{Keys: store(set.Server.PKCS12)}, client{Trust: store(set.Trust.PKCS12)}, "127.0.0.1", "ok "},
		"PEM":              {server{Keys: store(set.Server.PEM)}, client{Trust: tlsconfig.Store{PEM: string(text)}}, "::1", "ok "},
		"wrong host":       {server{Keys: keys}, client{Trust: trust}, "elsewhere", "not elsewhere"},
		"wrong address":    {server{Keys: keys}, client{Trust: trust}, "127.0.0.2", "not 127.0.0.2"},
		"host unchecked":   {server{Keys: keys}, client{Trust: trust, Check: tlsconfig.CheckChain}, "elsewhere", "ok "},
		"common name":      {server{Keys: bare}, client{Trust: trust}, "Broker", "ok "},
		"wrong common":     {server{Keys: bare}, client{Trust: trust}, "localhost", "not localhost"},
		"wrong authority":  {server{Keys: keys}, client{Trust: wrong, Check: tlsconfig.CheckChain}, "localhost", "not trusted"},
		"system":           {server{Keys: keys}, client{Check: tlsconfig.CheckChain}, "localhost", "not trusted"},
		"trust all":        {server{Keys: keys}, client{Trust: wrong, Check: tlsconfig.CheckNothing}, "x", "ok "},
		"expired":          {server{Keys: expired}, client{Trust: trust}, "old", "expired"},
		"expired, pinned":  {server{Keys: expired}, client{Trust: expired}, "old", "ok "},
		"mutual":           {mutual, client{Trust: trust, Keys: store(set.Client.PKCS12)}, "localhost", "ok "},
		"mutual, none":     {mutual, client{Trust: trust}, "localhost", "didn't provide a certificate"},
		"mutual, stranger": {mutual, client{Trust: trust, Keys: store(other.Client.JKS)}, "localhost", "not trusted"},
		"wanted, none":     {optional, client{Trust: trust}, "localhost", "ok "},
		"wanted, stranger": {optional, client{Trust: trust, Keys: store(other.Client.JKS)}, "localhost", "not trusted"},
		"type":             {server{Keys: tlsconfig.Store{Path: keys.Path, Type: "PKCS11"}}, client{}, "", `type "PKCS11" must be one of`},
		"no key":           {server{Keys: trust}, client{}, "", "trust.jks: it holds no private key"},
	} {
		if got := connect(t, c.server, c.client, c.host); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestPolicy(t *testing.T) {
	const aes128, aes256 = "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"
	set, list := certs.New(t), strings.Fields
	for _, c := range []struct {
		a, b policy
		want string
	}{
		{policy{ExcludeProtocols: list("SSLv3,SSLv2Hello, tlsv1.3")}, policy{}, "ok TLS 1.2"},
		{policy{IncludeProtocols: list("TLSv1.2 TLSv1.3"), ExcludeProtocols: list("TLSv1.3")}, policy{}, "ok TLS 1.2"},
		{policy{IncludeProtocols: list("TLSv1.1")}, policy{}, "protocol version"},
		{policy{IncludeProtocols: list("TLSv1.1")}, policy{IncludeProtocols: list("TLSv1.1 TLSv1.2")}, "ok TLS 1.1"},
		{policy{IncludeProtocols: list("TLSv1.1")}, policy{IncludeProtocols: list("TLSv1 TLSv1.2")}, "TLS 1.1 is not an allowed"},
		{policy{IncludeProtocols: list("SSLv3")}, policy{}, "leave no version"},
		{policy{ExcludeProtocols: list("TLS1.2")}, policy{}, `unknown protocol "TLS1.2"`},
		{policy{IncludeCipherSuites: list(aes256 + " TLS_DHE_RSA_WITH_AES_128_CBC_SHA")}, policy{}, "ok TLS 1.2 " + aes256},
		{policy{IncludeCipherSuites: list(aes128 + " " + aes256), ExcludeCipherSuites: list(aes128)}, policy{}, "ok TLS 1.2 " + aes256},
		{policy{ExcludeCipherSuites: list("SSL_RSA_WITH_RC4_128_MD5")}, policy{}, "ok TLS 1.3"},
		{policy{ExcludeCipherSuites: list("TLS_AES_128_GCM_SHA256")}, policy{}, "ok TLS 1.2"},
		{policy{IncludeCipherSuites: list("TLS_AES_256_GCM_SHA384")}, policy{}, "needs all three"},
		{policy{IncludeCipherSuites: list("TLS_ECDHE_ECDSA_WITH_RC4_128_SHA")}, policy{}, "leave no suite"},
		{policy{ExcludeCipherSuites: list(".*_CBC_.*")}, policy{}, "unknown cipher suite"},
		{policy{ExcludeCipherSuites: list(aes128 + "6")}, policy{}, "unknown cipher suite"},
	} {
		for _, ends := range [][2]policy{{c.a, c.b}, {c.b, c.a}} {
			got := connect(t, server{Keys: store(set.Server.PEM), Policy: ends[0]}, client{Check: tlsconfig.CheckNothing, Policy: ends[1]}, "x")
			if !strings.Contains(got, c.want) {
				t.Errorf("%v: got %s, want %s", ends, got, c.want)
			}
		}
	}
}

func TestGlobals(t *testing.T) {
	t.Setenv("FLUME_SSL_KEYSTORE_PATH", "variable")
	t.Setenv("FLUME_SSL_KEYSTORE_TYPE", "variable")
	t.Setenv("FLUME_SSL_KEYSTORE_PASSWORD", "variable")
	t.Setenv("FLUME_SSL_EXCLUDE_CIPHERSUITES", "variable")
	p := component.Properties{"javax.net.ssl.keyStore": "property", "javax.net.ssl.keyStoreType": "property", "flume.ssl.include.protocols": "property", "flume.ssl.exclude.protocols": "property"}
	if got := (tlsconfig.Store{Path: "key"}).OrGlobalKeys(p); got != (tlsconfig.Store{Path: "key", Type: "property", Password: "variable"}) {
		t.Errorf("got %+v", got)
	}
	got := policy{IncludeProtocols: []string{"key"}}.OrGlobal(p)
	if got.IncludeProtocols[0] != "key" || got.ExcludeProtocols[0] != "property" || got.ExcludeCipherSuites[0] != "variable" {
		t.Errorf("got %+v", got)
	}
}

func TestRenewedKeyStore(t *testing.T) {
	old, renewed := certs.New(t), certs.New(t)
	config, err := tlsconfig.NewServer(server{Keys: store(old.Server.JKS)})
	check(t, err)
	check(t, os.WriteFile(old.Server.JKS, []byte("half written"), 0o600))
	if got := shake(t, config, &tls.Config{RootCAs: old.Pool, ServerName: "localhost"}); !strings.HasPrefix(got, "ok ") {
		t.Errorf("while the file is bad: %s", got)
	}
	check(t, os.Rename(renewed.Server.JKS, old.Server.JKS))
	if got := shake(t, config, &tls.Config{RootCAs: renewed.Pool, ServerName: "localhost"}); !strings.HasPrefix(got, "ok ") {
		t.Errorf("after renewal: %s", got)
	}
}
