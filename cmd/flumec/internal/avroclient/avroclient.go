// Package avroclient sends lines of text to an avro source.
package avroclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/client"
)

const (
	// BatchSize is that of flume-ng avro-client, so no channel that took its
	// batches refuses ours.
	BatchSize = 5
	maxLine   = 64 << 20
	completed = ".COMPLETED"
)

// Sender sends lines.
type Sender struct {
	*client.Client
	// Sent is how many events have arrived.
	Sent int

	headers map[string]string
}

// New returns a sender. The file of headers is optional.
func New(config client.Config, headerFile string) (s *Sender, err error) {
	s = new(Sender)
	if headerFile != "" {
		if s.headers, err = readProperties(headerFile); err != nil {
			return nil, err
		}
	}
	s.Client, err = client.New(config)
	return s, err
}

// Stream sends the lines of r. A line never waits for those after it.
func (s *Sender) Stream(ctx context.Context, r io.Reader) error {
	var batch []client.Event
	flush := func() error {
		sent, err := s.AppendBatch(ctx, batch)
		s.Sent, batch = s.Sent+sent, batch[:0]
		return err
	}
	lines := bufio.NewScanner(&interruptible{ctx: ctx, r: r, beforeRead: flush})
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(splitLines())
	for lines.Scan() && lines.Err() == nil { // After an error comes what may be half a line.
		batch = append(batch, client.Event{Headers: s.headers, Body: bytes.Clone(lines.Bytes())})
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("a line exceeds the limit of %d MiB", maxLine>>20)
	case err != nil:
		return err
	}
	return flush()
}

// splitLines ends a line at LF, CR or CRLF, as Java does.
func splitLines() bufio.SplitFunc {
	afterCR := false
	return func(data []byte, atEOF bool) (int, []byte, error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		if n := bytes.IndexAny(data[start:], "\r\n"); n >= 0 {
			afterCR = data[start+n] == '\r'
			return start + n + 1, data[start : start+n], nil
		}
		if atEOF && len(data) > start {
			return len(data), data[start:], nil
		}
		return 0, nil, nil
	}
}

// interruptible is a reader that gives up when ctx ends, even on a terminal.
type interruptible struct {
	ctx        context.Context
	r          io.Reader
	beforeRead func() error
}

func (i *interruptible) Read(p []byte) (int, error) {
	if err := i.beforeRead(); err != nil {
		return 0, err
	}
	var (
		buffer = make([]byte, min(len(p), 1<<20))
		n      int
		done   = make(chan error, 1)
	)
	go func() {
		var err error
		n, err = i.r.Read(buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, buffer[:n]), err
	case <-i.ctx.Done():
		return 0, i.ctx.Err()
	}
}

// File sends the lines of a file.
func (s *Sender) File(ctx context.Context, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return s.Stream(ctx, f)
}

// Dir sends the files of a folder, oldest first, and renames each when it has arrived.
func (s *Sender) Dir(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, completed) {
			info, err := os.Stat(filepath.Join(dir, name))
			if err != nil {
				return err
			}
			if info.Mode().IsRegular() {
				files = append(files, info)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range files {
		path := filepath.Join(dir, info.Name())
		if _, err := os.Lstat(path + completed); err == nil {
			return fmt.Errorf("%s is not sent, because %s%s already exists", path, info.Name(), completed)
		}
		if err := s.File(ctx, path); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := os.Rename(path, path+completed); err != nil {
			return err
		}
	}
	return nil
}
