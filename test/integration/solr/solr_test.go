//go:build integration && slow

package solr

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
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/internal/harness"
)

var testdata = filepath.Join(harness.Root(), "test", "integration", "solr", "testdata")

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
func await(t *testing.T, ask func() string, want string) string {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(300 * time.Millisecond) {
		if reply := ask(); strings.Contains(reply, want) {
			return reply
		} else if time.Now().After(deadline) {
			t.Fatalf("got %.1000s, want %s", reply, want)
		}
	}
}

// server is the URL of a Solr.
type server string

func startSolr(t *testing.T, port int, zkHost string) (server, *harness.Process) {
	p := harness.Start(t, harness.Script("solr"), harness.Options{Args: []string{t.TempDir(), fmt.Sprint(port), testdata + "/conf", zkHost}})
	await(t, p.Log, "solr started")
	return at(port), p
}

func at(port int) server { return server(fmt.Sprintf("http://127.0.0.1:%d/solr", port)) }

// find commits and searches until the reply holds want.
func (s server) find(t *testing.T, query, want string) string {
	t.Helper()
	return await(t, func() string {
		call("GET", string(s)+"/logs/update?commit=true", "")
		_, reply := call("GET", string(s)+"/logs/select?indent=false&omitHeader=true&sort=id+asc&fl=id,message,tags,size,time,extra_*,*_bytes&q="+url.QueryEscape(query), "")
		return reply
	}, want)
}

func (s server) count(t *testing.T, query string, n int) string {
	t.Helper()
	return s.find(t, query, fmt.Sprintf(`"numFound":%d,`, n))
}

type event struct {
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

func body(format string, args ...any) event {
	return event{map[string]string{}, fmt.Sprintf(format, args...)}
}

// flow returns an agent's file with an http source, and a way to send to it.
func flow(t *testing.T, keys ...string) (config string, send func(...event)) {
	port := harness.FreePort(t)
	return fmt.Sprintf(`a1.sources = r
a1.channels = c
a1.sinks = k
a1.sources.r.type = http
a1.sources.r.bind = 127.0.0.1
a1.sources.r.port = %d
a1.sources.r.channels = c
a1.channels.c.type = memory
a1.channels.c.capacity = 5000
a1.channels.c.transactionCapacity = 5000
a1.sinks.k.type = morphline_solr
a1.sinks.k.channel = c
a1.sinks.k.morphlineFile = %s/morphline.conf
a1.sinks.k.`, port, testdata) + strings.Join(keys, "\na1.sinks.k."), func(events ...event) {
			text, _ := json.Marshal(events)
			await(t, func() string {
				status, reply := call("POST", fmt.Sprint("http://127.0.0.1:", port), string(text))
				return fmt.Sprintln("status", status, reply)
			}, "status 200")
		}
}

func build(t *testing.T, keys ...string) (agent string, send func(...event)) {
	config, send := flow(t, keys...)
	return harness.BuildWith(t, config, compiler.Options{ReadFile: os.ReadFile}), send
}

func checkSays(t *testing.T, binary, want string, o harness.Options) {
	t.Helper()
	o.Args = append(o.Args, "--check")
	check := harness.Start(t, binary, o)
	if check.Wait(); !strings.Contains(check.Log(), want) {
		t.Errorf("--check did not say %q", want)
	}
}

func stopWith(t *testing.T, agent *harness.Process, counters ...string) {
	t.Helper()
	if agent.Stop() != 0 {
		t.Error("the agent did not stop cleanly")
	}
	for _, counter := range counters {
		if log := strings.ReplaceAll(agent.Log(), "\n", " "); !strings.Contains(log, counter+" ") {
			t.Errorf("want %s", counter)
		}
	}
}

// sendMixed sends 1,000 good events whose ids begin with prefix, among three that Solr refuses.
func sendMixed(send func(...event), prefix string) {
	events := []event{body(`{"id":"%sfirst","size":"big"}`, prefix)}
	for i := range 1000 {
		if events = append(events, body(`{"id":"%s%d","size":%[2]d,"message":"%s"}`, prefix, i, strings.Repeat("x", 3000))); i == 500 {
			events = append(events, body(`{"message":"no id"}`))
		}
	}
	send(append(events, body(`{"id":"%slast","size":[1,2]}`, prefix))...)
}

const urlKey = "morphlineVariable.LOCATOR.solrUrl = "

func TestOneCore(t *testing.T) {
	port := harness.FreePort(t)
	binary, send := build(t, urlKey+string(at(port))+"/logs/")
	checkSays(t, binary, "connection refused", harness.Options{})
	agent := harness.StartAgent(t, binary, harness.Options{})
	send(event{map[string]string{"raw": "\x00é", `a"b`: "c"},
		`{"id":"early","message":"héllo \"世界\"\n\"},\"delete\":{\"query\":\"*:*\"}","tags":["a",1.50,true,1e999],"size":7,"time":86400001,"colour":"red"}`})
	agent.WaitLog("failing, will retry")
	solr, _ := startSolr(t, port, "")

	t.Run("an outage heals", func(t *testing.T) {
		got := solr.count(t, "id:early", 1)
		for _, want := range []string{
			`"message":"héllo \"世界\"\n\"},\"delete\":{\"query\":\"*:*\"}"`, `"tags":["a","1.5","true","Infinity"]`, `"size":7`,
			`"time":"1970-01-02T00:00:00.001Z"`, `"extra_colour":"red"`, `"extra_a\"b":"c"`, `"raw_bytes":"AMOp"`,
		} {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %s", got, want)
			}
		}
	})
	t.Run("bad events go aside alone", func(t *testing.T) {
		send(body(`{"id":"mixed-half"} {"id":`), body(`{"id":"mixed-failed","message":"fail"}`))
		sendMixed(send, "mixed")
		solr.count(t, "id:mixed*", 1000)
	})
	t.Run("only the morphline deletes, and in order", func(t *testing.T) {
		send(event{map[string]string{"_loadSolr_deleteByQuery": "*:*"}, "{}"}, event{map[string]string{"_loadSolr_deleteById": "early"}, "{}"},
			body(`{"id":"order1"}`), body(`{"gone":["order1","order2"]}`), body(`{"id":"order2"}`), body(`{"id":"order3"}`))
		solr.count(t, "id:order3", 1)
		solr.count(t, "id:order1", 0)
		solr.count(t, "id:order2 id:early", 2)
		stopWith(t, agent, "EventSetAsideCount=6", "EventDroppedByRuleCount=1")
	})
	t.Run("a core that is missing sets nothing aside", func(t *testing.T) {
		binary, send := build(t, urlKey+string(solr)+"/later", "isProductionMode = true")
		agent := harness.StartAgent(t, binary, harness.Options{})
		send(body(`{`), body(`{"id":"waited"}`))
		agent.WaitLog("status 404")
		call("GET", string(solr)+"/admin/cores?action=RENAME&core=logs&other=later", "")
		agent.WaitLog("recovered")
		call("GET", string(solr)+"/admin/cores?action=RENAME&core=later&other=logs", "")
		solr.count(t, "id:waited", 1)
		stopWith(t, agent, "EventDroppedByRuleCount=1")
	})
	t.Run("behind a proxy", func(t *testing.T) { testProxy(t, solr) })
	t.Run("Flume makes the same documents", func(t *testing.T) { testFlume(t, solr) })
}

