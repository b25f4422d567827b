package kafka

import (
	"sort"

	"github.com/flumec/flumec/runtime/sink"
)

// transaction is the batches that have been written since the last flush. Their events
// are numbered from 0, and the producer knows them by those ids.
type transaction struct {
	batches []numberedBatch
	// handled is the id of the next event. Each one before it has been given to the
	// producer, held or rejected.
	handled int
}

type numberedBatch struct {
	batch   *sink.Batch
	firstID int
}

func (t *transaction) addBatch(b *sink.Batch) {
	t.batches = append(t.batches, numberedBatch{batch: b, firstID: t.handled})
}

// find returns an event's batch, and its index there.
func (t *transaction) find(id int) (*sink.Batch, int) {
	after := sort.Search(len(t.batches), func(i int) bool { return t.batches[i].firstID > id })
	found := t.batches[after-1]
	return found.batch, id - found.firstID
}

// settleAllBut marks as delivered each event that was given to the producer and has not come back.
func (t *transaction) settleAllBut(unsent []int) {
	isUnsent := make([]bool, t.handled)
	for _, id := range unsent {
		isUnsent[id] = true
	}
	for _, numbered := range t.batches {
		b := numbered.batch
		handled := min(len(b.Events), t.handled-numbered.firstID)
		for i := range handled {
			fate, _ := b.Fate(i)
			if fate == sink.Pending && !isUnsent[numbered.firstID+i] {
				b.Settle(i)
			}
		}
	}
}

func (t *transaction) reset() {
	t.batches = t.batches[:0]
	t.handled = 0
}
