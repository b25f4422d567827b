// Package origin reads configurations from files, web servers and ZooKeeper, and
// notices when they change.
package origin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flumec/flumec/compiler"
)

const (
	// timeout is how long a server has to give one configuration.
	timeout = 30 * time.Second
	// settle is how long an edit must stay the same, so that half a file is not taken.
	settle = 250 * time.Millisecond
)

// Origin reads one configuration.
type Origin func(context.Context) (compiler.File, error)

// File is a file on this host.
func File(path string) Origin {
	return func(context.Context) (compiler.File, error) {
		data, err := ReadFile(path)
		return compiler.File{Name: path, Data: data}, err
	}
}

// ReadFile is os.ReadFile, bounded by what the compiler takes.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := readBounded(f)
	return data, errors.Join(err, f.Close())
}

// readBounded reads just enough of a huge file for the compiler to refuse it.
func readBounded(r io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(r, compiler.MaxFileSize+1))
}

// URI is a file:, classpath:, http: or https: address. The user, if not nil, logs
// in to a web server.
func URI(uri string, user *url.Userinfo, classpath []string) (Origin, error) {
	u, err := url.Parse(uri)
	if err != nil {
		return nil, fmt.Errorf("bad URI: %w", errors.Unwrap(err)) // The URI may hold a password.
	}
	path := u.Host + u.Path + u.Opaque
	switch u.Scheme {
	case "http", "https":
		if user != nil {
			u.User = user
		}
		return web(u), nil
	case "file", "":
		if u.Host == "localhost" {
			path = u.Path
		}
		return File(path), nil
	case "classpath":
		for _, dir := range classpath {
			if _, err := os.Stat(filepath.Join(dir, path)); err == nil {
				return File(filepath.Join(dir, path)), nil
			}
		}
		return nil, fmt.Errorf("%s is in no folder of --conf, --classpath or FLUME_CLASSPATH", uri)
	}
	return nil, fmt.Errorf("a URI begins with file:, classpath:, http: or https:, not %s", u.Scheme+":")
}

// Set is the configurations of one agent, of which later ones override earlier ones.
type Set struct {
	Origins []Origin
	// Interval is how often Watch reads them. It does so at once when Nudge, which may be nil, receives.
	Interval time.Duration
	Nudge    <-chan struct{}
}

// Files returns the set of some files.
func Files(paths []string, interval time.Duration) Set {
	s := Set{Interval: interval}
	for _, path := range paths {
		s.Origins = append(s.Origins, File(path))
	}
	return s
}

// Read reads them all.
func (s Set) Read(ctx context.Context) (files []compiler.File, err error) {
	files = make([]compiler.File, len(s.Origins))
	for i, read := range s.Origins {
		if files[i], err = read(ctx); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Watch calls changed with each content that differs from the one before, starting
// from last, until ctx ends. It calls failed once for each spell of one error.
func (s Set) Watch(ctx context.Context, last []compiler.File, changed func([]compiler.File), failed func(error)) {
	var (
		unsettled []compiler.File
		reported  string
	)
	for {
		wait := s.Interval
		if unsettled != nil {
			wait = settle
		}
		select {
		case <-time.After(wait):
		case <-s.Nudge:
		case <-ctx.Done():
			return
		}
		files, err := s.Read(ctx)
		if err != nil {
			if err.Error() != reported && ctx.Err() == nil {
				failed(err)
			}
			unsettled, reported = nil, err.Error()
			continue
		}
		switch reported = ""; {
		case same(files, last):
			unsettled = nil
		case same(files, unsettled):
			last, unsettled = files, nil
			changed(files)
		default:
			unsettled = files
		}
	}
}

func same(a, b []compiler.File) bool {
	return slices.EqualFunc(a, b, func(a, b compiler.File) bool { return bytes.Equal(a.Data, b.Data) })
}
