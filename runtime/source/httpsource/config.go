// Package httpsource is the source that takes events in HTTP requests.
package httpsource

import (
	"time"

	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/handler"
)

// Config describes a source that takes POST and GET requests on every path, and
// answers 200 once the channels have their events.
//
//flumec:component source http org.apache.flume.source.http.HTTPSource
//flumec:sets *
//flumec:listens tcp Port Bind
//flumec:ignore QueuedThreadPool.* -- a connection needs no thread
//flumec:ignore HttpConfiguration.sendServerVersion HttpConfiguration.sendXPoweredBy -- the source never names itself
//flumec:warn HttpConfiguration.* ServerConnector.* -- of Jetty's settings, only idleTimeout and requestHeaderSize apply
type Config struct {
	// The address to listen on.
	Bind string `key:"bind" default:"0.0.0.0" flags:"identity place"`
	// The port to listen on.
	Port int `key:"port" min:"0" max:"65535" flags:"required identity place"`
	// What makes events of a request.
	Handler handler.Handler `key:"handler" kind:"handler" default:"org.apache.flume.source.http.JSONHandler"`
	// Whether to use TLS.
	TLS secure.Server `key:"ssl enableSSL" kind:"tls-server" none:"false" prefix:""`
	// How long a connection stays open between requests. 0 or less is for ever.
	IdleTimeout time.Duration `key:"ServerConnector.idleTimeout ServerConnector.IdleTimeout" default:"30000" unit:"ms"`
	// The limit on a request's line and headers.
	RequestHeaderSize int `key:"HttpConfiguration.requestHeaderSize HttpConfiguration.RequestHeaderSize" default:"65536" unit:"bytes" min:"1"`
}
