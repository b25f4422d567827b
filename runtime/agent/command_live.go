package agent

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/internal/net/local"
)

const liveHelp = `
These ask the running agent. Run them as its user, or as root:

  status                        rates, fill, totals, what each interceptor dropped, and why it is stuck
      --watch                     keep showing it
      --interval 1s               the time that rates are measured over
      --json                      write every counter as a line of JSON
  tap [NAME]                    show events at a source, after an interceptor, or at a sink
      --dropped                   show those that are dropped or set aside, with the cause
      --rate 10                   show at most so many a second
      --count N                   exit after so many
      --json                      write JSON lines

--pid N chooses among several agents.
`

const badRate = "--rate must be from 1 to 1000"

// liveCommand is status or tap.
type liveCommand struct {
	isTap bool
	pid   int
	view  StatusView
	tap   tapRequest
	count uint

	own socketName
}

// parseLiveCommand reads the word "status" or "tap" and what follows, with the agent's own flags.
func parseLiveCommand(flags *flag.FlagSet) (*liveCommand, error) {
	c := &liveCommand{isTap: flags.Arg(0) == "tap"}
	flags.IntVar(&c.pid, "pid", 0, "the process `id` of the agent to ask")
	if !c.isTap {
		flags.BoolVar(&c.view.Watch, "watch", false, "keep showing the status")
		flags.BoolVar(&c.view.JSON, "json", false, "write JSON")
		flags.DurationVar(&c.view.Interval, "interval", time.Second, "the `time` that rates are measured over")
		err := flags.Parse(flags.Args()[1:])
		if err == nil && c.view.Interval <= 0 {
			err = errors.New("--interval must be above 0")
		}
		return c, err
	}

	flags.BoolVar(&c.tap.Dropped, "dropped", false, "show dropped events")
	flags.BoolVar(&c.tap.JSON, "json", false, "write JSON")
	flags.IntVar(&c.tap.Rate, "rate", 10, "the most `events` to show in a second")
	flags.UintVar(&c.count, "count", 0, "exit after so many `events`")
	err := flags.Parse(flags.Args()[1:])
	if err == nil && flags.NArg() > 0 {
		// Flags may come on either side of the name.
		c.tap.At = flags.Arg(0)
		err = flags.Parse(flags.Args()[1:])
	}
	if err == nil && (c.tap.Rate < 1 || c.tap.Rate > maxTapRate) {
		err = errors.New(badRate)
	}
	return c, err
}

// run wires no component, so it needs none of the agent's variables or secrets.
func (c *liveCommand) run(info Info, options Options) (status int) {
	c.own = ownSocketName(info, options)
	var err error
	if c.isTap {
		err = c.showTap(os.Stdout, os.Stderr)
	} else {
		err = c.view.Show(context.Background(), os.Stdout, c.fetchStatus)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return exitFailed
	}
	return 0
}

func (c *liveCommand) fetchStatus() (s Status, err error) {
	conn, answer, err := c.ask(request{})
	if err != nil {
		return s, err
	}
	defer conn.Close() //nolint:errcheck // It was read to its end.
	line, err := answer.ReadBytes('\n')
	if err != nil {
		return s, fmt.Errorf("the agent does not answer: %w", err)
	}
	err = json.Unmarshal(line, &s)
	return s, err
}

func (c *liveCommand) showTap(out, notes io.Writer) error {
	conn, answer, err := c.ask(request{Tap: &c.tap})
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // Nothing is left to write.
	_ = conn.SetDeadline(time.Time{})
	fmt.Fprintf(notes, "watching; at most %d events a second are shown\n", c.tap.Rate)
	for shown := uint(0); c.count == 0 || shown < c.count; shown++ {
		line, err := answer.ReadBytes('\n')
		if err != nil {
			return errors.New("the agent has stopped")
		}
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return nil
}

// ask sends a request, and returns what follows the first line of the answer.
func (c *liveCommand) ask(r request) (*os.File, *bufio.Reader, error) {
	conn, err := c.connect()
	if err != nil {
		return nil, nil, err
	}
	_ = conn.SetDeadline(time.Now().Add(answerTime))
	_ = json.NewEncoder(conn).Encode(r) // If the agent has hung up, its answer may still say why.
	answer := bufio.NewReader(conn)
	refusal, err := answer.ReadString('\n')
	switch {
	case err != nil:
		err = fmt.Errorf("the agent does not answer: %w", err)
	case refusal != "\n":
		err = errors.New(strings.TrimSpace(refusal))
	default:
		return conn, answer, nil
	}
	return nil, nil, errors.Join(err, conn.Close())
}

// likeness is how well a running agent fits the command. With 0 it is not the one.
// The path counts for more than the build, since the file may be newer than the process.
func (c *liveCommand) likeness(other socketName) (score int) {
	if c.pid != 0 {
		if other.pid == c.pid {
			return 1
		}
		return 0
	}
	if c.own.stateDir != "" && other.stateDir != c.own.stateDir {
		return 0
	}
	if other.program == c.own.program {
		score += 2
	}
	if other.build == c.own.build {
		score++
	}
	return score
}

// connect finds the one agent that fits best. It never guesses between two.
func (c *liveCommand) connect() (*os.File, error) {
	addresses, err := local.List()
	if err != nil {
		return nil, fmt.Errorf("cannot look for running agents on this system: %w", err)
	}
	const bestLikeness = 3
	var failure error
	for likeness := bestLikeness; likeness > 0; likeness-- {
		var conns []*os.File
		var pids []string
		for _, address := range addresses {
			name, ok := parseSocketName(address.Name)
			if !ok || c.likeness(name) != likeness {
				continue
			}
			conn, err := local.Dial(address)
			if errors.Is(err, local.ErrGone) {
				continue
			}
			if err != nil {
				failure = fmt.Errorf("cannot ask the agent with process id %d: %w", name.pid, err)
				continue
			}
			conns = append(conns, conn)
			pids = append(pids, strconv.Itoa(name.pid))
		}
		if len(conns) == 1 {
			return conns[0], nil
		}
		for _, conn := range conns {
			_ = conn.Close() // Nothing was written.
		}
		if len(conns) > 1 {
			return nil, fmt.Errorf("several such agents are running; choose with --pid among %s", strings.Join(pids, ", "))
		}
		if errors.Is(failure, local.ErrStranger) {
			break // One that fits less well would be the wrong one.
		}
	}
	return nil, cmp.Or(failure, errors.New("no such agent is running here"))
}
