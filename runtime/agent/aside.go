package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/aside"
	"github.com/flumec/flumec/runtime/internal/disk"
	"github.com/flumec/flumec/runtime/source"
)

// replayCheck is how often an agent looks for set-aside events to put back.
const replayCheck = 2 * time.Second

func (k *keeper) storeIn(stateDir string) *aside.Store {
	_, cipher := k.house()
	return &aside.Store{FS: disk.OS{}, Dir: filepath.Join(stateDir, "set-aside"), Cipher: cipher, Limit: k.agent.options.SetAsideLimit}
}

// putAside stores events that can never be delivered.
func (k *keeper) putAside(entries []aside.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	reason := entries[0].Reason
	if k.store == nil {
		dir, err := k.dir(true)
		if err != nil {
			return fmt.Errorf("cannot set aside an event (%s): %w", reason, err)
		}
		k.store = k.storeIn(dir)
	}
	switch err := k.store.Add(entries); {
	case errors.Is(err, aside.ErrFull):
		return fmt.Errorf("%w, so undeliverable events (%s) wait; mend the cause and run"+
			" `flumec channel replay FILE`, or export and discard with `flumec channel rejected --discard FILE > saved.jsonl`", err, reason)
	case err != nil:
		return fmt.Errorf("cannot set aside an event (%s): %w", reason, err)
	}
	k.setAside.Add(int64(len(entries)))
	k.env.Warn("set aside events that can never be delivered; see `flumec channel rejected`",
		slog.Int("events", len(entries)), slog.String("reason", reason), slog.String("dir", k.store.Dir))
	return nil
}

// setAsideAll is a component.SetAside.
func (k *keeper) setAsideAll(reason error, events []event.Event) error {
	entries := make([]aside.Entry, len(events))
	for i, e := range events {
		entries[i] = aside.Entry{Event: e, Reason: reason.Error()}
	}
	return k.putAside(entries)
}

// replay is the source that puts set-aside events back, once a command has asked
// for that: a sink's in its channel, and a source's through its interceptors. A
// file goes when its events are safe.
type replay struct {
	*keeper
	out      source.Output
	underway []replayed
}

type replayed struct {
	path string
	mark source.Mark
}

// addReplays adds a replay for each component that can set events aside.
func (a *Agent) addReplays() {
	add := func(k *keeper, out source.Output) *Source {
		// Its own environment keeps the replay out of the component's counters.
		env := component.NewEnv(k.env.Kind, k.env.Name, a.options.Log, a.options.Properties)
		return a.addSource(env, &replay{keeper: k, out: out})
	}
	for _, s := range a.sources {
		rejecter, rejects := s.impl.(component.Rejecter)
		if rejects {
			rejecter.UseSetAside(s.keeper.setAsideAll)
		}
		if rejects || s.choose != nil {
			add(s.keeper, output{s})
		}
	}
	for _, c := range a.channels {
		if rejecter, ok := c.queue.(component.Rejecter); ok {
			k := a.newKeeper(c.env)
			rejecter.UseSetAside(k.setAsideAll)
			src := add(k, nil)
			src.SendAll(src.Route(c))
		}
	}
	for _, s := range a.sinks {
		src := add(s.keeper, nil)
		src.SendAll(src.Route(s.channel))
	}
}

func (r *replay) Open(_ *component.Env, out source.Output) error {
	if r.out == nil {
		r.out = out
	}
	return nil
}

func (r *replay) Run(ctx context.Context) error {
	for {
		if err := errors.Join(r.Close(), r.check(ctx)); err != nil && ctx.Err() == nil {
			r.env.Warn("cannot replay set-aside events", component.Err(err))
		}
		if !component.Sleep(ctx, replayCheck) {
			return nil
		}
	}
}

func (r *replay) check(ctx context.Context) error {
	dir, err := r.dir(false)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	store := r.storeIn(dir)
	paths, unread := store.Replays()
	for _, path := range paths {
		if slices.ContainsFunc(r.underway, func(u replayed) bool { return u.path == path }) {
			continue
		}
		entries, err := store.Read(path)
		if err != nil {
			unread = err
			continue
		}
		b := event.Of()
		for _, e := range entries {
			b.Events = append(b.Events, e.Event)
		}
		receipt, err := r.out.Put(ctx, b)
		if err != nil {
			return err
		}
		r.underway = append(r.underway, replayed{path, receipt.Mark})
		r.env.Log.Info("replaying set-aside events", "events", len(entries))
	}
	return unread
}

// Close removes the files whose events have become safe.
func (r *replay) Close() error {
	for len(r.underway) > 0 && r.underway[0].mark <= r.out.Safe() {
		if err := (disk.OS{}).Remove(r.underway[0].path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		r.underway = r.underway[1:]
	}
	return nil
}
