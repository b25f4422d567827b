//go:build integration && unix

package kafka

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/internal/harness"
)

func under(prefix string, settings ...string) string {
	return prefix + strings.ReplaceAll(strings.Join(settings, "\n"), "\n", "\n"+prefix)
}

func store(kind, format, path string) string {
	return under("ssl."+kind+".", "type="+format, "location="+path, "password="+certs.Password)
}

func login(mechanism, module, password string) string {
	return fmt.Sprintf("sasl.mechanism=%s\nsasl.jaas.config=org.apache.kafka.common.security.%s required username=\"flume\" password=\"%s\";", mechanism, module, password)
}

func keytab(principal, path string) string {
	return fmt.Sprintf("sasl.kerberos.service.name=kafka\nsasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true keyTab=\"%s\" principal=\"%s\";", path, principal)
}

func (s secured) krb5() string {
	return "-Djava.security.krb5.conf=" + filepath.Join(s.kdc.dir, "krb5.conf")
}

func oneLine(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return strings.ReplaceAll(string(text), "\n", " ")
}

func TestEveryWayToLogIn(t *testing.T) {
	b := sharedBroker(t)
	trust, client := b.certs.Trust, b.certs.Client
	jaas, cache, flumeKeytab := filepath.Join(t.TempDir(), "jaas.conf"), filepath.Join(t.TempDir(), "cache"), b.kdc.keytab("flume")
	harness.WriteFile(t, jaas, "Client { other.Module required; };\r\nKafkaClient {\r\n  com.sun.security.auth.module.Krb5LoginModule required // ours\r\n"+
		"  useKeyTab=true keyTab=\""+flumeKeytab+"\" serviceName=\"kafka\" principal=\"flume@FLUMEC.TEST\";\r\n};\r\n")
	b.kdc.run("kinit", "-c", cache, "-kt", flumeKeytab, "flume")

	const ssl, sasl, both = "security.protocol=SSL", "security.protocol=SASL_PLAINTEXT", "security.protocol=sasl_ssl"
	ways := map[string][]string{
		"jks":    {b.ssl, ssl, store("truststore", "JKS", trust.JKS), store("keystore", "JKS", client.JKS), "ssl.protocol=TLSv1.2"},
		"pkcs12": {b.ssl, ssl, store("truststore", "PKCS12", trust.PKCS12), store("keystore", "PKCS12", client.PKCS12)},
		"pem":    {b.ssl, ssl, store("truststore", "PEM", trust.PEM), store("keystore", "PEM", client.PEM)},
		"text": {b.ssl, ssl, "ssl.truststore.certificates=" + oneLine(t, trust.PEM),
			"ssl.keystore.key=" + oneLine(t, client.KeyPEM), "ssl.keystore.certificate.chain=" + oneLine(t, client.CertPEM)},
		"plain":    {b.saslSSL, both, store("truststore", "JKS", trust.JKS), login("PLAIN", "plain.PlainLoginModule", "${env:PASSWORD}")},
		"scram256": {b.sasl, sasl, login("SCRAM-SHA-256", "scram.ScramLoginModule", "throwaway")},
		"scram512": {b.saslSSL, both, store("truststore", "JKS", trust.JKS), login("SCRAM-SHA-512", "scram.ScramLoginModule", "throwaway")},
		"cloudera": {b.saslSSL, both, store("truststore", "JKS", trust.JKS), keytab("$KERBEROS_PRINCIPAL", "$KERBEROS_KEYTAB")},
		"file":     {b.sasl, sasl},
		"cache": {b.sasl, sasl, "sasl.kerberos.service.name=kafka",
			`sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useTicketCache=true ticketCache="` + cache + `";`},
	}
	f, channels := new(file), []string{}
	for name, way := range ways {
		channels = append(channels, name)
		f.add("channels", name, kafkaChannel, "brokerList="+way[0], "topic=secure-"+name, "groupId=secure-"+name, quick,
			under("kafka.producer.", way[1:]...), under("kafka.consumer.", way[1:]...)).roll(name, name)
		b.create("secure-"+name, 1)
	}
	binary := harness.Build(t, f.tail(channels...).String())
	r := newRun(t, "first")
	r.Process = harness.StartAgent(t, binary, harness.Options{
		Dir: r.dir, Args: []string{b.krb5(), "-Djava.security.auth.login.config=" + jaas},
		Env: []string{"PASSWORD=throwaway", "KERBEROS_PRINCIPAL=flume", "KERBEROS_KEYTAB=" + flumeKeytab},
	})
	for name := range ways {
		r.waitOut(name, 1)
	}
	time.Sleep(3500 * time.Millisecond) // The broker ends SASL sessions after three seconds.
	r.append("second")
	for name := range ways {
		equal(t, name, bodies(r.waitOut(name, 2)), []string{"first", "second"})
	}
	if log := r.stop().Log(); strings.Contains(log, "throwaway") {
		t.Error("the log shows a password")
	}
	info, err := os.Stat(binary)
	must(t, err)
	t.Logf("with TLS and every mechanism, the agent has %d bytes", info.Size())
	if info.Size() > 11e6 {
		t.Error("that is over 11 MB")
	}
}

