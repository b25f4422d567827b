//go:build integration

package network_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/client"
)

// trial is a source that both Flume and flumec run, and what is sent to each.
type trial struct {
	name   string
	source string // with PORT for its port
	// send returns the answers that it got. If it is nil, Peers.java has a client of this name.
	send   func(t *testing.T, port int) string
	events int
	// vary matches what differs from one run to the next.
	vary string
}

func overTCP(lines ...string) func(*testing.T, int) string {
	return func(t *testing.T, port int) string {
		// Flume carries a priority over to a line that has none, so each has its own connection.
		for _, line := range lines {
			conn := harness.Dial(t, port).(*net.TCPConn)
			fmt.Fprintln(conn, line)
			_ = conn.CloseWrite()
			_, _ = io.Copy(io.Discard, conn) // The source has the line once it hangs up.
		}
		return ""
	}
}

func overUDP(datagrams ...string) func(*testing.T, int) string {
	return func(t *testing.T, port int) string {
		conn, err := net.Dial("udp", address(port))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = conn.Close() }()
		for _, datagram := range datagrams {
			fmt.Fprint(conn, datagram)
		}
		return ""
	}
}

func withLogger(flags ...string) func(*testing.T, int) string {
	return func(t *testing.T, port int) string {
		return run(t, "first line\nsecond é line\n", "logger", append([]string{"-n", "127.0.0.1", "-P", strconv.Itoa(port), "-t", "shop", "-p", "local3.warn"}, flags...)...)
	}
}

// withRsyslog relays three lines through rsyslog, in one of its templates.
func withRsyslog(template, protocol string) func(*testing.T, int) string {
	return func(t *testing.T, port int) string {
		dir, own := t.TempDir(), harness.FreePort(t)
		harness.WriteFile(t, filepath.Join(dir, "conf"), fmt.Sprintf(`module(load="imtcp")
			input(type="imtcp" address="127.0.0.1" port="%d" ruleset="relay")
			ruleset(name="relay") {
				action(type="omfwd" target="127.0.0.1" port="%d" protocol="%s" template="%s")
				action(type="omfile" file="%s/out/copy")
			}`, own, port, protocol, template, dir))
		relay := harness.Start(t, "/usr/sbin/rsyslogd", harness.Options{Args: []string{"-n", "-i", "NONE", "-f", filepath.Join(dir, "conf")}})
		conn := harness.Dial(t, own)
		for i := range 3 {
			fmt.Fprintf(conn, "<165>1 %s+02:00 web1.example.com shop 77 ID%d [x@1 a=\"b\"] order %[2]d\n", today.Format("2006-01-02T15:04:05"), i)
		}
		harness.WaitLines(t, filepath.Join(dir, "out"), 3)
		relay.Stop()
		return ""
	}
}

// withCurl makes a request for each list of arguments, which ends in the path.
func withCurl(scheme string, requests ...[]string) func(*testing.T, int) string {
	return func(t *testing.T, port int) (statuses string) {
		for _, r := range requests {
			url := fmt.Sprintf("%s://%s%s", scheme, address(port), r[len(r)-1])
			statuses += run(t, "", "curl", slices.Concat([]string{"-sS", "--noproxy", "*", "-o", "/dev/null", "-w", "%{http_code} "}, r[:len(r)-1], []string{url})...)
		}
		return statuses
	}
}

func postJSON(bodies ...string) (requests [][]string) {
	for _, body := range bodies {
		requests = append(requests, []string{"-H", "Content-Type: application/json", "--data-binary", body, "/any/path"})
	}
	return requests
}

func withClient(protocol client.Protocol) func(*testing.T, int) string {
	return func(t *testing.T, port int) string {
		sender, err := client.New(client.Config{Hosts: []string{address(port)}, Protocol: protocol, BatchSize: 1001})
		if err != nil {
			t.Fatal(err)
		}
		defer sender.Close()
		single := sender.Append(t.Context(), client.Event{Headers: map[string]string{"a": "1", "b": "2"}, Body: []byte("single")})
		sent, _ := sender.AppendBatch(t.Context(), make([]client.Event, 1001)) // above transactionCapacity
		again, err := sender.AppendBatch(t.Context(), make([]client.Event, 20))
		return fmt.Sprint(single, sent, again, err)
	}
}

var today = time.Now().Truncate(time.Second)

