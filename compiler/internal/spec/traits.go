package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Traits are what a component's directives say of its behaviour. The checks,
// explain and try go by these, so they serve a plug-in as they do a stock component.
type Traits struct {
	// Sets is the headers that it may set, where "*" is any.
	Sets []string
	// Zone is set if it uses local time.
	Zone bool
	// Varies is what may come out differently when an event is read again.
	Varies Variation

	// Claims holds if a source or a sink names its events, so that a file channel can recognise them.
	Claims []Promise
	// Exact holds if a channel stores the claims of sources and the notes of sinks.
	Exact []Promise
	// Undoes holds if a sink takes back, after a crash, what it had written and not committed.
	Undoes []Promise

	// Rereads holds if a source can read again all that it has not been told is safe.
	Rereads []Condition
	// Singly holds if Flume's source gives interceptors one event at a time, and no list.
	Singly []Condition
	// Listeners are the sockets of a source.
	Listeners []Listener

	// Losses are the ways in which it may lose an event. They are not known unless DeclaresLosses is set.
	Losses         []Loss
	DeclaresLosses bool

	// Volatile says what a crash takes from a channel. It is empty for a durable one.
	Volatile string
	// Stores is set if a channel has files of its own, which the channel commands can open.
	Stores bool
	// Shared is set if other programs can empty a channel, so that it needs no sink.
	Shared bool

	// Local holds if a sink writes this host's files, and syncs them only when the agent asks.
	Local []Condition
	// Destination is how a sink or a channel names the place of an event, or nil.
	Destination *Destination
}

// Condition is the "if Field=value" of a directive. The zero Condition always holds.
type Condition struct {
	Field string
	Value string // may end in *
}

// Admits reports whether a field's value meets the condition.
func (c Condition) Admits(value string) bool {
	prefix, isOpen := strings.CutSuffix(c.Value, "*")
	if isOpen {
		return strings.HasPrefix(value, prefix)
	}
	return strings.EqualFold(value, c.Value)
}

// Promise is a component's part in delivering exactly once.
type Promise struct {
	If Condition
	// Provided is what must be true outside the agent, if anything.
	Provided string
}

// Variation is what does not follow from an event's input and the file alone.
type Variation struct {
	AllHeaders bool // that the component sets
	Headers    []string
	Fields     []string // whose values name headers
	Body       bool
}

// Loss is one way in which a component may lose an event.
type Loss struct {
	If  Condition
	How string
}

// Listener names the fields that say where a source listens.
type Listener struct {
	Protocol string // tcp or udp
	Port     string // an int, or a list of ports
	Host     string // empty if it listens on every address
}

// Destination names the fields from which a component works out the place of an event.
type Destination struct {
	Noun  string // such as "topic"
	Parts []DestinationPart
}

// DestinationPart is a field and what it does for the destination.
type DestinationPart struct {
	Role  Role
	Field string
}

// Role is a word of the directive "destination".
type Role string

// The roles.
const (
	RoleName     Role = "name"     // the path, topic or index
	RoleFile     Role = "file"     // the name of a file, under the path
	RoleZone     Role = "zone"     // the time zone of the escapes
	RoleRound    Role = "round"    // whether times are rounded down
	RoleUnit     Role = "unit"     // to seconds, minutes or hours
	RoleEvery    Role = "every"    // and to how many of them
	RoleHeader   Role = "header"   // a header that replaces the name
	RoleOverride Role = "override" // whether that header counts
)

var roleTypes = map[Role][]Type{
	RoleName:     {Template, String},
	RoleFile:     {Template},
	RoleZone:     {String},
	RoleRound:    {Bool},
	RoleUnit:     {String},
	RoleEvery:    {Int},
	RoleHeader:   {String},
	RoleOverride: {Bool},
}

// check makes sure that each field which the traits name exists, and has a type that fits.
func (t *Traits) check(config *Struct) error {
	type reference struct {
		field string
		types []Type
	}
	var references []reference

	conditions := slices.Concat(t.Rereads, t.Singly, t.Local)
	for _, loss := range t.Losses {
		conditions = append(conditions, loss.If)
	}
	for _, promise := range slices.Concat(t.Claims, t.Exact, t.Undoes) {
		conditions = append(conditions, promise.If)
	}
	for _, field := range t.Varies.Fields {
		references = append(references, reference{field, []Type{String}})
	}
	for _, condition := range conditions {
		references = append(references, reference{condition.Field, []Type{String, Bool, Int, Int64, Template}})
	}
	for _, l := range t.Listeners {
		references = append(references, reference{l.Port, []Type{Int, List}}, reference{l.Host, []Type{String}})
	}
	if t.Destination != nil {
		for _, part := range t.Destination.Parts {
			references = append(references, reference{part.Field, roleTypes[part.Role]})
		}
	}

	for _, r := range references {
		if r.field == "" {
			continue
		}
		field := config.Field(r.field)
		if field == nil {
			return fmt.Errorf("a directive names the %w", unknown("field", r.field, config.fieldPaths()))
		}
		if !slices.Contains(r.types, field.Type) {
			return fmt.Errorf("a directive names the field %s, whose type does not fit there", r.field)
		}
	}
	return conditionsCanHold(conditions, config)
}

// conditionsCanHold finds a value that its field can never have, which would turn a trait off in silence.
func conditionsCanHold(conditions []Condition, config *Struct) error {
	for _, condition := range conditions {
		if condition.Field == "" {
			continue
		}
		field := config.Field(condition.Field)
		values := field.OneOf
		if field.Type == Bool {
			values = []string{"true", "false"}
		}
		if len(values) > 0 && !slices.ContainsFunc(values, condition.Admits) {
			return fmt.Errorf("a directive gives %s the %w", condition.Field, unknown("value", condition.Value, values))
		}
	}
	return nil
}
