package check

import (
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
	"github.com/flumec/flumec/runtime/sink/elasticsearch/hosts"
)

// elasticsearch checks the servers, the login and the index of each such sink.
func (c *checker) elasticsearch() {
	for _, sink := range stock.All[stock.ElasticsearchSink](c.agent) {
		c.elasticHosts(sink)

		var login *plan.Setting
		for _, s := range []*plan.Setting{sink.Username, sink.ShieldUser, sink.APIKey} {
			if s.Given && login != nil {
				c.log.Errorf(s.Span, "%s has two logins, %s and %s", sink, login.Name, s.Name).Fix("remove one")
			} else if s.Given {
				login = s
			}
		}
		index := sink.IndexName
		if text := index.Text.String(); !index.Text.IsLate() && !strings.Contains(text, "%") &&
			(text != strings.ToLower(text) || strings.ContainsAny(text, `\/*?"<>| ,#:`) || strings.IndexAny(text, "_-+") == 0) {
			c.log.Errorf(index.Span, "Elasticsearch allows no index called %q", text).
				Fix(`use lower case, begin with none of _-+, and leave out spaces and \/*?"<>|,#:`)
		}
	}
}

func (c *checker) elasticHosts(sink stock.ElasticsearchSink) {
	s := sink.HostNames
	entries, _ := plan.As[plan.List](s)
	client, _ := plan.As[plan.String](sink.Client)
	var (
		mended            []string
		transport, inText bool
	)
	for _, entry := range entries {
		u, err := hosts.Parse(entry, client == "rest")
		if err != nil {
			c.log.Errorf(s.Span, "%v", err)
			return
		}
		if address, is := hosts.HTTPAddress(u); is {
			entry, transport = strings.Replace(entry, u.Host, address, 1), true
		}
		mended, inText = append(mended, entry), inText || u.Scheme != "https"
	}
	if transport {
		c.log.Warnf(diag.TransportPort, s.Span, "%s speaks HTTP, and can deliver nothing to a transport port", sink).
			Fix("write the HTTP port, which is usually this: %s = %s", s.Key, strings.Join(mended, ","))
	}
	for _, store := range []*plan.Setting{sink.Truststore, sink.Keystore} {
		if store.Given && inText {
			c.log.Errorf(store.Span, "%s has a %s, but would send events in clear", sink, store.Name).Fix("begin each of hostNames with https://")
		}
	}
}