func syslogTrials(set *certs.Set) []trial {
	const (
		single    = "type = syslogtcp | host = 127.0.0.1 | port = PORT"
		udp       = "type = syslogudp | host = 127.0.0.1 | port = PORT"
		multiport = "type = multiport_syslogtcp | host = 127.0.0.1 | ports = PORT"
		clock     = `timestamp=\d+`
	)
	bsd := today.Format(time.Stamp)
	both := []string{
		"<13>" + bsd + " web1 app[1]: hello é",
		"<013>1 " + bsd + " web-1.example.com  two spaces",
		"<0>" + today.AddDate(0, 0, -20).Format(time.Stamp) + " 10.0.0.1 earlier",
		"<191>1 2024-03-05T10:00:15+02:00 web1 app 1 ID [a@1 b=\"c\"] text",
		"<34>2024-03-05T10:00:15-07:30 web1 no version",
		"<34>1 2024-03-05T10:00:15Z web1 utc",
		"<34>1 2024-03-05T10:00:15 web1 no zone",
		"<13>" + bsd + " web1 ",
		"<13>" + bsd + " web1",
		"<13>" + bsd + " app[1]: no host",
		"<14>plain text",
		"<999>" + bsd + " web1 high",
		"<1234>" + bsd + " web1 higher",
		"<>empty", "<x>letter", "no priority",
	}
	onlySingle := []string{
		"<13>1 - - nothing known",
		"<13>Hello world this is text",
		"<13>Xyz  5 10:00:00 web1 no such month",
		"<13>" + today.AddDate(0, -6, 0).Format(time.Stamp) + " web1 half a year ago",
		"<13>" + today.AddDate(0, 2, 0).Format(time.Stamp) + " web1 ten months ago",
		"<13>1 2024-13-45T25:61:61 web1 overflowing",
		"<13>1 2024-03-05T10:00:15.123456 web1 micro",
		"<13>1 2024-03-05T10:00:15.1234567 web1 too fine",
	}
	onlyMultiport := []string{
		"<13>1 2024-03-05T10:00:15.5Z - half",
		"<13>1 2024-03-05T10:00:15.123456+02:00 web1 micro",
		"<13>" + bsd + " web1 crlf\r",
		"<13>" + bsd + " web1 not \xff UTF-8",
		"<13>1 2024-03-05T10:00:15+0200 web1 bad zone",
	}
	long := "<13>" + bsd + " web1 " + strings.Repeat("x", 50)
	const sender = " | clientIPHeader = ip | clientHostnameHeader = name"
	const custom = ` | format.regex = <(\\d+)>()(\\S+) @(\\S+) (.*?) | format.search = _ | format.replace = - | format.dateFormat = yyyy-MM-dd`
	overTLS := func(t *testing.T, port int) string {
		conn, err := client.WithTLS(trusting(set)).Handshake(t.Context(), harness.Dial(t, port), "localhost")
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(conn, both[0])
		return ""
	}
	return []trial{
		{"tcp", single + sender, overTCP(append(both, onlySingle...)...), len(both) + len(onlySingle), ""},
		{"tcp_all", single + " | keepFields = all", overTCP(both...), len(both), ""},
		{"tcp_some", single + " | keepFields = priority, version, timestamp, hostname", overTCP(both...), len(both), ""},
		{"tcp_cut", single + " | eventSize = 40", overTCP(long), 2, `, priority=13`},
		{"tcp_custom", single + custom, overTCP("<13>2024_03_05 @web1 custom", both[0]), 2, ""},
		{"tcp_tls", single + keyStore(set), overTLS, 1, ""},
		{"udp", udp + sender, overUDP(both[0], both[0]+"\n", both[3]), 3, ""},
		{"multi", multiport + sender + " | portHeader = port", overTCP(append(both, onlyMultiport...)...), len(both) + len(onlyMultiport), `port=\d+`},
		{"multi_some", multiport + " | keepFields = hostname version", overTCP(both...), len(both), ""},
		{"multi_cut", multiport + " | eventSize = 40", overTCP(long), 2, ""},
		{"multi_gbk", multiport + " | charset.port.PORT = GBK", overTCP("<13>" + bsd + " \xd6\xd0 \xce\xc4"), 1, ""},
		{"multi_tls", multiport + keyStore(set), overTLS, 1, ""},
		{"logger_tcp", single, withLogger("-T", "--rfc3164"), 2, clock},
		{"logger_udp", udp, withLogger("-d", "--rfc5424=notq"), 2, clock},
		{"logger_multi", multiport, withLogger("-T", "--rfc5424=notq"), 2, clock},
		{"rsyslog_tcp", single, withRsyslog("RSYSLOG_TraditionalForwardFormat", "tcp"), 3, ""},
		{"rsyslog_udp", udp, withRsyslog("RSYSLOG_ForwardFormat", "udp"), 3, ""},
		{"rsyslog_multi", multiport, withRsyslog("RSYSLOG_SyslogProtocol23Format", "tcp"), 3, ""},
		{"netcatudp", "type = netcatudp | bind = 127.0.0.1 | port = PORT | remoteAddress = from", overUDP("one\n", "two\r\n", "three", "\n"), 4, `:\d+`},
	}
}

