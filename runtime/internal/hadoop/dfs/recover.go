package dfs

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

var errRecovering = errors.New("the datanodes have not agreed on its length yet")

// Recover closes a file whose writer has failed or gone, and returns its size. That is
// at least what was flushed. Another writer may have made a file of the same name since.
// Such a file is left alone, and the error is fs.ErrNotExist.
func (c *Client) Recover(ctx context.Context, claim filesystem.Claim) (size int64, err error) {
	status, err := c.getFileInfo(ctx, claim.Name)
	if err != nil {
		return 0, err
	}
	if claim.ID == 0 {
		return 0, c.closeEmpty(ctx, claim, status)
	}
	if claim.ID != status.id {
		return 0, fs.ErrNotExist
	}
	if err := c.forceClose(ctx, claim); err != nil {
		return 0, err
	}
	// Only now does the namenode know the size of the last block.
	status, err = c.getFileInfo(ctx, claim.Name)
	return status.size, err
}

// closeEmpty recovers a file whose ID the writer never recorded, so that it has no committed event.
// It closes the file in that writer's name, which fails if the lease is another's.
func (c *Client) closeEmpty(ctx context.Context, claim filesystem.Claim, status fileStatus) error {
	if !status.isFile || status.size > 0 {
		return fs.ErrNotExist
	}
	closed, err := c.complete(ctx, lease{path: claim.Name, fileID: status.id, owner: claim.Owner}, nil)
	switch {
	case isException(err, "LeaseExpiredException"):
		return fs.ErrNotExist
	case err != nil:
		return err
	case !closed: // It has a block.
		return fs.ErrNotExist
	}
	return nil
}

// forceClose takes an open file from its writer, and waits until it is closed.
func (c *Client) forceClose(ctx context.Context, claim filesystem.Claim) error {
	closed, err := c.isFileClosed(ctx, claim.Name)
	if err != nil || closed {
		return err
	}
	// The datanode that was heard from last leads the recovery. One that has just
	// died must not be it, or nothing happens for thirty heartbeats. So after a
	// failure in this very run, the living ones get time to report.
	if claim.Owner == c.owner {
		component.Sleep(ctx, c.settings.heartbeat+c.settings.heartbeat/4)
	}
	if err := c.recoverLease(ctx, claim.Name); err != nil {
		return err
	}
	return c.awaitClosed(ctx, claim.Name)
}

func (c *Client) awaitClosed(ctx context.Context, name string) error {
	return c.poll(ctx, errRecovering, func() (bool, error) { return c.isFileClosed(ctx, name) })
}

// poll asks until the answer is yes, and returns tooLate once the timeout has passed.
// It allows for a few heartbeats however short that is, since they pace a recovery.
func (c *Client) poll(ctx context.Context, tooLate error, isDone func() (bool, error)) error {
	const firstPause, longestPause = 4 * time.Millisecond, time.Second / 4
	limit := max(min(c.timeout, time.Minute), 4*c.settings.heartbeat)
	deadline := time.Now().Add(limit)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		done, err := isDone()
		if err != nil || done {
			return err
		}
		if time.Now().After(deadline) {
			return tooLate
		}
		slept := component.Sleep(ctx, pause)
		if !slept {
			return tooLate
		}
	}
}
