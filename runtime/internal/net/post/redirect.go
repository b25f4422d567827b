package post

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/security/keystore/jks"
)

const maxRedirects = 10

// redirect returns where to post again, or nil. Only 307 and 308 keep the body, and the
// event and the login may go to no other server than the one that the file names.
func redirect(from *url.URL, r Reply) *url.URL {
	if r.Status != http.StatusTemporaryRedirect && r.Status != http.StatusPermanentRedirect {
		return nil
	}
	to, err := from.Parse(r.location)
	if err != nil || r.location == "" || !strings.EqualFold(to.Hostname(), from.Hostname()) {
		return nil
	}
	sameServer := to.Scheme == from.Scheme && portOf(to) == portOf(from)
	upgrade := from.Scheme == "http" && to.Scheme == "https"
	if !sameServer && !upgrade {
		return nil
	}
	return to
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// upgradeTLS returns the settings for an http endpoint that redirects to https. Such
// an agent links only the standard library, so it cannot read a PKCS12 trust store.
func upgradeTLS(properties component.Properties) (*tls.Config, error) {
	path := cmp.Or(properties["javax.net.ssl.trustStore"], os.Getenv("FLUME_SSL_TRUSTSTORE_PATH"))
	if path == "" {
		return &tls.Config{}, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if roots.AppendCertsFromPEM(data) {
		return &tls.Config{RootCAs: roots}, nil
	}
	store, err := jks.Parse(data, cmp.Or(properties["javax.net.ssl.trustStorePassword"], os.Getenv("FLUME_SSL_TRUSTSTORE_PASSWORD")))
	if err != nil {
		return nil, fmt.Errorf("trust store %s: %w; write https:// in endpoint", path, err)
	}
	for _, entry := range store {
		if len(entry.Certificates) == 0 {
			continue
		}
		// One that Go cannot read must not spoil the others.
		if certificate, err := x509.ParseCertificate(entry.Certificates[0]); err == nil {
			roots.AddCert(certificate)
		}
	}
	return &tls.Config{RootCAs: roots}, nil
}
