package journal

import "github.com/flumec/flumec/runtime/channel"

// Take implements channel.Channel. If no event is ready, it reads some from the disk.
func (j *Journal) Take(limit int) (channel.Lease, bool) {
	for {
		j.mu.Lock()
		lease, found := j.ready.Take(limit)
		j.readyBytes -= lease.Bytes
		moreOnDisk := j.next.position < j.stored
		j.mu.Unlock()
		if found || !moreOnDisk {
			return lease, found
		}

		advanced := j.reader.tryRead()
		if !advanced {
			return channel.Lease{}, false
		}
	}
}

// Head returns a position below which there is nothing to take.
func (j *Journal) Head() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if head, found := j.ready.Head(); found {
		return head
	}
	return j.next.position
}

// Commit implements channel.Channel. It writes the checkpoint, so that a killed
// process does not repeat these events. The writer syncs that a moment later.
func (j *Journal) Commit(leases []channel.Lease) {
	j.commit(func() { j.markDelivered(leases) })
}

// commit makes a change under j.mu, and writes the checkpoint. It has that locked throughout,
// so that whoever sees the change and then calls SyncCommits finds it in the file.
func (j *Journal) commit(change func()) {
	j.checkpoint.mu.Lock()
	j.mu.Lock()
	change()
	j.mu.Unlock()
	if err := j.writeSlot(); err != nil {
		j.checkpointFailed(err)
	}
	j.checkpoint.mu.Unlock()
	j.writer.wake()
}

// markDelivered needs j.mu.
func (j *Journal) markDelivered(leases []channel.Lease) {
	for _, l := range leases {
		j.delivered.Add(l.Seq, l.End())
		j.finished.Add(l.Seq, l.End())
		j.length -= len(l.Events)
		l.Owner.Release()
	}
}

// Rollback implements channel.Channel. The disk knows nothing of takes, so it needs no change.
func (j *Journal) Rollback(leases []channel.Lease) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ready.Return(leases)
	for _, l := range leases {
		j.readyBytes += l.Bytes
	}
}

// pushReady offers events to Take, and takes over the lease. The caller holds j.mu.
func (j *Journal) pushReady(l channel.Lease) {
	j.ready.Push(l)
	j.readyBytes += l.Bytes
}
