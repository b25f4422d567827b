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

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/aside"
)

const channelHelp = `
These look at the agent's stored state, also while it runs:

  channel stats                 events, bytes and the oldest age of what each channel has on disk
  channel dump                  those events, as JSON lines
  channel verify                read them all, and fail if any is damaged
  channel rejected [--discard]  set-aside events with their reasons, as JSON lines
  channel replay                have the agent try the set-aside events again
  channel leftovers             list the state that no component has since an edit, or
      --export FOLDER             write its events as JSON lines
      --adopt FOLDER              give it to a component, while the agent is stopped
      --discard FOLDER            delete it

--only NAME limits a command to one channel, source or sink.
`

// channelCommand is one of the commands on an agent's stored state.
type channelCommand struct {
	verb    string
	only    string
	discard bool
	// The folders of leftovers to act on.
	export, adopt, remove string

	out *bufio.Writer
	// dirs has the folders of each component, with those of identical agents and
	// those that will follow it at the next start.
	dirs map[*storage][]string
}

// parseChannelCommand reads what follows the word "channel", with the agent's own flags.
func parseChannelCommand(flags *flag.FlagSet) (*channelCommand, error) {
	c := &channelCommand{verb: flags.Arg(1)}
	switch c.verb {
	case "-h", "--help", "help":
		return nil, flag.ErrHelp
	case "rejected":
		flags.BoolVar(&c.discard, "discard", false, "delete the events once they are written")
	case "leftovers":
		flags.StringVar(&c.export, "export", "", "write the events in this `folder` as JSON lines")
		flags.StringVar(&c.adopt, "adopt", "", "give this `folder` to a component")
		flags.StringVar(&c.remove, "discard", "", "delete this `folder`")
	case "stats", "dump", "verify", "replay":
	default:
		return nil, errors.New("channel takes one of stats, dump, verify, rejected, replay and leftovers")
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

	a.label()
	v, surveyErr := a.survey(false)
	defer a.state.close()
	defer v.close()
	followers, leftovers := v.divide()
	if c.verb == "leftovers" {
		return errors.Join(surveyErr, c.onLeftovers(v, leftovers))
	}
	// The output may wait for a pager, which must keep no agent from starting.
	v.close()

	if surveyErr != nil {
		a.options.Log.Warn("cannot look at all of the stored state", component.Err(surveyErr))
	}
	for _, o := range leftovers {
		a.options.Log.Warn("this is left over, and not covered here; see `channel leftovers`", "folder", o.Path, "holds", describe(o))
	}
	c.findDirs(v, followers)
	if c.verb == "rejected" || c.verb == "replay" {
		return c.onAllSetAside(a)
	}
	return c.onChannels(a)
}

func (c *channelCommand) findDirs(v *survey, followers []follower) {
	c.dirs = map[*storage][]string{}
	for _, st := range v.agent.storages() {
		dirs := []string{st.dirUnder("")}
		for _, root := range v.ownRoots {
			dirs = append(dirs, st.dirUnder(root))
		}
		for _, f := range followers {
			if f.owner == st {
				dirs = append(dirs, f.Path)
			}
		}
		c.dirs[st] = slices.DeleteFunc(sortedSet(dirs), func(dir string) bool { return dir == "" })
	}
}

func (c *channelCommand) wants(env *component.Env) bool { return c.only == "" || env.Name == c.only }

func (c *channelCommand) errNoSuchName(a *Agent) error {
	return fmt.Errorf("agent %s has nothing called %q that %s applies to", a.info.Name, c.only, c.verb)
}

func (c *channelCommand) onAllSetAside(a *Agent) (err error) {
	storages := slices.DeleteFunc(a.storages(), func(st *storage) bool { return !c.wants(st.env) })
	if len(storages) == 0 {
		return c.errNoSuchName(a)
	}
	total := 0
	for _, st := range storages {
		for _, dir := range c.dirs[st] {
			n, failure := c.onSetAside(st.env, st.asideStoreIn(dir))
			total += n
			err = errors.Join(err, failure)
		}
	}
	if c.verb == "replay" {
		fmt.Fprintf(c.out, "%d events will be tried again: within seconds if the agent is running, or else when it starts\n", total)
	}
	return err
}

// onSetAside lists or replays the events of one store, and returns their number.
func (c *channelCommand) onSetAside(env *component.Env, store *aside.Store) (total int, err error) {
	paths, err := store.Files()
	if len(paths) == 0 {
		return 0, err
	}
	if c.verb == "replay" || c.discard {
		held, err := store.Lock()
		if err != nil {
			return 0, err
		}
		defer held.Close() //nolint:errcheck // Nothing was written to it.
	}
	for _, path := range paths {
		entries, failure := store.Read(path)
		if c.verb == "rejected" {
			failure = errors.Join(failure, c.writeEntries(env, entries))
		}
		switch {
		case failure != nil:
		case c.verb == "replay":
			failure = store.Replay(path)
		case c.discard:
			failure = os.Remove(path)
		}
		if failure == nil {
			total += len(entries)
		}
		err = errors.Join(err, failure)
	}
	return total, err
}

// writeEntries returns once the entries have been written out.
func (c *channelCommand) writeEntries(env *component.Env, entries []aside.Entry) error {
	for _, e := range entries {
		if err := c.writeEvent(env, e.Time, e.Reason, &e.Event); err != nil {
			return err
		}
	}
	return c.out.Flush()
}

func (c *channelCommand) writeEvent(env *component.Env, at time.Time, reason string, e *event.Event) error {
	_, err := c.out.Write(appendJSONLine(c.out.AvailableBuffer(), env, at, reason, e))
	return err
}
