package kerberos

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"

	"github.com/flumec/flumec/runtime/component"
)

const (
	maxIncludeDepth = 8
	allTypes        = "aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96 aes256-cts-hmac-sha384-192 aes128-cts-hmac-sha256-128 arcfour-hmac-md5"
)

// clientDefaults are the keys of [libdefaults] that matter to a client.
var clientDefaults = []string{
	"allow_weak_crypto", "canonicalize", "clockskew", "default_realm", "default_tgs_enctypes", "default_tkt_enctypes",
	"dns_lookup_kdc", "forwardable", "noaddresses", "permitted_enctypes", "renew_lifetime", "ticket_lifetime", "udp_preference_limit",
}

// profile is what a client needs of krb5.conf. The library's own parser follows
// no include, and rejects values that Linux distributions ship, so it is given
// only this. As in MIT Kerberos, the first value of a key wins.
type profile struct {
	defaults map[string]string
	kdcs     map[string][]string // by realm
	domains  map[string]string
}

// loadConfig reads the file that Java would: that of -Djava.security.krb5.conf,
// else of $KRB5_CONFIG, else /etc/krb5.conf.
func loadConfig(properties component.Properties) (*config.Config, error) {
	p := profile{map[string]string{}, map[string][]string{}, map[string]string{}}
	path := cmp.Or(properties["java.security.krb5.conf"], os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	err := p.read(path, 0)
	if realm, kdc := properties["java.security.krb5.realm"], properties["java.security.krb5.kdc"]; realm != "" && kdc != "" {
		p.defaults["default_realm"], p.kdcs[realm] = realm, strings.Split(kdc, ":")
		if os.IsNotExist(err) {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	conf, err := config.NewFromString(p.String())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	off := []string{"false", "no"} // The library knows nothing of "fallback".
	conf.LibDefaults.DNSCanonicalizeHostname = !slices.Contains(off, strings.ToLower(p.defaults["dns_canonicalize_hostname"]))
	return conf, nil
}

func (p *profile) read(path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: includes are nested more than %d deep", path, maxIncludeDepth)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var section string
	var open []string // the names of the enclosing braces
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		line = strings.TrimSpace(line)
		key, value, assigns := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.Trim(strings.TrimSpace(value), `"`)
		switch words := strings.Fields(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			section, open = strings.Trim(words[0], "[]*"), nil
		case line[0] == '}':
			open = open[:max(len(open)-1, 0)]
		case words[0] == "include" || words[0] == "includedir":
			if err := p.include(words[0], strings.TrimSpace(line[len(words[0]):]), depth+1); err != nil {
				return err
			}
		case !assigns:
		case value == "{" || value == "" && section == "realms" && len(open) == 0:
			open = append(open, key)
		case section == "realms" && len(open) == 1 && key == "kdc":
			p.kdcs[open[0]] = append(p.kdcs[open[0]], value)
		case len(open) > 0:
		case section == "libdefaults":
			p.defaults[key] = cmp.Or(p.defaults[key], value)
		case section == "domain_realm":
			p.domains[key] = cmp.Or(p.domains[key], value)
		}
	}
	return nil
}

func (p *profile) include(directive, path string, depth int) error {
	if directive == "include" {
		return p.read(path, depth)
	}
	entries, err := os.ReadDir(path)
	for _, e := range entries {
		name := e.Name()
		if err == nil && !e.IsDir() && name[0] != '.' && (strings.HasSuffix(name, ".conf") || !strings.ContainsAny(name, ".~#")) {
			err = p.read(filepath.Join(path, name), depth)
		}
	}
	return err
}

func (p *profile) String() string {
	var b strings.Builder
	permitted := cmp.Or(p.defaults["permitted_enctypes"], allTypes)
	fallbacks := map[string]string{"dns_lookup_kdc": "true", "default_tkt_enctypes": permitted, "default_tgs_enctypes": permitted}
	b.WriteString("[libdefaults]\n")
	for _, key := range clientDefaults {
		if value := cmp.Or(p.defaults[key], fallbacks[key]); value != "" {
			fmt.Fprintf(&b, "%s = %s\n", key, strings.ReplaceAll(value, ",", " "))
		}
	}
	b.WriteString("[realms]\n")
	for realm, kdcs := range p.kdcs {
		fmt.Fprintf(&b, "%s = {\nkdc = %s\n}\n", realm, strings.Join(kdcs, "\nkdc = "))
	}
	b.WriteString("[domain_realm]\n")
	for domain, realm := range p.domains {
		fmt.Fprintf(&b, "%s = %s\n", domain, realm)
	}
	return b.String()
}
