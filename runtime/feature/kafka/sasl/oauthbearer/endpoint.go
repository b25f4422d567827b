package oauthbearer

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/internal/jaas"
	"github.com/flumec/flumec/runtime/internal/security/tlsconfig"
)

// maxAnswer bounds what is read from the endpoint.
const maxAnswer = 1 << 20

// token is a bearer token. One whose life is not known has zero times, and serves once.
type token struct {
	text               string
	replaceAt, expires time.Time
}

// endpoint is where tokens come from. Its errors quote neither the secret nor a token.
type endpoint struct {
	url               *url.URL
	id, secret, scope string
	client            *http.Client // nil for a file
}

func newEndpoint(config Config, options jaas.Options, properties component.Properties) (*endpoint, error) {
	address, err := url.Parse(config.Endpoint)
	if err != nil || address.Scheme != "file" && address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("sasl.oauthbearer.token.endpoint.url must be an https, http or file URL")
	}
	e := &endpoint{
		url:    address,
		id:     cmp.Or(config.ClientID, options["clientId"]),
		secret: cmp.Or(config.ClientSecret, options["clientSecret"]),
		scope:  cmp.Or(config.Scope, options["scope"]),
	}
	if address.Scheme == "file" {
		return e, nil
	}
	if e.id == "" || e.secret == "" {
		return nil, errors.New("OAUTHBEARER needs credentials: set sasl.jaas.config to an OAuthBearerLoginModule with clientId and clientSecret")
	}
	if config.URLEncode {
		e.id = url.QueryEscape(e.id)
		e.secret = url.QueryEscape(e.secret)
	}

	transport := &http.Transport{
		DialContext:           (&net.Dialer{Timeout: config.ConnectTimeout}).DialContext,
		TLSHandshakeTimeout:   config.ConnectTimeout,
		ResponseHeaderTimeout: config.ReadTimeout,
		DisableKeepAlives:     true,
	}
	if address.Scheme == "https" {
		secured, err := tlsconfig.NewClient(tlsconfig.ClientSettings{
			Trust: store(options, "truststore").OrGlobalTrust(properties),
			Keys:  store(options, "keystore").OrGlobalKeys(properties),
		})
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = secured.For(address.Hostname())
	}
	// A redirect would take the secret somewhere that the file does not name.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	e.client = &http.Client{Transport: transport, CheckRedirect: stay}
	return e, nil
}

func store(options jaas.Options, kind string) tlsconfig.Store {
	prefix := "ssl." + kind + "."
	return tlsconfig.Store{
		Path: options[prefix+"location"], Type: options[prefix+"type"], Password: options[prefix+"password"], KeyPassword: options["ssl.key.password"],
	}
}

func (e *endpoint) token(ctx context.Context) (token, error) {
	if e.client == nil {
		data, err := os.ReadFile(cmp.Or(e.url.Path, e.url.Opaque))
		if err != nil {
			return token{}, err
		}
		return newToken(strings.TrimSpace(string(data)), 0)
	}
	answer, err := e.post(ctx)
	if err != nil {
		return token{}, err
	}
	seconds, _ := answer.ExpiresIn.Float64() // It is optional.
	life := time.Duration(seconds * float64(time.Second))
	return newToken(answer.AccessToken, cmp.Or(life, lifeOfJWT(answer.AccessToken)))
}

// grant is the endpoint's answer.
type grant struct {
	AccessToken string      `json:"access_token"`
	ExpiresIn   json.Number `json:"expires_in"`
	Error       string      `json:"error"`
}

func (e *endpoint) post(ctx context.Context) (grant, error) {
	form := url.Values{"grant_type": {"client_credentials"}}
	if e.scope != "" {
		form.Set("scope", e.scope)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return grant{}, err
	}
	request.SetBasicAuth(e.id, e.secret)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept", "application/json")
	response, err := e.client.Do(request)
	if err != nil {
		return grant{}, errors.Unwrap(err) // The caller names the URL.
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.

	var answer grant
	err = json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&answer)
	if response.StatusCode/100 != 2 {
		return grant{}, fmt.Errorf("it answers %d %.60s", response.StatusCode, cmp.Or(answer.Error, http.StatusText(response.StatusCode)))
	}
	if err != nil {
		return grant{}, errors.New("its answer is not a token in JSON")
	}
	return answer, nil
}

func newToken(text string, life time.Duration) (token, error) {
	if text == "" || strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' }) {
		return token{}, errors.New("the token is missing or malformed")
	}
	if life <= 0 {
		return token{text: text}, nil
	}
	now := time.Now()
	return token{text: text, replaceAt: now.Add(life / 5 * 4), expires: now.Add(life)}, nil
}

// lifeOfJWT returns the time until a JSON Web Token expires, or 0 if the token is not one.
func lifeOfJWT(text string) time.Duration {
	parts := strings.Split(text, ".")
	if len(parts) != 3 {
		return 0
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	var claims struct {
		Expires float64 `json:"exp"`
	}
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Expires == 0 {
		return 0
	}
	return time.Until(time.Unix(int64(claims.Expires), 0))
}
