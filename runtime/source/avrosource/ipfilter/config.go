// Package ipfilter decides who may connect to an avro source.
package ipfilter

// Config describes the filter that ipFilter = true turns on.
//
//flumec:component ip-filter true
type Config struct {
	// Rules such as allow:ip:10.1.* or deny:name:*.example.com, separated by
	// commas. The first that matches decides. A sender that none matches is allowed.
	Rules []string `key:"ipFilterRules" sep:"," flags:"required"`
}
