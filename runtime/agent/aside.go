package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/aside"
	"github.com/flumec/flumec/runtime/internal/store/disk"
)

// asideStore is the events that one component has set aside.
type asideStore struct {
	mu      sync.Mutex
	store   *aside.Store  // nil until the first
	count   *atomic.Int64 // nil for a channel that sets none aside
	lost    int
	lossErr error
}

func (s *storage) countSetAside() { s.aside.count = s.env.Counter("EventSetAsideCount") }

func (s *storage) asideStoreIn(stateDir string) *aside.Store {
	_, cipher := s.channelFolder()
	return &aside.Store{FS: disk.OS{}, Dir: filepath.Join(stateDir, aside.Folder), Cipher: cipher, Limit: s.agent.options.SetAsideLimit}
}

// setAside stores events that can never be delivered.
func (s *storage) setAside(entries []aside.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	r := &s.aside
	r.mu.Lock()
	defer r.mu.Unlock()
	reason := entries[0].Reason
	dir, err := s.dir(true)
	if err == nil {
		if r.store == nil {
			r.store = s.asideStoreIn(dir)
		}
		err = r.store.Add(entries)
	}
	switch {
	case errors.Is(err, aside.ErrFull):
		return fmt.Errorf("%w, so undeliverable events (%s) wait; mend the cause and run"+
			" `flumec channel replay FILE`, or export and discard with `flumec channel rejected --discard FILE > saved.jsonl`", err, reason)
	case err != nil:
		return fmt.Errorf("cannot set aside an event (%s): %w", reason, err)
	}
	r.count.Add(int64(len(entries)))
	for i := 0; i < len(entries) && s.taps.dropped.isWatched(); i++ {
		s.taps.dropped.show(entries[i].Event, "set aside: "+entries[i].Reason)
	}
	s.env.Warn("set aside events that can never be delivered; see `flumec channel rejected`",
		slog.Int("events", len(entries)), slog.String("reason", reason), slog.String("dir", r.store.Dir))
	return nil
}

// setAsideOrLose is the last try of a stopping agent, for which the store's limit is lifted.
func (s *storage) setAsideOrLose(entries []aside.Entry) {
	r := &s.aside
	r.mu.Lock()
	if r.store != nil {
		r.store.Limit = math.MaxInt64
	}
	r.mu.Unlock()
	if err := s.setAside(entries); err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.lost += len(entries)
		r.lossErr = err
	}
}

// loss fails if setAsideOrLose has lost events.
func (s *storage) loss() error {
	r := &s.aside
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lost == 0 {
		return nil
	}
	return fmt.Errorf("%d events are lost: %w", r.lost, r.lossErr)
}

// setAsideAll is a component.SetAside.
func (s *storage) setAsideAll(reason error, events []event.Event) error {
	entries := make([]aside.Entry, len(events))
	for i, e := range events {
		entries[i] = aside.Entry{Event: e, Reason: reason.Error()}
	}
	return s.setAside(entries)
}
