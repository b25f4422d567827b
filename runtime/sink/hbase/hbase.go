package hbase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hbase/internal/client"
)

const (
	// A request is sent once it has this many bytes or rows. A server warns of more rows.
	requestSize = 2 << 20
	requestRows = 5000
	// maxRow keeps a request below hbase.ipc.max.request.size.
	maxRow = 200 << 20
)

// origin is the event that a row came from.
type origin struct {
	batch *sink.Batch
	index int
}

type hbaseSink struct {
	config  Config
	table   *client.Table
	maxCell int64

	row     Row
	memory  []byte // of rows
	rows    []client.Row
	origins []origin

	// Rows are counted once they are stored, so one that is sent again counts once.
	counter   Counting
	uncounted int64
	// increment is kept until the server confirms it, so that its nonce stays the same.
	increment []client.Row
}

// New returns an hbase sink.
func New(c Config) sink.Sink {
	counter, _ := c.Serializer.(Counting)
	return &hbaseSink{config: c, counter: counter}
}

func (s *hbaseSink) Open(env sink.Env) error {
	options, maxCell, err := s.config.options(env.Properties)
	s.table, s.maxCell = client.New(options), maxCell
	return err
}

// Probe implements component.Prober.
func (s *hbaseSink) Probe(ctx context.Context) error { return s.table.Probe(ctx) }

func (s *hbaseSink) BatchSize() int { return s.config.BatchSize }

func (s *hbaseSink) Write(ctx context.Context, b *sink.Batch) error {
	row, now := &s.row, time.Now().UnixMilli()
	for i := range b.Events {
		*row = Row{Key: row.Key[:0], Millis: now, cells: row.cells[:0]}
		switch err := s.config.Serializer.Serialize(row, &b.Events[i]); {
		case err != nil:
			b.Reject(i, err)
		case len(row.Key) == 0 || len(row.Key) > math.MaxInt16:
			b.Reject(i, fmt.Errorf("a row key must have 1 to %d bytes, and this has %d", math.MaxInt16, len(row.Key)))
		case len(row.cells) == 0:
			b.Reject(i, errors.New("the row has no column"))
		case int64(row.largest) > s.maxCell || len(row.cells) > maxRow:
			b.Reject(i, fmt.Errorf("a cell may have %d bytes (hbase.client.keyvalue.maxsize), and a row %d", s.maxCell, maxRow))
		default:
			s.rows, s.origins = append(s.rows, client.Row{Key: s.keep(row.Key), Cells: s.keep(row.cells)}), append(s.origins, origin{b, i})
		}
		if len(s.memory) >= requestSize || len(s.rows) >= requestRows {
			if err := s.Flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *hbaseSink) keep(p []byte) []byte {
	s.memory = append(s.memory, p...)
	return s.memory[len(s.memory)-len(p):]
}

func (s *hbaseSink) Flush(ctx context.Context) error {
	if len(s.rows) == 0 {
		return nil
	}
	err := s.send(ctx, s.rows, s.origins)
	clear(s.origins)
	s.rows, s.origins, s.memory = s.rows[:0], s.origins[:0], s.memory[:0]
	if err == nil && s.increment == nil {
		_ = s.count(ctx) // Tick tries again, and reports.
	}
	return err
}

// send stores rows and records the fate of each. It returns one of the failures that may pass.
func (s *hbaseSink) send(ctx context.Context, rows []client.Row, origins []origin) (failure error) {
	if err := s.table.Send(ctx, rows); err != nil {
		return err
	}
	var (
		suspects []client.Row
		theirs   []origin
	)
	for i, from := range origins {
		switch err := rows[i].Err; {
		case err == nil:
			from.batch.Settle(from.index)
			if s.counter != nil {
				s.uncounted++
			}
		case !blamesRow(err):
			failure = err
		case len(rows) == 1:
			from.batch.Reject(from.index, err)
		default:
			suspects, theirs = append(suspects, rows[i]), append(theirs, from)
		}
	}
	if len(suspects) == 0 || failure != nil {
		return failure
	}
	// The server fails all the puts of a region for the fault of one.
	half := (len(suspects) + 1) / 2
	if err := s.send(ctx, suspects[:half], theirs[:half]); err != nil || half == len(suspects) {
		return err
	}
	return s.send(ctx, suspects[half:], theirs[half:])
}

// blamesRow reports whether the server refused a row for what it holds.
func blamesRow(err error) bool {
	e, ok := errors.AsType[*client.Error](err)
	return ok && (strings.HasSuffix(e.Class, ".FailedSanityCheckException") || strings.HasSuffix(e.Class, ".ConstraintException") ||
		strings.HasSuffix(e.Class, ".RequestTooBigException") || strings.Contains(e.Text, "exceeds limit of"))
}

// count adds the rows that are stored to the counter.
func (s *hbaseSink) count(ctx context.Context) error {
	for s.increment != nil || s.uncounted > 0 {
		if s.increment == nil {
			row, column := s.counter.Counter()
			s.increment, s.uncounted = []client.Row{client.Increment(row, column, s.uncounted, rand.Uint64()|1)}, 0
		}
		err := s.table.Send(ctx, s.increment)
		if err = cmp.Or(err, s.increment[0].Err); err != nil {
			return fmt.Errorf("the counter lags behind the rows: %w", err)
		}
		s.increment = nil
	}
	return nil
}

// NextTick implements sink.Ticker.
func (s *hbaseSink) NextTick() time.Time {
	if s.increment == nil && s.uncounted == 0 {
		return time.Time{}
	}
	return time.Unix(1, 0)
}

// Tick implements sink.Ticker.
func (s *hbaseSink) Tick(ctx context.Context, _ time.Time) error { return s.count(ctx) }

func (s *hbaseSink) Close(ctx context.Context) error {
	defer s.table.Close()
	return s.count(ctx)
}