func httpTrials(set *certs.Set) []trial {
	const source = "type = http | bind = 127.0.0.1 | port = PORT"
	requests := append(postJSON(
		`[{"headers":{"a":"1","名":"值"},"body":"é \u4e2d \ud83d\ude00 \ud83d \"q\" \\ \/ \t"},{"body":"bare"},{"headers":{"only":"headers"}},{}]`,
		`[]`,
		`[{headers:{n:1.50,yes:TRUE,'single':'it\'s'};body=>word, /* note */ other:[1,,{"x":null}]} // done`+"\n]",
		`[{"headers":[],"body":null},{"headers":[["k","v"]],"body":12},{"headers":null,"body":"a","body":"b"}]`,
		"\ufeff"+`[{"body":"bom"}]`,
		`{"body":"no array"}`, `[{"body":{"a":1}}]`, `[{"body":["a"]}]`, `[{"headers":{"a":"1","a":"2"}}]`, `[{"body":"a"}] x`,
		`[{"body":"open`, `[{"body":"\q"}]`, `["text"]`, `[{"headers":{"a":{}}}]`,
		"["+strings.Repeat("{},", 1000)+"{}]",
	),
		[]string{"-X", "GET", "-H", "Content-Type: application/json", "-d", `[{"body":"get"}]`, "/"},
		[]string{"-H", "Transfer-Encoding: chunked", "-H", "Content-Type: application/json; charset=UTF-8", "-d", `[{"body":"chunked"}]`, "/"},
		[]string{"-X", "PUT", "-d", "[]", "/"}, []string{"-X", "DELETE", "/"}, []string{"-X", "OPTIONS", "/"}, []string{"-X", "TRACE", "/"},
	)
	blobs := [][]string{
		{"-H", "Content-Type: text/plain", "--data-binary", "raw \xff bytes", "/?id=1&id=2&text=a+b%C3%A9;c&flag"},
		{"-d", "posted=form&id=5", "/?id=4"},
	}
	return []trial{
		{"json", source, withCurl("http", requests...), 11, ""},
		{"https", source + strings.NewReplacer("ssl", "enableSSL", "keystore-password", "keystorePassword").Replace(keyStore(set)),
			withCurl("https", append([]string{"--cacert", set.Trust.PEM}, requests[0]...)), 4, ""},
		{"blob", source + " | handler = org.apache.flume.sink.solr.morphline.BlobHandler", withCurl("http", blobs...), 2, ""},
		{"raw", source + " | handler = org.apache.flume.source.http.BLOBHandler | handler.mandatoryParameters = id", withCurl("http", blobs...), 2, ""},
	}
}

func rpcTrials() []trial {
	const avro, thrift = "type = avro | bind = 127.0.0.1 | port = PORT", "type = thrift | bind = 127.0.0.1 | port = PORT"
	return []trial{
		{"sdk", avro, nil, 50, ""},
		{"sdk_failover", avro, nil, 50, ""},
		{"sdk_thrift", thrift, nil, 50, ""},
		{"generic", avro, nil, 2, ""},
		{"log4j", avro, nil, 3, `timestamp=\d+`},
		{"log4j2", avro, nil, 1, `timeStamp=\d+|guId=[-\w]+`},
		{"scribe", "type = org.apache.flume.source.scribe.ScribeSource | port = PORT", nil, 4, ""},
		// Flume stores a description of the field's buffer.
		{"avro_legacy", "type = org.apache.flume.source.avroLegacy.AvroLegacySource | host = 127.0.0.1 | port = PORT", nil, 2, `field=(value|java[^]]*])`},
		{"thrift_legacy", "type = org.apache.flume.source.thriftLegacy.ThriftLegacySource | host = 127.0.0.1 | port = PORT", nil, 2, ""},
		{"client_avro", avro, withClient(client.Avro), 21, ""},
		{"client_thrift", thrift, withClient(client.ThriftCompact), 21, ""},
	}
}

func keyStore(set *certs.Set) string {
	return " | ssl = true | keystore-password = " + certs.Password + " | keystore = " + set.Server.JKS
}

