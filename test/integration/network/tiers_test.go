//go:build integration

package network_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/client"
)

// hop is one way for a sink to reach a source, with the extra settings of each.
type hop struct{ name, kind, sink, source string }

// throughFlume sends events from flumec to Flume and back, once by each hop, and
// checks what returns. It gives the port of each hop's source in flumec, and the
// folder behind it.
func throughFlume(t *testing.T, hops []hop, ours, theirs harness.Options) (back map[string]int, dirs map[string]string) {
	var (
		agent, flume config
		entrance     = harness.FreePort(t)
		channels     []string
		flumePorts   []int
	)
	back, dirs = map[string]int{}, map[string]string{}
	for _, h := range hops {
		there := harness.FreePort(t)
		var file string
		file, dirs[h.name] = toFile(t)
		back[h.name], channels, flumePorts = harness.FreePort(t), append(channels, "to_"+h.name), append(flumePorts, there)
		agent.add("channels", "to_"+h.name, channel)
		agent.add("sinks", "to_"+h.name, sendTo(h.kind, there)+" | "+h.sink+" | channel = to_"+h.name)
		flume.flow(h.name, listenOn(h.kind, there)+" | "+h.source, sendTo(h.kind, back[h.name])+" | "+h.sink)
		agent.flow(h.name, listenOn(h.kind, back[h.name])+" | "+h.source, file)
	}
	agent.add("sources", "entrance", listenOn("avro", entrance)+" | channels = "+strings.Join(channels, " "))
	harness.StartAgent(t, harness.Build(t, agent.String()), ours)
	harness.StartFlume(t, flume.String(), theirs)
	for _, port := range flumePorts {
		_ = harness.Dial(t, port).Close()
	}

	var (
		events []client.Event
		want   []string
	)
	for i := range 1000 {
		e := client.Event{Body: fmt.Appendf(nil, "%d \x00\xff é %s", i, strings.Repeat("x", i%300))}
		headers := "{}"
		if i%7 > 0 {
			e.Headers = map[string]string{"group": strconv.Itoa(i / 4), "名": "值", "empty": ""}
			headers = fmt.Sprintf("{empty=, group=%d, 名=值}", i/4)
		}
		if i == 500 {
			e.Body = []byte(strings.Repeat("large ", 200_000))
		}
		events, want = append(events, e), append(want, headers+" "+string(e.Body))
	}
	sender, err := client.New(client.Config{Hosts: []string{address(entrance)}})
	if err != nil {
		t.Fatal(err)
	}
	defer sender.Close()
	if _, err := sender.AppendBatch(t.Context(), events); err != nil {
		t.Fatal(err)
	}
	for _, h := range hops {
		t.Run(h.name, func(t *testing.T) { sameLines(t, harness.WaitLines(t, dirs[h.name], len(want)), want) })
	}
	return back, dirs
}

func TestSinksAndSourcesAgainstFlume(t *testing.T) {
	set := certs.New(t)
	const deflate = "compression-type = deflate"
	jks := "ssl = true | keystore-password = " + certs.Password + " | keystore = " + set.Server.JKS
	p12 := "ssl = true | keystore-type = PKCS12 | keystore-password = " + certs.Password + " | keystore = " + set.Server.PKCS12
	trust := "ssl = true | truststore-password = " + certs.Password + " | truststore = " + set.Trust.JKS
	throughFlume(t, []hop{
		{"avro", "avro", "", "ipFilter = true | ipFilterRules = allow:name:localhost,deny:ip:*"},
		{"deflate", "avro", deflate + " | compression-level = 1", deflate},
		{"tls", "avro", trust, jks},
		{"tls12", "avro", "ssl = true | trust-all-certs = true", p12 + " | include-protocols = TLSv1.2"},
		{"tls_deflate", "avro", trust + " | " + deflate, jks + " | " + deflate},
		{"compact", "thrift", "", ""},
		{"binary", "thrift", "protocol = binary", "protocol = binary"},
		{"thrift_tls", "thrift", trust, jks},
	}, harness.Options{}, harness.Options{})
}

func TestKerberosAgainstFlume(t *testing.T) {
	dir := t.TempDir()
	kdc := harness.Start(t, harness.Script("kdc"), harness.Options{Args: []string{dir, strconv.Itoa(harness.FreePort(t)), "collector/localhost"}})
	kdc.WaitLog("commencing operation")
	// One Flume can be only one principal.
	const principal = "collector/localhost@FLUMEC.TEST"
	keytab, conf := filepath.Join(dir, "collector.keytab"), "-Djava.security.krb5.conf="+filepath.Join(dir, "krb5.conf")
	harness.WriteFile(t, filepath.Join(dir, "core-site.xml"),
		"<configuration><property><name>hadoop.security.authentication</name><value>kerberos</value></property></configuration>")
	back, dirs := throughFlume(t, []hop{{
		"kerberos", "thrift",
		"kerberos = true | client-principal = " + principal + " | server-principal = " + principal + " | client-keytab = " + keytab,
		"kerberos = true | agent-principal = " + principal + " | agent-keytab = " + keytab,
	}}, harness.Options{Args: []string{conf}}, harness.Options{Args: []string{conf}, Env: []string{"FLUME_CLASSPATH=" + dir + ":" + jars(t, "hadoop")}})

	stranger, err := client.New(client.Config{Hosts: []string{address(back["kerberos"])}, Protocol: client.ThriftCompact})
	if err != nil {
		t.Fatal(err)
	}
	if err := stranger.Append(t.Context(), client.Event{Body: []byte("stranger")}); err == nil {
		t.Error("the source took an event from a sender with no ticket")
	}

	login := filepath.Join(dir, "jaas.conf")
	harness.WriteFile(t, login, fmt.Sprintf("com.sun.security.jgss.initiate { com.sun.security.auth.module.Krb5LoginModule required "+
		"useKeyTab=true keyTab=%q principal=%q; };", keytab, principal))
	runPeers(t, []string{conf, "-Djavax.security.auth.useSubjectCredsOnly=false", "-Djava.security.auth.login.config=" + login},
		fmt.Sprint("mutual=", back["kerberos"]))
	sameLines(t, harness.WaitLines(t, dirs["kerberos"], 1001)[1000:], []string{"{} mutual"})
}

