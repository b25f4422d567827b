package producer

// An idempotent producer numbers each partition's batches, so that a broker knows one that
// it has had before. A batch is in doubt once it has been sent with no clear answer. It must
// then be sent again with the same number, and no other batch may ever get that number.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol/initproducerid"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

const (
	// Brokers that do not allow idempotence are asked again after refusalAge.
	refusalAge = 10 * time.Minute
	// maxOffline is how long events with no key wait for a partition that may have them.
	maxOffline = 10 * time.Second
)

// wantsIdempotence reports whether the settings ask for it, or allow it.
func (p *Producer) wantsIdempotence() bool {
	if p.settings.Idempotent != nil {
		return *p.settings.Idempotent
	}
	return p.acks == allReplicas
}

func (p *Producer) demandsIdempotence() bool {
	return p.settings.Idempotent != nil && *p.settings.Idempotent
}

// identify gets the producer an id, if it should have one.
func (p *Producer) identify(ctx context.Context) error {
	if !p.wantsIdempotence() || p.identity != nil || time.Since(p.refusedAt) < refusalAge {
		return nil
	}
	err := p.cluster.Any(ctx, func(conn *broker.Conn) error {
		answer, err := broker.Call[*initproducerid.Response](ctx, conn, &initproducerid.Request{TransactionTimeoutMs: math.MaxInt32}, 0)
		if err != nil {
			return err
		} else if answer.ErrorCode != 0 {
			return fmt.Errorf("no producer id for enable.idempotence: %w", broker.Error(answer.ErrorCode))
		}
		p.identity = &records.Origin{Producer: answer.ProducerID, Epoch: answer.ProducerEpoch}
		return nil
	})
	code, answered := errors.AsType[broker.Error](err)
	refused := answered && !isStartingUp(code) && code != broker.SASLAuthenticationFailed || errors.Is(err, broker.ErrUnspoken)
	if refused && !p.demandsIdempotence() {
		p.doWithoutIdentity(err)
		return nil
	}
	return err
}

// isStartingUp reports whether a broker will soon be able to give an id.
func isStartingUp(code broker.Error) bool {
	return code == broker.CoordinatorLoading || code == broker.CoordinatorNotAvailable || code == broker.NotCoordinator ||
		code == broker.RequestTimedOut
}

func (p *Producer) doWithoutIdentity(reason error) {
	if p.refusedAt.IsZero() {
		p.env.Log.Info("the brokers do not allow idempotence, so a request whose answer is lost repeats its events", component.Err(reason))
	}
	p.identity = nil
	p.refusedAt = time.Now()
}

// reviewIdentity acts on a partition's error that concerns the producer's id.
func (p *Producer) reviewIdentity(part *partition, code broker.Error) {
	if part.origin == records.Anonymous {
		return
	}
	switch code {
	case broker.OutOfOrderSequenceNumber, broker.UnknownProducerID, broker.InvalidProducerEpoch:
		p.abandonSequence(part)
	case broker.ClusterAuthorizationFailed, broker.UnsupportedForMessageFormat:
		if !p.demandsIdempotence() {
			part.inDoubt = false
			p.doWithoutIdentity(code)
		}
	}
}

// abandonSequence sees to it that the partition's next batch goes under a new id.
func (p *Producer) abandonSequence(part *partition) {
	part.inDoubt = false
	if p.identity != nil && p.identity.Producer == part.origin.Producer {
		p.identity = nil
	}
}

// adoptIdentity has a partition use the present id, unless its first batch needs the old one.
func (p *Producer) adoptIdentity(part *partition) {
	switch {
	case part.inDoubt:
	case p.identity == nil:
		part.origin = records.Anonymous
	case p.identity.Producer != part.origin.Producer:
		part.origin = *p.identity
	}
}

// rulesOutAppend reports whether a broker gives this error only before it writes a batch.
func rulesOutAppend(err error) bool {
	code, _ := errors.AsType[broker.Error](err)
	return slices.Contains([]broker.Error{
		broker.NotEnoughReplicas, broker.TopicAuthorizationFailed, broker.ClusterAuthorizationFailed, broker.MessageTooLarge,
		broker.RecordListTooLarge, broker.InvalidRecord, broker.CorruptMessage, broker.InvalidTimestamp,
	}, code)
}

// InDoubt follows a Send that has failed. It reports whether a broker may have some of what is
// queued, so that another Send is worth waiting for: it repeats nothing, and Discard might.
func (p *Producer) InDoubt() bool {
	return slices.ContainsFunc(p.active, func(part *partition) bool {
		return part.inDoubt && !OfTopic(part.err) && part.exists() && !p.shouldGoRound(part)
	})
}

// shouldGoRound reports whether a partition has been offline for so long that its events,
// which another could take, had better be repeated than hold up all the rest.
func (p *Producer) shouldGoRound(part *partition) bool {
	if part.offlineSince.IsZero() || time.Since(part.offlineSince) < min(maxOffline, p.settings.Connection.RequestTimeout) {
		return false
	}
	if slices.ContainsFunc(part.batches, func(b *batch) bool { return b.pinned }) {
		return false
	}
	return slices.ContainsFunc(part.topic.partitions, func(other *partition) bool {
		return other.leader != "" && other.leader != part.leader && other.err == nil
	})
}
