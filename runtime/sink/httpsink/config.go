// Package httpsink is the sink that posts events to a URL.
package httpsink

import (
	"crypto/tls"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/contentencoding"
	"github.com/flumec/flumec/runtime/serializer"
)

// Config describes a sink that posts the body of each event to a URL. What
// follows depends on the status: a rule for the exact code beats one for its
// group, such as 2XX, which beats the default. A 2xx status with no rule is a
// success. An event that is not sent again after any other status is set aside.
// With batchSize or serializer a request holds a batch. Flume has neither those
// keys, nor batchBytes, compression and headers.
//
//flumec:component sink http org.apache.flume.sink.http.HttpSink
type Config struct {
	// The URL, http or https.
	Endpoint string `key:"endpoint" flags:"required place"`
	// An https URL is checked against javax.net.ssl.trustStore, or else the system's authorities.
	TLS TLS `key:"endpoint" kind:"url-scheme" pick:"(?i)^(http)://" default:"https" none:"http"`
	// How long connecting may take.
	ConnectTimeout time.Duration `key:"connectTimeout" default:"5000" unit:"ms" min:"1"`
	// How long the server may be silent, or take nothing, during a request.
	RequestTimeout time.Duration `key:"requestTimeout" default:"5000" unit:"ms" min:"1"`
	// The Content-Type header.
	ContentType string `key:"contentTypeHeader" default:"text/plain"`
	// The Accept header.
	Accept string `key:"acceptHeader" default:"text/plain"`
	// Further headers, as in headers.Authorization = Bearer ${env:TOKEN}.
	Headers []Header `key:"headers.*"`
	// gzip, or none.
	Compression contentencoding.Encoding `key:"compression" kind:"content-encoding" none:"none"`

	// The most events in a request.
	BatchSize int `key:"batchSize" default:"1" min:"1"`
	// The most bytes in a request, before compression. A larger event goes alone.
	BatchBytes int `key:"batchBytes" default:"1048576" unit:"bytes" min:"1" max:"1073741824"`
	// How events are written. Without one, a batch has each body on a line.
	Serializer serializer.Serializer `key:"serializer" kind:"serializer"`

	// Whether to send the event again, after a status that has no rule and is not 2xx.
	DefaultRollback bool `key:"defaultRollback" default:"true"`
	// Whether to pause after a status that has no rule and is not 2xx.
	DefaultBackoff bool `key:"defaultBackoff" default:"true"`
	// Whether a status with no rule counts in StatusSuccessCount.
	DefaultIncrementMetrics bool `key:"defaultIncrementMetrics" default:"false"`
	// Whether to send the event again after a status, as in rollback.2XX = false.
	Rollback []Rule `key:"rollback.*"`
	// Whether to pause after a status.
	Backoff []Rule `key:"backoff.*"`
	// Whether a status counts in StatusSuccessCount.
	IncrementMetrics []Rule `key:"incrementMetrics.*"`

	// How often one event is sent again before it is set aside. The default is for
	// ever. Failures to connect, timeouts, 408, 429 and 502 to 504 are outages, and
	// do not count. Flume has no such key.
	MaxRetries *int `key:"maxRetries" min:"0"`
}

// TLS holds the settings for an https endpoint.
type TLS interface {
	// Load reads the stores and checks the settings.
	Load(properties component.Properties) error
	// For returns the configuration for a host, which has no port.
	For(host string) *tls.Config
}

// Header is one that every request has.
type Header struct {
	Name  string `flags:"name"`
	Value string `flags:"value"`
}

// Rule is the choice for a status such as 404, or a group such as 4XX.
type Rule struct {
	Status string `flags:"name"`
	Value  bool   `flags:"value"`
}
