package tlsconfig

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/value/setting"
)

// Policy limits protocols and cipher suites. The zero value allows the defaults.
type Policy secure.Policy

// OrGlobal fills the empty lists from the flume.ssl properties, or else from
// their FLUME_SSL_ variables.
func (p Policy) OrGlobal(properties component.Properties) Policy {
	fill := func(list *[]string, property string) {
		if len(*list) == 0 {
			variable := strings.ToUpper(strings.ReplaceAll(property, ".", "_"))
			*list = []string{global(properties, property, variable)}
		}
	}
	fill(&p.IncludeProtocols, "flume.ssl.include.protocols")
	fill(&p.ExcludeProtocols, "flume.ssl.exclude.protocols")
	fill(&p.IncludeCipherSuites, "flume.ssl.include.cipherSuites")
	fill(&p.ExcludeCipherSuites, "flume.ssl.exclude.cipherSuites")
	return p
}

// protocols gives the version for each name, or 0 for one that is never spoken.
var protocols = map[string]uint16{
	"SSL": 0, "SSLV2": 0, "SSLV2HELLO": 0, "SSLV3": 0,
	"TLSV1": tls.VersionTLS10, "TLSV1.1": tls.VersionTLS11, "TLSV1.2": tls.VersionTLS12, "TLSV1.3": tls.VersionTLS13,
}

// suiteWords is what the names of cipher suites are made of. Lists name many
// suites that Go lacks, and this tells those from slips of the pen.
const suiteWords = " TLS SSL WITH RSA DSS ECDSA DH DHE ECDH ECDHE ANON KRB5 PSK EXPORT EXPORT1024 NULL" +
	" AES ARIA CAMELLIA SEED IDEA CHACHA20 POLY1305 DES DES40 3DES EDE RC2 RC4 8 40 56 128 256 CBC GCM CCM" +
	" MD5 SHA SHA256 SHA384 EMPTY RENEGOTIATION INFO FALLBACK SCSV "

// config returns a configuration that speaks nothing but what p allows, and
// then calls verify.
func (p Policy) config(verify func(tls.ConnectionState) error) (*tls.Config, error) {
	versions, err := p.versions()
	if err != nil {
		return nil, err
	}
	suites, refused, err := p.suites()
	if err != nil {
		return nil, err
	}
	versions = slices.DeleteFunc(versions, func(v uint16) bool {
		has := func(s *tls.CipherSuite) bool { return slices.Contains(s.SupportedVersions, v) }
		if v == tls.VersionTLS13 {
			return slices.ContainsFunc(refused, has) // Go offers all three of its suites or none.
		}
		return !slices.ContainsFunc(suites, has)
	})
	if len(versions) == 0 {
		return nil, errors.New("the cipher suite lists leave no suite that is supported for the allowed protocols;" +
			" DHE suites are not, and TLSv1.3 needs all three of its suites")
	}
	config := &tls.Config{MinVersion: versions[0], MaxVersion: versions[len(versions)-1]}
	for _, s := range suites {
		config.CipherSuites = append(config.CipherSuites, s.ID)
	}
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if !slices.Contains(versions, state.Version) { // A range cannot have a gap.
			return fmt.Errorf("%s is not an allowed protocol", tls.VersionName(state.Version))
		}
		return verify(state)
	}
	return config, nil
}

// versions returns the allowed protocols, oldest first.
func (p Policy) versions() ([]uint16, error) {
	include, exclude := names(p.IncludeProtocols), names(p.ExcludeProtocols)
	for _, name := range slices.Concat(include, exclude) {
		if _, ok := protocols[strings.ToUpper(name)]; !ok {
			return nil, fmt.Errorf("unknown protocol %q: write SSLv3, TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3", name)
		}
	}
	if len(include) == 0 {
		include = []string{"TLSv1.2", "TLSv1.3"}
	}
	var versions []uint16
	for name, version := range protocols {
		if version != 0 && lists(include, name) && !lists(exclude, name) {
			versions = append(versions, version)
		}
	}
	if len(versions) == 0 {
		return nil, errors.New("the protocol lists leave no version of TLS")
	}
	slices.Sort(versions)
	return versions, nil
}

// suites divides Go's cipher suites. Weak ones are allowed only by name, and
// broken ones never, as in Java.
func (p Policy) suites() (allowed, refused []*tls.CipherSuite, err error) {
	include, exclude := names(p.IncludeCipherSuites), names(p.ExcludeCipherSuites)
	for _, name := range slices.Concat(include, exclude) {
		words := strings.Split(strings.ToUpper(name), "_")
		unknown := func(word string) bool { return !strings.Contains(suiteWords, " "+word+" ") }
		if len(words) < 3 || words[0] != "TLS" && words[0] != "SSL" || slices.ContainsFunc(words, unknown) {
			return nil, nil, fmt.Errorf("unknown cipher suite %q: write its full name as Java does, and no pattern", name)
		}
	}
	for _, s := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		broken := strings.Contains(s.Name, "RC4") || strings.Contains(s.Name, "3DES")
		wanted := lists(include, s.Name) || len(include) == 0 && !s.Insecure
		if wanted && !broken && !lists(exclude, s.Name) {
			allowed = append(allowed, s)
		} else {
			refused = append(refused, s)
		}
	}
	return allowed, refused, nil
}

func names(list []string) []string {
	return setting.List(strings.ReplaceAll(strings.Join(list, " "), ",", " "), "")
}

func lists(list []string, name string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, name) })
}
