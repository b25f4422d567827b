// Package otlp is the sink that sends events as OpenTelemetry log records.
package otlp

import (
	"crypto/tls"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/contentencoding"
)

// Config describes a sink that sends logs over OTLP/HTTP, in protobuf. The body is
// the record's body, timestamp and syslog's Severity go to their fields, and the
// other headers are attributes. Flume has no such type.
//
//flumec:component sink otlp
//flumec:loses -- a server may accept a request and reject some of its records without saying which; those are counted and logged
type Config struct {
	// The URL, such as http://localhost:4318. Its path gets /v1/logs, unless it ends so.
	Endpoint string `key:"endpoint" flags:"required place"`
	// An https URL is checked against javax.net.ssl.trustStore, or else the system's authorities.
	TLS TLS `key:"endpoint" kind:"url-scheme" pick:"(?i)^(http)://" default:"https" none:"http"`
	// Headers of each request, as in headers.Authorization = Bearer ${env:TOKEN}.
	Headers []Pair `key:"headers.*"`
	// Attributes of the resource, as in resource.service.name = shop.
	Resource []Pair `key:"resource.*"`
	// gzip, or none.
	Compression contentencoding.Encoding `key:"compression" kind:"content-encoding" default:"gzip" none:"none"`
	// The most events in a request.
	BatchSize int `key:"batchSize" default:"1000" min:"1"`
	// The most bytes in a request, before compression. A larger event goes alone.
	BatchBytes int `key:"batchBytes" default:"1048576" unit:"bytes" min:"1" max:"1073741824"`
	// How long connecting may take.
	ConnectTimeout time.Duration `key:"connectTimeout" default:"5000" unit:"ms" min:"1"`
	// How long the server may be silent, or take nothing, during a request.
	RequestTimeout time.Duration `key:"requestTimeout" default:"30000" unit:"ms" min:"1"`
}

// TLS holds the settings for an https endpoint.
type TLS interface {
	// Load reads the stores and checks the settings.
	Load(properties component.Properties) error
	// For returns the configuration for a host, which has no port.
	For(host string) *tls.Config
}

// Pair is a header or an attribute.
type Pair struct {
	Name  string `flags:"name"`
	Value string `flags:"value"`
}
