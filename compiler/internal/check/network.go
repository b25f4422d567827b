package check

import (
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/source/avrosource/ipfilter"
	"github.com/flumec/flumec/runtime/value/setting"
)

// network checks the sources that listen and the sinks that connect.
func (c *checker) network() {
	for _, component := range slices.Concat(c.all("source/avrosource"), c.all("sink/avrosink")) {
		c.rpcCompression(component.Get("Compression"))
		c.ipRules(component.Get("Filter.Rules"))
		hosts, _ := plan.As[plan.Elements](component.Get("Hosts"))
		for _, host := range hosts {
			if address, ok := plan.As[plan.String](host.Get("Address")); ok {
				if err := rpc.CheckAddress(string(address)); err != nil {
					c.log.Errorf(host.Get("Address").Span, "%v", err)
				}
			}
		}
	}
	for _, sink := range c.all("sink/thriftsink") {
		if protocol, ok := plan.As[plan.String](sink.Get("Protocol")); ok && protocol != "binary" && !strings.EqualFold(string(protocol), "compact") {
			c.log.Warnf(diag.BadValue, sink.Get("Protocol").Span, "Flume reads this protocol as compact, and so does flumec").
				Fix("write compact or binary, in lower case")
		}
	}
	for _, source := range c.agent.Sources {
		c.keepFields(source.Get("Fields.Keep"))
	}
	for _, source := range c.all("source/syslog/multiport") {
		c.syslogPorts(source)
	}
	for _, sink := range c.all("sink/httpsink") {
		c.httpRequest(sink)
		c.httpRules(sink)
	}
}

func (c *checker) rpcCompression(s *plan.Setting) {
	switch {
	case s.Text.IsLate():
		c.log.Errorf(s.Span, "%s decides what the agent contains, so it cannot be a late value", s.Name)
	case s.Given && s.Value == nil && !strings.EqualFold(s.Text.String(), "none"):
		c.log.Warnf(diag.BadValue, s.Span, "Flume reads this %s as none, and so does flumec", s.Name).Fix("write deflate or none")
	}
}

func (c *checker) ipRules(s *plan.Setting) {
	rules, _ := plan.As[plan.List](s)
	for _, rule := range rules {
		if err := ipfilter.New(ipfilter.Config{Rules: []string{rule}}).Load(); err != nil {
			c.log.Errorf(s.Span, "%v", err).Fix("as in allow:ip:10.1.*,deny:ip:*")
		} else if strings.Contains(rule, "/") {
			c.log.Warnf(diag.NoEffect, s.Span, "the rule %q matches nobody, since a pattern is not a subnet", rule).Fix("use * as in 10.1.*")
		}
	}
	if len(rules) > 0 && !slices.ContainsFunc(rules, func(rule string) bool { return !strings.HasPrefix(rule, "allow:") }) {
		c.log.Warnf(diag.NoEffect, s.Span, "no rule denies anyone, and a sender that no rule matches is allowed").Fix("end the list with deny:ip:*")
	}
}

func (c *checker) keepFields(s *plan.Setting) {
	text, _ := plan.As[plan.String](s)
	if slices.Contains([]string{"all", "true", "none", "false"}, strings.ToLower(string(text))) {
		return
	}
	known := []string{"priority", "version", "timestamp", "hostname"}
	for word := range strings.FieldsFuncSeq(strings.ToLower(string(text)), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if !slices.ContainsFunc(known, func(k string) bool { return strings.Contains(word, k) }) {
			c.log.Warnf(diag.BadValue, s.Span, "keepFields has no field %q, so that word keeps nothing", word).
				Fix("write all, none, or some of %s", strings.Join(known, ", ")).Suggest(word, known)
		}
	}
}

