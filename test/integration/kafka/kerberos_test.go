//go:build integration && unix

package kafka

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/messages"

	"github.com/flumec/flumec/internal/harness"
)

const brokersRealm = "FLUMEC.TEST"

// kdc is a running KDC.
type kdc struct {
	t                   testing.TB
	realm, dir, address string
}

func newKDC(t testing.TB, realm string, principals ...string) kdc {
	port := harness.FreePort(t)
	k := kdc{t: t, realm: realm, dir: t.TempDir(), address: loopback(port)}
	options := harness.Options{Args: append([]string{k.dir, strconv.Itoa(port)}, principals...), Env: []string{"KDC_REALM=" + realm}}
	harness.Start(t, harness.Script("kdc"), options).WaitLog("commencing operation")
	return k
}

// run runs one of Kerberos's own tools.
func (k kdc) run(command ...string) {
	k.t.Helper()
	conf := filepath.Join(k.dir, "krb5.conf")
	cmd := exec.Command("env", append([]string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin", "KRB5_CONFIG=" + conf, "KRB5_KDC_PROFILE=" + conf}, command...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		k.t.Fatalf("%v: %v\n%s", command, err, output)
	}
}

func (k kdc) keytab(user string) string { return filepath.Join(k.dir, user+".keytab") }

// trusts lets the users of another realm get tickets in this one.
func (k kdc) trusts(other kdc) {
	for _, side := range []kdc{k, other} {
		side.run("kadmin.local", "addprinc", "-pw", "throwaway", "krbtgt/"+k.realm+"@"+other.realm)
	}
}

// krb5Flag writes a krb5.conf with no [domain_realm], whose default realm is the first.
func krb5Flag(t *testing.T, kdcs ...kdc) string {
	text := "[libdefaults]\ndefault_realm = " + kdcs[0].realm + "\ndns_lookup_kdc = false\nudp_preference_limit = 1\n[realms]\n"
	for _, k := range kdcs {
		text += fmt.Sprintf("%s = {\nkdc = %s\n}\n", k.realm, k.address)
	}
	path := filepath.Join(t.TempDir(), "krb5.conf")
	harness.WriteFile(t, path, text)
	return "-Djava.security.krb5.conf=" + path
}

// likeActiveDirectory returns the KDC behind a proxy that names a key version in each
// first ticket, as MIT's does not. No keytab has that version.
func (k kdc) likeActiveDirectory() kdc {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(k.t, err)
	k.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_ = relayWithVersion(conn, k.address) // The client reports a failure.
			_ = conn.Close()
		}
	}()
	proxied := k
	proxied.address = listener.Addr().String()
	return proxied
}

func relayWithVersion(client net.Conn, address string) error {
	server, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer server.Close()       //nolint:errcheck // The exchange is over.
	go io.Copy(server, client) //nolint:errcheck // It ends with the connections.
	var size uint32
	if err := binary.Read(server, binary.BigEndian, &size); err != nil {
		return err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(server, data); err != nil {
		return err
	}
	var reply messages.ASRep
	if reply.Unmarshal(data) == nil {
		reply.EncPart.KVNO = 70000
		if data, err = reply.Marshal(); err != nil {
			return err
		}
	}
	_, err = client.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...))
	return err
}

func TestKerberosDoesAsJavaDoes(t *testing.T) {
	b := sharedBroker(t)
	// The child's way to the brokers' realm is through their common parent.
	parent, child := newKDC(t, "TEST", "flume"), newKDC(t, "CHILD.TEST", "flume")
	b.kdc.trusts(parent)
	parent.trusts(child)
	ways := map[string][2]string{
		"address": {strings.Replace(b.sasl, "localhost", "127.0.0.1", 1), keytab("flume", b.kdc.keytab("flume"))},
		"trusted": {b.sasl, keytab("flume@TEST", parent.keytab("flume"))},
		"distant": {b.sasl, keytab("flume@CHILD.TEST", child.keytab("flume"))},
	}
	f, channels := new(file), []string{}
	for name, way := range ways {
		channels = append(channels, name)
		f.produce(name, way[0], "topic=java-"+name, under("kafka.producer.", "security.protocol=SASL_PLAINTEXT", way[1]))
		b.create("java-"+name, 1)
	}
	r := newRun(t, "line")
	flag := krb5Flag(t, b.kdc.likeActiveDirectory(), parent, child)
	r.Process = harness.StartAgent(t, harness.Build(t, f.tail(channels...).String()), harness.Options{Dir: r.dir, Args: []string{flag}})
	for name := range ways {
		b.waitRecords("java-"+name, 1)
	}
}

func TestATicketCacheIsRenewedWhileTheAgentIsIdle(t *testing.T) {
	b := sharedBroker(t)
	b.create("cached", 1)
	r := newRun(t)
	cache := filepath.Join(r.dir, "cache")
	binary := harness.Build(t, new(file).tail("k").produce("k", b.sasl, "topic=cached", under("kafka.producer.",
		"security.protocol=SASL_PLAINTEXT", "sasl.kerberos.service.name=kafka",
		`sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useTicketCache=true ticketCache="`+cache+`";`)).String())
	options := harness.Options{Dir: r.dir, Args: []string{b.krb5()}}
	b.kdc.run("kinit", "-l", "10s", "-r", "1h", "-c", cache, "-kt", b.kdc.keytab("flume"), "flume")
	first, err := credentials.LoadCCache(cache)
	must(t, err)
	r.Process = harness.StartAgent(t, binary, options)
	time.Sleep(time.Until(first.GetEntries()[0].EndTime) + time.Second)

	// Only the file can have told the second agent of the new ticket.
	r.stop().append("renewed")
	r.Process = harness.StartAgent(t, binary, options)
	b.waitRecords("cached", 1)
	b.kdc.run("kinit", "-R", "-c", cache) // Kerberos's own tools can use what was written.
}
