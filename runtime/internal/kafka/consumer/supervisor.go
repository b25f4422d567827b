package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

const (
	// Older brokers forget an offset that is not committed again for a day.
	recommitEvery = 10 * time.Minute
	// refusalPause is added to the time until the next commit, if one was refused.
	refusalPause = time.Second
	// While a topic or a leader is missing, metadata is asked for this often at first.
	firstSearchPause = 250 * time.Millisecond
	// Creating a topic takes a moment, so it may be missing this often before that is reported.
	quietAbsences = 4
	// So does a change of leader, so a partition may fail this often.
	quietPartitionFailures = 2
)

// supervisor keeps up metadata, commits and heartbeats while a pool of fetchers reads.
type supervisor struct {
	consumer *Consumer
	pool     *fetcherPool

	lastMetadata time.Time
	missingTopic error // why some topic cannot be read, as of then
	absences     int   // how often there has been such a topic

	urgentCommitAt  time.Time
	trickleCommitAt time.Time
	lastRecommit    time.Time
	commitRefusal   error // of the last commit

	lastHeartbeat time.Time
}

// supervise returns the reason to stop the fetchers, once there is one.
func (c *Consumer) supervise(ctx context.Context, pool *fetcherPool) error {
	s := &supervisor{consumer: c, pool: pool, lastRecommit: time.Now()}
	for {
		if c.anyPartition((*partition).mustRewind) {
			return errRewind
		}
		failures, partitionTrouble := c.partitionTrouble()
		metadataInterval := s.metadataInterval(failures)
		if err := s.refreshMetadataIfDue(ctx, metadataInterval); err != nil {
			return err
		}
		if err := s.commitIfDue(ctx); err != nil {
			return err
		}
		if err := s.heartbeatIfDue(ctx); err != nil {
			return err
		}
		c.settings.Report(cmp.Or(partitionTrouble, s.lastingAbsence(), s.commitRefusal))
		if err := s.waitForWork(ctx, metadataInterval); err != nil {
			return err
		}
	}
}

// partitionTrouble returns the most failures in a row that a partition has, and why one
// cannot be read if that has gone on for longer than a change of leader takes.
func (c *Consumer) partitionTrouble() (mostFailures int, lasting error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.partitions {
		mostFailures = max(mostFailures, p.failure.count)
		if p.failure.count > quietPartitionFailures || errors.Is(p.failure.err, broker.ErrHung) {
			lasting = fmt.Errorf("partition %v: %w", p.name, p.failure.err)
		}
	}
	return mostFailures, lasting
}

func (s *supervisor) lastingAbsence() error {
	if s.absences > quietAbsences {
		return s.missingTopic
	}
	return nil
}

// metadataInterval is short while something is missing, and grows if that goes on.
func (s *supervisor) metadataInterval(partitionFailures int) time.Duration {
	interval := max(s.consumer.settings.Client.Connection.MetadataAge, commitEvery)
	switch {
	case partitionFailures > 0:
		doublings := min(partitionFailures/2, 2)
		return min(interval, firstSearchPause<<doublings)
	case s.missingTopic != nil:
		doublings := min(s.absences/4, 3)
		return min(interval, firstSearchPause<<doublings)
	}
	return interval
}

func (s *supervisor) refreshMetadataIfDue(ctx context.Context, interval time.Duration) error {
	c := s.consumer
	askedAt := time.Now()
	if askedAt.Sub(s.lastMetadata) < interval && !c.metadataWanted.Load() {
		return nil
	}
	metadata, err := c.loadMetadata(ctx)
	if err != nil {
		return err
	}
	if err := c.noticeDroppedOffsets(ctx); err != nil {
		return err
	}
	if c.group.isOutdatedBy(metadata) || c.anyPartition((*partition).isDeleted) {
		return errTopicsChanged
	}
	s.pool.route(metadata, askedAt)
	c.metadataWanted.Store(false)
	s.lastMetadata = askedAt
	s.missingTopic = metadata.firstUnreadable()
	if s.missingTopic != nil {
		s.absences++
	}
	return nil
}

// commitIfDue fails only if the generation is in doubt. Reading goes on through a refusal.
func (s *supervisor) commitIfDue(ctx context.Context) error {
	c := s.consumer
	now := time.Now()
	dueAt := s.trickleCommitAt
	if c.commitIsUrgent() {
		dueAt = s.urgentCommitAt
	}
	if now.Before(dueAt) {
		return nil
	}

	scope := changedOffsets
	if now.Sub(s.lastRecommit) > recommitEvery {
		scope = allOffsets
	}
	err := c.commit(ctx, scope)
	if errors.Is(err, errCommitRefused) {
		s.commitRefusal = err
		s.urgentCommitAt = now.Add(commitEvery + refusalPause)
		s.trickleCommitAt = s.urgentCommitAt
		return nil
	}
	if err != nil {
		return err
	}
	s.commitRefusal = nil
	s.urgentCommitAt = now.Add(commitEvery)
	s.trickleCommitAt = time.Now().Add(trickleCommitPause(c.settings.Clock))
	if scope == allOffsets {
		s.lastRecommit = now
	}
	return nil
}

func (s *supervisor) heartbeatIfDue(ctx context.Context) error {
	now := time.Now()
	if now.Sub(s.lastHeartbeat) < s.consumer.heartbeatInterval() {
		return nil
	}
	s.lastHeartbeat = now
	return s.consumer.heartbeat(ctx)
}

// waitForWork returns when something is due, or a fetcher has news.
func (s *supervisor) waitForWork(ctx context.Context, metadataInterval time.Duration) error {
	c := s.consumer
	untilHeartbeat := time.Until(s.lastHeartbeat.Add(c.heartbeatInterval()))
	untilMetadata := time.Until(s.lastMetadata.Add(metadataInterval))
	wait := min(untilHeartbeat, untilMetadata)
	wakeUp := c.wakeUp
	if c.commitIsUrgent() {
		wait = min(wait, time.Until(s.urgentCommitAt))
		wakeUp = nil // That is soon enough, and in a flood each put would wake us.
	} else if c.anyPartition((*partition).awaitsCommit) {
		wait = min(wait, time.Until(s.trickleCommitAt))
	}
	select {
	case <-time.After(wait):
		return nil
	case <-wakeUp:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
