package secure_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/secure/tlsclient"
	"github.com/flumec/flumec/runtime/feature/secure/tlsserver"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestComponents(t *testing.T) {
	set := certs.New(t)
	globals := component.Properties{
		"javax.net.ssl.keyStore": set.Server.PKCS12, "javax.net.ssl.keyStorePassword": certs.Password,
		"javax.net.ssl.trustStore": set.Trust.JKS,
	}
	own := tlsserver.Config{Keystore: set.Server.JKS, KeystorePassword: certs.Password}
	for name, c := range map[string]struct {
		server     tlsserver.Config
		client     tlsclient.Config
		properties component.Properties
		want       string
	}{
		"own stores":  {own, tlsclient.Config{Truststore: set.Trust.PKCS12, TruststorePassword: certs.Password}, nil, "hello"},
		"globals":     {properties: globals, want: "hello"},
		"untrusted":   {server: own, want: "not trusted"},
		"trust all":   {own, tlsclient.Config{TrustAllCerts: true}, nil, "hello"},
		"client auth": {server: tlsserver.Config{NeedClientAuth: true}, properties: globals, want: "certificate required"},
		"policy":      {server: own, properties: component.Properties{"flume.ssl.include.protocols": "SSLv3"}, want: "leave no version"},
		"no store":    {want: "TLS needs a key store"},
	} {
		server, client := tlsserver.New(c.server), tlsclient.New(c.client)
		var got []byte
		err := errors.Join(server.Load(c.properties), client.Load(c.properties))
		if err == nil {
			listener := server.Listener(listen(t))
			go func() {
				if conn, err := listener.Accept(); err == nil {
					_, _ = io.WriteString(conn, "hello")
					_ = conn.Close()
				}
			}()
			conn, dialErr := net.Dial("tcp", listener.Addr().String())
			check(t, dialErr)
			if conn, err = client.Handshake(t.Context(), conn, "not-in-the-certificate"); err == nil {
				got, err = io.ReadAll(conn)
				_ = conn.Close()
			}
		}
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestHandshakeGivesUp(t *testing.T) {
	client := tlsclient.New(tlsclient.Config{})
	check(t, client.Load(nil))
	conn, silent := net.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = silent.Read(make([]byte, 1))
		cancel()
	}()
	if _, err := client.Handshake(ctx, conn, "localhost"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLinksNoTLS(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	check(t, err)
	if strings.Contains(string(out), "crypto/tls") {
		t.Error("package secure depends on crypto/tls")
	}
}
