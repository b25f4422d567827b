package otlp

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/post"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
	"github.com/flumec/flumec/runtime/sink"
)

const (
	logsPath    = "/v1/logs"
	contentType = "application/x-protobuf"
)

type otlpSink struct {
	*post.Sender
	encoder

	config   Config
	env      sink.Env
	poster   *post.Poster
	rejected *atomic.Int64
}

// New returns an otlp sink.
func New(c Config) sink.Sink { return &otlpSink{config: c, encoder: newEncoder(c.Resource)} }

func (o *otlpSink) Open(env sink.Env) (err error) {
	c := &o.config
	var headers []post.Header
	for _, h := range c.Headers {
		headers = append(headers, post.Header(h))
	}
	headers = append(headers, post.Header{Name: "Content-Type", Value: contentType})
	o.poster, err = post.NewPoster(post.Settings{
		Endpoint: logsURL(c.Endpoint), TLS: c.TLS, ConnectTimeout: c.ConnectTimeout, RequestTimeout: c.RequestTimeout,
		Headers: headers, Compression: c.Compression,
	}, env.Env)
	if err != nil {
		return err
	}
	o.env = env
	o.rejected = env.Counter("EventRejectedByServerCount")
	o.Sender = post.NewSender(o.poster, o, c.BatchBytes, env)
	return nil
}

// logsURL returns where logs go. It leaves a bad URL for the poster to report.
func logsURL(endpoint string) string {
	u, err := url.Parse(endpoint)
	if err != nil || strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), logsPath) {
		return endpoint
	}
	return u.JoinPath(logsPath).String()
}

func (o *otlpSink) Probe(ctx context.Context) error { return o.poster.Probe(ctx) }

func (o *otlpSink) BatchSize() int { return o.config.BatchSize }

func (o *otlpSink) Close(context.Context) error {
	o.poster.Close()
	return nil
}

// Judge implements post.Protocol.
func (o *otlpSink) Judge(r post.Reply, events []event.Event) (post.Verdict, error) {
	host := o.poster.Host()
	if !r.IsSuccess() {
		return r.Verdict(), fmt.Errorf("%s answered %d %.200q", host, r.Status, errorText(r))
	}
	if strings.HasPrefix(r.ContentType, "text/html") {
		// A login page, or another service on that port, has kept nothing.
		return post.Outage, fmt.Errorf("%s answered %d with a web page, so it is no OTLP endpoint", host, r.Status)
	}

	partial := partialSuccessOf(r)
	switch {
	case partial.rejected >= int64(len(events)):
		// It is known which were rejected, so they can be kept. OTLP forbids sending them again.
		o.rejected.Add(int64(len(events)))
		return post.Discarded, fmt.Errorf("%s rejected every record of the request: %.200q", host, partial.message)
	case partial.rejected > 0:
		o.rejected.Add(partial.rejected)
		o.env.Warn("the server rejected some records, and does not say which",
			slog.Int64("records", partial.rejected), slog.String("reason", partial.message))
	case partial.message != "":
		o.env.Warn("the server accepted the records with a warning", slog.String("warning", partial.message))
	}
	return post.Accepted, nil
}

type partialSuccess struct {
	rejected int64
	message  string
}

// partialSuccessOf returns zero for a reply that is not OTLP's, whose status is then all that is known.
func partialSuccessOf(r post.Reply) partialSuccess {
	partial, _ := protobuf.Decode(r.Body, func(response protobuf.Fields) partialSuccess {
		fields := response.Message(responsePartialSuccess)
		return partialSuccess{
			rejected: int64(fields.Uint(partialSuccessRejected)),
			message:  fmt.Sprintf("%.1000s", fields.Text(partialSuccessMessage)),
		}
	})
	return partial
}

// errorText returns the message of an OTLP server, or the start of what a proxy has said.
func errorText(r post.Reply) string {
	message, err := protobuf.Decode(r.Body, func(status protobuf.Fields) string { return status.Text(statusMessage) })
	if err != nil || !strings.HasPrefix(r.ContentType, contentType) {
		return string(r.Excerpt())
	}
	return message
}