func TestAFailedLoginNamesItsCause(t *testing.T) {
	b := sharedBroker(t)
	trust := store("truststore", "JKS", b.certs.Trust.JKS)
	const sasl = "security.protocol=SASL_PLAINTEXT"
	cases := map[string][]string{
		"password":    {"SASL_AUTHENTICATION_FAILED", b.sasl, sasl, login("PLAIN", "plain.PlainLoginModule", "wrong-secret")},
		"scram":       {"SASL_AUTHENTICATION_FAILED", b.sasl, sasl, login("SCRAM-SHA-256", "scram.ScramLoginModule", "wrong-secret")},
		"untrusted":   {"unknown authority", b.ssl, "security.protocol=SSL", store("truststore", "JKS", certs.New(t).Trust.JKS)},
		"certificate": {"certificate", b.ssl, "security.protocol=SSL", trust},
		"no-tls":      {"expects TLS", b.ssl},
		"no-sasl":     {"needs SASL", b.sasl},
		"tls":         {"security.protocol is SSL", b.address, "security.protocol=SSL", trust},
		"sasl":        {"does not use SASL", b.address, sasl, login("PLAIN", "plain.PlainLoginModule", "wrong-secret")},
		"service":     {"no kerberos ticket for other/localhost", b.sasl, sasl, keytab("flume", b.kdc.keytab("flume")), "sasl.kerberos.service.name=other"},
	}
	f, channels := new(file), []string{}
	for name, c := range cases {
		channels = append(channels, name)
		if f.produce(name, c[1], "topic=never"); len(c) > 2 {
			f.lines = append(f.lines, under("a1.sinks."+name+".kafka.producer.", c[2:]...))
		}
	}
	r := newRun(t, "line")
	r.Process = harness.StartAgent(t, harness.Build(t, f.tail(channels...).String()), harness.Options{Dir: r.dir, Args: []string{b.krb5()}})
	for name, c := range cases {
		if line := r.complaint("sink=" + name); !strings.Contains(line, c[0]) {
			t.Errorf("%s: want %q in: %s", name, c[0], line)
		}
	}
	check := harness.Start(t, r.Path, harness.Options{Args: []string{"--check", b.krb5()}, Env: []string{"HOME=" + t.TempDir()}})
	if status, failed := check.Wait(), strings.Count(check.Log(), "FAILED  sink"); status != 1 || failed != len(cases) {
		t.Errorf("--check gave status %d, and failed %d sinks of %d", status, failed, len(cases))
	}
	if strings.Contains(r.Log()+check.Log(), "wrong-secret") {
		t.Error("the log shows a password")
	}
}

func TestTicketsAreRenewedAndARotatedKeytabIsPickedUp(t *testing.T) {
	b := sharedBroker(t)
	b.create("rotating", 1)
	b.kdc.run("kadmin.local", "modprinc", "-maxlife", "4 seconds", "-maxrenewlife", "0", "rotating")
	path := b.kdc.keytab("rotating")
	binary := harness.Build(t, new(file).tail("k").
		produce("k", b.sasl, "topic=rotating", under("kafka.producer.", "security.protocol=SASL_PLAINTEXT", keytab("rotating", path))).String())
	r := newRun(t, "first")
	r.Process = harness.StartAgent(t, binary, harness.Options{Dir: r.dir, Args: []string{b.krb5()}})
	b.waitRecords("rotating", 1)

	time.Sleep(5 * time.Second) // The ticket and the broker's session run out.
	r.append("renewed")
	b.waitRecords("rotating", 2)
	if strings.Contains(r.Log(), "will retry") {
		t.Error("the end of a ticket caused an outage")
	}

	b.kdc.run("kadmin.local", "ktadd", "-k", path+".new", "rotating")
	time.Sleep(5 * time.Second)
	r.append("rotated")
	r.WaitLog("kerberos login from " + path)
	must(t, os.Rename(path+".new", path))
	equal(t, "records", values(b.waitRecords("rotating", 3)), []string{"first", "renewed", "rotated"})
}
