package dfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// The bits of a CreateFlagProto.
const (
	flagCreate    = 0x01
	flagAppend    = 0x04
	flagNewBlock  = 0x20
	flagReplicate = 0x80 // even in a folder with erasure coding
)

const maxPathLength, maxPathDepth = 8000, 1000

var errRecovering = errors.New("the datanodes have not agreed on its length yet")

func permission(mode fs.FileMode) message { return message{}.PutUint(1, uint64(mode)) }

// Probe asks whether this user may write in a folder, or in the nearest one above it that exists.
func (c *Client) Probe(ctx context.Context, folder string) error {
	const writeAndExecute = 3
	_, err := c.call(ctx, "checkAccess", message{}.PutText(1, folder).PutUint(2, writeAndExecute))
	if errors.Is(err, fs.ErrNotExist) && folder != "/" {
		return c.Probe(ctx, path.Dir(folder))
	}
	return err
}

// Create makes a file and its folders. The path is absolute and clean.
func (c *Client) Create(ctx context.Context, name string) (*Writer, error) {
	const encryptionZones = 2
	switch {
	case strings.Contains(name, ":"), !utf8.ValidString(name):
		return nil, fmt.Errorf("%w: HDFS allows only UTF-8 with no colon", filesystem.ErrBadName)
	case len(name) > maxPathLength, strings.Count(name, "/") > maxPathDepth:
		return nil, fmt.Errorf("%w: it is too long", filesystem.ErrBadName)
	case strings.Contains(name, "/.snapshot/"), strings.HasPrefix(name, "/.reserved/"):
		return nil, fmt.Errorf("%w: HDFS reserves it", filesystem.ErrBadName)
	}
	reply, err := c.call(ctx, "create", message{}.PutText(1, name).PutBytes(2, permission(0o666&^c.umask)).PutText(3, c.name).
		PutUint(4, flagCreate|flagReplicate).PutUint(5, 1).PutUint(6, uint64(c.replication)).PutUint(7, uint64(c.blockSize)).
		PutUint(8, encryptionZones).PutBytes(9, permission(0o666)))
	if err != nil {
		return nil, err
	}
	w, err := c.newWriter(ctx, name, reply.Bytes(1), nil)
	if err != nil && c.Remove(ctx, name) != nil {
		err = fmt.Errorf("%w: %w", filesystem.ErrUncertain, err)
	}
	return w, err
}

// Append adds p to a closed file, as a block of its own.
func (c *Client) Append(ctx context.Context, name string, p []byte) error {
	reply, err := c.call(ctx, "append", message{}.PutText(1, name).PutText(2, c.name).PutUint(3, flagAppend|flagNewBlock))
	if err != nil {
		return err
	}
	w, err := c.newWriter(ctx, name, reply.Bytes(2), located(reply.Bytes(1)).block())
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
	if dir := path.Dir(to); dir != path.Dir(from) {
		if err := c.Mkdir(ctx, dir); err != nil {
			return err
		}
	}
	_, err := c.call(ctx, "rename2", message{}.PutText(1, from).PutText(2, to).PutUint(3, 0))
	if remote, ok := errors.AsType[*Error](err); ok && strings.Contains(remote.Message, "must both be directories") {
		return fmt.Errorf("%w: %w", fs.ErrExist, err)
	}
	return err
}

// Mkdir makes a folder and its parents.
func (c *Client) Mkdir(ctx context.Context, name string) error {
	_, err := c.call(ctx, "mkdirs", message{}.PutText(1, name).PutBytes(2, permission(0o777&^c.umask)).PutUint(3, 1).PutBytes(4, permission(0o777)))
	return err
}

// Remove deletes a file or an empty folder.
func (c *Client) Remove(ctx context.Context, name string) error {
	_, err := c.call(ctx, "delete", message{}.PutText(1, name).PutUint(2, 0))
	return err
}

// Truncate shortens a closed file.
func (c *Client) Truncate(ctx context.Context, name string, size int64) error {
	if _, err := c.call(ctx, "truncate", message{}.PutText(1, name).PutUint(2, uint64(size)).PutText(3, c.name)); err != nil {
		return err
	}
	return c.poll(ctx, "isFileClosed", message{}.PutText(1, name), errRecovering)
}

// stat returns an HdfsFileStatusProto.
func (c *Client) stat(ctx context.Context, name string) (message, error) {
	reply, err := c.call(ctx, "getFileInfo", message{}.PutText(1, name))
	if err == nil && reply.Bytes(1) == nil {
		err = fs.ErrNotExist
	}
	return reply.Bytes(1), err
}

// Recover is that of filesystem.FS.
func (c *Client) Recover(ctx context.Context, claim filesystem.Claim) (size int64, err error) {
	status, err := c.stat(ctx, claim.Name)
	switch {
	case err != nil:
		return 0, err
	case claim.ID == 0:
		return 0, c.closeEmpty(ctx, claim, status)
	case claim.ID != status.Uint(13):
		return 0, fs.ErrNotExist
	}
	file := message{}.PutText(1, claim.Name)
	closed, err := c.call(ctx, "isFileClosed", file)
	if err == nil && closed.Uint(1) == 0 {
		// The datanode that was heard from last leads the recovery. One that has
		// just died must not be it, or nothing happens for thirty heartbeats.
		if claim.Owner == c.name {
			component.Sleep(ctx, c.heartbeat+c.heartbeat/4)
		}
		if _, err = c.call(ctx, "recoverLease", message{}.PutText(1, claim.Name).PutText(2, c.name)); err == nil {
			err = c.poll(ctx, "isFileClosed", file, errRecovering)
		}
	}
	if err == nil {
		status, err = c.stat(ctx, claim.Name)
	}
	return int64(status.Uint(3)), err
}

// closeEmpty closes a file in its owner's name, which fails if it is another's.
func (c *Client) closeEmpty(ctx context.Context, claim filesystem.Claim, status message) error {
	const isFile = 2
	if status.Uint(1) != isFile || status.Uint(3) > 0 {
		return fs.ErrNotExist
	}
	reply, err := c.call(ctx, "complete", message{}.PutText(1, claim.Name).PutText(2, claim.Owner).PutUint(4, status.Uint(13)))
	if remote, ok := errors.AsType[*Error](err); ok && remote.Class == "LeaseExpiredException" || err == nil && reply.Uint(1) == 0 {
		return fs.ErrNotExist
	}
	return err
}

// poll repeats a call until its answer is yes, or the timeout has passed. It
// allows for a few heartbeats however short that is, since they pace a recovery.
func (c *Client) poll(ctx context.Context, method string, request message, late error) error {
	deadline := time.Now().Add(max(min(c.timeout, time.Minute), 4*c.heartbeat))
	for pause := 4 * time.Millisecond; ; pause = min(2*pause, time.Second/4) {
		if reply, err := c.call(ctx, method, request); err != nil || reply.Uint(1) != 0 {
			return err
		}
		if time.Now().After(deadline) || !component.Sleep(ctx, pause) {
			return late
		}
	}
}
