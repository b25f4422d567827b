// Package resolve turns the entries of properties files into plans. It reports
// what is wrong with a key, a value, a type or a connection, and goes on.
package resolve

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/jar"
	"github.com/flumec/flumec/compiler/internal/morphline"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/spec"
)

// Options says how to read the entries.
type Options struct {
	Catalog *spec.Catalog
	// Agent is the one agent to resolve, or empty for all.
	Agent string
	// FlumeVersion is the release whose meaning applies, such as "1.11".
	FlumeVersion string
	// Types stands types in for class names.
	Types map[string]string
	// Classes has the Java classes that an agent may host. It may be nil.
	Classes *jar.ClassPath
	// Configurable has the agent read its plain values from a file when it starts. Checks
	// can say little of such a plan, so it is for a file that has passed them as it is.
	Configurable bool
	// BareEnvironment says that the agent will be told to read ${NAME} from the environment.
	BareEnvironment bool
	// Files reads the further files that settings name.
	Files morphline.Files
}

type resolver struct {
	Options
	log     *diag.Log
	entries map[string]*props.Entry
	ordered []*props.Entry // those of entries
	// chosenKeys are those that a late value may name.
	chosenKeys map[string]bool
	agents     []string

	owned    map[string][]*props.Entry // by agent; under "", those of none
	effort   int                       // spent on guessing fixes
	expanded int                       // bytes that references have produced
}

// Limits that keep a check quick, whatever the file.
const (
	maxAgents = 200
	maxNames  = 5000   // in a list
	maxKeys   = 10_000 // of a component
	maxEffort = 500_000
)

// afford reports whether there is time left to compare a word with n others. A
// file with thousands of mistakes gets them all reported, but not all with a fix.
func (r *resolver) afford(n int) bool {
	r.effort += n
	return r.effort <= maxEffort
}

// suggest is Diagnostic.Suggest, while that can be afforded.
func (r *resolver) suggest(d *diag.Diagnostic, got string, candidates []string) {
	if r.afford(len(candidates)) {
		d.Suggest(got, candidates)
	}
}

// The words that may follow an agent's name.
const (
	sources    = "sources"
	channels   = "channels"
	sinks      = "sinks"
	sinkgroups = "sinkgroups"
	filters    = "configfilters"
)

var lists = []string{sources, channels, sinks, sinkgroups, filters}

// path is a key, cut up: agent.list.component.rest.
type path struct{ agent, list, component, rest string }

func cut(key string) (p path) {
	p.agent, key, _ = strings.Cut(key, ".")
	p.list, key, _ = strings.Cut(key, ".")
	p.component, p.rest, _ = strings.Cut(key, ".")
	return p
}

// Resolve returns the agents of entries, in which a later one replaces an
// earlier one with the same key.
func Resolve(entries []*props.Entry, options Options, log *diag.Log) []*plan.Agent {
	if isEmbedded(entries) {
		defer log.Reword(embeddedWording)
		entries = fromEmbedded(entries, cmp.Or(options.Agent, embeddedAgent), log)
	}
	r := &resolver{Options: options, log: log, entries: map[string]*props.Entry{}, chosenKeys: map[string]bool{}}
	for _, e := range entries {
		r.entries[e.Key] = e
	}
	r.ordered = slices.DeleteFunc(slices.Clone(entries), func(e *props.Entry) bool { return r.entries[e.Key] != e })
	r.findAgents()

	chosen := r.agents
	switch {
	case len(r.agents) == 0:
		var at diag.Span
		if len(entries) > 0 {
			at = entries[0].KeySpan
		}
		log.Errorf(at, "no agent is declared").Fix("an agent lists its components, as in a1.sources = r1, a1.channels = c1 and a1.sinks = k1")
		return nil
	case len(r.agents) > maxAgents:
		log.Errorf(r.declaration(r.agents[maxAgents]), "a configuration may have at most %d agents", maxAgents)
		return nil
	case options.Agent != "" && !slices.Contains(r.agents, options.Agent):
		log.Errorf(r.declaration(r.agents[0]), "there is no agent %q, only %s", options.Agent, quoted(r.agents)).Suggest(options.Agent, r.agents)
		return nil
	case options.Agent != "":
		chosen = []string{options.Agent}
	}
	r.owned = map[string][]*props.Entry{}
	for _, e := range r.ordered {
		owner := cut(e.Key).agent
		if !slices.Contains(r.agents, owner) {
			owner = ""
		}
		r.owned[owner] = append(r.owned[owner], e)
	}
	r.reportRepeats(entries, chosen)
	r.reportStrays(entries, chosen)

	shared := hash(r.owned[""], "")
	agents := make([]*plan.Agent, len(chosen))
	for i, name := range chosen {
		agents[i] = r.agent(name)
		agents[i].Hash = hash(r.owned[name], shared)
	}
	return agents
}

