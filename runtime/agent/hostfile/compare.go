package hostfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/value/properties"
	"github.com/flumec/flumec/runtime/value/setting"
	"github.com/flumec/flumec/runtime/value/shape"
)

const rebuild = "rebuild the agent with: flumec FILE --configurable -o AGENT"

// compareShape reports every key by which the file would be another program.
func (f *File) compareShape() {
	fixed := map[string]shape.Fixed{}
	for _, want := range f.shape.Fixed {
		fixed[want.Key] = want
		f.compareFixed(want)
	}
	for _, key := range slices.Sorted(maps.Keys(f.entries)) {
		e := f.entries[key]
		name, isOurs := strings.CutPrefix(key, f.agentName+".")
		_, isFixed := fixed[name]
		switch {
		case !isOurs || isFixed || e.value == "" || slices.Contains(f.shape.Unused, name):
		case f.plain[name] != nil:
			if winner, _, _ := f.find(f.plain[name]); winner != key {
				f.agent.Warn(fmt.Sprintf("%s (%s) is not used, because %s is set too", key, e.where, winner))
			}
		case setting.NamesAKey(f.agentName, key) && f.isDeclared(name, fixed):
			f.agent.Fail(fmt.Errorf("%s (%s): the agent was built without this key, and it is no plain value; check the file with flumec, and %s", key, e.where, rebuild))
		case !f.isReferenced(key):
			f.agent.Warn(fmt.Sprintf("%s (%s) belongs to no component that the agent lists, and is not used", key, e.where))
		}
	}
}

func (f *File) compareFixed(want shape.Fixed) {
	key := f.agentName + "." + want.Key
	e := f.entries[key]
	if e.value == "" {
		f.agent.Fail(fmt.Errorf("%s: the agent was built with %q for this key, and the file lacks it; set it, or %s", key, want.Value, rebuild))
		return
	}
	value, err := f.expandKeys(key, e.value)
	if err != nil {
		f.agent.Fail(fmt.Errorf("%s (%s): %w", key, e.where, err))
	} else if !want.Admits(properties.JavaTrim(value)) {
		f.agent.Fail(fmt.Errorf("%s (%s): this value was compiled, as %q; change it back, or %s", key, e.where, want.Value, rebuild))
	}
}

// isDeclared reports whether a key is a list of components, or belongs to a listed one.
func (f *File) isDeclared(name string, fixed map[string]shape.Fixed) bool {
	list, rest, isSetting := strings.Cut(name, ".")
	component, _, _ := strings.Cut(rest, ".")
	return !isSetting || slices.Contains(strings.Fields(fixed[list].Value), component)
}

func (f *File) isReferenced(key string) bool {
	for _, e := range f.entries {
		if strings.Contains(e.value, "${"+key) {
			return true
		}
	}
	return false
}

// checkCompiledParts fails if a plain value differs in what became code.
func checkCompiledParts(p *shape.Plain, text string) error {
	text = properties.JavaTrim(text)
	if p.Pick != "" && shape.Picked(p.Pick, text) != p.Picked {
		return fmt.Errorf("the agent links only what the value %q needs; %s", p.Picked, rebuild)
	}
	if p.FileName != "" && !strings.HasSuffix(text, "/"+p.FileName) {
		return fmt.Errorf("the pattern after the last slash was compiled, as %q; change only the folder, or %s", p.FileName, rebuild)
	}
	isSame := func(built, piece string) bool { return built == shape.Free || built == piece }
	if p.Template != nil && !slices.EqualFunc(p.Template, shape.SplitEscapes(text), isSame) {
		form := strings.ReplaceAll(strings.Join(p.Template, ""), shape.Free, "...")
		return fmt.Errorf("its escapes were compiled, so it must have the form %q; or %s", form, rebuild)
	}
	return nil
}