// side is one of the two agents that are compared.
type side struct {
	config
	ports map[string]int
	dirs  map[string]string

	mu    sync.Mutex
	posts []string
}

// newSide configures every trial, and an http sink whose server answers each
// body with the status that it names, and then with 200.
func newSide(t *testing.T, trials []trial) *side {
	s := &side{ports: map[string]int{"post": harness.FreePort(t)}, dirs: map[string]string{}}
	for _, tr := range trials {
		var sink string
		sink, s.dirs[tr.name] = toFile(t)
		s.ports[tr.name] = harness.FreePort(t)
		s.flow(tr.name, strings.ReplaceAll(tr.source, "PORT", strconv.Itoa(s.ports[tr.name])), sink)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		post := fmt.Sprintln(r.Method, r.URL, r.Header.Get("Content-Type"), r.Header.Get("Accept"), r.ContentLength, string(body))
		s.mu.Lock()
		defer s.mu.Unlock()
		if status, _ := strconv.Atoi(string(body)); !slices.Contains(s.posts, post) {
			http.Error(w, "as asked", status)
		}
		s.posts = append(s.posts, post)
	}))
	t.Cleanup(server.Close)
	s.flow("post", listenOn("netcat", s.ports["post"]), "type = http | endpoint = "+server.URL+"/in?x=1 | contentTypeHeader = application/json"+
		" | defaultBackoff = false | rollback.2XX = false | rollback.4XX = false | rollback.429 = true")
	return s
}

func (s *side) posted() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posts)
}

// Each sender gets the same answers from both agents, and makes the same events.
func TestSendersCannotTellFlumecFromFlume(t *testing.T) {
	set := certs.New(t)
	trials := slices.Concat(syslogTrials(set), httpTrials(set), rpcTrials())
	ours, theirs := newSide(t, trials), newSide(t, trials)
	zone := []string{"-Duser.timezone=Asia/Kolkata"}
	harness.StartAgent(t, harness.Build(t, ours.String()), harness.Options{Args: zone})
	flume := harness.StartFlume(t, theirs.String(), harness.Options{Args: zone, Env: []string{"FLUME_CLASSPATH=" + jars(t, "network")}})

	for _, tr := range trials {
		if strings.Contains(tr.source, "udp") {
			awaitUDP(t, flume, theirs.ports[tr.name])
		} else {
			_ = harness.Dial(t, theirs.ports[tr.name]).Close()
		}
	}
	var clients []string
	for _, tr := range trials {
		if tr.send == nil {
			clients = append(clients, fmt.Sprint(tr.name, "=", ours.ports[tr.name]), fmt.Sprint(tr.name, "=", theirs.ports[tr.name]))
		} else if got, want := tr.send(t, ours.ports[tr.name]), tr.send(t, theirs.ports[tr.name]); got != want {
			t.Errorf("%s: the answers are\n%s, and Flume's\n%s", tr.name, got, want)
		}
	}
	for _, s := range []*side{ours, theirs} {
		fmt.Fprint(harness.Dial(t, s.ports["post"]), "200\n404\n429\n500\n\n201\n")
	}
	runPeers(t, nil, clients...)

	for _, tr := range trials {
		t.Run(tr.name, func(t *testing.T) {
			read := func(s *side) []string {
				lines := harness.SortHeaders(harness.WaitLines(t, s.dirs[tr.name], tr.events))
				for i := range lines {
					if tr.vary != "" {
						lines[i] = regexp.MustCompile(tr.vary).ReplaceAllString(lines[i], "")
					}
				}
				return lines
			}
			sameLines(t, read(ours), read(theirs))
		})
	}
	t.Run("http sink", func(t *testing.T) {
		agenttest.Eventually(t, "seven posts from each", func() bool { return min(len(ours.posted()), len(theirs.posted())) >= 7 })
		sameLines(t, ours.posted(), theirs.posted())
	})
}

// awaitUDP waits until the port is taken, which a datagram cannot show.
func awaitUDP(t *testing.T, p *harness.Process, port int) {
	agenttest.Eventually(t, "a UDP listener", func() bool {
		v4, _ := os.ReadFile("/proc/net/udp")
		v6, _ := os.ReadFile("/proc/net/udp6")
		return p.Exited() || strings.Contains(string(v4)+string(v6), fmt.Sprintf(":%04X ", port))
	})
}

func trusting(set *certs.Set) *tls.Config { return &tls.Config{RootCAs: set.Pool} }
