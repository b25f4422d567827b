package consumer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

const (
	// Older brokers forget an offset that is not committed again for a day.
	recommitEvery = 10 * time.Minute
	// While a topic or a leader is missing, it is looked for this often.
	searchEvery = time.Second
	// maxHandover is how long a rebalance waits for events to become safe.
	maxHandover = 5 * time.Second
)

var errChanged = errors.New("the topics have changed")

// serveGeneration joins the group, and reads until there is reason to join again.
func (c *Consumer) serveGeneration(ctx context.Context) error {
	if err := c.locate(ctx); err != nil {
		return err
	}
	_ = c.commit(ctx) // If the last generation is over, its offsets go with the next.
	view, topics, err := c.survey(ctx)
	if err != nil {
		return err
	}
	old, err := c.oldOffsets(ctx, view)
	if err != nil {
		return err
	}
	generation, assigned, err := c.join(ctx, view, topics)
	if err != nil {
		return err
	}
	if err := c.migrate(ctx, generation, old); err != nil {
		return err
	}
	committed, err := c.fetchOffsets(ctx, assigned)
	if err != nil {
		return err
	}
	c.adopt(committed)
	c.group.generation = generation
	c.env.Log.Info("joined the group", "group", c.settings.Group, "generation", c.group.generation,
		"partitions", fmt.Sprintf("%.500s", fmt.Sprint(assigned)))

	for err = errCut; errors.Is(err, errCut); {
		r := c.startReading(ctx)
		err = c.attend(ctx, r)
		r.stop()
		c.applyCuts()
	}
	if errors.Is(err, errChanged) || errors.Is(err, broker.RebalanceInProgress) {
		c.handOver(ctx)
	}
	return err
}

// survey returns the topics that concern us, and the names of those to subscribe to.
func (c *Consumer) survey(ctx context.Context) (view map[string]broker.Topic, topics []string, err error) {
	s, conn := &c.settings, c.group.coordinator
	if view, err = c.cluster.Metadata(ctx, conn, s.Topics, s.Client.CreateTopics); err != nil {
		return nil, nil, err
	}
	if topics = s.Topics; s.Pattern != nil {
		for name, topic := range view {
			if ok, err := s.Pattern.Match([]byte(name)); err != nil {
				c.env.Warn("kafka.topics.regex cannot judge a topic", slog.String("topic", name), component.Err(err))
			} else if ok && (!topic.Internal || !s.Client.ExcludeInternal) {
				topics = append(topics, name)
			}
		}
		slices.Sort(topics)
	} else if others := slices.DeleteFunc(slices.Collect(maps.Keys(c.group.sizes)), func(name string) bool {
		return slices.Contains(topics, name)
	}); len(others) > 0 {
		more, err := c.cluster.Metadata(ctx, conn, others, false)
		if err != nil {
			return nil, nil, err
		}
		maps.Copy(view, more)
	}

	c.noticeDeletions(view, topics)
	c.rememberOriginal(view, topics)
	return view, topics, nil
}

// rememberOriginal keeps the sizes of the topics in the first survey.
func (c *Consumer) rememberOriginal(view map[string]broker.Topic, topics []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.original != nil {
		return
	}
	c.original = map[string]int{}
	for _, name := range topics {
		c.original[name] = len(view[name].Leaders)
		if errors.Is(view[name].Err, broker.TopicAuthorizationFailed) {
			c.original[name] = 1 << 30 // It may be of any age.
		}
	}
}

