package elasticsearch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/sink"
)

const (
	// requestSize is how many bytes gather before they are sent.
	requestSize = 2 << 20
	// maxItem is the server's default for http.max_content_length.
	maxItem = 100 << 20
)

// item is an event in the request that is being gathered.
type item struct {
	batch      *sink.Batch
	index      int
	start, end int // of its lines
}

type elasticSink struct {
	config  Config
	client  *client
	encoder encoder
	lines   []byte
	items   []item
}

// New returns an elasticsearch sink.
func New(c Config) sink.Sink {
	return &elasticSink{config: c, encoder: encoder{
		index: c.IndexName.Bind(escape.Options{}), dated: c.IndexNameBuilder != simpleBuilder, dynamic: c.Serializer == dynamicSerializer,
	}}
}

func (s *elasticSink) Open(env sink.Env) (err error) {
	s.client, err = newClient(s.config, env.Properties)
	return err
}

// Probe implements component.Prober. A user who may only write is forbidden to
// ask for the version, and has logged in all the same.
func (s *elasticSink) Probe(ctx context.Context) error {
	var errs []error
	for _, h := range s.client.hosts {
		if _, status, err := s.client.request(ctx, h.URL, http.MethodGet, "/", nil); status != http.StatusForbidden {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (s *elasticSink) BatchSize() int { return s.config.BatchSize }

func (s *elasticSink) Write(ctx context.Context, b *sink.Batch) error {
	now := time.Now()
	for i := range b.Events {
		lines, err := s.encoder.appendItem(s.lines, &b.Events[i], now)
		switch {
		case errors.Is(err, escape.ErrTimestamp) || errors.Is(err, errIndexName):
			b.Reject(i, err)
		case err != nil:
			s.forget()
			return err
		case len(lines)-len(s.lines) > maxItem:
			b.Reject(i, errors.New("the document is larger than 100 MiB"))
		default:
			s.items, s.lines = append(s.items, item{b, i, len(s.lines), len(lines)}), lines
		}
		if len(s.lines) >= requestSize {
			if err := s.Flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *elasticSink) Flush(ctx context.Context) error {
	defer s.forget()
	if len(s.items) == 0 {
		return nil
	}
	return s.send(ctx, s.items)
}

func (s *elasticSink) forget() {
	clear(s.items)
	if s.items, s.lines = s.items[:0], s.lines[:0]; cap(s.lines) > 4*requestSize {
		s.lines = nil
	}
}

// send posts items, in halves if they are too large together, and records the fate of each.
func (s *elasticSink) send(ctx context.Context, items []item) error {
	text, err := s.client.bulk(ctx, s.lines[items[0].start:items[len(items)-1].end])
	switch {
	case errors.Is(err, errTooLarge) && len(items) == 1:
		items[0].batch.Reject(items[0].index, err)
		return nil
	case errors.Is(err, errTooLarge):
		if err := s.send(ctx, items[:len(items)/2]); err != nil {
			return err
		}
		return s.send(ctx, items[len(items)/2:])
	case err != nil:
		return err
	}

	var reply struct{ Items []struct{ Create result } }
	flawless := strings.HasPrefix(string(text[:min(len(text), 20)]), `{"errors":false,`)
	if !flawless && (json.Unmarshal(text, &reply) != nil || len(reply.Items) != len(items)) {
		return fmt.Errorf("the reply is not that of a bulk request: %.200q", text)
	}
	for i, it := range items {
		if flawless {
			it.batch.Settle(it.index)
			continue
		}
		switch r := reply.Items[i].Create; {
		case r.Status/100 == 2:
			it.batch.Settle(it.index)
		case r.isFinal():
			it.batch.Reject(it.index, r.err())
		default:
			it.batch.Hold(it.index, r.err())
		}
	}
	return nil
}

// result is what the server says of one item.
type result struct {
	Status int
	Error  struct{ Type, Reason string }
}

func (r result) err() error {
	return fmt.Errorf("status %d, %s: %.500s", r.Status, r.Error.Type, r.Error.Reason)
}

// clusterStates begin the reasons of refusals that an administrator can lift. The last
// two are the limit on shards. Further on, a reason may quote the document.
var clusterStates = []string{"no write index", "pipeline with id", "Validation Failed: 1: this action would add", "this action would add"}

// isFinal reports whether the document itself is at fault. The server also
// answers 400 for some states of the index and of the cluster.
func (r result) isFinal() bool {
	switch r.Error.Type {
	case "index_closed_exception", "validation_exception":
		return false
	case "illegal_argument_exception":
		for _, state := range clusterStates {
			if strings.HasPrefix(r.Error.Reason, state) {
				return false
			}
		}
	}
	return r.Status == http.StatusBadRequest || r.Status == http.StatusConflict || r.Status == http.StatusRequestEntityTooLarge
}

func (s *elasticSink) Close(context.Context) error {
	s.client.transport.CloseIdleConnections()
	return nil
}
