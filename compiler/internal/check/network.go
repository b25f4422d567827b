package check

import (
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/feature/rpc"
	"github.com/flumec/flumec/runtime/source/avrosource/ipfilter"
	"github.com/flumec/flumec/runtime/value/httpheader"
	"github.com/flumec/flumec/runtime/value/setting"
)

// network checks the sources that listen and the sinks that connect.
func (c *checker) network() {
	for _, source := range stock.All[stock.AvroSource](c.agent) {
		c.rpcCompression(source.Compression)
		if filter, ok := stock.As[stock.IPFilter](source.Filter.Nested()); ok {
			c.ipRules(filter.Rules)
		}
	}
	for _, sink := range stock.All[stock.AvroSink](c.agent) {
		c.rpcCompression(sink.Compression)
		for _, host := range sink.Hosts.Items {
			if address, ok := plan.As[plan.String](host.Address); ok {
				if err := rpc.CheckAddress(string(address)); err != nil {
					c.log.Errorf(host.Address.Span, "%v", err)
				}
			}
		}
	}
	for _, sink := range stock.All[stock.ThriftSink](c.agent) {
		if protocol, ok := plan.As[plan.String](sink.Protocol); ok && protocol != "binary" && !strings.EqualFold(string(protocol), "compact") {
			c.log.Warnf(diag.BadValue, sink.Protocol.Span, "Flume reads this protocol as compact, and so does flumec").
				Fix("write compact or binary, in lower case")
		}
	}
	for _, source := range c.agent.Sources {
		if fields, ok := stock.Within[stock.SyslogFields](source.Record); ok {
			c.keepFields(fields.Keep)
		}
	}
	for _, source := range stock.All[stock.MultiportSource](c.agent) {
		c.syslogPorts(source)
	}
	for _, sink := range stock.All[stock.HTTPSink](c.agent) {
		c.httpRequest(sink)
		c.httpRules(sink)
	}
	for _, sink := range stock.All[stock.OTLPSink](c.agent) {
		c.httpEndpoint(sink.Endpoint)
		for _, header := range sink.Headers.Items {
			c.httpHeader(header.Name, header.Value)
		}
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

// syslogPorts checks the list of a multiport source. Clashes with other sources are for ports.
func (c *checker) syslogPorts(source stock.MultiportSource) {
	ports, known := plan.As[plan.List](source.Ports)
	for i, text := range ports {
		port, err := setting.Int(text, 0, math.MaxUint16)
		if err != nil {
			c.log.Errorf(source.Ports.Span, "port %q %v", text, err).Fix("separate the ports with spaces")
		} else if port != 0 && slices.Contains(ports[:i], text) {
			c.log.Errorf(source.Ports.Span, "%s lists port %d twice", source, port)
		}
	}
	for _, charset := range source.Charsets.Items {
		port := charset.Port.Text.String()
		if known && !slices.Contains(ports, port) {
			c.log.Warnf(diag.NoEffect, charset.Port.Span, "%s does not listen on port %s", source, port)
		}
	}
}

func (c *checker) httpEndpoint(s *plan.Setting) {
	if endpoint, ok := plan.As[plan.String](s); ok {
		if u, err := url.Parse(string(endpoint)); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			c.log.Errorf(s.Span, "endpoint must be a URL that begins with http:// or https://")
		}
	}
}

func (c *checker) httpHeader(name, value *plan.Setting) {
	if err := httpheader.Check(name.Text.String(), value.Text.String()); err != nil {
		c.log.Errorf(name.Span, "%v", err)
	}
	// A late value may have a word such as Bearer before it.
	if props.IsSecretKey(value.Key) && !value.Text.IsLate() {
		c.log.Warnf(diag.LiteralSecret, value.Span, "%s is a secret, and will be in the binary", value.Name).
			Fix("write ${env:NAME}, or use a config filter")
	}
}

func (c *checker) httpRequest(sink stock.HTTPSink) {
	c.httpEndpoint(sink.Endpoint)
	for _, header := range sink.Headers.Items {
		c.httpHeader(header.Name, header.Value)
	}
	for _, s := range []*plan.Setting{sink.ContentType, sink.Accept} {
		if strings.ContainsFunc(s.Text.String(), unicode.IsControl) {
			c.log.Errorf(s.Span, "%s cannot hold a line break or another control character", s.Name)
		}
	}
}

var (
	httpStatus  = regexp.MustCompile(`^[1-9](\d\d|XX)$`)
	httpSuccess = regexp.MustCompile(`^2(\d\d|XX)$`)
)

func (c *checker) httpRules(sink stock.HTTPSink) {
	for _, rule := range slices.Concat(sink.Rollback.Items, sink.Backoff.Items, sink.IncrementMetrics.Items) {
		if status := rule.Status.Text.String(); !httpStatus.MatchString(status) {
			c.log.Warnf(diag.NoEffect, rule.Status.Span, "%q is no status, so this rule never applies", status).
				Fix("write a code such as 404, or a group such as 4XX in upper case")
		}
	}
	if holdsAfterEverySuccess(sink.Rollback.Items) {
		c.log.Warnf(diag.HTTPStatus, sink.Span, "%s has a rule to roll back after every success, so it posts its first event for ever", sink).
			Fix("remove %srollback.2XX", sink.Prefix)
	} else if holdsAfterEverySuccess(sink.Backoff.Items) {
		c.log.Warnf(diag.HTTPStatus, sink.Span, "%s has a rule to pause after every success, so it posts one event in five seconds", sink).
			Fix("remove %sbackoff.2XX", sink.Prefix)
	}
}

// holdsAfterEverySuccess reports whether the rules surely say true for each 2xx status.
func holdsAfterEverySuccess(rules []stock.HTTPSinkRule) bool {
	holds := false
	for _, rule := range rules {
		status := rule.Status.Text.String()
		if httpSuccess.MatchString(status) && !rule.Value.IsTrue() {
			return false
		}
		holds = holds || status == "2XX"
	}
	return holds
}