// The first and the last tier are Flume's. The middle one has a file channel,
// and is killed again and again while events pass.
func TestKilledMiddleTierLosesNothing(t *testing.T) {
	const total, batch, kills = 300_000, 500, 4
	var (
		middle, flume config
		second, third = harness.FreePort(t), harness.FreePort(t)
		out, home     = t.TempDir(), t.TempDir()
		batches       = fmt.Sprint(" | batch-size = ", batch)
	)
	flume.flow("first", fmt.Sprintf("type = seq | batchSize = %d | totalEvents = %d", batch, total), sendTo("avro", second)+batches)
	flume.flow("last", listenOn("avro", third), "type = file_roll | sink.rollInterval = 0 | sink.directory = "+out)
	middle.add("sources", "in", listenOn("avro", second)+" | channels = disk")
	middle.add("channels", "disk", "type = file")
	middle.add("sinks", "on", sendTo("avro", third)+batches+" | channel = disk")

	binary := harness.Build(t, middle.String())
	agent := harness.StartAgent(t, binary, harness.Options{Dir: home})
	harness.StartFlume(t, flume.String(), harness.Options{})
	delivered := func() (size int64) {
		files, _ := os.ReadDir(out)
		for _, f := range files {
			if info, err := f.Info(); err == nil {
				size += info.Size()
			}
		}
		return size
	}
	for kill := range int64(kills) {
		agenttest.Eventually(t, "more events", func() bool { return delivered() > (kill+1)*total/2 })
		agent.Kill()
		if got := len(harness.ReadLines(t, out)); got >= total {
			t.Fatalf("all %d events had arrived before kill %d", got, kill+1)
		}
		agent = harness.StartAgent(t, binary, harness.Options{Dir: home})
	}

	var lines []string
	agenttest.Eventually(t, "the last event", func() bool {
		lines = harness.ReadLines(t, out)
		return slices.Contains(lines, strconv.Itoa(total-1))
	})
	next := 0 // An id may come again, but none may come before its turn.
	for _, line := range lines {
		if id, err := strconv.Atoi(line); err != nil || id > next {
			t.Fatalf("%q arrived while %d was missing", line, next)
		} else if id == next {
			next++
		}
	}
	t.Logf("%d events, and %d repeats", next, len(lines)-next)
}

func TestIdleConnectionsAreCheap(t *testing.T) {
	const connections = 5000
	// Package net/http keeps a goroutine and two buffers for each connection.
	limitsMB := map[string]int{"avro": 100, "thrift": 100, "syslogtcp": 100, "http": 140}
	// Each connection has been used once, with a request that is not small.
	text := strings.Repeat("x", 8000)
	uses := map[string]func(t *testing.T, port int){
		"avro":   rpcUse(client.Avro, text),
		"thrift": rpcUse(client.ThriftCompact, text),
		"syslogtcp": func(t *testing.T, port int) {
			fmt.Fprint(harness.Dial(t, port), strings.Repeat("<13>Mar  5 10:00:00 web1 "+text[:200]+"\n", 40))
		},
		"http": func(t *testing.T, port int) {
			conn, body := harness.Dial(t, port), `[{"body":"`+text+`"}]`
			fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
			if n, err := conn.Read(make([]byte, 1000)); n == 0 {
				t.Fatal(err)
			}
		},
	}
	var c config
	listening := map[string]int{}
	for kind := range uses {
		listening[kind] = harness.FreePort(t)
		source := listenOn(kind, listening[kind])
		if kind == "syslogtcp" {
			source = strings.Replace(source, "bind", "host", 1)
		}
		c.flow(kind, source, "type = null")
	}
	binary := harness.Build(t, c.String())
	for kind, use := range uses {
		t.Run(kind, func(t *testing.T) {
			agent := harness.StartAgent(t, binary, harness.Options{})
			for range connections {
				use(t, listening[kind])
			}
			proc := fmt.Sprintf("/proc/%d/", agent.Process.Pid)
			agenttest.Eventually(t, "every connection", func() bool {
				open, _ := os.ReadDir(proc + "fd")
				return len(open) > connections
			})
			status, err := os.ReadFile(proc + "status")
			var kB int
			if _, after, _ := strings.Cut(string(status), "VmRSS:"); err == nil {
				_, err = fmt.Sscan(after, &kB)
			}
			t.Logf("%d MB", kB*1024/1e6)
			if err != nil || kB*1024 > limitsMB[kind]*1e6 {
				t.Errorf("the agent is over %d MB: %v", limitsMB[kind], err)
			}
		})
	}
}

func rpcUse(protocol client.Protocol, text string) func(t *testing.T, port int) {
	return func(t *testing.T, port int) {
		sender, err := client.New(client.Config{Hosts: []string{address(port)}, Protocol: protocol})
		if err == nil {
			t.Cleanup(sender.Close)
			err = sender.Append(t.Context(), client.Event{Body: []byte(text)})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
