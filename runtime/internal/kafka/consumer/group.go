package consumer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go/protocol/findcoordinator"
	"github.com/segmentio/kafka-go/protocol/heartbeat"
	"github.com/segmentio/kafka-go/protocol/joingroup"
	"github.com/segmentio/kafka-go/protocol/leavegroup"
	"github.com/segmentio/kafka-go/protocol/syncgroup"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// noGeneration means that our partitions may be another member's, so nothing may be committed.
const noGeneration = 0

// membership is our place in the group. One goroutine at a time uses it.
type membership struct {
	coordinator      *broker.Conn
	coordinatorKnown bool // Nothing suggests that it has moved.
	memberID         string
	generation       int32 // in which we got our partitions
	forcedRebalance  bool  // We have asked for one because our share was out of date.

	subscribed []string // at the last join
	// topicSizes has the number of partitions that those had. For the group's leader,
	// it has every member's topics.
	topicSizes map[string]int
}

// noteFailure forgets what an error has put in doubt.
func (m *membership) noteFailure(err error) {
	switch broker.CodeOf(err) {
	case broker.UnknownMemberID, broker.FencedInstanceID:
		m.memberID = ""
		m.generation = noGeneration
	case broker.IllegalGeneration:
		m.generation = noGeneration
	default:
		m.coordinatorKnown = false
	}
}

// isRoutine reports whether an error is one that a healthy group has now and then: the
// coordinator is moving or starting, or the group has gone on without us.
func isRoutine(err error) bool {
	switch broker.CodeOf(err) {
	case broker.CoordinatorLoading, broker.CoordinatorNotAvailable, broker.NotCoordinator,
		broker.IllegalGeneration, broker.UnknownMemberID:
		return true
	}
	return false
}

// isOutdatedBy reports whether our subscription, or the division of partitions, no longer fits the topics.
func (m *membership) isOutdatedBy(metadata topicMetadata) bool {
	for name, size := range m.topicSizes {
		topic := metadata.topics[name]
		sizeKnown := !errors.Is(topic.Err, broker.LeaderNotAvailable)
		if sizeKnown && len(topic.Leaders) != size {
			return true
		}
	}
	return !slices.Equal(metadata.subscribed, m.subscribed)
}

// groupError returns the error for a code from the coordinator, which is nil for 0.
func (c *Consumer) groupError(code int16) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("group %s: %w", c.settings.Group, broker.Error(code))
}

// findCoordinator does nothing if the coordinator is known.
func (c *Consumer) findCoordinator(ctx context.Context) error {
	if c.group.coordinatorKnown {
		return nil
	}
	return c.cluster.WithAnyBroker(ctx, func(conn *broker.Conn) error {
		request := &findcoordinator.Request{Key: c.settings.Group}
		answer, err := broker.Call[*findcoordinator.Response](ctx, conn, request, 0)
		if err != nil {
			return err
		}
		if answer.ErrorCode != 0 {
			return c.groupError(answer.ErrorCode)
		}
		c.group.coordinator.Close()
		c.group.coordinator = c.cluster.Conn(broker.Address(answer.Host, answer.Port))
		c.group.coordinatorKnown = true
		return nil
	})
}

// join takes part in a rebalance, and returns the generation and our partitions.
func (c *Consumer) join(ctx context.Context, metadata topicMetadata) (generation int32, assigned []TopicPartition, err error) {
	sizes := metadata.subscribedSizes()
	ourView := fingerprint(metadata.subscribed, sizes)
	// A follower can start a rebalance only by joining with a subscription that differs.
	userData := strconv.AppendBool(slices.Clone(ourView), c.group.forcedRebalance)
	joined, err := c.joinGroup(ctx, encodeSubscription(metadata.subscribed, userData))
	if err != nil {
		return noGeneration, nil, err
	}
	c.group.memberID = joined.MemberID
	c.group.generation = noGeneration
	c.group.subscribed = metadata.subscribed
	c.group.topicSizes = sizes

	assignment, err := c.syncGroup(ctx, joined)
	if err != nil {
		return noGeneration, nil, err
	}
	assigned, leadersView, err := decodeAssignment(assignment)
	if err != nil {
		return noGeneration, nil, err
	}
	// A static member gets its old share back, though the topics may have changed while
	// it was away. It objects only once, since views may differ for good.
	shareIsOutdated := len(leadersView) > 0 && !bytes.Equal(leadersView, ourView)
	if c.isStaticMember() && shareIsOutdated && !c.group.forcedRebalance {
		c.group.forcedRebalance = true
		return noGeneration, nil, errTopicsChanged
	}
	return joined.GenerationID, assigned, nil
}

// isStaticMember reports whether group.instance.id gives us a name that outlasts a restart.
func (c *Consumer) isStaticMember() bool { return c.settings.Client.InstanceID != "" }

