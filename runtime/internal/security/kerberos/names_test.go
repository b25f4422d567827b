package kerberos

import (
	"context"
	"slices"
	"testing"

	"github.com/flumec/flumec/runtime/component"
)

// zone answers from a table, in which addresses and names are both keys.
type zone map[string][]string

func (z zone) LookupHost(_ context.Context, host string) ([]string, error) { return z[host], nil }

func (z zone) LookupAddr(_ context.Context, address string) ([]string, error) { return z[address], nil }

func TestHostNamesAreJavas(t *testing.T) {
	dns := zone{
		"192.0.2.1": {"One.a.test."}, "One.a.test.": {"192.0.2.1"}, "one": {"192.0.2.1"}, "alias.a.test": {"192.0.2.1"},
		"192.0.2.2": {"One.a.test."}, // It claims a name that is not its own.
	}
	for host, want := range map[string][]string{
		"192.0.2.1":    {"192.0.2.1", "one.a.test"},
		"192.0.2.2":    {"192.0.2.2"},
		"ONE":          {"one.a.test", "one"},
		"alias.a.test": {"alias.a.test"},
		"unknown.":     {"unknown"},
	} {
		if got := hostNames(dns, host, true); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", host, got, want)
		}
	}
	if got := hostNames(dns, "one", false); !slices.Equal(got, []string{"one"}) {
		t.Errorf("with dns_canonicalize_hostname off: %v", got)
	}
}

func TestRealmsAreJavas(t *testing.T) {
	conf, err := loadConfig(component.Properties{"java.security.krb5.conf": write(t, t.TempDir(), "krb5.conf", `[libdefaults]
default_realm = DEFAULT
dns_canonicalize_hostname = no
[domain_realm]
one.a.test = HOST
.a.test = DOTTED
b.test = BARE
own.test = USER
`)})
	if err != nil {
		t.Fatal(err)
	}
	if conf.LibDefaults.DNSCanonicalizeHostname {
		t.Error("dns_canonicalize_hostname is on")
	}
	for host, want := range map[string][]string{
		"one.a.test": {"HOST", "USER"}, "x.y.a.test": {"DOTTED", "USER"}, "x.b.test": {"BARE", "USER"},
		"x.own.test": {"USER"}, "elsewhere": {"DEFAULT", "USER"},
	} {
		if got := realmsOf(conf, host, "USER"); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", host, got, want)
		}
	}
}
