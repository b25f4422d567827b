package ipfilter

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"strings"

	"github.com/flumec/flumec/runtime/internal/net/peer"
)

// Filter is a list of rules.
type Filter struct {
	config Config
	rules  []rule
	names  peer.Names
}

type rule struct {
	allow, byName bool
	pattern       *regexp.Regexp // nil for name:localhost
}

// New returns a filter.
func New(c Config) *Filter { return &Filter{config: c} }

var wildcards = strings.NewReplacer(".", `\.`, "*", ".*", "?", ".")

// Load reads the rules, and touches nothing else.
func (f *Filter) Load() error {
	for _, text := range f.config.Rules {
		verdict, rest, _ := strings.Cut(text, ":")
		kind, pattern, _ := strings.Cut(rest, ":")
		if verdict != "allow" && verdict != "deny" || kind != "ip" && kind != "name" || pattern == "" {
			return fmt.Errorf("the rule %q must be allow or deny, a colon, ip or name, a colon, and a pattern", text)
		}
		r := rule{allow: verdict == "allow", byName: kind == "name"}
		if rest != "name:localhost" {
			var err error
			if r.pattern, err = regexp.Compile("^(?:" + wildcards.Replace(pattern) + ")$"); err != nil {
				return fmt.Errorf("the rule %q has a bad pattern: %w", text, err)
			}
		}
		f.rules = append(f.rules, r)
	}
	return nil
}

// Allows reports whether a sender may connect.
func (f *Filter) Allows(sender netip.Addr) bool {
	for _, r := range f.rules {
		if f.matches(r, sender) {
			return r.allow
		}
	}
	return true
}

func (f *Filter) matches(r rule, sender netip.Addr) bool {
	switch {
	case r.pattern == nil:
		host, _ := os.Hostname() // With no name, the loopback is all there is.
		return sender == netip.AddrFrom4([4]byte{127, 0, 0, 1}) || sender == netip.IPv6Loopback() || peer.Has(context.Background(), host, sender)
	case r.byName:
		return r.pattern.MatchString(f.names.Of(sender))
	}
	return r.pattern.MatchString(peer.IP(sender))
}