// testProxy has a proxy add TLS, a login, and the faults that Solr cannot be made to have.
func testProxy(t *testing.T, solr server) {
	set := certs.New(t)
	target, _ := url.Parse(strings.TrimSuffix(string(solr), "/solr"))
	var refusing, crashing atomic.Bool
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(text)))
		switch user, password, _ := r.BasicAuth(); {
		case user != "flume" || password != "s3:cret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodGet:
			w.WriteHeader(http.StatusForbidden) // This user may only write.
		case refusing.Load():
			w.WriteHeader(http.StatusBadRequest)
		case len(text) > 1000:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		case crashing.Load() && strings.Contains(string(text), "poison"):
			w.WriteHeader(http.StatusInternalServerError)
		default:
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}
	}))
	proxy.TLS = &tls.Config{Certificates: []tls.Certificate{set.Server.TLS}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: set.Pool}
	proxy.StartTLS()
	defer proxy.Close()

	binary, send := build(t, urlKey+proxy.URL+"/solr/logs", "morphlineId = lines", "username = flume", "password = ${env:PASSWORD}")
	with := func(password, trust string) harness.Options {
		return harness.Options{Env: []string{"PASSWORD=" + password}, Args: []string{
			"-Djavax.net.ssl.trustStore=" + trust, "-Djavax.net.ssl.keyStore=" + set.Client.PKCS12, "-Djavax.net.ssl.keyStorePassword=" + certs.Password,
		}}
	}
	checkSays(t, binary, "ok      sink k", with("s3:cret", set.Trust.PEM))
	checkSays(t, binary, "401", with("wrong", set.Trust.PEM))
	checkSays(t, binary, "certificate", with("s3:cret", certs.New(t).Trust.PEM))

	refusing.Store(true)
	crashing.Store(true)
	agent := harness.StartAgent(t, binary, with("s3:cret", set.Trust.PEM))
	events := []event{body("proxy-large 1 a %s", strings.Repeat("x", 1000))}
	for i := range 20 {
		events = append(events, body("proxy-poison%d 1 a .", i), body("proxy%d 1 a .", i))
	}
	send(events...)
	agent.WaitLog("status 400")
	refusing.Store(false)
	solr.count(t, "id:proxy*", 20)
	crashing.Store(false)
	solr.count(t, "id:proxy*", 40)
	stopWith(t, agent, "EventSetAsideCount=1")
}

