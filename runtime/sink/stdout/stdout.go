package stdout

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink"
)

type stdout struct {
	config  Config
	out     *os.File
	isFile  bool // and not a pipe or a terminal, which cannot be synced
	durable bool

	encoder serializer.Encoder
	begun   bool   // Some of the encoder's bytes are out.
	buffer  []byte // the present transaction
	// owed is the rest of a write that broke off. It goes out before anything else, or
	// the next event would be joined to half of one.
	owed []byte
}

// New returns a stdout sink.
func New(c Config) sink.Sink { return &stdout{config: c, out: os.Stdout} }

func (s *stdout) Open(env sink.Env) error {
	info, err := s.out.Stat()
	if err != nil {
		return err
	}
	s.isFile = info.Mode().IsRegular()
	s.durable = env.Durable
	s.encoder = s.config.Serializer.NewEncoder()
	return nil
}

func (s *stdout) BatchSize() int { return 1000 }

func (s *stdout) Write(_ context.Context, b *sink.Batch) error {
	for i := range b.Events {
		out, err := s.encoder.Append(s.buffer, &b.Events[i])
		if errors.Is(err, serializer.ErrNewFile) {
			s.buffer = s.encoder.Flush(s.buffer)
			s.encoder = s.config.Serializer.NewEncoder()
			s.begun = false
			out, err = s.encoder.Append(s.buffer, &b.Events[i])
		}
		switch {
		case err == nil:
			s.buffer = out
		case errors.Is(err, serializer.ErrUnavailable):
			b.Hold(i, err)
		default:
			b.Reject(i, err)
		}
	}
	return nil
}

func (s *stdout) Flush(ctx context.Context) error {
	data := s.encoder.Flush(s.buffer)
	s.buffer = data[:0]

	n, err := s.write(ctx, s.owed)
	s.owed = s.owed[n:]
	if err == nil {
		n, err = s.write(ctx, data)
		s.begun = s.begun || n > 0
		if err != nil && n > 0 {
			s.owed = data[n:]
		}
	}
	if err != nil {
		s.buffer = nil // It is owed, or is still being written.
		if !s.begun {
			s.encoder = s.config.Serializer.NewEncoder() // The format's preamble must come again.
		}
		return fmt.Errorf("writing to the standard output: %w", err)
	}
	if s.durable {
		return s.Sync()
	}
	return nil
}

// write gives up when ctx ends, so that a reader that has stalled cannot hold up a stop.
func (s *stdout) write(ctx context.Context, data []byte) (int, error) {
	if len(data) == 0 || ctx.Err() != nil {
		return 0, ctx.Err()
	}
	type result struct {
		n   int
		err error
	}
	done := make(chan result, 1)
	go func() {
		n, err := s.out.Write(data)
		done <- result{n, err}
	}()
	select {
	case r := <-done:
		return r.n, r.err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// Sync implements sink.Syncer.
func (s *stdout) Sync() error {
	if !s.isFile {
		return nil
	}
	return s.out.Sync()
}

// OwnsFile implements component.FileOwner for the file to which the output is redirected.
func (s *stdout) OwnsFile(path string, _ component.Properties) bool {
	out, err := s.out.Stat()
	if err != nil || !out.Mode().IsRegular() {
		return false
	}
	file, err := os.Stat(path)
	return err == nil && os.SameFile(file, out)
}

func (s *stdout) Close(context.Context) error { return nil }
