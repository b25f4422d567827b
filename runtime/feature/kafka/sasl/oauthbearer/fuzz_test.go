package oauthbearer

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// cannedAnswer answers every request without a connection.
type cannedAnswer string

func (body cannedAnswer) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(body)))}, nil
}

// FuzzAnswer wants only a token that cannot add a field to the client's message, and that
// is replaced before it expires.
func FuzzAnswer(f *testing.F) {
	f.Add(`{"access_token":"abc","expires_in":3600}`)
	f.Add(`{"access_token":"a.eyJleHAiOjFlMzAwfQ.c","expires_in":"1e300"}`)
	f.Add(`{"access_token":"a\u0001b=c"}`)
	f.Fuzz(func(t *testing.T, body string) {
		e := endpoint{url: &url.URL{Scheme: "http", Host: "127.0.0.1"}, client: &http.Client{Transport: cannedAnswer(body)}}
		got, err := e.token(t.Context())
		if err != nil {
			return
		}
		if got.text == "" || strings.ContainsAny(got.text, separator+" \r\n") || got.replaceAt.After(got.expires) {
			t.Errorf("it took %+v", got)
		}
	})
}
