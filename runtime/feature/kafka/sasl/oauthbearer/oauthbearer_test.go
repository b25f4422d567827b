package oauthbearer

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
)

const module = `org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required clientId="edge" clientSecret="hunter2" `

func load(t *testing.T, config Config, options string) *mechanism {
	t.Helper()
	m := &mechanism{config: config}
	if err := m.Load(client.Login{JAAS: module + options + ";"}, nil); err != nil {
		t.Fatal(err)
	}
	return m
}

// logIn returns the first message to a broker that gives an answer.
func logIn(t *testing.T, m *mechanism, answer string) (first string, err error) {
	err = m.Authenticate(t.Context(), "", func(message []byte) ([]byte, error) {
		if first == "" {
			first = string(message)
		}
		return []byte(answer), nil
	})
	return first, err
}

func TestTokensAreKeptAndReplaced(t *testing.T) {
	var issued atomic.Int32
	var down atomic.Bool
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, secret, _ := r.BasicAuth()
		if down.Load() || id != "edge" || secret != "hunter2" || r.FormValue("grant_type") != "client_credentials" || r.FormValue("scope") != "a b" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(w, `{"access_token": "token%d", "expires_in": "3600"}`, issued.Add(1))
	}))
	set := certs.New(t)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{set.Server.TLS}}
	server.StartTLS()
	defer server.Close()
	m := load(t, Config{Endpoint: server.URL}, fmt.Sprintf(`scope="a b" extension_cluster="c1" ssl.truststore.location=%q`, set.Trust.PEM))
	uses := func(when, token string) {
		t.Helper()
		got, err := logIn(t, m, "")
		if want := "n,,\x01auth=Bearer " + token + "\x01cluster=c1\x01\x01"; got != want || err != nil {
			t.Errorf("%s: %q and %v, want %q", when, got, err, want)
		}
	}
	uses("at first", "token1")
	uses("while it is fresh", "token1")
	if _, err := logIn(t, m, `{"status":"invalid_token"}`); err == nil || !strings.Contains(err.Error(), "invalid_token") {
		t.Errorf("a refusal gives %v", err)
	}
	uses("after a refusal", "token2")
	m.token.replaceAt = time.Now()
	down.Store(true)
	uses("while the endpoint is down", "token2")
	m.token.expires = time.Now()
	if _, err := logIn(t, m, ""); err == nil || !strings.Contains(err.Error(), "503") {
		t.Errorf("with an expired token: %v", err)
	}
	down.Store(false)
	uses("when it is back", "token3")

	if _, err := logIn(t, load(t, Config{Endpoint: server.URL}, ""), ""); err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Errorf("an endpoint that is not trusted gives %v", err)
	}
}

func TestABadAnswerIsExplainedAndNoSecretIsShown(t *testing.T) {
	for want, answer := range map[string]struct {
		status int
		body   string
	}{
		"401 invalid_client":     {http.StatusUnauthorized, `{"error": "invalid_client", "error_description": "hunter2 is wrong"}`},
		"307 Temporary Redirect": {http.StatusTemporaryRedirect, ""},
		"not a token in JSON":    {http.StatusOK, "hunter2"},
		"missing or malformed":   {http.StatusOK, `{"access_token": "hunter2\u0001x=y"}`},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(answer.status)
			fmt.Fprint(w, answer.body)
		}))
		_, err := logIn(t, load(t, Config{Endpoint: server.URL}, ""), "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
		server.Close()
	}
}

func TestATokenInAFileIsReadForEachLogin(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	m := New(Config{Endpoint: "file:" + filepath.ToSlash(path)}).(*mechanism)
	if err := m.Load(client.Login{}, nil); err != nil {
		t.Fatal(err)
	}
	for _, token := range []string{"first", "second"} {
		if err := os.WriteFile(path, []byte(token+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := logIn(t, m, ""); err != nil || !strings.Contains(got, "Bearer "+token+"\x01") {
			t.Errorf("got %q and %v, want %s", got, err, token)
		}
	}
}