// joinGroup is the first half of a rebalance. It is answered once every member has joined.
func (c *Consumer) joinGroup(ctx context.Context, subscription []byte) (*joingroup.Response, error) {
	settings := &c.settings.Client
	request := &joingroup.Request{
		GroupID:            c.settings.Group,
		MemberID:           c.group.memberID,
		GroupInstanceID:    settings.InstanceID,
		ProtocolType:       "consumer",
		SessionTimeoutMS:   broker.Millis(settings.SessionTimeout),
		RebalanceTimeoutMS: broker.Millis(settings.RebalanceTimeout),
	}
	for _, a := range c.assignors {
		request.Protocols = append(request.Protocols, joingroup.RequestProtocol{Name: a.protocol, Metadata: subscription})
	}
	answer, err := broker.Call[*joingroup.Response](ctx, c.group.coordinator, request, settings.RebalanceTimeout)
	if err == nil && broker.Error(answer.ErrorCode) == broker.MemberIDRequired {
		// A new member is given an id, and must ask again with it.
		c.group.memberID = answer.MemberID
		request.MemberID = answer.MemberID
		answer, err = broker.Call[*joingroup.Response](ctx, c.group.coordinator, request, settings.RebalanceTimeout)
	}
	if err != nil {
		return nil, err
	}
	return answer, c.groupError(answer.ErrorCode)
}

// syncGroup is the second half, in which the leader sends each member's assignment. It returns ours.
func (c *Consumer) syncGroup(ctx context.Context, joined *joingroup.Response) ([]byte, error) {
	request := &syncgroup.Request{
		GroupID:         c.settings.Group,
		GenerationID:    joined.GenerationID,
		MemberID:        c.group.memberID,
		GroupInstanceID: c.settings.Client.InstanceID,
	}
	if joined.LeaderID == c.group.memberID {
		assignments, err := c.assignAsLeader(ctx, joined)
		if err != nil {
			return nil, err
		}
		request.Assignments = assignments
	}
	answer, err := broker.Call[*syncgroup.Response](ctx, c.group.coordinator, request, c.settings.Client.RebalanceTimeout)
	if err != nil {
		return nil, err
	}
	return answer.Assignments, c.groupError(answer.ErrorCode)
}

// assignAsLeader divides the partitions of every member's topics.
func (c *Consumer) assignAsLeader(ctx context.Context, joined *joingroup.Response) ([]syncgroup.RequestAssignment, error) {
	var members []*member
	names := []string{} // Nil would ask for all topics.
	for _, m := range joined.Members {
		subscribed, err := decodeSubscription(m.Metadata)
		if err != nil {
			return nil, fmt.Errorf("the subscription of member %s: %w", m.MemberID, err)
		}
		members = append(members, &member{id: m.MemberID, instanceID: m.GroupInstanceID, topics: subscribed})
		names = append(names, subscribed...)
	}
	slices.Sort(names)
	topics, err := c.cluster.Metadata(ctx, c.group.coordinator, slices.Compact(names), false)
	if err != nil {
		return nil, err
	}
	sizes := map[string]int{}
	for name, topic := range topics {
		sizes[name] = len(topic.Leaders)
	}
	c.group.topicSizes = sizes

	c.assignorFor(joined.ProtocolName).assign(members, sizes)
	var assignments []syncgroup.RequestAssignment
	for _, m := range members {
		assignment := encodeAssignment(m.assigned, fingerprint(m.topics, sizes))
		assignments = append(assignments, syncgroup.RequestAssignment{MemberID: m.id, Assignment: assignment})
	}
	return assignments, nil
}

// assignorFor returns the assignor that the coordinator has chosen from those that we offered.
func (c *Consumer) assignorFor(protocol string) assignor {
	for _, a := range c.assignors {
		if a.protocol == protocol {
			return a
		}
	}
	return c.assignors[0]
}

func (c *Consumer) heartbeatInterval() time.Duration {
	return min(c.settings.Client.Heartbeat, c.settings.Client.SessionTimeout/3)
}

func (c *Consumer) heartbeat(ctx context.Context) error {
	request := &heartbeat.Request{
		GroupID:         c.settings.Group,
		GenerationID:    c.group.generation,
		MemberID:        c.group.memberID,
		GroupInstanceID: c.settings.Client.InstanceID,
	}
	answer, err := broker.Call[*heartbeat.Response](ctx, c.group.coordinator, request, 0)
	if err != nil {
		return err
	}
	return c.groupError(heartbeatCode(answer))
}

// heartbeatCode finds the error code. kafka-go declares the answer's two fields
// in the wrong order, so the code is the low half of its throttle time.
func heartbeatCode(answer *heartbeat.Response) int16 { return int16(answer.ThrottleTimeMs) }

// leave lets the others take over at once. A static member is expected back, so it stays.
func (c *Consumer) leave(ctx context.Context) {
	if c.group.memberID == "" || !c.group.coordinatorKnown || c.isStaticMember() {
		return
	}
	request := &leavegroup.Request{GroupID: c.settings.Group, MemberID: c.group.memberID}
	// If this fails, the session times out.
	_, _ = broker.Call[*leavegroup.Response](ctx, c.group.coordinator, request, 0)
}
