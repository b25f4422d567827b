package producer

// An idempotent producer has an id, and numbers each partition's records, so that a broker knows
// a batch that it has had before. A batch is in doubt once it has been sent with no clear answer.
// Two rules follow:
//
//   - A batch in doubt is sent again with the same id and number, or it may be written twice.
//   - No other batch ever gets that id and number, or it may be acknowledged and not written.
//
// The second rule is the one that protects against loss. Whenever a number may be in use
// and we no longer know which batch has it, the producer gets a new id.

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

// Brokers that do not allow idempotence are asked again after askForIdentityEvery.
const askForIdentityEvery = 10 * time.Minute

// wantsIdempotence reports whether the settings ask for it, or allow it.
func (p *Producer) wantsIdempotence() bool {
	if p.settings.Idempotent != nil {
		return *p.settings.Idempotent
	}
	return p.acks == acksAll
}

// requiresIdempotence reports whether the file asks for it, so that doing without is not an option.
func (p *Producer) requiresIdempotence() bool {
	return p.settings.Idempotent != nil && *p.settings.Idempotent
}

// obtainIdentity gets the producer an id, if it should have one and has none.
func (p *Producer) obtainIdentity(ctx context.Context) error {
	if !p.wantsIdempotence() || p.identity != nil {
		return nil
	}
	if time.Since(p.identityRefusedAt) < askForIdentityEvery {
		return nil
	}
	err := p.cluster.WithAnyBroker(ctx, func(conn *broker.Conn) error {
		request := &initproducerid.Request{TransactionTimeoutMs: math.MaxInt32}
		answer, err := broker.Call[*initproducerid.Response](ctx, conn, request, 0)
		if err != nil {
			return err
		}
		if answer.ErrorCode != 0 {
			return fmt.Errorf("no producer id for enable.idempotence: %w", broker.Error(answer.ErrorCode))
		}
		p.identity = &records.Origin{Producer: answer.ProducerID, Epoch: answer.ProducerEpoch}
		return nil
	})
	if deniesIdentity(err) && !p.requiresIdempotence() {
		p.doWithoutIdentity(err)
		return nil
	}
	return err
}

// deniesIdentity tells a cluster that will give no id from one that is out of reach.
func deniesIdentity(err error) bool {
	if errors.Is(err, broker.ErrUnsupported) {
		return true
	}
	code := broker.CodeOf(err)
	return code != broker.NoCode && code != broker.SASLAuthenticationFailed && !isStartingUp(code)
}

// isStartingUp reports whether a broker will soon be able to give an id.
func isStartingUp(code broker.Error) bool {
	switch code {
	case broker.CoordinatorLoading, broker.CoordinatorNotAvailable, broker.NotCoordinator, broker.RequestTimedOut:
		return true
	}
	return false
}

func (p *Producer) doWithoutIdentity(reason error) {
	if p.identityRefusedAt.IsZero() {
		p.env.Log.Info("the brokers do not allow idempotence, so a request whose answer is lost repeats its events", component.Err(reason))
	}
	p.identity = nil
	p.identityRefusedAt = time.Now()
}

// chooseOrigin sets the id and the number under which a partition's first batch is about to be sent.
func (p *Producer) chooseOrigin(part *partition) {
	if part.inDoubt {
		return // It must go as it went before.
	}
	if p.identity == nil {
		part.origin = records.Anonymous
	} else if p.identity.Producer != part.origin.Producer {
		part.origin = *p.identity // Under a new id, numbers start at 0.
	}
}

// advanceSequence follows a batch of some records that the broker has taken.
func (part *partition) advanceSequence(count int) {
	part.inDoubt = false
	if part.origin != records.Anonymous {
		// After the highest number comes 0.
		part.origin.Sequence = (part.origin.Sequence + int32(count)) & math.MaxInt32
	}
}

// noteDoubt says that the broker may have the first batch. That matters only if it would know it again.
func (part *partition) noteDoubt() { part.inDoubt = part.origin != records.Anonymous }

// rulesOutAppend reports whether a broker gives this error only before it writes a batch.
func rulesOutAppend(err error) bool {
	switch broker.CodeOf(err) {
	case broker.NotEnoughReplicas, broker.TopicAuthorizationFailed, broker.ClusterAuthorizationFailed,
		broker.MessageTooLarge, broker.RecordListTooLarge, broker.InvalidRecord, broker.CorruptMessage, broker.InvalidTimestamp:
		return true
	}
	return false
}

// reviewIdentity acts on a partition's error if that concerns the producer's id.
func (p *Producer) reviewIdentity(part *partition, code broker.Error) {
	if part.origin == records.Anonymous {
		return
	}
	switch code {
	case broker.OutOfOrderSequenceNumber, broker.UnknownProducerID, broker.InvalidProducerEpoch:
		p.abandonSequence(part)
	case broker.ClusterAuthorizationFailed, broker.UnsupportedForMessageFormat:
		if !p.requiresIdempotence() {
			part.inDoubt = false
			p.doWithoutIdentity(code)
		}
	}
}

// abandonSequence sees to it that the partition's next batch goes under a new id.
func (p *Producer) abandonSequence(part *partition) {
	part.inDoubt = false
	usesPresentID := p.identity != nil && p.identity.Producer == part.origin.Producer
	if usesPresentID {
		p.identity = nil
	}
}

// noteForgottenSequences follows the forgetting of a partition. If it came back, its numbers
// would start at 0 again, and the brokers remember those.
func (p *Producer) noteForgottenSequences() { p.identity = nil }

// InDoubt follows a Send that has failed. It reports whether a broker may have some of what is
// queued, so that another Send is worth waiting for: it repeats nothing, and Discard might.
func (p *Producer) InDoubt() bool {
	return slices.ContainsFunc(p.active, func(part *partition) bool {
		mayBeSettled := part.exists() && !IsTopicError(part.err)
		return part.inDoubt && mayBeSettled && !p.shouldGoRound(part)
	})
}
