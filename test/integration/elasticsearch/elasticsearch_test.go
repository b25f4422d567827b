//go:build integration && slow

package elasticsearch

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/internal/harness"
)

func call(method, url, body string) (status int, reply string) {
	r, _ := http.NewRequest(method, url, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// await asks until the reply holds want. A JVM may be slow to start.
func await(t *testing.T, url, want string) {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); ; time.Sleep(300 * time.Millisecond) {
		if _, reply := call("GET", url, ""); strings.Contains(reply, want) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s gave %.500s, want %s", url, reply, want)
		}
	}
}

type event struct {
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

func logged(index, body string) event {
	return event{map[string]string{"index": index, "timestamp": "86400001", "host": "h"}, body}
}

// build returns an agent with an http source, and a way to send to it.
func build(t *testing.T, keys ...string) (agent string, send func(...event)) {
	port := harness.FreePort(t)
	agent = harness.Build(t, fmt.Sprintf(`a1.sources = r
a1.channels = c
a1.sinks = k
a1.sources.r.type = http
a1.sources.r.bind = 127.0.0.1
a1.sources.r.port = %d
a1.sources.r.channels = c
a1.channels.c.type = memory
a1.channels.c.capacity = 5000
a1.channels.c.transactionCapacity = 5000
a1.sinks.k.type = elasticsearch
a1.sinks.k.channel = c
a1.sinks.k.indexName = %%{index}
a1.sinks.k.`, port)+strings.Join(keys, "\na1.sinks.k."))
	return agent, func(events ...event) {
		text, _ := json.Marshal(events)
		if status, reply := call("POST", fmt.Sprint("http://127.0.0.1:", port), string(text)); status != http.StatusOK {
			t.Fatal(reply)
		}
	}
}

func TestOpenSearch(t *testing.T) {
	port := harness.FreePort(t)
	base := fmt.Sprint("http://127.0.0.1:", port)
	binary, send := build(t, fmt.Sprintf("hostNames = 127.0.0.1:%d, %s", harness.FreePort(t), base))
	if harness.Start(t, binary, harness.Options{Args: []string{"--check"}}).Wait() != 1 {
		t.Error("--check passed with no server")
	}
	agent := harness.StartAgent(t, binary, harness.Options{})
	send(logged("early", "héllo \"世界\"\n{\"delete\":{}}"))
	agent.WaitLog("failing, will retry")

	dir, err := os.MkdirTemp("", "opensearch") //nolint:usetesting // The server's own user must reach it.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	harness.Start(t, harness.Script("opensearch"), harness.Options{
		Args: []string{dir, fmt.Sprint(port), fmt.Sprint(harness.FreePort(t)), "-Ehttp.max_content_length=50kb"},
	})
	count := func(t *testing.T, index string, n int) {
		t.Helper()
		await(t, base+"/"+index+"/_count", fmt.Sprintf(`"count":%d,`, n))
	}

	t.Run("an outage heals", func(t *testing.T) {
		await(t, base+"/early-1970-01-02/_search",
			`{"@message":"héllo \"世界\"\u000a{\"delete\":{}}","@timestamp":"1970-01-02T00:00:00.001Z","@source_host":"h","@fields":{`)
	})
	t.Run("bad events go aside alone", func(t *testing.T) {
		events := []event{logged("mixed", `{"n":1}`)}
		for i := range 999 {
			events = append(events, logged("mixed", fmt.Sprintf("{\n\"n\":%d}", i)))
		}
		late := logged("mixed", "{}")
		late.Headers["timestamp"] = "yesterday"
		send(append(events, logged("mixed", `{"n":"text"}`), logged("UPPER", "x"), logged("<a-{now/d}>", "x"), late,
			logged("mixed", `{"big":"`+strings.Repeat("x", 60_000)+`"}`), logged("mixed", `{"n":2}`))...)
		count(t, "mixed-*", 1001)
	})
	t.Run("a closed index holds only its own events", func(t *testing.T) {
		call("POST", base+"/early-1970-01-02/_close", "")
		send(logged("early", "held"), logged("other", "passes"))
		count(t, "other-*", 1)
		call("POST", base+"/early-1970-01-02/_open", "")
		count(t, "early-*", 2)
		count(t, "mixed-*", 1001)
		if agent.Stop() != 0 || !strings.Contains(agent.Log(), "EventSetAsideCount=5") {
			t.Error("five events should be set aside")
		}
	})
	// This build of the server has no security plug-in, so a proxy stands before it.
	t.Run("TLS and login", func(t *testing.T) {
		set := certs.New(t)
		target, _ := url.Parse(base)
		proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if user, password, _ := r.BasicAuth(); user != "flume" || password != "s3:cret" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}))
		proxy.TLS = &tls.Config{Certificates: []tls.Certificate{set.Server.TLS}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: set.Pool}
		proxy.StartTLS()
		defer proxy.Close()
		binary, send := build(t, "hostNames = "+proxy.URL, "username = flume", "password = ${env:PASSWORD}",
			"truststore = ${env:TRUST}", "keystore = "+set.Client.PKCS12, "keystore-password = "+certs.Password,
			"serializer = org.apache.flume.sink.elasticsearch.ElasticSearchDynamicSerializer",
			"indexNameBuilder = org.apache.flume.sink.elasticsearch.SimpleIndexNameBuilder")
		good := []string{"PASSWORD=s3:cret", "TRUST=" + set.Trust.PEM}
		for want, env := range map[string][]string{
			"ok      sink k": good, "401": {"PASSWORD=wrong", good[1]}, "certificate": {good[0], "TRUST=" + certs.New(t).Trust.PEM},
		} {
			check := harness.Start(t, binary, harness.Options{Args: []string{"--check"}, Env: env})
			if check.Wait(); !strings.Contains(check.Log(), want) {
				t.Errorf("--check did not say %q", want)
			}
		}
		harness.StartAgent(t, binary, harness.Options{Env: good})
		send(event{map[string]string{"index": "secure"}, "hi"})
		await(t, base+"/secure/_search", `{"body":"hi","index":"secure"}`)
	})
}
