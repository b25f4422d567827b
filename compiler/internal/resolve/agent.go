package resolve

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/compiler/internal/spec"
	"github.com/flumec/flumec/runtime/value/setting"
)

var nouns = map[string]string{
	sources: spec.Source, channels: spec.Channel, sinks: spec.Sink, sinkgroups: "sink group", filters: "config filter",
}

// builder resolves one agent.
type builder struct {
	*resolver
	plan     *plan.Agent
	settings map[string]map[string][]*props.Entry // by list and component
	declared map[string][]word                    // by list
	names    map[string][]string                  // those of declared
	listed   map[path]bool                        // the same, by list and component
	faulty   map[string]bool                      // the lists that could not be read
	channels map[string]*plan.Component
	// shaping has the keys that no field reads, and that decide what the agent is all the same.
	shaping map[string]bool
	groupOf map[string]word // by sink: its place in the list of its group
}

// word is a name in a list.
type word struct {
	name   string
	span   diag.Span
	remark bool // It was meant as part of a comment.
}

func namesOf(words []word) []string {
	names := make([]string, len(words))
	for i, w := range words {
		names[i] = w.name
	}
	return names
}

func (r *resolver) agent(name string) *plan.Agent {
	b := &builder{
		resolver: r,
		plan:     &plan.Agent{Name: name, Span: r.declaration(name)},
		settings: map[string]map[string][]*props.Entry{},
		declared: map[string][]word{},
		names:    map[string][]string{},
		listed:   map[path]bool{},
		faulty:   map[string]bool{},
		channels: map[string]*plan.Component{},
		shaping:  map[string]bool{},
		groupOf:  map[string]word{},
	}
	for _, list := range lists {
		b.settings[list] = map[string][]*props.Entry{}
		if e := r.entries[name+"."+list]; e != nil {
			words, ok := r.words(e, false)
			b.declared[list], b.faulty[list] = unique(words), !ok
			b.plan.Incomplete = b.plan.Incomplete || !ok
		}
		b.names[list] = namesOf(b.declared[list])
		for _, component := range b.names[list] {
			b.listed[path{list: list, component: component}] = true
		}
	}
	for _, e := range r.owned[name] {
		if p := cut(e.Key); p.rest != "" && b.settings[p.list] != nil {
			b.settings[p.list][p.component] = append(b.settings[p.list][p.component], e)
		}
	}

	b.each(filters, func(k *keys) {
		if c := k.component(spec.ConfigFilter, k.name, "type", ""); c != nil {
			b.plan.Filters = append(b.plan.Filters, c)
		}
	})
	b.each(channels, func(k *keys) {
		if c := k.component(spec.Channel, k.name, "type", ""); c != nil {
			b.plan.Channels, b.channels[k.name] = append(b.plan.Channels, c), c
		}
	})
	b.each(sources, b.source)
	b.each(sinks, b.sink)
	b.each(sinkgroups, b.group)

	if len(b.plan.Sources) < len(b.declared[sources]) || len(b.plan.Sinks) < len(b.declared[sinks]) {
		b.plan.Incomplete = true
	}
	switch {
	case b.faulty[channels] || b.faulty[sources] || b.faulty[sinks]:
	case len(b.declared[channels]) == 0:
		b.log.Errorf(b.plan.Span, "agent %q declares no channel", name).Fix("list its channels in %s.channels", name)
	case len(b.declared[sources])+len(b.declared[sinks]) == 0:
		b.log.Errorf(b.plan.Span, "agent %q declares neither a source nor a sink", name).Fix("list them in %s.sources and %[1]s.sinks", name)
	}
	derive(b.plan)
	b.planJVM()
	if r.Configurable {
		b.makeConfigurable()
	}
	return b.plan
}

// lacks reports whether a list is known not to have a name.
func (b *builder) lacks(list, name string) bool {
	return !b.listed[path{list: list, component: name}] && !b.faulty[list]
}

// each resolves the components of a list, and reports settings for other names.
func (b *builder) each(list string, resolve func(*keys)) {
	var others []string
	unset := slices.DeleteFunc(slices.Clone(b.names[list]), func(name string) bool { return len(b.settings[list][name]) > 0 })
	for _, e := range b.owned[b.plan.Name] {
		p := cut(e.Key)
		if entries := b.settings[list][p.component]; len(entries) > 0 && entries[0] == e && b.lacks(list, p.component) {
			others = append(others, p.component)
			start := len(p.agent) + len(list) + 2
			d := b.log.Warnf(diag.UndeclaredComponent, e.KeyFrom(start, start+len(p.component)),
				"%s %q is not listed in %s.%s, so %s not used", nouns[list], p.component, p.agent, list, itsSettings(len(entries))).
				Fix("add it to the list, or remove these lines")
			// With a type it is a whole component, and no stray line of another.
			if slices.ContainsFunc(entries, func(e *props.Entry) bool { return cut(e.Key).rest == "type" }) {
				b.suggest(d, p.component, unset)
			} else {
				b.suggest(d, p.component, b.names[list])
			}
		}
	}
	for _, w := range b.declared[list] {
		entries := b.settings[list][w.name]
		switch {
		case strings.Contains(w.name, "."):
			b.log.Errorf(w.span, "the name of a %s cannot contain a dot", nouns[list])
		case len(entries) == 0:
			b.reportUnset(list, w, others)
		case len(entries) > maxKeys:
			b.log.Errorf(w.span, "a %s may have at most %d keys", nouns[list], maxKeys)
		default:
			k := b.newKeys(list, w, entries)
			resolve(k)
			k.reportUnread()
		}
	}
}

