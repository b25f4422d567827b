package post

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

func TestWhichRedirectsAreFollowed(t *testing.T) {
	for _, c := range []struct {
		from     string
		status   int
		to, want string
	}{
		{"http://a/in", 307, "/new?x", "http://a/new?x"},
		{"http://a/in", 308, "http://A:80/new", "http://A:80/new"},
		{"http://a:8080/in", 308, "https://a:8443/in", "https://a:8443/in"},
		{"http://a/in", 302, "/new", ""},
		{"http://a/in", 307, "", ""},
		{"http://a/in", 307, "http://a:81/in", ""},
		{"http://a/in", 307, "https://b/in", ""},
		{"https://a/in", 307, "http://a:443/in", ""},
		{"https://a/in", 307, "https://a:8443/in", ""},
	} {
		from, err := url.Parse(c.from)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if to := redirect(from, Reply{Status: c.status, location: c.to}); to != nil {
			got = to.String()
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestWhichProxyIsChosen(t *testing.T) {
	properties := component.Properties{"http.proxyHost": "web", "socksProxyHost": "socks", "http.nonProxyHosts": "*.Inside|10.*"}
	for target, want := range map[string]string{
		"http outside": "http://web:80", "https outside": "socks5://socks:1080",
		"http a.inside": "", "https 10.1.1.1": "", "http localhost": "", "http ::1": "",
	} {
		scheme, host, _ := strings.Cut(target, " ")
		proxy, err := proxyFor(properties, scheme, host)
		if err != nil || (proxy == nil) != (want == "") || proxy != nil && proxy.String() != want {
			t.Errorf("%s: got %v, %v", target, proxy, err)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	date := func(after time.Duration) string { return now.Add(after).Format(http.TimeFormat) }
	for _, c := range []struct {
		value, serverNow string
		want             time.Duration
	}{
		{"", "", 0},
		{"soon", "", 0},
		{"-1", "", 0},
		{"7", "", 7 * time.Second},
		{"4000000000", "", time.Hour},
		{date(time.Minute), "", time.Minute},
		{date(time.Minute), date(50 * time.Second), 10 * time.Second},
	} {
		if got := retryAfter(http.Header{"Retry-After": {c.value}, "Date": {c.serverNow}}, now); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
