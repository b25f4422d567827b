package agent

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// replayCheck is how often an agent looks for set-aside events to put back.
const replayCheck = 2 * time.Second

// replay is the source that puts set-aside events back, once a command has asked
// for that: a sink's in its channel, and a source's through its interceptors. A
// file goes when its events are safe, or a stop has saved them.
type replay struct {
	*storage
	through  *Source // whose way to the channels it uses
	underway []replayed
}

type replayed struct {
	path string
	mark source.Mark
}

// addReplays adds a replay for each component that can set events aside.
func (a *Agent) addReplays() {
	add := func(st *storage) (*replay, *Source) {
		// Its own environment keeps the replay out of the component's counters.
		env := component.NewEnv(st.env.Kind, st.env.Name, a.options.Log, a.options.Properties)
		r := &replay{storage: st}
		return r, a.addSource(env, r)
	}
	addFor := func(st *storage, c *Channel) {
		r, own := add(st)
		r.through = own
		own.SendAll(own.Route(c))
	}
	for _, s := range a.sources {
		rejecter, rejects := s.impl.(component.Rejecter)
		if rejects {
			rejecter.UseSetAside(s.storage.setAsideAll)
		}
		if (rejects || s.choose != nil || len(s.stages.all) > 0) && !a.options.NoSources {
			r, _ := add(s.storage)
			r.through = s
		}
	}
	for _, c := range a.channels {
		if rejecter, ok := c.queue.(component.Rejecter); ok {
			c.storage.countSetAside()
			rejecter.UseSetAside(c.storage.setAsideAll)
			addFor(c.storage, c)
		}
	}
	for _, s := range a.sinks {
		addFor(s.storage, s.channel)
	}
}

func (r *replay) Open(*component.Env, source.Output) error { return nil }

func (r *replay) Run(ctx context.Context) error {
	for {
		removeErr := r.removeSafe()
		err := errors.Join(removeErr, r.check(ctx))
		if err != nil && ctx.Err() == nil {
			r.env.Warn("cannot replay set-aside events", component.Err(err))
		}
		if !component.Sleep(ctx, r.agent.clock.Until(replayCheck)) {
			return nil
		}
	}
}

func (r *replay) check(ctx context.Context) error {
	dir, err := r.dir(false)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	store := r.asideStoreIn(dir)
	paths, unread := store.Replays()
	for _, path := range paths {
		if ctx.Err() != nil {
			break
		}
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
		// A file is put whole, since the part of one would come twice.
		receipt, err := output{r.through}.Put(context.WithoutCancel(ctx), b)
		if err != nil {
			return err
		}
		r.underway = append(r.underway, replayed{path, receipt.Mark})
		r.env.Log.Info("replaying set-aside events", "events", len(entries))
	}
	return unread
}

func (r *replay) Close() error { return r.removeSafe() }

// removeSafe removes the files whose events have another home.
func (r *replay) removeSafe() error {
	if len(r.underway) == 0 {
		return nil // Asking what is safe would cause a sync.
	}
	safe := max(output{r.through}.Safe(), r.through.savedUpTo)
	for len(r.underway) > 0 && r.underway[0].mark <= safe {
		if err := os.Remove(r.underway[0].path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		r.underway = r.underway[1:]
	}
	return nil
}
