// Package host is the interceptor that records which machine an event passed.
package host

import (
	"fmt"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
)

// Config describes an interceptor that sets a header to this host's address or
// name, which it looks up once.
//
//flumec:component interceptor host org.apache.flume.interceptor.HostInterceptor$Builder
//flumec:varies
type Config struct {
	// The header to set.
	HostHeader string `key:"hostHeader" default:"host" flags:"header"`
	// Whether to use the address, or else the full name.
	UseIP bool `key:"useIP" default:"true"`
	// Whether an event that has the header keeps its value.
	PreserveExisting bool `key:"preserveExisting" default:"false" flags:"preserves"`
}

// Interceptor sets the host.
type Interceptor struct {
	config Config
	host   []byte
	err    error
}

// New returns a host interceptor.
func New(c Config) *Interceptor { return &Interceptor{config: c} }

// Intercept implements interceptor.Interceptor.
func (i *Interceptor) Intercept(e *event.Draft) bool {
	if i.host == nil && i.err == nil {
		i.lookUp()
	}
	if i.err != nil {
		e.Fault(i.err)
	} else if !i.config.PreserveExisting || !e.Has(i.config.HostHeader) {
		e.SetHeader(i.config.HostHeader, i.host)
	}
	return true
}

func (i *Interceptor) lookUp() {
	find := escape.FQDN
	if i.config.UseIP {
		find = escape.IP
	}
	host, err := find()
	if i.host = []byte(host); err != nil {
		i.err = fmt.Errorf("header %s is not set: %w", i.config.HostHeader, err)
	}
}
