package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/saved"
)

// findings is what the commands stats, dump and verify learn of a channel.
type findings struct {
	events int
	bytes  int64
	oldest time.Time
	damage []error
}

func (f *findings) add(more findings) {
	f.events += more.events
	f.bytes += more.bytes
	f.oldest = earlier(f.oldest, more.oldest)
	f.damage = append(f.damage, more.damage...)
}

func (c *channelCommand) onChannels(a *Agent) (err error) {
	found := false
	for _, ch := range a.channels {
		if !c.wants(ch.env) {
			continue
		}
		found = true
		if failure := c.onChannel(ch); failure != nil {
			err = errors.Join(err, fmt.Errorf("channel %s: %w", ch.env.Name, failure))
		}
	}
	if !found {
		return c.errNoSuchName(a)
	}
	return err
}

// onChannel covers a channel's own folders, and then the events that a stop has saved.
func (c *channelCommand) onChannel(ch *Channel) error {
	var total findings
	if ch.onDisk != nil {
		found, err := c.inspect(ch)
		if err != nil {
			return errors.Join(append(found.damage, err)...)
		}
		total.add(found)
	}
	for _, dir := range c.dirs[ch.storage] {
		store := ch.storage.savedStoreIn(dir)
		var (
			found findings
			err   error
		)
		if c.verb == "stats" {
			found, err = measureSaved(store)
		} else {
			found, err = c.readSaved(ch.env, store, c.verb == "dump")
		}
		if err != nil {
			return err
		}
		total.add(found)
	}

	switch c.verb {
	case "stats":
		age := time.Duration(0)
		if !total.oldest.IsZero() {
			age = time.Since(total.oldest).Round(time.Second)
		}
		fmt.Fprintf(c.out, "channel %s: %d events, %d bytes, oldest %v\n", ch.env.Name, total.events, total.bytes, age)
	case "verify":
		fmt.Fprintf(c.out, "channel %s: %d events are intact, and %d places are damaged\n", ch.env.Name, total.events, len(total.damage))
	}
	return errors.Join(total.damage...)
}

func (c *channelCommand) inspect(ch *Channel) (f findings, err error) {
	contents, err := ch.onDisk.Inspect(ch.env, func(damage error) { f.damage = append(f.damage, damage) })
	if err != nil {
		return f, err
	}
	if c.verb == "stats" {
		f.bytes, f.oldest, err = contents.Measure()
		f.events = contents.Len()
	} else {
		f.events, err = c.readAll(ch, contents)
	}
	return f, errors.Join(err, contents.Close())
}

func (c *channelCommand) readAll(ch *Channel, contents channel.Contents) (n int, err error) {
	total, lastSaid := contents.Len(), time.Now()
	for {
		events, putAt, err := contents.Next()
		if len(events) == 0 {
			return n, err
		}
		for i := 0; c.verb == "dump" && i < len(events); i++ {
			if err := c.writeEvent(ch.env, putAt, "", &events[i]); err != nil {
				return n, err
			}
		}
		n += len(events)
		if time.Since(lastSaid) > 2*time.Second {
			lastSaid = time.Now()
			ch.env.Log.Info("reading", "events", n, "of", total)
		}
	}
}

func measureSaved(store saved.Store) (f findings, err error) {
	files, err := store.Files()
	for _, file := range files {
		// A running agent may have just delivered it.
		if info, gone := os.Stat(file.Path); gone == nil {
			f.add(findings{events: file.Events, bytes: info.Size(), oldest: file.Time})
		}
	}
	return f, err
}

// readSaved reads saved events, and writes them out if told to.
func (c *channelCommand) readSaved(env *component.Env, store saved.Store, write bool) (f findings, err error) {
	files, err := store.Files()
	if err != nil {
		return f, err
	}
	for _, file := range files {
		b, err := store.Read(file)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue // A running agent has just delivered it.
		case errors.Is(err, saved.ErrDamaged):
			f.damage = append(f.damage, err)
		case err != nil:
			return f, err
		}
		f.events += len(b.Events)
		for i := 0; write && i < len(b.Events); i++ {
			if err := c.writeEvent(env, file.Time, "", &b.Events[i]); err != nil {
				return f, err
			}
		}
	}
	return f, c.out.Flush()
}