// attend keeps up heartbeats, commits and metadata while the partitions are read.
func (c *Consumer) attend(ctx context.Context, r *reading) error {
	var (
		s                   = &c.settings.Client
		beat, surveyed      time.Time
		urgentAt, trickleAt time.Time // the next commit
		recommitted         = time.Now()
		absence, refusal    error
		absences            int
	)
	for {
		if c.anyCut() {
			return errCut
		}
		now := time.Now()
		failing, trouble := c.troubles()
		surveyEvery := max(s.Connection.MetadataAge, commitEvery)
		if failing {
			surveyEvery = min(surveyEvery, searchEvery/4<<min(c.worstFailures()/2, 2))
		} else if absence != nil {
			surveyEvery = min(surveyEvery, searchEvery/4<<min(absences/4, 3))
		}
		if now.Sub(surveyed) >= surveyEvery || c.surveyWanted.Load() {
			view, topics, err := c.survey(ctx)
			if err == nil {
				err = c.noticeDroppedOffsets(ctx)
			}
			if err != nil {
				return err
			} else if c.changed(view, topics) || c.anyDeleted() {
				return errChanged
			}
			r.route(view, now)
			c.surveyWanted.Store(false)
			if surveyed, absence = now, absent(view, topics); absence != nil {
				absences++
			}
		}

		commitAt := trickleAt
		if c.commitIsUrgent() {
			commitAt = urgentAt
		}
		if !now.Before(commitAt) {
			all := now.Sub(recommitted) > recommitEvery
			if refusal = c.commitIf(ctx, all); refusal != nil && !errors.Is(refusal, errRefused) {
				return refusal
			}
			urgentAt = now.Add(commitEvery)
			trickleAt = time.Now().Add(trickleCommitPause(c.settings.Clock))
			if refusal != nil {
				urgentAt = urgentAt.Add(searchEvery)
				trickleAt = urgentAt
			} else if all {
				recommitted = now
			}
		}
		if now.Sub(beat) >= c.beatEvery() {
			if err := c.heartbeat(ctx); err != nil {
				return err
			}
			beat = now
		}

		if trouble == nil && absences > 4 { // Creating a topic takes a moment.
			trouble = absence
		}
		if trouble == nil {
			trouble = refusal
		}
		c.settings.Report(trouble)

		wait := min(time.Until(beat.Add(c.beatEvery())), time.Until(surveyed.Add(surveyEvery)))
		news := c.news
		if c.commitIsUrgent() {
			wait, news = min(wait, time.Until(urgentAt)), nil
		} else if c.awaitsCommit() {
			wait = min(wait, time.Until(trickleAt))
		}
		select {
		case <-time.After(wait):
		case <-news:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Consumer) beatEvery() time.Duration {
	return min(c.settings.Client.Heartbeat, c.settings.Client.SessionTimeout/3)
}

// changed reports whether our subscription, or the division of partitions, is out of date.
func (c *Consumer) changed(view map[string]broker.Topic, topics []string) bool {
	for name, size := range c.group.sizes {
		if topic := view[name]; len(topic.Leaders) != size && !errors.Is(topic.Err, broker.LeaderNotAvailable) {
			return true
		}
	}
	return !slices.Equal(topics, c.group.topics)
}

// absent says why one of the topics cannot be read.
func absent(view map[string]broker.Topic, topics []string) error {
	for _, name := range topics {
		if err := view[name].Err; errors.Is(err, broker.UnknownTopicOrPartition) {
			return fmt.Errorf("topic %s does not exist yet (%w)", name, err)
		} else if err != nil {
			return fmt.Errorf("topic %s: %w", name, err)
		}
	}
	return nil
}

// troubles reports whether a partition cannot be read, and why if that has gone
// on for longer than a change of leader takes.
func (c *Consumer) troubles() (failing bool, lasting error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.partitions {
		failing = failing || p.err != nil
		if p.err != nil && (p.failures > 2 || errors.Is(p.err, broker.ErrHung)) {
			return true, fmt.Errorf("partition %v: %w", p.Partition, p.err)
		}
	}
	return failing, nil
}

func (c *Consumer) worstFailures() (worst int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.partitions {
		worst = max(worst, p.failures)
	}
	return worst
}

// awaitsCommit reports whether some offset has been handed over and not committed.
func (c *Consumer) awaitsCommit() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.partitions {
		if p.handed != p.committed {
			return true
		}
	}
	return false
}

// commitIsUrgent reports whether a partition waits for its first commit, or a flood is not committed.
func (c *Consumer) commitIsUrgent() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	var uncommitted int64
	for _, p := range c.partitions {
		if p.committed == unknown && p.safe != unknown {
			return true
		}
		uncommitted += p.handed - p.committed
	}
	return uncommitted >= floodOffsets
}

// handOver gives the events on their way time to become safe, so that the next
// owner of their partitions need not read them again.
func (c *Consumer) handOver(ctx context.Context) {
	s := &c.settings.Client
	deadline := time.Now().Add(min(maxHandover, s.SessionTimeout/2, s.RebalanceTimeout/2))
	for c.settle() && time.Now().Before(deadline) {
		if !component.Sleep(ctx, 10*time.Millisecond) {
			return
		}
	}
}

// stay keeps our partitions after reading has ended, and commits what becomes safe.
func (c *Consumer) stay(ctx context.Context) {
	for c.group.generation != 0 && component.Sleep(ctx, min(c.beatEvery(), searchEvery)) {
		if err := c.commit(ctx); err != nil && ctx.Err() == nil {
			c.group.recover(err)
		} else if c.group.located {
			_ = c.heartbeat(ctx) // A rebalance waits for us to leave.
		}
	}
}