func classpath(t *testing.T, pom string) string {
	jars, err := exec.Command(harness.Script("jars"), pom).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(jars)) + "/*"
}

func testFlume(t *testing.T, solr server) {
	keys := []string{urlKey + string(solr) + "/logs", "morphlineId = lines"}
	events := []event{body("same1 12 é \"世界\" \\ <a>&\nsame2 0 b \t\nno match\nsame3 1 c ."), {map[string]string{"extra_host": "h"}, "same4 5 d ."}}
	documents := func() (all string) {
		var reply struct {
			Response struct{ Docs []map[string]json.RawMessage }
		}
		if err := json.Unmarshal([]byte(solr.count(t, "id:same*", 3)), &reply); err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("%s", reply.Response.Docs)
	}

	// cost returns the CPU time of a round of events, after one that warms up.
	const round = 100_000
	cost := func(p *harness.Process, send func(...event), prefix string) (used time.Duration) {
		for n := 0; n < 2*round; {
			start := harness.CPUTime(t, p)
			for range round / 1000 {
				lines := make([]event, 1000)
				for i := range lines {
					lines[i], n = body("%s%d %[2]d GET %s", prefix, n, strings.Repeat("text ", 30)), n+1
				}
				send(lines...)
			}
			solr.count(t, "id:"+prefix+"*", n)
			used = harness.CPUTime(t, p) - start
		}
		return used
	}

	config, send := flow(t, keys...)
	flume := harness.StartFlume(t, config, harness.Options{
		Env: []string{"FLUME_CLASSPATH=" + classpath(t, "flume") + ":" + classpath(t, "solr-kite")}, Args: []string{"-XX:TieredStopAtLevel=4"},
	})
	send(events...)
	want, theirs := documents(), cost(flume, send, "theirs")
	flume.Stop()
	call("POST", string(solr)+"/logs/update/json", `{"delete":{"query":"id:same*"}}`)
	solr.count(t, "id:same*", 0)

	binary, send := build(t, keys...)
	agent := harness.StartAgent(t, binary, harness.Options{})
	send(events...)
	if got := documents(); got != want {
		t.Errorf("got %s\nFlume made %s", got, want)
	}
	t.Logf("CPU for %d events, once warm: %v, and Flume %v", round, cost(agent, send, "ours"), theirs)
}

func TestCloud(t *testing.T) {
	zkPort := harness.FreePort(t)
	zkHost := fmt.Sprintf("127.0.0.1:%d/solr", zkPort)
	binary, send := build(t, "morphlineVariable.LOCATOR.collection = logs",
		fmt.Sprintf("morphlineVariable.LOCATOR.zkHost = 127.0.0.1:%d,%s", harness.FreePort(t), zkHost))
	agent := harness.StartAgent(t, binary, harness.Options{})
	send(body(`{"id":"early","colour":"red"}`))
	agent.WaitLog("connection refused")
	harness.StartZooKeeper(t, zkPort)
	checkSays(t, binary, "it has no /solr/live_nodes", harness.Options{})

	// This node will hold no part of the collection, and must pass requests on.
	_, first := startSolr(t, harness.FreePort(t), zkHost)
	checkSays(t, binary, "status 404", harness.Options{})
	port := harness.FreePort(t)
	solr, _ := startSolr(t, port, zkHost)
	create := fmt.Sprintf("%s/admin/collections?action=CREATE&name=logs&numShards=2&collection.configName=logs&createNodeSet=127.0.0.1:%d_solr", solr, port)
	if status, reply := call("GET", create, ""); status != http.StatusOK {
		t.Fatal(reply)
	}
	solr.find(t, "id:early", `"extra_colour":"red"`)
	sendMixed(send, "before")
	solr.count(t, "id:before*", 1000)
	first.Kill()
	sendMixed(send, "after")
	solr.count(t, "id:after*", 1000)
	stopWith(t, agent, "EventSetAsideCount=6")
}
