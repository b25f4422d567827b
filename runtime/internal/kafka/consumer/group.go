package consumer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/segmentio/kafka-go/protocol/findcoordinator"
	"github.com/segmentio/kafka-go/protocol/heartbeat"
	"github.com/segmentio/kafka-go/protocol/joingroup"
	"github.com/segmentio/kafka-go/protocol/leavegroup"
	"github.com/segmentio/kafka-go/protocol/syncgroup"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// membership is our place in the group. One goroutine at a time uses it.
type membership struct {
	coordinator *broker.Conn
	located     bool // The coordinator is believed to be right.
	id          string
	generation  int32 // in which we got our partitions, or 0 if they may be another's
	insisted    bool  // We have asked for a rebalance because our share was stale.

	topics []string       // that we subscribed to
	sizes  map[string]int // of those, and as the leader of all that we divided
}

// recover forgets what an error has put in doubt.
func (m *membership) recover(err error) {
	switch code, _ := errors.AsType[broker.Error](err); code {
	case broker.UnknownMemberID, broker.FencedInstanceID:
		m.id, m.generation = "", 0
	case broker.IllegalGeneration:
		m.generation = 0
	default:
		m.located = false
	}
}

// groupError returns the error for a code from the coordinator.
func (c *Consumer) groupError(code int16) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("group %s: %w", c.settings.Group, broker.Error(code))
}

func (c *Consumer) locate(ctx context.Context) error {
	if c.group.located {
		return nil
	}
	return c.cluster.Any(ctx, func(conn *broker.Conn) error {
		answer, err := broker.Call[*findcoordinator.Response](ctx, conn, &findcoordinator.Request{Key: c.settings.Group}, 0)
		if err != nil {
			return err
		} else if answer.ErrorCode != 0 {
			return c.groupError(answer.ErrorCode)
		}
		c.group.coordinator.Close()
		c.group.coordinator, c.group.located = c.cluster.Conn(broker.Address(answer.Host, answer.Port)), true
		return nil
	})
}

// join takes part in a rebalance, and returns the generation and our partitions.
func (c *Consumer) join(ctx context.Context, view map[string]broker.Topic, topics []string) (int32, []Partition, error) {
	g, s := &c.group, &c.settings.Client
	request := &joingroup.Request{
		GroupID: c.settings.Group, GroupInstanceID: s.InstanceID, ProtocolType: "consumer",
		SessionTimeoutMS: broker.Millis(s.SessionTimeout), RebalanceTimeoutMS: broker.Millis(s.RebalanceTimeout),
	}
	sizes := map[string]int{}
	for _, name := range topics {
		sizes[name] = len(view[name].Leaders)
	}
	// A follower can start a rebalance only by joining with a subscription that differs.
	ours := fingerprint(topics, sizes)
	subscription := encodeSubscription(topics, strconv.AppendBool(slices.Clone(ours), g.insisted))
	for _, a := range c.assignors {
		request.Protocols = append(request.Protocols, joingroup.RequestProtocol{Name: a.protocol, Metadata: subscription})
	}
	var joined *joingroup.Response
	for range 2 {
		var err error
		request.MemberID = g.id
		if joined, err = broker.Call[*joingroup.Response](ctx, g.coordinator, request, s.RebalanceTimeout); err != nil {
			return 0, nil, err
		}
		if broker.Error(joined.ErrorCode) != broker.MemberIDRequired {
			break
		}
		g.id = joined.MemberID
	}
	if joined.ErrorCode != 0 {
		return 0, nil, c.groupError(joined.ErrorCode)
	}
	g.id, g.generation, g.topics, g.sizes = joined.MemberID, 0, topics, sizes

	sync := &syncgroup.Request{GroupID: c.settings.Group, GenerationID: joined.GenerationID, MemberID: g.id, GroupInstanceID: s.InstanceID}
	if joined.LeaderID == g.id {
		var err error
		if sync.Assignments, err = c.lead(ctx, joined); err != nil {
			return 0, nil, err
		}
	}
	synced, err := broker.Call[*syncgroup.Response](ctx, g.coordinator, sync, s.RebalanceTimeout)
	if err != nil {
		return 0, nil, err
	} else if synced.ErrorCode != 0 {
		return 0, nil, c.groupError(synced.ErrorCode)
	}
	assigned, divided, err := decodeAssignment(synced.Assignments)
	// A member with a lasting name gets its old share back, though the topics may
	// have changed while it was away. It objects once, since views may differ for good.
	if s.InstanceID != "" && !g.insisted && len(divided) > 0 && !bytes.Equal(divided, ours) {
		g.insisted = true
		return 0, nil, errChanged
	}
	return joined.GenerationID, assigned, err
}

// lead divides the partitions of every member's topics.
func (c *Consumer) lead(ctx context.Context, joined *joingroup.Response) ([]syncgroup.RequestAssignment, error) {
	var members []*member
	topics := []string{}
	for _, m := range joined.Members {
		wanted, err := decodeSubscription(m.Metadata)
		if err != nil {
			return nil, fmt.Errorf("the subscription of member %s: %w", m.MemberID, err)
		}
		members, topics = append(members, &member{id: m.MemberID, instance: m.GroupInstanceID, topics: wanted}), append(topics, wanted...)
	}
	slices.Sort(topics)
	view, err := c.cluster.Metadata(ctx, c.group.coordinator, slices.Compact(topics), false)
	if err != nil {
		return nil, err
	}
	c.group.sizes = map[string]int{}
	for name, topic := range view {
		c.group.sizes[name] = len(topic.Leaders)
	}
	i := slices.IndexFunc(c.assignors, func(a assignor) bool { return a.protocol == joined.ProtocolName })
	c.assignors[max(i, 0)].assign(members, c.group.sizes)

	assignments := make([]syncgroup.RequestAssignment, len(members))
	for i, m := range members {
		assignments[i] = syncgroup.RequestAssignment{MemberID: m.id, Assignment: encodeAssignment(m.assigned, fingerprint(m.topics, c.group.sizes))}
	}
	return assignments, nil
}

func (c *Consumer) heartbeat(ctx context.Context) error {
	g := &c.group
	request := &heartbeat.Request{GroupID: c.settings.Group, GenerationID: g.generation, MemberID: g.id, GroupInstanceID: c.settings.Client.InstanceID}
	answer, err := broker.Call[*heartbeat.Response](ctx, g.coordinator, request, 0)
	if err != nil {
		return err
	}
	return c.groupError(heartbeatCode(answer))
}

// heartbeatCode finds the error code. kafka-go declares the answer's two fields
// in the wrong order, so the code is the low half of its throttle time.
func heartbeatCode(answer *heartbeat.Response) int16 { return int16(answer.ThrottleTimeMs) }

// leave lets the others take over at once. A member with a lasting name is
// expected back.
func (c *Consumer) leave(ctx context.Context) {
	if g := &c.group; g.id != "" && g.located && c.settings.Client.InstanceID == "" {
		// If this fails, the session times out.
		_, _ = broker.Call[*leavegroup.Response](ctx, g.coordinator, &leavegroup.Request{GroupID: c.settings.Group, MemberID: g.id}, 0)
	}
}
