package compiler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/charset"
	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/props"
)

// Separate sorts files into the sets that should be checked together. Merging files
// that are each a whole agent would let one fill in what another lacks. So if there
// are several such files, each begins a set. Any other file joins the latest set
// that has its agent, or every set if it declares none and overrides none.
//
// Of the options, it reads Encoding and Agent. Sets that lack that agent are left out.
func Separate(files []File, o Options) [][]File {
	merged := [][]File{files}
	encoding, ok := charset.Lookup(cmp.Or(o.Encoding, "UTF-8"))
	if !ok {
		return merged // Check reports it.
	}
	outlines := make([]outline, len(files))
	for i, f := range files {
		outlines[i] = outlineOf(props.Parse(f.Name, i, f.Data, encoding.Charset(), new(diag.Log)))
	}

	var sets [][]File
	for _, members := range group(outlines) {
		hasAgent := slices.ContainsFunc(members, func(i int) bool { return outlines[i][o.Agent] != nil })
		if o.Agent != "" && !hasAgent {
			continue
		}
		var set []File
		for _, i := range members {
			set = append(set, files[i])
		}
		sets = append(sets, set)
	}
	if len(sets) == 0 {
		return merged
	}
	return sets
}

// group returns the indexes of each set's files, or nil unless several files are whole.
func group(files []outline) (sets [][]int) {
	wholeFiles := 0
	wholeFilesOf := map[string]int{}
	for _, file := range files {
		agents := file.wholeAgents()
		wholeFiles += min(len(agents), 1)
		for _, agent := range agents {
			wholeFilesOf[agent]++
		}
	}
	if wholeFiles < 2 {
		return nil
	}

	var shared []int
	latestSetOf := map[string]int{}
	for i, file := range files {
		standsAlone := len(file.wholeAgents()) > 0
		declares := false
		overrides := -1
		for agent, parts := range file {
			// Among whole files for one name, one that is nearly whole is a broken one of them.
			standsAlone = standsAlone || wholeFilesOf[agent] > 1 && parts.isNearlyWhole()
			declares = declares || len(parts.lists) > 0
			if set, ok := latestSetOf[agent]; ok {
				overrides = max(overrides, set)
			}
		}
		switch {
		case overrides >= 0 && !standsAlone:
			sets[overrides] = append(sets[overrides], i)
		case declares || standsAlone:
			for agent := range file {
				latestSetOf[agent] = len(sets)
			}
			sets = append(sets, []int{i})
		default:
			shared = append(shared, i)
		}
	}
	for i, set := range sets {
		sets[i] = slices.Sorted(slices.Values(slices.Concat(set, shared)))
	}
	return sets
}

// outline is what one file says of each agent.
type outline map[string]*agentParts

var componentKinds = []string{"sources", "channels", "sinks"}

// agentParts is the components that a file has for one agent. Each map is by kind.
type agentParts struct {
	lists      map[string][]string
	typed      map[string][]string // the components that get a type
	configured map[string]bool
}

func outlineOf(entries []*props.Entry) outline {
	file := outline{}
	for _, e := range entries {
		words := strings.Split(e.Key, ".")
		if len(words) < 2 {
			continue
		}
		agent, kind := words[0], words[1]
		isComponent := slices.Contains(componentKinds, kind)
		if !isComponent && kind != "sinkgroups" && kind != "configfilters" {
			continue
		}
		if file[agent] == nil {
			file[agent] = &agentParts{lists: map[string][]string{}, typed: map[string][]string{}, configured: map[string]bool{}}
		}
		if !isComponent {
			continue
		}
		parts := file[agent]
		if len(words) == 2 {
			parts.lists[kind] = strings.Fields(e.Value)
			continue
		}
		parts.configured[kind] = true
		if len(words) == 4 && words[3] == "type" {
			parts.typed[kind] = append(parts.typed[kind], words[2])
		}
	}
	return file
}

func (o outline) wholeAgents() (agents []string) {
	for agent, parts := range o {
		if parts.isWhole() {
			agents = append(agents, agent)
		}
	}
	return agents
}

// isWhole reports whether the agent needs no other file for its lists and its types.
func (p *agentParts) isWhole() bool {
	for _, kind := range componentKinds {
		if p.configured[kind] && len(p.lists[kind]) == 0 {
			return false
		}
		for _, name := range p.lists[kind] {
			if !slices.Contains(p.typed[kind], name) {
				return false
			}
		}
	}
	// An agent with a Kafka channel may lack sources or sinks.
	return len(p.lists["channels"]) > 0 && len(p.lists) > 1
}

func (p *agentParts) isNearlyWhole() bool {
	return len(p.lists) > 1 || len(p.typed) == len(componentKinds)
}
