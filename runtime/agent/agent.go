package agent

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/value/late"
)

// Defaults of Options.
const (
	// DefaultStopTimeout leaves time to close files within the ten seconds that
	// container runtimes allow.
	DefaultStopTimeout   = 8 * time.Second
	DefaultSetAsideLimit = 256 << 20
	// DefaultMaxDelay is that of a command. In Options it must be asked for.
	DefaultMaxDelay = time.Second
)

// Info is what the compiler knows of an agent.
type Info struct {
	Name string
	// Identity names the agent's state folder. It is a hash of the components' names
	// and types, and of settings such as ports and folders.
	Identity string
	Version  string // of flumec
	Hash     string // of the whole configuration
}

// Options is what an agent is told when it starts. The zero value is usable.
type Options struct {
	Properties component.Properties
	Log        *slog.Logger
	// StateDir holds the state of components, in place of $HOME/.flumec and the
	// folders of file channels.
	StateDir string
	// SetAsideLimit bounds the bytes that each sink may set aside.
	SetAsideLimit int64
	// MaxDelay is the longest that a trickle of events is gathered. With 0, nothing is.
	MaxDelay time.Duration
	// JavaFlags are for the JVM, if the agent has Java classes.
	JavaFlags []string
	// NoSources lets no source read, so that the channels only empty.
	NoSources bool
}

// Agent is a set of sources, channels and sinks. Wire it, then Start it.
type Agent struct {
	info     Info
	options  Options
	values   *late.Values
	monitor  Monitor  // or nil
	ready    *os.File // gets a line after Start; or nil
	started  time.Time
	identity []string
	setup    string // see state.Label
	state    stateRoot
	// placeUnknown is set if a late value that was given to At is missing.
	placeUnknown bool
	errs         []error // from wiring
	warnings     []string
	honoursKeys  bool
	zone         *time.Location // nil if nothing uses local time

	services []service
	channels []*Channel
	sources  []*Source
	sinks    []*Sink
	runners  []*runner
	envs     []*component.Env

	clock    gather.Clock
	governor governor
	// ownsProcess is set if the agent may choose how many cores the process uses.
	ownsProcess bool
	succession  succession

	tickets atomic.Uint64 // of the puts that wait for room

	// A stop has three steps, in this order. When reading ends, the sources stop. When
	// quit closes, the sinks stop after their transaction. When hardStop ends, the sinks
	// are interrupted, and what the sources still put overflows to the disk.
	reading     context.Context
	stopReading context.CancelFunc
	quit        chan struct{}
	hardStop    context.Context
	forceStop   context.CancelFunc
	// stopDeadline is when hardStop will end, if known. It is set before quit closes.
	stopDeadline time.Time

	sourcesDone sync.WaitGroup
	restorers   sync.WaitGroup
	overflowing atomic.Bool // A put has overflowed, or could have.
	closed      atomic.Bool // The channels take no more.
}

// New returns an agent with no components.
func New(info Info, options Options) *Agent {
	options.Log = cmp.Or(options.Log, slog.Default())
	options.SetAsideLimit = cmp.Or(options.SetAsideLimit, DefaultSetAsideLimit)
	a := &Agent{info: info, options: options, values: late.NewValues(options.Properties), quit: make(chan struct{})}
	a.clock = gather.Clock{Origin: time.Now(), Delay: options.MaxDelay}
	a.hardStop, a.forceStop = context.WithCancel(context.Background())
	a.reading, a.stopReading = context.WithCancel(a.hardStop)
	return a
}

// Late evaluates a key whose value is known only now. Start reports any fault.
func (a *Agent) Late(key string, e late.Expr) late.Value { return a.values.Key(key, e) }

// Identify adds a late value, such as a port, to what tells this agent from
// others of its name.
func (a *Agent) Identify(e late.Expr) {
	text, _ := e(a.options.Properties) // The key that needs the value reports its absence.
	a.identity = append(a.identity, text)
	slices.Sort(a.identity)
}

// UseZone sets the process's time zone to what find makes of -Duser.timezone.
// Call it before any component is made. An error that comes with a zone is a warning.
func (a *Agent) UseZone(find func(userTimezone string) (*time.Location, error)) {
	zone, err := find(a.options.Properties["user.timezone"])
	if zone == nil {
		a.errs = append(a.errs, err)
		return
	}
	if err != nil {
		a.options.Log.Warn("using "+zone.String(), "why", err.Error())
	}
	time.Local = zone
	a.zone = zone
}

// Components returns the environments of the channels, sinks and sources, which
// hold their counters and their health.
func (a *Agent) Components() []*component.Env { return a.envs }

// isStopping reports whether a stop has begun.
func (a *Agent) isStopping() bool { return a.reading.Err() != nil }

func (a *Agent) newEnv(kind component.Kind, name string) *component.Env {
	env := component.NewEnv(kind, name, a.options.Log, a.options.Properties)
	a.envs = append(a.envs, env)
	return env
}
