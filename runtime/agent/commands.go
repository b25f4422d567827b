package agent

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/aside"
)

const channelHelp = `
These look at the agent's stored state, also while it runs:

  channel stats                 events, bytes and the oldest age of each file channel
  channel dump                  their events, as JSON lines
  channel verify                read them all, and fail if any is damaged
  channel rejected [--discard]  set-aside events with their reasons, as JSON lines
  channel replay                have the agent try the set-aside events again

--only NAME limits a command to one channel, source or sink.
`

// channelCommand is one of the commands on an agent's stored state.
type channelCommand struct {
	verb    string
	only    string
	discard bool
	out     *bufio.Writer
}

// parseChannelCommand reads what follows the word "channel", with the agent's own flags.
func parseChannelCommand(flags *flag.FlagSet) (*channelCommand, error) {
	c := &channelCommand{verb: flags.Arg(1)}
	switch c.verb {
	case "-h", "--help", "help":
		return nil, flag.ErrHelp
	case "rejected":
		flags.BoolVar(&c.discard, "discard", false, "delete the events once they are written")
	case "stats", "dump", "verify", "replay":
	default:
		return nil, errors.New("channel takes one of stats, dump, verify, rejected and replay")
	}
	flags.StringVar(&c.only, "only", "", "the `name` of the one component to look at")
	return c, flags.Parse(flags.Args()[2:])
}

func (c *channelCommand) run(a *Agent, out io.Writer) (err error) {
	// Only a channel's own late values matter here, and a shell may lack the others.
	for _, ch := range a.channels {
		if err := a.values.ErrUnder(a.info.Name + ".channels." + ch.env.Name + "."); err != nil {
			return err
		}
	}
	if err := errors.Join(a.errs...); err != nil {
		return err
	}
	c.out = bufio.NewWriterSize(out, 64<<10)
	defer func() { err = errors.Join(err, c.out.Flush()) }()

	channels := slices.DeleteFunc(slices.Clone(a.channels), func(ch *Channel) bool { return ch.housed == nil || c.only != "" && ch.env.Name != c.only })
	keepers := slices.DeleteFunc(a.keepers(), func(k *keeper) bool { return c.only != "" && k.env.Name != c.only })
	switch ofChannels := c.verb != "rejected" && c.verb != "replay"; {
	case c.only != "" && (ofChannels && len(channels) == 0 || !ofChannels && len(keepers) == 0):
		return fmt.Errorf("agent %s has nothing called %q that %s applies to", a.info.Name, c.only, c.verb)
	case ofChannels && len(channels) == 0:
		return fmt.Errorf("agent %s has no file channel", a.info.Name)
	case ofChannels:
		for _, ch := range channels {
			if failure := c.onChannel(ch); failure != nil {
				err = errors.Join(err, fmt.Errorf("channel %s: %w", ch.env.Name, failure))
			}
		}
		return err
	}
	total := 0
	for _, k := range keepers {
		n, failure := c.onSetAside(k)
		total, err = total+n, errors.Join(err, failure)
	}
	if c.verb == "replay" {
		fmt.Fprintf(c.out, "%d events will be tried again: within seconds if the agent is running, or else when it starts\n", total)
	}
	return err
}

func (c *channelCommand) onChannel(ch *Channel) (err error) {
	var damage []error
	contents, err := ch.housed.Inspect(ch.env, func(err error) { damage = append(damage, err) })
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(append(damage, err, contents.Close())...) }()

	if c.verb != "stats" {
		n, err := c.readAll(ch, contents)
		if err == nil && c.verb == "verify" {
			fmt.Fprintf(c.out, "channel %s: %d events are intact, and %d places are damaged\n", ch.env.Name, n, len(damage))
		}
		return err
	}
	bytes, oldest, err := contents.Measure()
	age := time.Duration(0)
	if !oldest.IsZero() {
		age = time.Since(oldest).Round(time.Second)
	}
	fmt.Fprintf(c.out, "channel %s: %d events, %d bytes, oldest %v\n", ch.env.Name, contents.Len(), bytes, age)
	return err
}

func (c *channelCommand) readAll(ch *Channel, contents channel.Contents) (n int, err error) {
	total, lastSaid := contents.Len(), time.Now()
	for {
		events, putAt, err := contents.Next()
		if len(events) == 0 {
			return n, err
		}
		for i := 0; c.verb == "dump" && i < len(events); i++ {
			if _, err := c.out.Write(appendJSONLine(c.out.AvailableBuffer(), ch.env, putAt, "", &events[i])); err != nil {
				return n, err
			}
		}
		if n += len(events); time.Since(lastSaid) > 2*time.Second {
			lastSaid = time.Now()
			ch.env.Log.Info("reading", "events", n, "of", total)
		}
	}
}

// onSetAside lists or replays the events that a component set aside, and returns their number.
func (c *channelCommand) onSetAside(k *keeper) (total int, err error) {
	for _, dir := range k.dirs() {
		store := k.storeIn(dir)
		paths, listErr := store.Files()
		err = errors.Join(err, listErr)
		for _, path := range paths {
			entries, failure := store.Read(path)
			if failure == nil && c.verb == "replay" {
				failure = store.Replay(path)
			} else if failure == nil {
				failure = c.export(k, path, entries)
			}
			if err = errors.Join(err, failure); failure == nil {
				total += len(entries)
			}
		}
	}
	return total, err
}

func (c *channelCommand) export(k *keeper, path string, entries []aside.Entry) error {
	for _, e := range entries {
		if _, err := c.out.Write(appendJSONLine(c.out.AvailableBuffer(), k.env, e.Time, e.Reason, &e.Event)); err != nil {
			return err
		}
	}
	if err := c.out.Flush(); err != nil || !c.discard {
		return err
	}
	return os.Remove(path)
}