// syslogPorts does for a list of ports what ports does for one.
func (c *checker) syslogPorts(source *plan.Component) {
	s := source.Get("Ports")
	ports, known := plan.As[plan.List](s)
	for i, text := range ports {
		port, err := setting.Int(text, 0, math.MaxUint16)
		switch {
		case err != nil:
			c.log.Errorf(s.Span, "port %q %v", text, err).Fix("separate the ports with spaces")
		case port != 0 && slices.Contains(ports[:i], text):
			c.log.Errorf(s.Span, "%s lists port %d twice", source, port)
		case port != 0:
			if other, at := c.otherListener(source, port); other != nil {
				c.log.Errorf(s.Span, "%s and %s both listen on port %d", other, source, port).
					Fix("give each its own").Note(at.Span, "%s has it here", other)
			}
		}
	}
	charsets, _ := plan.As[plan.Elements](source.Get("Charsets"))
	for _, charset := range charsets {
		if port := charset.Get("Port"); known && !slices.Contains(ports, port.Text.String()) {
			c.log.Warnf(diag.NoEffect, port.Span, "%s does not listen on port %s", source, port.Text.String())
		}
	}
}

// otherListener finds a source with a TCP port of a multiport source's. Of two
// multiport sources, only the later finds the other.
func (c *checker) otherListener(source *plan.Component, port int64) (*plan.Component, *plan.Setting) {
	host := func(of *plan.Component) string {
		for _, field := range []string{"Bind", "Host"} {
			if s := of.Get(field); s != nil && s.Text.String() != "0.0.0.0" && s.Text.String() != "::" {
				return s.Text.String()
			}
		}
		return ""
	}
	earlier := true
	for _, other := range c.agent.Sources {
		earlier = earlier && other.Component != source
		if mine, theirs := host(source), host(other.Component); mine != theirs && mine != "" && theirs != "" ||
			strings.Contains(strings.ToLower(other.Spec.Name()), "udp") {
			continue
		}
		if number, _ := plan.As[plan.Int](other.Get("Port")); int64(number) == port {
			return other.Component, other.Get("Port")
		}
		if list, _ := plan.As[plan.List](other.Get("Ports")); earlier && slices.Contains(list, strconv.FormatInt(port, 10)) {
			return other.Component, other.Get("Ports")
		}
	}
	return nil, nil
}

func (c *checker) httpRequest(sink *plan.Component) {
	if endpoint, ok := plan.As[plan.String](sink.Get("Endpoint")); ok {
		if u, err := url.Parse(string(endpoint)); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			c.log.Errorf(sink.Get("Endpoint").Span, "endpoint must be a URL that begins with http:// or https://")
		}
	}
	for _, s := range []*plan.Setting{sink.Get("ContentType"), sink.Get("Accept")} {
		if strings.ContainsFunc(s.Text.String(), unicode.IsControl) {
			c.log.Errorf(s.Span, "%s cannot hold a line break or another control character", s.Name)
		}
	}
}

var (
	httpStatus  = regexp.MustCompile(`^[1-9](\d\d|XX)$`)
	httpSuccess = regexp.MustCompile(`^2(\d\d|XX)$`)
)

func (c *checker) httpRules(sink *plan.Component) {
	// holds reports whether a choice is surely made after every 2xx status.
	holds := func(field string) bool {
		rules, _ := plan.As[plan.Elements](sink.Get(field))
		var always plan.Bool
		excepted := false
		for _, rule := range rules {
			status := rule.Get("Status")
			value, _ := plan.As[plan.Bool](rule.Get("Value"))
			switch text := status.Text.String(); {
			case !httpStatus.MatchString(text):
				c.log.Warnf(diag.NoEffect, status.Span, "%q is no status, so this rule never applies", text).
					Fix("write a code such as 404, or a group such as 4XX in upper case")
			case text == "2XX":
				always = value
			case httpSuccess.MatchString(text):
				excepted = excepted || !bool(value)
			}
		}
		return bool(always) && !excepted
	}
	rollback, backoff := holds("Rollback"), holds("Backoff")
	holds("IncrementMetrics")
	if rollback {
		c.log.Warnf(diag.HTTPStatus, sink.Span, "%s has a rule to roll back after every success, so it posts its first event for ever", sink).
			Fix("remove %srollback.2XX", sink.Prefix)
	} else if backoff {
		c.log.Warnf(diag.HTTPStatus, sink.Span, "%s has a rule to pause after every success, so it posts one event in five seconds", sink).
			Fix("remove %sbackoff.2XX", sink.Prefix)
	}
}