// reportUnset reports a name that has no keys. Others have keys, and are not listed.
func (b *builder) reportUnset(list string, w word, others []string) {
	d := b.log.Errorf(w.span, "%s %q is declared but has no settings", nouns[list], w.name).
		Fix("set %s.%s.%s.type, or remove it from this list", b.plan.Name, list, w.name)
	b.suggest(d, w.name, others)
	for _, other := range lists {
		if b.listed[path{list: other, component: w.name}] && len(b.settings[other][w.name]) > 0 {
			d.Fix("it is a %s: remove it from this list", nouns[other])
		}
	}
	if strays := b.owned[""]; b.afford(len(strays) / 10) {
		if i := slices.IndexFunc(strays, func(e *props.Entry) bool { p := cut(e.Key); return p.list == list && p.component == w.name }); i >= 0 {
			d.Note(strays[i].KeySpan, "was this line meant for it?")
		}
	}
}

func itsSettings(n int) string {
	if n == 1 {
		return "this setting is"
	}
	return "its settings are"
}

var listComment = regexp.MustCompile(`(?:^|\s)(#|//)`)

// words returns the names in a list, in order, and whether those are all. If the
// list skips names that have no keys, Flume runs with a comment in it.
func (r *resolver) words(e *props.Entry, skips bool) (words []word, complete bool) {
	text, complete := r.fixed(e)
	if !complete {
		return nil, false
	}
	substituted := text != e.Value
	place := func(start, end int) diag.Span {
		if substituted {
			return e.ValueSpan
		}
		return e.Within(start, end)
	}
	comment := len(text)
	if found := listComment.FindStringSubmatchIndex(text); found != nil {
		comment = found[2]
		d := r.log.Errorf(place(comment, len(text)), "this is part of the list, not a comment").Fix("move it to a line of its own")
		if skips {
			d.Warning = diag.InlineComment
		} else {
			text = text[:comment]
		}
	}
	if isQuoted(text) {
		r.log.Errorf(e.ValueSpan, "the quotes are part of the names in this list").Fix("remove them")
		text = strings.Trim(text, `"'“”`)
	}
	isComma := func(r rune) bool { return r == ',' || r == '，' || r == ';' }
	if at := strings.IndexFunc(text, isComma); at >= 0 && at < comment {
		r.log.Errorf(place(at, at+1), "only blanks separate the names in a list").Fix("write a space here")
	}
	at := 0
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return setting.IsBlank(r) || isComma(r) }) {
		if len(words) == maxNames {
			r.log.Errorf(e.KeySpan, "a list may hold at most %d names", maxNames)
			return nil, false
		}
		at += strings.Index(text[at:], name)
		span := e.ValueSpan
		if strings.HasPrefix(e.Value[min(at, len(e.Value)):], name) {
			span = e.Within(at, at+len(name))
		}
		if at += len(name); variableName.MatchString(name) {
			r.log.Errorf(span, "no key supplies %s", name).Fix("write the names here, or set that key in a second file")
			complete = false
		} else {
			words = append(words, word{name, span, at > comment})
		}
	}
	return words, complete
}

// fixed returns a value that shapes the code, and so may not be a late one.
func (r *resolver) fixed(e *props.Entry) (string, bool) {
	text, ok := r.substitute(e, r.filtersOf(e))
	if !ok {
		return "", false
	}
	return r.early(text, e)
}

func (r *resolver) early(text plan.Text, e *props.Entry) (string, bool) {
	fixed, late := settled(text)
	if late != nil {
		r.log.Errorf(find(e, late.Text), "%s shapes the generated code, so it cannot come from %s, which is known only when the agent starts", e.Key, late.Text).
			Fix("write the value here, or in a second file that you pass after this one")
	}
	return fixed, late == nil
}

// filtersOf returns the config filters that an entry may use.
func (r *resolver) filtersOf(e *props.Entry) []string {
	p := cut(e.Key)
	if list := r.entries[p.agent+"."+filters]; list != nil && p.rest != "" && p.list != filters {
		return setting.List(list.Value, "")
	}
	return nil
}

// find returns the place of some text in an entry's value, or else of the value.
func find(e *props.Entry, text string) diag.Span {
	at := strings.Index(e.Value, text)
	return e.Within(at, at+len(text))
}

func unique(words []word) []word {
	seen := map[string]bool{}
	return slices.DeleteFunc(words, func(w word) bool {
		repeated := seen[w.name]
		seen[w.name] = true
		return repeated
	})
}
