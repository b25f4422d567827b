package kerberos

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"github.com/flumec/flumec/runtime/component"
)

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestConfigOfADistribution(t *testing.T) {
	included := t.TempDir()
	write(t, included, "site.conf", "[libdefaults]\r\n default_realm = A.TEST\r\n[realms]\r\n A.TEST =\r\n {\r\n  kdc = one:88\r\n }\r\n")
	write(t, included, "site.conf.old", "[realms]\nA.TEST = {\nkdc = stale\n}\n")
	path := write(t, t.TempDir(), "krb5.conf", "includedir "+included+`
[libdefaults]
 dns_canonicalize_hostname = fallback
 default_realm = B.TEST
 permitted_enctypes = aes128-cts-hmac-sha1-96, camellia256-cts-cmac
[realms]
 A.TEST = {
  auth_to_local_names = {
   kdc = nobody
  }
  kdc = two
 }
[domain_realm]
 .b.test = B.TEST
`)
	conf, err := loadConfig(component.Properties{"java.security.krb5.conf": path})
	if err != nil {
		t.Fatal(err)
	}
	if d := conf.LibDefaults; d.DefaultRealm != "A.TEST" || !slices.Equal(d.DefaultTktEnctypeIDs, []int32{etypeID.AES128_CTS_HMAC_SHA1_96}) {
		t.Errorf("realm %s, types %v", d.DefaultRealm, d.DefaultTktEnctypeIDs)
	}
	if len(conf.Realms) != 1 || !slices.Equal(conf.Realms[0].KDC, []string{"one:88", "two:88"}) {
		t.Errorf("realms: %+v", conf.Realms)
	}
	if realm := conf.ResolveRealm("host.b.test"); realm != "B.TEST" {
		t.Errorf("host.b.test is in %q", realm)
	}
}

func TestBadKeytabs(t *testing.T) {
	dir := t.TempDir()
	properties := component.Properties{"java.security.krb5.conf": write(t, dir, "krb5.conf", "[libdefaults]\ndefault_realm = A.TEST\n")}
	keys := keytab.New()
	for range 2 {
		if err := keys.AddEntry("flume", "A.TEST", "secret", time.Now(), 1, etypeID.AES256_CTS_HMAC_SHA1_96); err != nil {
			t.Fatal(err)
		}
	}
	data, err := keys.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	whole := write(t, dir, "whole", string(data))
	if _, err := New(Identity{Principal: "flume", Keytab: whole}, properties); err != nil {
		t.Error(err)
	}
	for want, id := range map[string]Identity{
		"no key for other@A.TEST; it holds [flume@A.TEST]": {Principal: "other", Keytab: whole},
		"is cut short": {Principal: "flume", Keytab: write(t, dir, "short", string(data[:len(data)-9]))},
		"absent":       {Principal: "flume", Keytab: filepath.Join(dir, "absent")},
	} {
		_, err := New(id, properties)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), string(keys.Entries[0].Key.KeyValue)) {
			t.Errorf("got %q, want %q and no key", err, want)
		}
	}
}
