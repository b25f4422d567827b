package dfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// These are a namenode's limits.
const (
	maxPathLength = 8000
	maxPathDepth  = 1000
)

// Probe asks whether this user may write in a folder, or in the nearest one above it that exists.
func (c *Client) Probe(ctx context.Context, folder string) error {
	err := c.checkAccess(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) && folder != "/" {
		return c.Probe(ctx, path.Dir(folder))
	}
	return err
}

// Create makes a file and its folders. The path is absolute and clean. After an error
// the file does not exist, unless the error wraps filesystem.ErrUncertain.
func (c *Client) Create(ctx context.Context, name string) (*Writer, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	status, err := c.create(ctx, name)
	if err != nil {
		return nil, err
	}
	w, err := c.newWriter(ctx, name, openedFile{status: status})
	if err == nil {
		return w, nil
	}
	removeErr := c.Remove(ctx, name)
	if removeErr != nil {
		return nil, fmt.Errorf("%w: %w", filesystem.ErrUncertain, err)
	}
	return nil, err
}

// checkName refuses what a namenode would, with an error that says no retry can help.
func checkName(name string) error {
	switch {
	case strings.Contains(name, ":"), !utf8.ValidString(name):
		return fmt.Errorf("%w: HDFS allows only UTF-8 with no colon", filesystem.ErrBadName)
	case len(name) > maxPathLength, strings.Count(name, "/") > maxPathDepth:
		return fmt.Errorf("%w: it is too long", filesystem.ErrBadName)
	case strings.Contains(name, "/.snapshot/"), strings.HasPrefix(name, "/.reserved/"):
		return fmt.Errorf("%w: HDFS reserves it", filesystem.ErrBadName)
	}
	return nil
}

// Append adds p to a closed file, as a block of its own.
func (c *Client) Append(ctx context.Context, name string, p []byte) error {
	file, err := c.append(ctx, name)
	if err != nil {
		return err
	}
	w, err := c.newWriter(ctx, name, file)
	if err != nil {
		return err
	}
	if err := w.Write(ctx, p); err != nil {
		return err
	}
	return w.Close(ctx)
}

// Rename moves a file or a folder, and never replaces one.
func (c *Client) Rename(ctx context.Context, from, to string) error {
	if from == to {
		return nil
	}
	if folder := path.Dir(to); folder != path.Dir(from) {
		if err := c.Mkdir(ctx, folder); err != nil {
			return err
		}
	}
	err := c.rename2(ctx, from, to)
	// A folder has the name that a file is to get, or the reverse. Only the text says so.
	exception, ok := errors.AsType[*Error](err)
	if ok && strings.Contains(exception.Message, "must both be directories") {
		return fmt.Errorf("%w: %w", fs.ErrExist, err)
	}
	return err
}

// Mkdir makes a folder and its parents.
func (c *Client) Mkdir(ctx context.Context, name string) error { return c.mkdirs(ctx, name) }

// Remove deletes a file or an empty folder. It is no error if there is none.
func (c *Client) Remove(ctx context.Context, name string) error { return c.delete(ctx, name) }

// Truncate shortens a closed file.
func (c *Client) Truncate(ctx context.Context, name string, size int64) error {
	if err := c.truncate(ctx, name, size); err != nil {
		return err
	}
	return c.awaitClosed(ctx, name)
}
