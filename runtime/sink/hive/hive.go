package hive

import (
	"context"
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hive/internal/metastore"
	"github.com/flumec/flumec/runtime/value/setting"
)

// longestPause is the most time that events are given to gather. It is well
// within the time that a source waits for room in a channel.
const longestPause = time.Second

type hiveSink struct {
	config      Config
	env         sink.Env
	metastore   *metastore.Client
	partitioner partitioner
	warehouse   warehouse

	table   *table          // nil until it is described
	known   map[string]bool // the partitions that the last transaction wrote to
	unended metastore.Txn   // one that failed and is still to be aborted, or 0

	batches []*sink.Batch // since the last flush
	flushed time.Time     // when the last flush began
	resume  time.Time     // when the next should, or zero
}

// New returns a hive sink.
func New(c Config) sink.Sink { return &hiveSink{config: c} }

func (s *hiveSink) Open(env sink.Env) error {
	if s.config.CallTimeout <= 0 {
		s.config.CallTimeout = setting.Longest
	}
	options, err := s.config.options(env.Properties)
	if err != nil {
		return err
	}
	s.env, s.metastore = env, metastore.New(options)
	s.warehouse = newWarehouse(env.Properties, s.config.CallTimeout)
	s.partitioner, err = newPartitioner(&s.config, env.Log)
	return err
}

// Probe implements component.Prober.
func (s *hiveSink) Probe(ctx context.Context) error {
	if err := s.describe(ctx); err != nil {
		return err
	}
	if _, _, err := s.warehouse.find(s.table.described.Location); err != nil {
		return fmt.Errorf("table %s.%s: %w", s.config.Database, s.config.Table, err)
	}
	return nil
}

func (s *hiveSink) BatchSize() int { return s.config.BatchSize }

// Write only notes the batch. What its rows are depends on the table as it is under the lock.
func (s *hiveSink) Write(_ context.Context, b *sink.Batch) error {
	s.batches = append(s.batches, b)
	return nil
}

func (s *hiveSink) Flush(ctx context.Context) error {
	batches, began := s.batches, time.Now()
	if s.batches = nil; len(batches) == 0 {
		return nil
	}
	if err := s.deliver(ctx, batches); err != nil {
		s.table, s.known = nil, nil
		return err
	}
	// Every transaction leaves files, so the next waits until a batch should be full at the present rate.
	events := 0
	for _, b := range batches {
		events += len(b.Events)
	}
	if events < s.config.BatchSize {
		fill := float64(began.Sub(s.flushed)) * float64(s.config.BatchSize) / float64(max(events, 1))
		s.resume = began.Add(time.Duration(min(fill, float64(longestPause))))
	}
	s.flushed = began
	return nil
}

// NextTick implements sink.Ticker. A pause is due at once, since it takes place in Tick.
func (s *hiveSink) NextTick() time.Time {
	if s.resume.IsZero() && s.unended == 0 {
		return time.Time{}
	}
	return time.Unix(1, 0)
}

// Tick implements sink.Ticker.
func (s *hiveSink) Tick(ctx context.Context, now time.Time) error {
	select {
	case <-ctx.Done():
	case <-time.After(s.resume.Sub(now)):
	}
	s.resume = time.Time{}
	return s.abort(ctx)
}

func (s *hiveSink) Close(ctx context.Context) error {
	defer s.metastore.Close()
	defer s.warehouse.close()
	if err := s.abort(ctx); err != nil {
		s.env.Log.Warn("a transaction is left to time out", "transaction", s.unended, "error", err)
	}
	return nil
}
