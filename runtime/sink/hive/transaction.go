package hive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hive/internal/metastore"
)

// deliver commits the events of every partition that works. It fails if the sink as a whole is down.
func (s *hiveSink) deliver(ctx context.Context, batches []*sink.Batch) error {
	if s.table == nil {
		if err := s.describe(ctx); err != nil {
			return err
		}
	}
	partitions, err := s.partitioner.sort(batches, s.table.keys)
	if err == nil {
		partitions, err = s.admit(ctx, partitions)
	}
	for err == nil && len(partitions) > 0 {
		var troubles map[*partition]error
		if troubles, err = s.transact(ctx, partitions); len(troubles) == 0 || s.config.Partition.IsConstant() {
			break
		}
		// The others try again without those that cannot be written.
		for p, trouble := range troubles {
			p.hold(trouble)
		}
		partitions, err = slices.DeleteFunc(partitions, func(p *partition) bool { return troubles[p] != nil }), nil
	}
	return err
}

// admit makes the partitions that are new, and returns those that exist. The
// name of one that the metastore will not have never gets into a transaction.
func (s *hiveSink) admit(ctx context.Context, partitions []*partition) (admitted []*partition, _ error) {
	for _, p := range partitions {
		var err error
		if !s.known[p.name] {
			err = s.locate(ctx, p)
		}
		switch refusal, refused := errors.AsType[*metastore.Error](err); {
		case err == nil:
			admitted = append(admitted, p)
		case s.config.Partition.IsConstant():
			return nil, err
		case refused && strings.Contains(refusal.Message, "whitelist pattern"):
			p.reject(err)
		case refused || errors.Is(err, metastore.ErrNoPartition):
			p.hold(err)
		default:
			return nil, err
		}
	}
	return admitted, nil
}

func (s *hiveSink) locate(ctx context.Context, p *partition) (err error) {
	if p.name == "" {
		p.location = s.table.described.Location
	} else if p.location, err = s.metastore.Partition(ctx, p.values, s.config.AutoCreatePartitions); err != nil {
		return fmt.Errorf("partition %s: %w", p.name, err)
	}
	return nil
}

// transact writes partitions in one transaction. If that fails only because of
// some partitions' folders, it says which.
func (s *hiveSink) transact(ctx context.Context, partitions []*partition) (troubles map[*partition]error, err error) {
	if err := s.abort(ctx); err != nil {
		return nil, err
	}
	txn, err := s.metastore.Begin(ctx)
	if err != nil {
		return nil, err
	}
	s.unended = txn // Tick aborts it after any failure.
	stopBeating := s.beat(ctx, txn)
	defer stopBeating()

	writeID, err := s.prepare(ctx, txn, partitions)
	if err != nil {
		return nil, err
	}
	if troubles, err = s.writeDeltas(ctx, writeID, partitions); err != nil {
		return troubles, err
	}
	stopBeating()
	if err := s.metastore.Commit(ctx, txn); err != nil {
		return nil, err
	}
	s.unended, s.known = 0, map[string]bool{}
	for _, p := range partitions {
		s.known[p.name] = true
	}
	return nil, nil
}

// prepare takes the lock, and then asks for all that a statement could have changed until then.
func (s *hiveSink) prepare(ctx context.Context, txn metastore.Txn, partitions []*partition) (writeID int64, err error) {
	names, keys := make([]string, len(partitions)), s.table.described.PartitionKeys
	for i, p := range partitions {
		names[i] = p.name
	}
	if err := s.metastore.Lock(ctx, txn, names); err != nil {
		return 0, err
	}
	if err := s.describe(ctx); err != nil {
		return 0, err
	} else if !slices.Equal(keys, s.table.described.PartitionKeys) {
		return 0, errors.New("the table's partition columns have changed")
	}
	for _, p := range partitions {
		if err := s.locate(ctx, p); err != nil {
			return 0, err
		}
	}
	return s.metastore.WriteID(ctx, txn)
}

// beat sends heartbeats for a transaction until stop is called.
func (s *hiveSink) beat(ctx context.Context, txn metastore.Txn) (stop func()) {
	var (
		done  = make(chan struct{})
		heart sync.WaitGroup
	)
	heart.Go(func() {
		for beats := time.Tick(s.config.HeartBeatInterval); ; { // An interval of 0 never ticks.
			select {
			case <-done:
				return
			case <-beats:
			}
			if err := s.metastore.Heartbeat(ctx, txn); err != nil {
				s.env.Warn("a heartbeat failed", component.Err(err))
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		heart.Wait()
	})
}

// abort ends the transaction that failed, whose lock and place would hold up the compactor.
func (s *hiveSink) abort(ctx context.Context) error {
	if s.unended == 0 {
		return nil
	}
	err := s.metastore.Abort(ctx, s.unended)
	if err == nil {
		s.unended = 0
	}
	return err
}
