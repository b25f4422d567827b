// Package tlsconfig turns Java's TLS settings into Go's: stores, the names of
// protocols and cipher suites, and the settings that hold for a whole process.
// What it cannot honour is an error.
package tlsconfig

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/security/keystore"
	"github.com/flumec/flumec/runtime/value/setting"
)

// Store names a key store or a trust store. The zero value names none.
type Store struct {
	Path        string
	PEM         string // the content itself, which takes the place of Path
	Type        string // only checked: the content decides the format
	Password    string
	KeyPassword string // if it differs from Password
}

// OrGlobalKeys fills what is empty from javax.net.ssl.keyStore and its kin, or
// else from their FLUME_SSL_KEYSTORE_ variables.
func (s Store) OrGlobalKeys(p component.Properties) Store {
	return s.orGlobal(p, "javax.net.ssl.keyStore", "FLUME_SSL_KEYSTORE")
}

// OrGlobalTrust fills what is empty from javax.net.ssl.trustStore and its kin,
// or else from their FLUME_SSL_TRUSTSTORE_ variables.
func (s Store) OrGlobalTrust(p component.Properties) Store {
	return s.orGlobal(p, "javax.net.ssl.trustStore", "FLUME_SSL_TRUSTSTORE")
}

func (s Store) orGlobal(p component.Properties, property, variable string) Store {
	s.Path = cmp.Or(s.Path, global(p, property, variable+"_PATH"))
	s.Type = cmp.Or(s.Type, global(p, property+"Type", variable+"_TYPE"))
	s.Password = cmp.Or(s.Password, global(p, property+"Password", variable+"_PASSWORD"))
	return s
}

func global(p component.Properties, property, variable string) string {
	if value, ok := p[property]; ok {
		return value
	}
	return os.Getenv(variable)
}

func (s Store) named() bool { return s.Path != "" || s.PEM != "" }

// keys loads the store's private key.
func (s Store) keys() (*loaded[*tls.Certificate], error) {
	return load(s, "key store", func(data []byte) (*tls.Certificate, error) {
		id, err := keystore.ParseIdentity(data, s.Password, s.KeyPassword)
		if err != nil {
			return nil, err
		}
		c := &tls.Certificate{PrivateKey: id.Key, Leaf: id.Chain[0]}
		for _, link := range id.Chain {
			c.Certificate = append(c.Certificate, link.Raw)
		}
		return c, nil
	})
}

// trust loads the store's certificates, or stands for the system's.
func (s Store) trust() (*loaded[anchors], error) {
	if !s.named() {
		return &loaded[anchors]{}, nil
	}
	return load(s, "trust store", func(data []byte) (anchors, error) {
		trusted, err := keystore.ParseTrusted(data, s.Password)
		pool := x509.NewCertPool()
		for _, c := range trusted {
			pool.AddCert(c)
		}
		return anchors{trusted, pool}, err
	})
}

// loaded is what a store holds. It follows the file, so that a renewed
// certificate needs no restart.
type loaded[T any] struct {
	path  string
	parse func([]byte) (T, error)

	mu    sync.Mutex
	seen  os.FileInfo
	value T
}

func load[T any](s Store, what string, parse func([]byte) (T, error)) (*loaded[T], error) {
	if _, err := setting.OneOf(cmp.Or(strings.TrimSpace(s.Type), "JKS"), "JKS", "JCEKS", "PKCS12", "PEM"); err != nil {
		return nil, fmt.Errorf("%s type %q %w", what, s.Type, err)
	}
	if s.PEM != "" {
		value, err := parse([]byte(s.PEM))
		if err != nil {
			return nil, fmt.Errorf("%s given as text: %w", what, err)
		}
		return &loaded[T]{value: value}, nil
	}
	l := &loaded[T]{path: s.Path, parse: parse}
	if err := l.refresh(); err != nil {
		return nil, fmt.Errorf("%s %s: %w", what, s.Path, err)
	}
	return l, nil
}

func (l *loaded[T]) refresh() error {
	info, err := os.Stat(l.path)
	if err != nil {
		return err
	}
	if l.seen != nil && os.SameFile(info, l.seen) && info.ModTime().Equal(l.seen.ModTime()) && info.Size() == l.seen.Size() {
		return nil
	}
	data, err := os.ReadFile(l.path)
	if err != nil {
		return err
	}
	l.seen = info
	value, err := l.parse(data)
	if err == nil {
		l.value = value
	}
	return err
}

// get returns the last content that was usable.
func (l *loaded[T]) get() T {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.path != "" {
		_ = l.refresh() // The file may be half replaced.
	}
	return l.value
}