// findAgents lists the names that have both a list and a component's setting.
// A name with only one of the two is more likely a slip than an agent.
func (r *resolver) findAgents() {
	var listing []string
	listed, configured := map[string]bool{}, map[string]bool{}
	for _, e := range r.ordered {
		switch p := cut(e.Key); {
		case p.agent == "" || !slices.Contains(lists, p.list):
		case p.rest != "":
			configured[p.agent] = true
		case e.Key == p.agent+"."+p.list && !listed[p.agent]:
			listed[p.agent], listing = true, append(listing, p.agent)
		}
	}
	r.agents = slices.DeleteFunc(slices.Clone(listing), func(name string) bool { return !configured[name] })
	if len(r.agents) == 0 {
		r.agents = listing
	}
}

// declaration returns the place of an agent's name in its first list.
func (r *resolver) declaration(agent string) diag.Span {
	for _, list := range lists {
		if e := r.entries[agent+"."+list]; e != nil {
			return e.KeyFrom(0, len(agent))
		}
	}
	return diag.Span{}
}

func (r *resolver) reportRepeats(entries []*props.Entry, chosen []string) {
	previous := map[string]*props.Entry{}
	for _, e := range entries {
		// A later file is meant to override an earlier one.
		if old := previous[e.Key]; old != nil && old.KeySpan.File == e.KeySpan.File && slices.Contains(chosen, cut(e.Key).agent) {
			if old.Value == e.Value {
				r.log.Warnf(diag.RepeatedKey, e.KeySpan, "%s is set again, to the same value", e.Key).
					Fix("remove one, unless it was meant for another component").Note(old.KeySpan, "it was set here")
			} else {
				r.log.Warnf(diag.RepeatedKey, e.KeySpan, "%s is set again, and this value wins", e.Key).
					Fix("remove the one that is not meant").Note(old.ValueSpan, "this value is not used")
			}
		}
		previous[e.Key] = e
	}
}

var referenceName = regexp.MustCompile(`\$\{(?:\w+:)?([^${}:]+)`)

// reportStrays reports the entries that belong to no component of any agent.
func (r *resolver) reportStrays(entries []*props.Entry, chosen []string) {
	referenced := map[string]bool{}
	for _, e := range r.ordered {
		for _, m := range referenceName.FindAllStringSubmatch(e.Value, -1) {
			referenced[m[1]] = true
		}
	}
	for _, e := range entries {
		p := cut(e.Key)
		ours, isList := slices.Contains(chosen, p.agent), slices.Contains(lists, p.list)
		switch {
		case referenced[e.Key] || r.chosenKeys[e.Key] || !ours && slices.Contains(r.agents, p.agent):
		case !ours && isList && p.agent != "" && !strings.HasPrefix(p.agent, "//") && p.agent[0] != ';':
			d := r.log.Warnf(diag.UnknownAgent, e.KeyFrom(0, len(p.agent)), "there is no agent %q, so this line is not used", p.agent)
			if len(r.agents) == 1 {
				d.Fix("the agent is called %q", r.agents[0])
			}
			r.suggest(d, p.agent, r.agents)
		case !ours:
			r.log.Warnf(diag.StrayLine, e.KeySpan, "this line is no setting of an agent, and is not used").Fix("a comment begins with #")
		case !isList:
			start := min(len(p.agent)+1, len(e.Key))
			r.log.Warnf(diag.UnknownKey, e.KeyFrom(start, start+len(p.list)), "an agent has no %q, so this line is not used", p.list).
				Fix("it has %s", strings.Join(lists, ", ")).Suggest(p.list, lists)
		case p.rest == "" && e.Key != p.agent+"."+p.list:
			r.log.Warnf(diag.UnknownKey, e.KeySpan, "this key names no setting, and is not used").
				Fix("a setting is %s.%s.NAME.KEY", p.agent, p.list)
		}
	}
}

// hash identifies entries in any order, together with an earlier hash.
func hash(entries []*props.Entry, earlier string) string {
	lines := []string{earlier}
	for _, e := range entries {
		lines = append(lines, strconv.Quote(e.Key)+strconv.Quote(e.Value))
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return fmt.Sprintf("%x", sum[:8])
}

// quoted returns names as a message lists them.
func quoted(names []string) string {
	const most = 12
	var parts []string
	for _, name := range names[:min(len(names), most)] {
		parts = append(parts, fmt.Sprintf("%q", name))
	}
	if len(names) > most {
		parts = append(parts, "...")
	}
	return strings.Join(parts, ", ")
}
